/* page-touches: first touches of 4,096 small and 32 huge pages. It prints how many were huge. */
#include "pages.h"

DISTINCT static void touch(volatile char *memory, size_t count, size_t stride)
{
	for (size_t index = 0; index < count; index++)
		memory[index * stride] = 1;
}

int main(void)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t huge = huge_page_bytes();
	char *advised = map_aligned(32 * huge, PROT_READ | PROT_WRITE, MADV_HUGEPAGE);
	touch(advised, 32, huge);
	/* Where a huge page was granted, the far end of it came with the touch. */
	int granted = 0;
	for (size_t index = 1; index <= 32; index++) {
		unsigned char resident = 0;
		mincore(advised + index * huge - page, page, &resident);
		granted += resident & 1;
	}
	touch(map_aligned(4096 * page, PROT_READ | PROT_WRITE, MADV_NOHUGEPAGE), 4096, page);
	printf("%d\n", granted);
	return 0;
}
