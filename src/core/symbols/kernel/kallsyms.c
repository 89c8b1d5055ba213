#include "core/symbols/kernel/kallsyms.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/thread.h"
#include "core/symbols/kernel/kallsyms_cache.h"
#include "core/symbols/text_lines.h"

#define CORE_NAME "[kernel.kallsyms]"
#define LONGEST_PAUSE_NS (32 * NS_PER_S)
#define LARGEST_LIST_BYTES (256 * MIB)

enum {
	READ_BYTES = 16384,
	/* kallsyms has no sizes. A longer gap is not one function. */
	LARGEST_FUNCTION_BYTES = 1 << 17,
	/* The last function of a module ends with its page. */
	SMALLEST_PAGE_BYTES = 4096,
};

struct kallsyms {
	struct file_search *search;
	struct build_id build_id;
	char *anchor;            /* A symbol, usually _text, */
	uint64_t anchor_address; /* and where it was in the recording. */
	uint64_t shift;          /* From the recording's addresses to the list's. */
	bool started;
	bool tried_running;
	bool this_boot;
	const char *problem;

	int descriptor;
	struct buffer pending;
	uint64_t bytes_read;
	struct symbol_list core;
	struct symbol_list loaded; /* Modules, BPF programs and trampolines. */
	bool core_complete;
	bool is_worth_caching; /* `core` comes from the running kernel, and without a fault. */
	bool loaded_in_use;
	uint32_t changes;
	uint64_t read_ns;
	uint64_t pause_ns;
};

struct kallsyms_ahead {
	pthread_t thread;
	struct kallsyms *list;
	atomic_bool taken;
};

struct kallsyms *kallsyms_new(struct file_search *search)
{
	struct kallsyms *kallsyms = NEW(struct kallsyms);
	kallsyms->search = search;
	kallsyms->descriptor = -1;
	kallsyms->pause_ns = NS_PER_S;
	return kallsyms;
}

static void forget(struct kallsyms *kallsyms)
{
	file_close(&kallsyms->descriptor);
	symbol_list_deinit(&kallsyms->core);
	symbol_list_deinit(&kallsyms->loaded);
	kallsyms->core_complete = kallsyms->is_worth_caching = false;
}

struct build_id kallsyms_running_build_id(void)
{
	CLEANUP(buffer_deinit) struct buffer notes = {0};
	file_read(&notes, "/sys/kernel/notes");
	return build_id_in_notes(cursor_over(notes.items, notes.count));
}

void kallsyms_describe(struct kallsyms *kallsyms, const struct mmap_record *mapping)
{
	if (kallsyms->anchor || !text_starts_with(mapping->path, CORE_NAME))
		return;
	const char *anchor = mapping->path + strlen(CORE_NAME);
	kallsyms->anchor = memory_copy_text(*anchor ? anchor : "_text");
	kallsyms->anchor_address = mapping->file_offset ? mapping->file_offset : mapping->start;
	kallsyms->build_id = mapping->build_id;
}

/* Such as __cpuidle_text_start, which has the address of the idle loop but is not its name. */
static bool bounds_a_section(const uint8_t *name, size_t length)
{
	return length > 2 && !memcmp(name, "__", 2) &&
	       (memmem(name, length, "_text_start", strlen("_text_start")) ||
		memmem(name, length, "_text_end", strlen("_text_end")));
}

