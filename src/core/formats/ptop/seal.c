#include "core/formats/ptop/seal.h"

#include <limits.h>
#include <lzma.h>

/* That of xz's CRC-64, lowest power first. */
#define POLYNOMIAL UINT64_C(0xc96c5795d7870f42)

uint64_t checksum_of(struct cursor bytes)
{
	return lzma_crc64(bytes.next, bytes.left, 0);
}

uint64_t checksum_of_header(struct file_header header)
{
	header.event_types.offset = 0;
	return checksum_of(cursor_over(&header, sizeof header));
}

void seal_write(struct seal seal, struct cursor block, uint8_t *place)
{
	seal.header = (struct perf_event_header){SEAL_RECORD_TYPE, SEAL_MARK, sizeof seal};
	memcpy(seal.magic, SEAL_MAGIC, sizeof seal.magic);
	seal.size = (uint32_t)block.left;
	seal.block_sum = checksum_of(block);
	seal.sum = checksum_of(cursor_over(&seal, offsetof(struct seal, sum)));
	memcpy(place, &seal, sizeof seal);
}

/* A CRC is linear, so the difference is the CRC of the flipped bits alone. Run backwards, it turns
 * into those bits at the place where they entered. Wider damage passes for such a flaw at one place
 * in 2^48. */
bool checksum_locate(uint64_t difference, size_t size, struct flaw *flaw)
{
	*flaw = (struct flaw){0};
	if (!difference || difference >> __builtin_ctzll(difference) <= UINT16_MAX)
		return true;
	for (size_t offset = size; offset--;) {
		for (int bit = 0; bit < CHAR_BIT; bit++)
			difference = difference >> 63 ? (difference ^ POLYNOMIAL) << 1 | 1
						      : difference << 1;
		if (difference <= (offset + 1 < size ? UINT16_MAX : UINT8_MAX)) {
			*flaw = (struct flaw){offset, (uint16_t)difference};
			return true;
		}
	}
	return false;
}
