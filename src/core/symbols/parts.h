/* The insides of binary.h's two types, for this folder alone. */
#pragma once

#include "core/base/intern.h"
#include "core/symbols/elf/elf_file.h"
#include "core/symbols/jit/jit_map.h"
#include "core/symbols/kernel/kallsyms.h"

struct binary {
	struct binaries *owner;
	enum binary_kind kind;
	struct build_id build_id;
	struct elf_file *file; /* For a file or the vdso. */
	struct jit_map *jit;
	struct binary *parent;     /* The JIT code that a forked process started with, or NULL. */
	struct mmap_record module; /* For a kernel module; otherwise its path is NULL. */
	bool module_checked;
	bool module_present;
	bool has_ended;   /* The process of its JIT map. */
	bool kept;        /* In the next sweep. */
	uint32_t changes; /* Of its names, at the last refresh. */
};

/* The first file that a process maps: its program, which it cannot unload. */
struct program {
	struct binary *binary;
	struct mmap_record mapping;
};

struct binaries {
	struct file_search search;
	struct kallsyms *kallsyms;
	struct binary *kernel;
	struct image *own_vdso;
	uint64_t huge_page_bytes;
	struct text_pool paths;
	const char *latest_path;
	ARRAY(struct binary *) all;
	/* The values of these three are pointers. */
	struct map binary_of_identity;
	struct map jit_of_pid;
	struct map program_of_pid;
};

void binary_free(struct binary *binary);

/* Whether a mapping with this path has no file behind it. */
bool binaries_is_anonymous(const char *path);

/* The length of a mapping's path without " (deleted)". */
size_t binaries_path_bytes(const char *path);

/* The file behind a mapping, which gains the file's build-id if the target is live. */
struct binary *binaries_file(struct binaries *binaries, struct record *record);

/* If an anonymous mapping took the place of a file's text, makes it a mapping of that file. */
bool remapped_text_restore(struct binaries *binaries, struct record *record);