static void add_line(struct kallsyms *kallsyms, struct cursor line)
{
	uint64_t address = 0;
	if (!text_lines_hex(&line, &address) || line.left < 3)
		return;
	const uint8_t type = (uint8_t)cursor_u16(&line);
	const bool is_code = (type | 0x20) == 't' || (type | 0x20) == 'w';
	if (!address && is_code) {
		kallsyms->problem =
			"Kernel addresses are hidden, so kernel functions have no names. "
			"Run ptop as root, or set kernel.kptr_restrict to 0 and "
			"kernel.perf_event_paranoid to 1.";
		file_close(&kallsyms->descriptor);
	}
	const uint8_t *owner = memchr(line.next, '\t', line.left);
	const size_t length = owner ? (size_t)(owner - line.next) : line.left;
	kallsyms->core_complete |= owner != NULL;
	if (!address || *line.next == '$' || (!owner && (kallsyms->core_complete || !is_code)))
		return;
	struct symbol_list *list = owner ? &kallsyms->loaded : &kallsyms->core;
	if (list->spans.count && ARRAY_LAST(&list->spans)->start == address &&
	    bounds_a_section(line.next, length))
		return;
	spans_add(&list->spans, address, is_code, list->names.count);
	buffer_append(&list->names, line.next, length);
	ARRAY_PUSH(&list->names, 0);
}

/* False at the end of the list. */
static bool read_more(struct kallsyms *kallsyms)
{
	struct buffer *pending = &kallsyms->pending;
	if (kallsyms->descriptor < 0)
		return false;
	ARRAY_RESERVE(pending, READ_BYTES);
	const ssize_t size =
		TEMP_FAILURE_RETRY(read(kallsyms->descriptor, pending->items + pending->count,
					READ_BYTES - pending->count));
	if (size <= 0 || (kallsyms->bytes_read += (uint64_t)size) > LARGEST_LIST_BYTES) {
		kallsyms->is_worth_caching &= !size;
		file_close(&kallsyms->descriptor);
		spans_sort(&kallsyms->loaded.spans);
		kallsyms->core_complete = true;
		kallsyms->read_ns = clock_now_ns();
		return false;
	}
	struct cursor text = cursor_over(pending->items, pending->count + (size_t)size);
	for (struct cursor line; text_lines_next(&text, &line);)
		add_line(kallsyms, line);
	memmove(pending->items, text.next, text.left);
	pending->count = text.left;
	return true;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (kallsyms->is_worth_caching && kallsyms_cache_prepare()) {
		while (!kallsyms->core_complete && read_more(kallsyms))
			;
		if (kallsyms->is_worth_caching && kallsyms->core_complete)
			kallsyms_cache_save(&kallsyms->core);
	}
	forget(kallsyms);
	buffer_deinit(&kallsyms->pending);
	free(kallsyms->anchor);
	free(kallsyms);
}

/* The first symbol says where the kernel is, or that this user may not know. */
static void try_own_cache(struct kallsyms *kallsyms)
{
	struct statfs status;
	if (kallsyms->core.spans.count || fstatfs(kallsyms->descriptor, &status) != 0 ||
	    status.f_type != PROC_SUPER_MAGIC)
		return;
	while (!kallsyms->core.spans.count && read_more(kallsyms))
		;
	if (kallsyms->descriptor < 0)
		return;
	kallsyms->is_worth_caching = !kallsyms_cache_load(&kallsyms->core);
	kallsyms->core_complete |= !kallsyms->is_worth_caching;
}

static bool open_list(struct kallsyms *kallsyms, const char *path)
{
	struct stat status;
	kallsyms->descriptor = files_open("", path, &status);
	const int cause = errno;
	kallsyms->pending.count = kallsyms->bytes_read = 0;
	log_line("symbols: %s: %s", path, kallsyms->descriptor < 0 ? strerror(cause) : "found");
	const bool opened = kallsyms->descriptor >= 0;
	if (opened)
		try_own_cache(kallsyms);
	errno = cause;
	return opened;
}

/* The kernel moves as a whole at each boot, so one symbol gives the distance. */
static bool find_shift(struct kallsyms *kallsyms)
{
	const struct symbol_list *core = &kallsyms->core;
	for (size_t index = 0;; index++) {
		while (index == core->spans.count)
			if (!read_more(kallsyms))
				return false;
		const struct span *span = &core->spans.items[index];
		if (strcmp(symbol_list_name(core, span), kallsyms->anchor) == 0) {
			kallsyms->shift = core->base + span->start - kallsyms->anchor_address;
			return true;
		}
	}
}

