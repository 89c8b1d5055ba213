#include "core/formats/ptop/checksum.h"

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

void checksum_record_write(struct checksum_record checksum, struct cursor block, uint8_t *place)
{
	checksum.header =
		(struct perf_event_header){CHECKSUM_RECORD_TYPE, CHECKSUM_MARK, sizeof checksum};
	memcpy(checksum.magic, CHECKSUM_MAGIC, sizeof checksum.magic);
	checksum.size = (uint32_t)block.left;
	checksum.block_sum = checksum_of(block);
	checksum.sum = checksum_of(cursor_over(&checksum, offsetof(struct checksum_record, sum)));
	memcpy(place, &checksum, sizeof checksum);
}

void checksum_rest(struct checksum_record checksum, struct buffer *out, size_t place)
{
	const struct cursor all = cursor_over(out->items, out->count);
	checksum_record_write(checksum, cursor_from(all, place + sizeof checksum),
			      out->items + place);
}

/* A CRC is linear, so the difference is the CRC of the flipped bits alone. Run backwards, it turns
 * into those bits at the place where they entered. Wider damage passes for such a flaw at one place
 * in 2^48. */
bool checksum_locate(uint64_t difference, size_t size, struct flipped_bits *flipped)
{
	*flipped = (struct flipped_bits){0};
	if (!difference || difference >> __builtin_ctzll(difference) <= UINT16_MAX)
		return true;
	for (size_t offset = size; offset--;) {
		for (int bit = 0; bit < CHAR_BIT; bit++)
			difference = difference >> 63 ? (difference ^ POLYNOMIAL) << 1 | 1
						      : difference << 1;
		if (difference <= (offset + 1 < size ? UINT16_MAX : UINT8_MAX)) {
			*flipped = (struct flipped_bits){offset, (uint16_t)difference};
			return true;
		}
	}
	return false;
}
