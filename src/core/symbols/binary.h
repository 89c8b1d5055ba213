/* The code behind a mapping: an ELF file, the vdso, the kernel or a process's JIT map.
 * An `offset` is a file offset; for the kernel and JIT code it is the address itself.
 * Everything loads on first use. One thread only, as libdw requires. */
#pragma once

#include <elfutils/libdw.h>

#include "core/record/frame_kind.h"
#include "core/record/record.h"
#include "core/symbols/demangle/demangle.h"

struct binaries;
struct binary;
struct debuginfod;
struct image;
struct readers;
struct stat;
struct users;

struct binaries_options {
	bool live;         /* Reach files through /proc/PID, and trust this machine's kallsyms. */
	const char *symfs; /* Or NULL. */
	struct debuginfod *debuginfod;         /* Or NULL. It must outlive the binaries. */
	struct kallsyms_ahead *kallsyms_ahead; /* The same. */
	size_t jit_map_bytes; /* The limit for one process's names; 0 for the largest. */
	int64_t recorded_ns;  /* When the recording was last written, since 1970; 0 if unknown. */
	uint32_t recorder;    /* The user who owns the recording. */
};

struct binaries *binaries_new(const struct binaries_options *options);
void binaries_free(struct binaries *binaries);

/* Says where a recording was made, which decides whether this machine's files can stand in for
 * those that it does not identify. Call it before the first MMAP. */
void binaries_describe_run(struct binaries *binaries, const struct run_record *run);

/* Gives the build-id of each binary for which a file has been downloaded since it was looked for.
 * Unloading such a binary makes it use the file. */
bool binaries_next_download(struct binaries *binaries, struct build_id *id);

/* Who ran what. Add a user before the MMAP that it is about. */
struct users *binaries_users(struct binaries *binaries);

/* Completes an executable MMAP before it is used or saved: adds a live target's build-id, takes
 * " (deleted)" off the path, and turns text that was copied onto anonymous huge pages back into
 * the file that it came from. A new path lasts until the next MMAP. */
void binaries_complete_mmap(struct binaries *binaries, struct record *record);

/* The binary for an executable MMAP: the same one for the same contents, and one for all the
 * anonymous code of a process. It exists even if its file cannot be found. */
struct binary *binaries_for_mmap(struct binaries *binaries, const struct record *record);

/* The binary for JIT code that process `pid` inherited through fork. From then on parent and child
 * compile different things to the same addresses, so the child's own map comes first. */
struct binary *binary_for_child(struct binary *parent, int32_t pid);

/* The binary for an object that no process maps. See named/named_binary.c. */
struct binary *binaries_for_name(struct binaries *binaries, enum frame_kind kind, const char *path);

/* For kernel addresses that no MMAP covers. */
struct binary *binaries_kernel(struct binaries *binaries);

/* The process has exited or called exec, so later code under this pid has a new JIT map. */
void binaries_end_process(struct binaries *binaries, int32_t pid);

/* Frees every binary that binary_keep has not been called for since the last sweep. */
void binaries_sweep(struct binaries *binaries);
void binary_keep(struct binary *binary);

/* Whether its code can run although nothing maps it: the kernel's, or a live process's JIT code. */
bool binary_is_running(const struct binary *binary);

/* About how much binary_unload would free. */
size_t binary_loaded_bytes(const struct binary *binary);

/* Frees all that was loaded on use, and so ends every pointer that the binary gave. A file loads
 * again when it is next used; the JIT map of a process that has exited does not. */
void binary_unload(struct binary *binary);

enum frame_kind binary_frame_kind(const struct binary *binary);
/* What to call it, if that is not its file's name. Otherwise NULL. */
const char *binary_name(const struct binary *binary);
const struct build_id *binary_build_id(const struct binary *binary);

/* Why names are missing and how to get them, in whole sentences; NULL if nothing is amiss.
 * Ask after the lookups. The text lasts until the next call. */
const char *binary_problem(struct binary *binary);

/* Whether it should have a file, and that cannot be found. */
bool binary_is_missing(struct binary *binary);

/* Whether names that it gave may be wrong. binary_problem then says why. */
bool binary_is_doubtful(const struct binary *binary);

struct symbol {
	uint64_t start; /* An offset. */
	uint64_t size;
	const char *name;    /* Not demangled. NULL if only unwind tables know the function. */
	const char *source;  /* The source file of a static function, or NULL. */
	const char *aliases; /* The symbols of other functions that share its code, one a line. */
};

/* The texts last until the next call. */
bool binary_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol);

/* False for nameless code in a stripped file, whose bounds binary_symbol would take long to find.
 */
bool binary_may_name(struct binary *binary, uint64_t offset);

enum symbol_presence {
	PRESENCE_UNKNOWN, /* The file or its symbols are missing. */
	ABSENT,
	PRESENT
};

/* Whether the symbols that name the code at `offset` have this function, sampled or not. */
enum symbol_presence binary_has_function(struct binary *binary, uint64_t offset, const char *name,
					 const char *source);

/* Where a call through the PLT arrives. The name counts up to any `@`. False if the binary exports
 * no such function, or chooses among several. */
bool binary_find_export(struct binary *binary, const char *name, uint64_t *offset);

/* Reads what a JIT has added to its map, or the kernel to its symbols. True if names may have
 * changed. Cheap when nothing has. */
bool binary_refresh(struct binary *binary);

struct source_place {
	const char *function; /* Not demangled. */
	const char *file;     /* NULL if unknown. */
	uint32_t line;
	/* For an inlined function with no symbol of its own: where it is declared, which tells it
	 * from others of its name. Otherwise NULL and 0. */
	const char *declared_in;
	uint32_t declared_at;
	uint64_t instance; /* Not 0 where even that may not, as with a template over a lambda. */
};

/* Fills `places` for the code at `offset`, innermost first: each inlined function, then the real
 * one. Returns how many; 0 without debug info. The texts last as long as the binary. */
size_t binary_places(struct binary *binary, uint64_t offset, struct source_place *places,
		     size_t capacity);

/* The owner and times of its file, or NULL if it has none. */
const struct stat *binary_status(struct binary *binary);

/* For the file that ran, until the next call on any binary; or -1. */
int binary_descriptor(struct binary *binary);

/* Who must be able to read a source file that its debug info names. The caller frees them. */
struct readers binary_readers(struct binary *binary);

/* NULL if the file is missing or is not the one that ran. Only its headers and unwind tables are
 * loaded: take any other bytes from binary_read. */
Elf *binary_elf(struct binary *binary);
/* NULL in the same cases. See elf/image.h. */
struct image *binary_image(struct binary *binary);
/* Its own debug info or its debug file's, or NULL. This can take a while. */
Dwarf *binary_dwarf(struct binary *binary);
/* Its .debug_frame, without the rest of the debug info, or NULL. The binary owns it. */
Dwarf_CFI *binary_debug_frame(struct binary *binary);

/* Between file offsets and the addresses that the linker gave. */
bool binary_offset_to_address(struct binary *binary, uint64_t offset, uint64_t *address);
bool binary_address_to_offset(struct binary *binary, uint64_t address, uint64_t *offset);

/* Copies code, and returns how many bytes it could. */
size_t binary_read(struct binary *binary, uint64_t offset, void *bytes, size_t size);