static bool use_list(struct kallsyms *kallsyms, const char *path)
{
	forget(kallsyms);
	if (!open_list(kallsyms, path) || !find_shift(kallsyms))
		return false;
	kallsyms->problem = NULL;
	return true;
}

static bool use_running_kernel(struct kallsyms *kallsyms)
{
	const struct build_id running = kallsyms_running_build_id();
	const bool proven = build_id_equal(&running, &kallsyms->build_id);
	const bool likely = !kallsyms->build_id.size && kallsyms->search->this_kernel;
	kallsyms->tried_running = true;
	if (!(proven || likely) || !use_list(kallsyms, "/proc/kallsyms"))
		return false;
	kallsyms->this_boot = !kallsyms->shift;
	return proven || kallsyms->this_boot;
}

/* perf's copy reads five times faster than the kernel's list, but may be of another boot. */
static bool use_perfs_copy(struct kallsyms *kallsyms)
{
	AUTO_FREE char *path =
		search_cache_path(kallsyms->search, &kallsyms->build_id, "/kallsyms");
	return path && use_list(kallsyms, path);
}

static void *read_core(void *context)
{
	const struct kallsyms_ahead *ahead = context;
	if (open_list(ahead->list, "/proc/kallsyms"))
		while (!ahead->taken && !ahead->list->core_complete && read_more(ahead->list))
			;
	return NULL;
}

struct kallsyms_ahead *kallsyms_read_ahead(void)
{
	struct kallsyms_ahead *ahead = NEW(struct kallsyms_ahead);
	struct error ignored;
	ahead->list = kallsyms_new(NULL);
	if (thread_start(&ahead->thread, "ptop-kallsyms", read_core, ahead, &ignored)) {
		pthread_setschedparam(ahead->thread, SCHED_IDLE, &(struct sched_param){0});
		return ahead;
	}
	kallsyms_free(ahead->list);
	free(ahead);
	return NULL;
}

/* As far as it has been read. */
static struct kallsyms *take_list(struct kallsyms_ahead *ahead)
{
	if (!ahead || atomic_exchange(&ahead->taken, true))
		return NULL;
	/* On a busy machine it would hardly get to stop. */
	pthread_setschedparam(ahead->thread, SCHED_OTHER, &(struct sched_param){0});
	pthread_join(ahead->thread, NULL);
	return ahead->list;
}

void kallsyms_ahead_free(struct kallsyms_ahead *ahead)
{
	struct kallsyms *list = take_list(ahead);
	if (list)
		kallsyms_free(list);
	free(ahead);
}

static bool take_list_read_ahead(struct kallsyms *kallsyms)
{
	struct kallsyms *list = take_list(kallsyms->search->kallsyms_ahead);
	if (!list)
		return false;
	list->search = kallsyms->search;
	list->build_id = kallsyms->build_id;
	list->anchor = kallsyms->anchor;
	list->anchor_address = kallsyms->anchor_address;
	list->started = true;
	*kallsyms = *list;
	free(list);
	return kallsyms->descriptor >= 0 || kallsyms->bytes_read;
}

/* Returns why there is none, or NULL. */
static const char *choose_list(struct kallsyms *kallsyms)
{
	if (kallsyms->search->live) {
		if (take_list_read_ahead(kallsyms) || open_list(kallsyms, "/proc/kallsyms"))
			return NULL;
		if (errno == EMFILE || errno == ENFILE)
			return "No descriptor was left to read /proc/kallsyms, so kernel functions "
			       "have no names. Raise `ulimit -n`.";
		return "/proc/kallsyms cannot be read, so kernel functions have no names. It needs "
		       "a kernel with CONFIG_KALLSYMS.";
	}
	if (!kallsyms->anchor_address)
		return "The recording does not say where the kernel was loaded, so kernel "
		       "functions have no names. Record as root.";
	if (use_perfs_copy(kallsyms) || use_running_kernel(kallsyms))
		return NULL;
	if (kallsyms->build_id.size)
		return "The recording is not from the running kernel, so kernel functions have no "
		       "names. Run perf archive where it was made, and unpack that in ~/.debug.";
	return "The recording has no build-id for its kernel, and nothing else shows it to be the "
	       "running one, so kernel functions have no names.";
}

