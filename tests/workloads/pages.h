/* Memory of a chosen page size. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

/* A huge page replaces one page of page table. */
INLINED size_t huge_page_bytes(void)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	return page * (page / sizeof(uint64_t));
}

/* Starts at a huge page, and has no neighbour to merge with. */
INLINED char *map_aligned(size_t bytes, int protection, int advice)
{
	const size_t huge = huge_page_bytes();
	char *room = mmap(NULL, bytes + 3 * huge, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start = room + huge + -(uintptr_t)room % huge;
	if (room == MAP_FAILED || mprotect(start, bytes, protection) != 0) {
		perror("mmap");
		exit(1);
	}
	/* A kernel without huge pages refuses, and the profile then has to say so. */
	madvise(start, bytes, advice);
	return start;
}
