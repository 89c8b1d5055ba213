/* Any bytes as folded stacks. Sound lines come first, so that the file is taken for such. */
#include "core/base/buffer.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (int line = 0; line < 8; line++)
		buffer_append_text(&text, "a;b 1\n");
	buffer_append(&text, bytes, size);
	fuzz_drain(fuzz_open(text.items, text.count));
	return 0;
}
