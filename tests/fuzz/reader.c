/* Any bytes as a recording. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_drain(fuzz_open(bytes, size));
	return 0;
}
