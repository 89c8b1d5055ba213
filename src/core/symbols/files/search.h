/* Finds the file that a process mapped, and its debug files. Many places are tried, and none is
 * trusted: a file counts only if it proves to be the right one. */
#pragma once

#include "core/symbols/binary.h"
#include "core/symbols/elf/image.h"
#include "core/symbols/files/debuginfod.h"
#include "core/symbols/files/users.h"

struct file_search {
	bool live;
	int64_t recorded_ns;
	size_t jit_map_bytes;
	char *symfs;                           /* "" if there is none. */
	char *cache;                           /* perf's build-id cache, or NULL. */
	bool other_host;                       /* The recording names another host. */
	bool this_kernel;                      /* The run is live, or of this host and release. */
	struct debuginfod *debuginfod;         /* NULL unless the user asked. */
	struct kallsyms_ahead *kallsyms_ahead; /* Or NULL. */
	size_t downloads_seen;
	struct image_pool images;
	struct users users;
	uint64_t last_without_image; /* The last process and file whose memory gave none. */
};

void search_init(struct file_search *search, const struct binaries_options *options);
void search_deinit(struct file_search *search);

/* Of the results for all places, the user is told the one that comes last here. */
enum search_result {
	SEARCH_MISSING,
	SEARCH_NOT_ELF,
	SEARCH_DIFFERENT,
	SEARCH_UNPROVEN, /* Nothing identifies the file, and it ran on another machine. */
	SEARCH_REFUSED,  /* By the rule in access.h. */
	SEARCH_DENIED,
	SEARCH_EXHAUSTED, /* No descriptor was left. */
	SEARCH_ASSUMED,   /* Found by its path alone. */
	SEARCH_FOUND,
};

/* Looks on this machine only, and quickly. The mapping's path has no " (deleted)". */
struct image *search_mapped_file(struct file_search *search, const struct record *record,
				 enum search_result *result);

/* In perf's cache, then from debuginfod. */
struct image *search_by_build_id(struct file_search *search, const struct build_id *id);

struct debug_search {
	struct file_search *search;
	int32_t pid; /* A process whose root may hold the file. */
	struct readers readers;
	char *refusal; /* A sentence on a file that was there, but closed to a reader; or NULL. */
};

void debug_search_deinit(struct debug_search *debug);

/* The separate debug file of an image that was mapped as `path`. */
struct image *search_debug_file(struct debug_search *debug, struct image *image, const char *path);

/* The file into which dwz moved what `image` shares with others. */
struct image *search_shared_debug_file(struct debug_search *debug, struct image *image);

/* The path of an entry in perf's cache, which the caller frees; NULL without a cache. */
char *search_cache_path(const struct file_search *search, const struct build_id *id,
			const char *entry);

/* For the two halves of this module. Keeps an image only if it has this build-id. */
struct image *search_open_with_id(struct file_search *search, const char *root, const char *path,
				  struct readers *readers, const struct build_id *id);

/* /proc/PID/maps gives a chrooted process's paths from outside. This takes the link /proc/PID/root
 * and returns the part of such a path below it, or else all of it. */
const char *search_path_in_root(const char *root, const char *path);
