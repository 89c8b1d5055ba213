/* What a kind of binary implements, and what it may use. Only core/symbols includes this.
 * To add a kind, define its table in a folder of its own and name it in BINARY_KINDS. */
#pragma once

#include "core/base/intern.h"
#include "core/symbols/files/search.h"

/* A mapping goes to the first kind that takes it. */
#define BINARY_KINDS(KIND)                                                                         \
	KIND(KERNEL_BINARY)                                                                        \
	KIND(VDSO_BINARY)                                                                          \
	KIND(JIT_BINARY)                                                                           \
	KIND(ELF_BINARY)                                                                           \
	KIND(NAMED_BINARY)

/* Any function may be NULL. Those without a comment are as their namesakes in binary.h. What only
 * an ELF file can answer is not here, but in elf/elf_file.c. */
struct binary_kind {
	enum frame_kind frame_kind;

	/* These two return false or NULL for a mapping that is not of the kind. */
	bool (*complete_mmap)(struct binaries *binaries, struct record *record);
	struct binary *(*for_mmap)(struct binaries *binaries, const struct record *record);
	struct binary *(*for_child)(struct binary *binary, int32_t pid);

	bool (*symbol)(struct binary *binary, uint64_t offset, struct symbol *symbol);
	size_t (*places)(struct binary *binary, uint64_t offset, struct source_place *places,
			 size_t capacity);
	struct readers (*readers)(struct binary *binary);
	/* Reads what is new, and returns how often the names have changed so far. */
	uint32_t (*refresh)(struct binary *binary);
	char *(*problem)(struct binary *binary);    /* The caller frees it. */
	void (*end_process)(struct binary *binary); /* For a process's `anonymous`. */
	bool (*is_doubtful)(const struct binary *binary);
	size_t (*loaded_bytes)(const struct binary *binary);
	void (*unload)(struct binary *binary);
	void (*deinit)(struct binary *binary);
};

#define DECLARE_KIND(kind) extern const struct binary_kind kind;
BINARY_KINDS(DECLARE_KIND)
#undef DECLARE_KIND

/* The first member of each kind's own struct. */
struct binary {
	const struct binary_kind *kind;
	struct binaries *owner;
	enum frame_kind frame_kind; /* Its kind's, at first. */
	const char *path;           /* In the owner's `paths`, or NULL. */
	const char *name;           /* As in binary_name. */
	struct build_id build_id;
	struct binary *parent; /* Lasts as long as this one. See for_child. */
	bool running;          /* As in binary_is_running. */
	bool kept;             /* In the next sweep. */
	uint32_t change_count;
	char *problem;
};

/* These binaries stay for as long as the process does. Either may be NULL. */
struct process_binaries {
	struct binary *anonymous; /* All its code that no file holds. */
	struct binary *program;   /* The first file that it mapped, which it cannot unload. */
	struct mmap_record program_mapping;
};

struct binaries {
	struct file_search search;
	uint64_t huge_page_bytes;
	struct text_pool paths;
	const char *latest_path; /* A record that is on its way to a recording may point at it. */
	ARRAY(struct binary *) all;
	struct map binary_of_identity;
	struct map process_of_pid;
	struct binary *kernel; /* NULL until it is asked for. */
};

struct process_binaries *binaries_of_process(struct binaries *binaries, int32_t pid);

/* Allocates a kind's struct of this size, zeroed but for its struct binary. */
void *binaries_add(struct binaries *binaries, const struct binary_kind *kind, size_t size);

/* Holds the pointer to the binary with a mapping's contents, or 0. Valid until the next call. */
uint64_t *binaries_slot(struct binaries *binaries, const struct mmap_record *mapping);

/* The binary in that slot. A new one is added as by binaries_add, with the path and build-id. */
void *binaries_intern(struct binaries *binaries, const struct mmap_record *mapping,
		      const struct binary_kind *kind, size_t size);

void binary_free(struct binary *binary);