static void start(struct kallsyms *kallsyms)
{
	if (kallsyms->started)
		return;
	kallsyms->started = true;
	const char *failure = choose_list(kallsyms);
	if (failure)
		forget(kallsyms);
	if (!kallsyms->problem)
		kallsyms->problem = failure;
}

bool kallsyms_has_module(struct kallsyms *kallsyms, const char *path, uint64_t address)
{
	start(kallsyms);
	if (kallsyms->anchor_address && !kallsyms->tried_running && !use_running_kernel(kallsyms))
		use_perfs_copy(kallsyms);
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	/* The path is [name] or that of name.ko. Loaded modules have _ for -. */
	const char *file = text_file_name(path);
	file += *file == '[';
	AUTO_FREE char *name = memory_format("%.*s", (int)strcspn(file, ".]"), file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	if (!kallsyms->this_boot || !file_read(&contents, "/sys/module/%s/sections/.text", name))
		return false;
	/* perf starts the mapping at the module's text or a little ahead of it. */
	return strtoull(buffer_text(&contents), NULL, 16) - address < SMALLEST_PAGE_BYTES;
}

/* Of aliases the last is taken, as in perf. */
static bool find_in(const struct symbol_list *list, uint64_t address, struct symbol *symbol)
{
	if (!list->spans.items || address < list->base)
		return false;
	const size_t rank = spans_rank(&list->spans, address - list->base);
	if (!rank || !list->spans.items[rank - 1].size)
		return false;
	const struct span *span = &list->spans.items[rank - 1];
	*symbol = (struct symbol){.start = list->base + span->start,
				  .size = rank < list->spans.count ? span[1].start - span->start
								   : UINT64_MAX,
				  .name = symbol_list_name(list, span)};
	if (symbol->size > LARGEST_FUNCTION_BYTES)
		symbol->size = SMALLEST_PAGE_BYTES - symbol->start % SMALLEST_PAGE_BYTES;
	return address - symbol->start < symbol->size;
}

bool kallsyms_find(struct kallsyms *kallsyms, uint64_t address, bool beyond_core,
		   struct symbol *symbol)
{
	start(kallsyms);
	address += kallsyms->shift;
	const struct spans *core = &kallsyms->core.spans;
	while (!kallsyms->core_complete && (!core->count || ARRAY_LAST(core)->start <= address) &&
	       read_more(kallsyms))
		;
	if (find_in(&kallsyms->core, address, symbol)) {
		symbol->start -= kallsyms->shift;
		return true;
	}
	if (!beyond_core)
		return false;
	while (read_more(kallsyms))
		;
	kallsyms->loaded_in_use = true;
	return find_in(&kallsyms->loaded, address, symbol);
}

uint32_t kallsyms_refresh(struct kallsyms *kallsyms)
{
	if (!kallsyms->search->live || !kallsyms->loaded_in_use || kallsyms->problem ||
	    clock_now_ns() - kallsyms->read_ns < kallsyms->pause_ns ||
	    !open_list(kallsyms, "/proc/kallsyms"))
		return kallsyms->changes;
	CLEANUP(symbol_list_deinit) struct symbol_list before = kallsyms->loaded;
	const struct spans *now = &kallsyms->loaded.spans;
	kallsyms->loaded = (struct symbol_list){0};
	while (read_more(kallsyms))
		;
	kallsyms->pause_ns = MIN(2 * kallsyms->pause_ns, LONGEST_PAUSE_NS);
	kallsyms->changes +=
		now->count != before.spans.count ||
		(now->count && memcmp(now->items, before.spans.items, ARRAY_BYTES(now)) != 0);
	return kallsyms->changes;
}

const char *kallsyms_problem(const struct kallsyms *kallsyms)
{
	return kallsyms->problem;
}
