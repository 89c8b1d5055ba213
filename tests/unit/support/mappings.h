/* An address space for the unwinder, put together by a test. */
#pragma once

#include <sys/mman.h>

#include "core/base/array.h"
#include "core/unwind/unwinder.h"

struct mappings {
	struct binaries *binaries;
	struct unwind_space space;
	ARRAY(struct unwind_code) codes;
};

static inline bool mappings_locate(void *context, uint64_t address, struct unwind_code *found)
{
	ARRAY_EACH(code, &((struct mappings *)context)->codes)
		if (address >= code->start && address < code->end) {
			*found = *code;
			return true;
		}
	return false;
}

static inline void mappings_init(struct mappings *mappings, enum architecture architecture,
				 bool live)
{
	*mappings = (struct mappings){
		.binaries = binaries_new(&(struct binaries_options){.live = live}),
		.space = {architecture, mappings_locate, mappings, 1}};
}

static inline void mappings_deinit(struct mappings *mappings)
{
	binaries_free(mappings->binaries);
	ARRAY_FREE(&mappings->codes);
}

static inline void mappings_add(struct mappings *mappings, int32_t pid, struct mmap_record mmap)
{
	struct record record = record_of(RECORD_MMAP, 0);
	record.pid = record.tid = pid;
	record.misc = PERF_RECORD_MISC_USER;
	record.mmap = mmap;
	record.mmap.protection = PROT_READ | PROT_EXEC;
	ARRAY_PUSH(&mappings->codes,
		   (struct unwind_code){mmap.start, mmap.start + mmap.length, mmap.file_offset,
					binaries_for_mmap(mappings->binaries, &record)});
	mappings->space.version++;
}
