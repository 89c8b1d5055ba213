/* A function's hottest lines and instructions. */
#include "core/query/annotate/annotate.h"

int code_heat_compare(const struct code_heat *left, const struct code_heat *right)
{
	return COMPARE(right->self.period, left->self.period)
		       ?: COMPARE(right->total.period, left->total.period);
}

static int compare_lines(const void *left_item, const void *right_item)
{
	const struct annotated_line *left = left_item;
	const struct annotated_line *right = right_item;
	return code_heat_compare(&left->heat, &right->heat) ?: COMPARE(left->number, right->number);
}

struct annotated_line *annotation_hot_lines(const struct annotation *annotation, size_t *count)
{
	struct intern_table places = {0};
	ARRAY(struct annotated_line) hot = {0};
	ARRAY_RESERVE(&hot, annotation->lines.count);
	ARRAY_EACH(line, &annotation->lines) {
		const bool has_inlined =
			line < ARRAY_LAST(&annotation->lines) && line[1].depth > line->depth;
		if (has_inlined ? !line->self_without_inlined.period : !line->heat.total.period)
			continue;
		const uint64_t place[] = {(uintptr_t)line->file, line->number};
		const uint32_t index = intern_value(&places, place, sizeof place);
		if (index == hot.count)
			ARRAY_PUSH(&hot, (struct annotated_line){.function = line->function,
								 .file = line->file,
								 .text = line->text,
								 .number = line->number,
								 .parent = NO_ID,
								 .depth = line->depth});
		struct code_heat *sum = &hot.items[index].heat;
		code_heat_add(sum,
			      &(struct code_heat){line->self_without_inlined, line->heat.total});
		/* Copies of a line in a recursive function can lie on one stack. */
		sum->total.period = MIN(sum->total.period, annotation->heat.total.period);
		sum->total.samples = MIN(sum->total.samples, annotation->heat.total.samples);
	}
	intern_table_deinit(&places);
	ARRAY_SORT(&hot, compare_lines);
	*count = hot.count;
	return hot.items;
}

uint32_t annotation_hottest_instruction(const struct annotation *annotation, uint32_t line)
{
	const struct annotated_instruction *hottest = NULL;
	ARRAY_EACH(instruction, &annotation->instructions) {
		uint32_t holder = instruction->line;
		while (holder != NO_ID && holder != line)
			holder = annotation->lines.items[holder].parent;
		if (holder == line &&
		    (!hottest || code_heat_compare(&instruction->heat, &hottest->heat) < 0))
			hottest = instruction;
	}
	return hottest ? (uint32_t)(hottest - annotation->instructions.items) : NO_ID;
}
