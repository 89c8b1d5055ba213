#include "core/query/stacks/groups.h"

const char *const GROUPING_KEYS[] = {"symbol", "pid", "dso", "cpu", "tid", "comm", NULL};

static struct label id_label(int32_t id)
{
	return id < 0 ? label_of("pooled") : label_of("%d", id);
}

static void format_pid(const void *row, struct buffer *out)
{
	buffer_append_text(out, id_label(((const struct function_row *)row)->pid).text);
}

static void format_tid(const void *row, struct buffer *out)
{
	buffer_append_text(out, id_label(((const struct function_row *)row)->tid).text);
}

#define ROW(field) .offset = offsetof(struct function_row, field)
#define NAME COLUMN_TEXT, ROW(name), .text = {6}, .screen = {8, .gap = 2}, .searched = true
/* The first six keys are those of FUNCTION_COLUMNS, so that one script can read either table. */
static const struct column GROUP_COLUMNS[] = {
	{"name", "Process", NAME, .only_in = VARIANT(GROUP_PROCESSES)},
	{"name", "Object", NAME, .only_in = VARIANT(GROUP_OBJECTS)},
	{"name", "CPU", NAME, .only_in = VARIANT(GROUP_CPUS)},
	{"name", "Thread", NAME, .only_in = VARIANT(GROUP_THREADS) | VARIANT(GROUP_THREAD_NAMES)},
	{"object", NULL, COLUMN_TEXT, ROW(object_name)},
	{"self", "Samples", COLUMN_COUNT, ROW(self.samples), .text = {3, 9},
	 .screen = {4, 11, .from_width = 50, .dim = true}},
	{"total", NULL, COLUMN_COUNT, ROW(total.samples)},
	{"self_percent", "Self", COLUMN_SHARE, ROW(self.period), .text = {1, 8},
	 .screen = {1, 7, .bar_width = 12}},
	{"total_percent", NULL, COLUMN_SHARE, ROW(total.period)},
	{NULL, "Total", COLUMN_SHARE, ROW(total.period), .text = {2, 8},
	 .only_in = VARIANT(GROUP_OBJECTS)},
	{"pid", "PID", COLUMN_ID, ROW(pid), .text = {4, 7}, .format = format_pid, .searched = true,
	 .only_in = VARIANT(GROUP_PROCESSES) | VARIANT(GROUP_THREADS)},
	{"tid", "TID", COLUMN_ID, ROW(tid), .text = {5, 7}, .format = format_tid, .searched = true,
	 .only_in = VARIANT(GROUP_THREADS)},
	{"cpu", NULL, COLUMN_ID, ROW(function), .only_in = VARIANT(GROUP_CPUS)},
	{0},
};

const char *grouping_noun(enum grouping grouping, size_t count)
{
	static const char *const NOUNS[GROUP_COUNT][2] = {
		{"function", "functions"}, {"process", "processes"}, {"object", "objects"},
		{"CPU", "CPUs"},           {"thread", "threads"},    {"name", "names"},
	};
	return NOUNS[grouping][count != 1];
}

struct table groups_table(const struct function_table *groups, enum grouping grouping)
{
	const struct column *columns =
		grouping == GROUP_FUNCTIONS ? FUNCTION_COLUMNS : GROUP_COLUMNS;
	return table_variant(TABLE_OF(columns, &groups->rows, groups->all.period), grouping);
}

static uint64_t key_of_entry(const struct profile *profile, enum grouping grouping,
			     const struct entry *entry)
{
	const struct sample_context *context = history_context(&profile->history, entry);
	switch (grouping) {
	case GROUP_PROCESSES:
		return profile->tasks.threads.items[context->thread].process;
	case GROUP_CPUS:
		return (uint32_t)context->cpu;
	case GROUP_THREADS:
		return context->thread;
	case GROUP_THREAD_NAMES:
		return (uintptr_t)context->thread_name; /* Names are interned. */
	default:
		return profile->code.functions.items[profile_function_of(profile, entry->stack)]
			.object;
	}
}

