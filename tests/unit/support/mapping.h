/* Makes the MMAP records that a kernel would. */
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/symbols/binary.h"
#include "unit.h"

static inline struct record mapping_of(const char *path)
{
	struct record record = record_of(RECORD_MMAP, 0);
	struct stat status = {0};
	stat(path, &status);
	record.pid = record.tid = getpid();
	record.mmap = (struct mmap_record){.start = UINT64_C(1) << 40,
					   .length = (uint64_t)status.st_size,
					   .major = major(status.st_dev),
					   .minor = minor(status.st_dev),
					   .inode = status.st_ino,
					   .protection = PROT_READ | PROT_EXEC,
					   .path = path};
	return record;
}

static inline struct binary *binary_of(struct binaries *binaries, const char *path)
{
	struct record record = mapping_of(path);
	binaries_complete_mmap(binaries, &record);
	return binaries_for_mmap(binaries, &record);
}

static inline struct binaries *live_binaries(void)
{
	return binaries_new(&(struct binaries_options){.live = true});
}

/* "" where there is no name. */
static inline const char *name_at(struct binary *binary, uint64_t offset)
{
	struct symbol symbol;
	return binary_symbol(binary, offset, &symbol) && symbol.name ? symbol.name : "";
}

/* Where a function of a small file starts, or 0. */
static inline uint64_t offset_of(struct binary *binary, const char *name)
{
	for (uint64_t offset = 0; offset < 64 * KIB; offset++)
		if (strcmp(name_at(binary, offset), name) == 0)
			return offset;
	return 0;
}
