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
	/* Frames that wait for a name then take about an eighth of the budget. */
	BUDGET_BYTES_PER_UNNAMED_FRAME = 512,
};

static void mark_objects(const struct tasks *tasks, const struct space *space, bool *mapped)
{
	ARRAY_EACH(region, &space->regions)
		mapped[tasks_mapping(tasks, region->mapping)->object] = true;
}

bool *sweep_mapped_objects(const struct profile *profile)
{
	const struct code *code = &profile->code;
	bool *mapped = memory_zeroed(code->objects.count, sizeof *mapped);
	mark_objects(&profile->tasks, &profile->tasks.kernel, mapped);
	ARRAY_EACH(process, &profile->tasks.processes)
		if (!process->exited)
			mark_objects(&profile->tasks, &process->space, mapped);
	for (uint32_t number = 0; number < code->objects.count; number++) {
		const struct binary *binary = code->objects.items[number].binary;
		mapped[number] |= !binary || binary_is_running(binary);
	}
	return mapped;
}

/* Moves the rows that are still in use to a new table, each when it is first met. */
struct renumbering {
	struct intern_table *table; /* The new one. */
	struct intern_table old;
	size_t row_bytes;
	uint32_t *numbers; /* By old number. NO_ID until it is met. */
};

static struct renumbering start_renumbering(struct intern_table *table, size_t row_bytes)
{
	const struct renumbering started = {table, *table, row_bytes,
					    memory_resize(NULL, table->count, sizeof(uint32_t))};
	memset(started.numbers, 0xff, table->count * sizeof(uint32_t));
	*table = (struct intern_table){0};
	return started;
}

static void end_renumbering(struct renumbering *rows)
{
	intern_table_deinit(&rows->old);
	free(rows->numbers);
}

static bool is_unmet(const struct renumbering *rows, uint32_t number)
{
	return number != NO_ID && rows->numbers[number] == NO_ID;
}

static void renumber(struct renumbering *rows, uint32_t *number)
{
	if (is_unmet(rows, *number))
		rows->numbers[*number] = intern_value(
			rows->table, (char *)rows->old.items + *number * rows->row_bytes,
			rows->row_bytes);
	*number = *number == NO_ID ? NO_ID : rows->numbers[*number];
}

static void renumber_entry(struct renumbering *contexts, struct renumbering *pages,
			   struct renumbering *mappings, struct entry *entry)
{
	if (is_unmet(contexts, entry->context))
		renumber(mappings,
			 &((struct sample_context *)contexts->old.items)[entry->context].mapping);
	if (is_unmet(pages, entry->data_page))
		renumber(mappings,
			 &((struct data_page *)pages->old.items)[entry->data_page].mapping);
	renumber(contexts, &entry->context);
	renumber(pages, &entry->data_page);
}

void sweep_places(struct profile *profile)
{
	struct history *history = &profile->history;
	struct tasks *tasks = &profile->tasks;
	CLEANUP(end_renumbering)
	struct renumbering mappings = start_renumbering(&tasks->mappings, sizeof(struct mapping));
	CLEANUP(end_renumbering)
	struct renumbering contexts =
		start_renumbering(&history->contexts, sizeof(struct sample_context));
	CLEANUP(end_renumbering)
	struct renumbering pages =
		start_renumbering(&history->data_pages, sizeof(struct data_page));
	ARRAY_EACH(region, &tasks->kernel.regions)
		renumber(&mappings, &region->mapping);
	ARRAY_EACH(process, &tasks->processes)
		ARRAY_EACH(region, &process->space.regions)
			renumber(&mappings, &region->mapping);
	ARRAY_EACH(entry, &history->entries)
		renumber_entry(&contexts, &pages, &mappings, entry);
	ARRAY_EACH(life, &profile->schedule.lives)
		if (life->has_wait)
			renumber_entry(&contexts, &pages, &mappings, &life->wait);
	backings_renumber(&profile->backings, mappings.numbers);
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

/* With names_only they are in no stack here, but whoever got the samples waits for their names. */
static void mark_unnamed_frames(const struct profile *profile, bool *used)
{
	const struct code *code = &profile->code;
	AUTO_FREE bool *mapped = sweep_mapped_objects(profile);
	size_t room = profile->options.memory_budget_bytes / BUDGET_BYTES_PER_UNNAMED_FRAME;
	for (size_t index = code->unnamed.count; room && index--;) {
		const uint32_t frame = code->unnamed.items[index];
		used[frame] = mapped[code_function_of(code, frame)->object];
		room -= used[frame];
	}
}

void sweep_code(struct profile *profile)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *used = memory_zeroed(code->frames.count, sizeof *used);
	if (profile->options.names_only)
		mark_unnamed_frames(profile, used);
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