static struct function_row new_row(struct profile *profile, enum grouping grouping, uint64_t key)
{
	const struct tasks *tasks = &profile->tasks;
	struct function_row row = {.function = (uint32_t)key, .object_kind = FRAME_NATIVE};
	if (grouping == GROUP_OBJECTS) {
		row.name = row.object_name = profile->code.objects.items[key].name;
		row.object_kind = profile->code.objects.items[key].kind;
	} else if (grouping == GROUP_PROCESSES) {
		row.name = tasks->processes.items[key].name;
		row.pid = tasks_shown_pid(tasks, row.function);
	} else if (grouping == GROUP_THREADS) {
		const struct thread *thread = &tasks->threads.items[key];
		row.name = thread->name;
		row.pid = tasks_shown_pid(tasks, thread->process);
		row.tid = thread->pooled ? -1 : thread->tid;
	} else if (grouping == GROUP_THREAD_NAMES) {
		row.name = (const char *)(uintptr_t)key;
		row.function = (uint32_t)hash_bytes(row.name, strlen(row.name));
	} else {
		row.name = (int32_t)key == NO_CPU
				   ? "not recorded"
				   : intern_text(&profile->texts,
						 label_of("CPU %u", row.function).text);
	}
	if (!row.name || !*row.name)
		row.name = "[unknown]";
	return row;
}

/* `places` holds each key's row, counted from 1. */
static struct function_row *row_of(struct profile *profile, enum grouping grouping, uint64_t key,
				   struct map *places, struct function_table *table)
{
	return MAP_ITEM(places, key, &table->rows, new_row(profile, grouping, key));
}

void groups_query(struct queries *queries, const struct selection *selection,
		  enum grouping grouping, struct function_table *table)
{
	if (grouping == GROUP_FUNCTIONS) {
		functions_query(queries, selection, table);
		return;
	}
	*table = (struct function_table){.code = &queries->profile->code};
	CLEANUP(map_deinit) struct map places = {0};
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		const uint64_t key = key_of_entry(queries->profile, grouping, entry);
		struct function_row *row = row_of(queries->profile, grouping, key, &places, table);
		weight_add(&row->self, weight_of(entry));
		row->total = row->self;
		weight_add(&table->all, weight_of(entry));
	}
	function_table_sort(table);
}

void groups_add_object_totals(struct queries *queries, const struct selection *selection,
			      struct function_table *table)
{
	struct profile *profile = queries->profile;
	const size_t nodes = profile->stacks.nodes.count;
	AUTO_FREE struct weight *of_stack = memory_zeroed(nodes, sizeof *of_stack);
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));)
		weight_add(&of_stack[entry->stack], weight_of(entry));
	CLEANUP(map_deinit) struct map places = {0};
	for (size_t index = 0; index < table->rows.count; index++)
		*map_at(&places, table->rows.items[index].function) = index + 1;
	/* An object counts once for a stack. That of the leaf has been counted as self. */
	AUTO_FREE uint32_t *counted_for =
		memory_zeroed(profile->code.objects.count, sizeof(uint32_t));
	for (uint32_t leaf = STACK_ROOT + 1; leaf < nodes; leaf++) {
		if (weight_is_zero(of_stack[leaf]))
			continue;
		for (uint32_t node = leaf; node != STACK_ROOT;
		     node = stacks_parent(&profile->stacks, node)) {
			const uint32_t function = profile_function_of(profile, node);
			const uint32_t object = profile->code.functions.items[function].object;
			if (function < MARK_UNKNOWN || counted_for[object] == leaf)
				continue;
			counted_for[object] = leaf;
			if (node != leaf)
				weight_add(&row_of(profile, GROUP_OBJECTS, object, &places, table)
						    ->total,
					   of_stack[leaf]);
		}
	}
	function_table_sort(table);
}

struct label group_id_label(const struct function_row *row, enum grouping grouping)
{
	const int32_t id = grouping == GROUP_THREADS ? row->tid : row->pid;
	return id < 0 ? label_of("(pooled)") : label_of("%d", id);
}
