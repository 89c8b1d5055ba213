#include "core/query/stacks/inlining.h"

/* System libraries seldom have debug info, which is worth a word only where they are hot. */
#define LEAST_PERCENT_WITHOUT_DEBUG_INFO 25.0
#define LEAST_PERCENT_WITHOUT_FILE 1.0

static char *explain(const struct object *object, double self_percent, double total_percent)
{
	const struct frame_traits *traits = object_traits(object);
	if (object->saved_calls || total_percent < LEAST_PERCENT_WITHOUT_FILE)
		return NULL;
	if (!traits->in_file)
		return traits->no_inlining
			       ? memory_format("No inlined functions: %s.", traits->no_inlining)
			       : NULL;
	if (*object->path == '/' && !binary_elf(object->binary))
		return memory_format(
			"No inlined functions in %s: the file that ran has gone or changed. Name a "
			"folder with a copy with --symfs, or save them with ptop record --inline.",
			object->name);
	if (self_percent < LEAST_PERCENT_WITHOUT_DEBUG_INFO || binary_dwarf(object->binary))
		return NULL;
	return memory_format(
		"No inlined functions in %s: it has no debug info. Build it with -g, or "
		"install its debug package.",
		object->name);
}

char *inlining_problem(const struct function_table *table)
{
	const struct code *code = table->code;
	AUTO_FREE uint64_t *self = memory_zeroed(code->objects.count, sizeof *self);
	AUTO_FREE uint64_t *total = memory_zeroed(code->objects.count, sizeof *total);
	ARRAY_EACH(row, &table->rows) {
		self[row->object] += row->self.period;
		total[row->object] =
			MAX(MAX(total[row->object], row->total.period), self[row->object]);
	}
	CLEANUP(buffer_deinit) struct buffer problems = {0};
	size_t count = 0;
	/* The rows lead to the hottest objects first. */
	ARRAY_EACH(row, &table->rows) {
		if (!total[row->object])
			continue;
		AUTO_FREE char *problem =
			explain(&code->objects.items[row->object],
				units_share(self[row->object], table->all.period),
				units_share(total[row->object], table->all.period));
		total[row->object] = 0;
		if (problem && !count++)
			buffer_append_text(&problems, problem);
	}
	if (count > 1)
		buffer_format(&problems, " They are missing in %zu more file%s too.", count - 1,
			      count == 2 ? "" : "s");
	return count ? memory_copy_text(buffer_text(&problems)) : NULL;
}
