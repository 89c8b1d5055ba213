#include "core/model/budget/sweep.h"

#include "core/model/code/saved_symbols.h"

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
	ARRAY_EACH(object, &profile->code.objects) {
		text_mark(&used, object->path);
		saved_symbols_mark_texts(object->saved, &used);
	}
	ARRAY_EACH(function, &profile->code.functions) {
		text_mark(&used, function->plain_name);
		text_mark(&used, function->name);
		text_mark(&used, function->name_in_object);
		text_mark(&used, function->symbol);
		text_mark(&used, function->source);
		text_mark(&used, function->aliases);
	}
	text_pool_sweep(&profile->names, &used);
}
