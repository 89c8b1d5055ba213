#include "core/model/budget/sweep.h"

#include "core/model/budget/code_sweep.h"
#include "core/model/budget/compact.h"
#include "core/model/budget/shortlist.h"
#include "core/model/code/saved_symbols.h"
#include "core/model/sample.h"

enum {
	BUDGET_PARTS_FOR_IDLE_BINARIES = 4,
	BUDGET_PARTS_FOR_SAVED_NAMES = 4,
	/* A build takes turns among a few tools, which may be large and slow to load. */
	RECURRING_BINARIES_KEPT = 16,
	LOADS_PER_CHECK = 4,
};

static void mark_space(const struct space *space, bool *used)
{
	ARRAY_EACH(region, &space->regions)
		used[region->mapping] = true;
}

static bool *mappings_in_spaces(const struct tasks *tasks, bool of_exited)
{
	bool *used = memory_zeroed(tasks->mappings.count, sizeof *used);
	mark_space(&tasks->kernel, used);
	ARRAY_EACH(process, &tasks->processes)
		if (of_exited || !process->exited)
			mark_space(&process->space, used);
	return used;
}

bool *sweep_mapped_objects(const struct profile *profile)
{
	const struct code *code = &profile->code;
	AUTO_FREE bool *used = mappings_in_spaces(&profile->tasks, false);
	bool *mapped = memory_zeroed(code->objects.count, sizeof *mapped);
	for (uint32_t number = 0; number < profile->tasks.mappings.count; number++)
		mapped[tasks_mapping(&profile->tasks, number)->object] |= used[number];
	for (uint32_t number = 0; number < code->objects.count; number++) {
		const struct binary *binary = code->objects.items[number].binary;
		mapped[number] |= !binary || binary_is_running(binary);
	}
	return mapped;
}

static bool *mappings_in_use(const struct profile *profile)
{
	const struct history *history = &profile->history;
	const struct tasks *tasks = &profile->tasks;
	bool *used = mappings_in_spaces(tasks, true);
	ARRAY_EACH(entry, &history->entries) {
		const struct data_page *page = history_data_page(history, entry);
		if (history_context(history, entry)->mapping != NO_ID)
			used[history_context(history, entry)->mapping] = true;
		if (page && page->mapping != NO_ID)
			used[page->mapping] = true;
	}
	ARRAY_EACH(life, &profile->schedule.lives)
		if (life->has_wait && history_context(history, &life->wait)->mapping != NO_ID)
			used[history_context(history, &life->wait)->mapping] = true;
	return used;
}

static void renumber_space(struct space *space, const uint32_t *numbers)
{
	ARRAY_EACH(region, &space->regions)
		region->mapping = numbers[region->mapping];
}

/* Returns the new number of each, or NO_ID. */
static uint32_t *sweep_mappings(struct profile *profile)
{
	struct tasks *tasks = &profile->tasks;
	AUTO_FREE bool *used = mappings_in_use(profile);
	uint32_t *numbers = memory_zeroed(tasks->mappings.count, sizeof *numbers);
	struct intern_table kept = {0};
	for (uint32_t number = 0; number < tasks->mappings.count; number++)
		numbers[number] = used[number] ? intern_value(&kept, tasks_mapping(tasks, number),
							      sizeof(struct mapping))
					       : NO_ID;
	intern_table_deinit(&tasks->mappings);
	tasks->mappings = kept;
	renumber_space(&tasks->kernel, numbers);
	ARRAY_EACH(process, &tasks->processes)
		renumber_space(&process->space, numbers);
	return numbers;
}

struct renumbering {
	const uint32_t *mappings;
	struct history kept;
	uint32_t *contexts; /* These two are counted from 1, and 0 until they are known. */
	uint32_t *pages;
};

static void renumber_entry(struct renumbering *new, const struct history *old, struct entry *entry)
{
	if (!new->contexts[entry->context]) {
		struct sample_context context = *history_context(old, entry);
		context.mapping = context.mapping == NO_ID ? NO_ID : new->mappings[context.mapping];
		new->contexts[entry->context] =
			intern_value(&new->kept.contexts, &context, sizeof context) + 1;
	}
	entry->context = new->contexts[entry->context] - 1;
	if (entry->data_page == NO_ID)
		return;
	if (!new->pages[entry->data_page]) {
		struct data_page page = *history_data_page(old, entry);
		page.mapping = page.mapping == NO_ID ? NO_ID : new->mappings[page.mapping];
		new->pages[entry->data_page] =
			intern_value(&new->kept.data_pages, &page, sizeof page) + 1;
	}
	entry->data_page = new->pages[entry->data_page] - 1;
}

