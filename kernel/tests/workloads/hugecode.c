/* hugecode thp|hugetlb: runs a loop from anonymous memory that asks for a huge page. x86-64 only.
 */
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

#define HUGE_BYTES ((size_t)2 << 20)

int main(int count, char **arguments)
{
	/* again: dec %rdi; jnz again; ret */
	static const unsigned char LOOP[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
	const int hugetlb = count > 1 && strcmp(arguments[1], "hugetlb") == 0 ? MAP_HUGETLB : 0;

	char *memory = mmap(NULL, 2 * HUGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS | hugetlb, -1, 0);
	if (memory == MAP_FAILED) {
		perror("hugecode: mmap");
		return 1;
	}
	char *code = memory + (-(uintptr_t)memory & (HUGE_BYTES - 1));
	if (!hugetlb)
		madvise(code, HUGE_BYTES, MADV_HUGEPAGE);
	memcpy(code, LOOP, sizeof(LOOP));

	for (const double end = cpu_seconds() + 1; cpu_seconds() < end;)
		((void (*)(uint64_t))code)(1000000);
	return 0;
}