void sweep_places(struct profile *profile)
{
	struct history *history = &profile->history;
	AUTO_FREE uint32_t *mappings = sweep_mappings(profile);
	AUTO_FREE uint32_t *contexts = memory_zeroed(history->contexts.count, sizeof *contexts);
	AUTO_FREE uint32_t *pages = memory_zeroed(history->data_pages.count, sizeof *pages);
	struct renumbering new = {.mappings = mappings, .contexts = contexts, .pages = pages};
	ARRAY_EACH(entry, &history->entries)
		renumber_entry(&new, history, entry);
	ARRAY_EACH(life, &profile->schedule.lives)
		if (life->has_wait)
			renumber_entry(&new, history, &life->wait);
	intern_table_deinit(&history->contexts);
	intern_table_deinit(&history->data_pages);
	history->contexts = new.kept.contexts;
	history->data_pages = new.kept.data_pages;
	backings_renumber(&profile->backings, mappings);
}

static void unload(struct profile *profile, struct object *object)
{
	if (profile->on_unload)
		profile->on_unload(profile->on_unload_context, object->binary);
	binary_unload(object->binary);
	object->loaded = object->in_changing = false;
}

static void sweep_objects(struct profile *profile)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *used = sweep_mapped_objects(profile);
	for (uint32_t number = 0; number < profile->tasks.mappings.count; number++)
		used[tasks_mapping(&profile->tasks, number)->object] = true;
	ARRAY_EACH(function, &code->functions)
		used[function->object] = true;
	for (uint32_t number = 0; number < code->objects.count; number++) {
		struct object *object = &code->objects.items[number];
		if (!object->binary)
			continue;
		if (used[number] || numbering_is_pinned(&code->object_numbers, number) ||
		    (object->saved && !object_traits(object)->per_process &&
		     code_is_recent(code, object))) {
			binary_keep(object->binary);
			continue;
		}
		unload(profile, object);
		code_remove_object(code, number);
	}
	code_forget_unloaded(code);
	binaries_sweep(profile->binaries);
}

void sweep_code(struct profile *profile)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *used = memory_zeroed(code->frames.count, sizeof *used);
	ARRAY_EACH(node, &profile->stacks.nodes)
		used[node->frame] = true;
	AUTO_FREE uint32_t *numbers = code_sweep_frames(code, used);
	compact_replace_frames(profile, numbers);
	code_sweep_functions(code);
	code_sweep_saved_names(code,
			       profile->options.memory_budget_bytes / BUDGET_PARTS_FOR_SAVED_NAMES);
	sweep_objects(profile);
	sample_forget_announced(profile->scratch);
}

void sweep_names(struct profile *profile)
{
	CLEANUP(map_deinit) struct map used = {0};
	const struct tasks *tasks = &profile->tasks;
	const struct sample_context *contexts = profile->history.contexts.items;
	ARRAY_EACH(thread, &tasks->threads)
		text_mark(&used, thread->name);
	ARRAY_EACH(process, &tasks->processes)
		text_mark(&used, process->name);
	for (uint32_t number = 0; number < tasks->mappings.count; number++)
		text_mark(&used, tasks_mapping(tasks, number)->path);
	for (size_t number = 0; number < profile->history.contexts.count; number++)
		text_mark(&used, contexts[number].thread_name);
	code_mark_texts(&profile->code, &used);
	text_pool_sweep(&profile->names, &used);
}

static size_t loaded_bytes(const struct code *code)
{
	size_t bytes = 0;
	ARRAY_EACH(number, &code->loaded)
		bytes += binary_loaded_bytes(code->objects.items[*number].binary);
	return bytes;
}

static void unload_idle(struct profile *profile, size_t bytes)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *stays = sweep_mapped_objects(profile);
	shortlist idle = {0};
	shortlist recurring = {0};
	ARRAY_EACH(number, &code->loaded) {
		const struct object *object = &code->objects.items[*number];
		const struct candidate candidate = {*number, binary_loaded_bytes(object->binary),
						    (double)object->mapped_at};
		if (!stays[*number])
			ARRAY_PUSH(&idle, candidate);
		if (!stays[*number] && object->mapped_repeatedly && code_is_recent(code, object))
			ARRAY_PUSH(&recurring, candidate);
	}
	shortlist_choose(&idle, bytes, 0, stays);
	shortlist_choose(&recurring, 0, RECURRING_BINARIES_KEPT, stays);
	ARRAY_EACH(number, &code->loaded)
		if (!stays[*number])
			unload(profile, &code->objects.items[*number]);
	code_forget_unloaded(code);
}

void sweep_idle_binaries(struct profile *profile)
{
	struct code *code = &profile->code;
	const size_t room = profile->options.memory_budget_bytes / BUDGET_PARTS_FOR_IDLE_BINARIES;
	if (code->loaded.count < code->loaded_at_check + LOADS_PER_CHECK + code->loaded.count / 64)
		return;
	if (loaded_bytes(code) > code->bytes_after_unloading + room / 2) {
		unload_idle(profile, room / 2);
		code->bytes_after_unloading = loaded_bytes(code);
	}
	code->loaded_at_check = code->loaded.count;
}
