#include "core/query/annotate/listing.h"

#include <stdio.h>

#include "core/query/annotate/listing_fold.h"

void listing_unfold(struct listing_options *options, uint64_t key)
{
	options->unfolded_keys[options->unfolded_key_count++ % LISTING_UNFOLDED_KEYS] = key;
}

static uint64_t key_of(enum listing_row_kind kind, uint64_t identity)
{
	return identity << 3 | (kind + 1);
}

uint64_t listing_line_key(uint32_t line)
{
	return key_of(ROW_LINE, line);
}

uint64_t listing_instruction_key(const struct annotation *annotation, uint32_t instruction)
{
	return key_of(ROW_INSTRUCTION, annotation->instructions.items[instruction].offset);
}

/* A row is hot above 1 % of the function, or a quarter of its hottest instruction if that is less.
 */
static struct code_heat find_threshold(const struct annotation *annotation)
{
	uint64_t self = 0;
	uint64_t total = 0;
	ARRAY_EACH(instruction, &annotation->instructions) {
		self = MAX(self, instruction->heat.self.period);
		total = MAX(total, instruction->heat.total.period);
	}
	return (struct code_heat){.self.period = MIN(annotation->heat.self.period / 100, self / 4),
				  .total.period =
					  MIN(annotation->heat.total.period / 100, total / 4)};
}

static bool is_hot(const struct listing_builder *builder, const struct code_heat *heat)
{
	return heat->self.period > builder->threshold.self.period ||
	       heat->total.period > builder->threshold.total.period;
}

static void add_label(struct listing_builder *builder, enum listing_row_kind kind, uint32_t line,
		      uint64_t identity, uint32_t depth)
{
	ARRAY_PUSH(&builder->all, (struct listing_row){.kind = kind,
						       .index = line,
						       .depth = depth,
						       .key = key_of(kind, identity)});
}

static void add_instruction(struct listing_builder *builder, uint32_t index, uint32_t depth)
{
	const struct code_heat *heat = &builder->annotation->instructions.items[index].heat;
	const bool hot = is_hot(builder, heat);
	ARRAY_PUSH(&builder->all,
		   (struct listing_row){ROW_INSTRUCTION, index, depth,
					listing_instruction_key(builder->annotation, index), *heat,
					hot, hot});
}

static void add_by_address(struct listing_builder *builder)
{
	const struct annotation *annotation = builder->annotation;
	uint32_t line = NO_ID;
	for (uint32_t index = 0; index < annotation->instructions.count; index++) {
		const struct annotated_instruction *instruction =
			&annotation->instructions.items[index];
		if (instruction->line != line && instruction->line != NO_ID)
			add_label(builder, ROW_ORIGIN, instruction->line, instruction->offset, 0);
		line = instruction->line;
		add_instruction(builder, index, 0);
	}
}

/* Among source lines only hot instructions appear, each with the one before: with skid, that is
 * often the one at fault. */
static bool belongs_among_lines(const struct listing_builder *builder, uint32_t index)
{
	const struct annotation *annotation = builder->annotation;
	const struct annotated_instruction *instruction = &annotation->instructions.items[index];
	return builder->options->unfolded || is_hot(builder, &instruction->heat) ||
	       (index + 1 < annotation->instructions.count &&
		instruction[1].heat.self.period > builder->threshold.self.period) ||
	       (*builder->search && instruction->text &&
		strcasestr(instruction->text, builder->search));
}

static bool starts_group(const struct annotation *annotation, uint32_t index)
{
	const struct annotated_line *line = &annotation->lines.items[index];
	for (const struct annotated_line *before = line; before-- > annotation->lines.items;)
		if (before->depth <= line->depth)
			return before->depth < line->depth || before->file != line->file ||
			       before->function != line->function;
	return true;
}

static void add_by_line(struct listing_builder *builder, bool with_instructions)
{
	const struct annotation *annotation = builder->annotation;
	/* For each line a chain of its instructions, counted from 1. The last is for no line. */
	const size_t no_line = annotation->lines.count;
	AUTO_FREE uint32_t *first = memory_zeroed(no_line + 1, sizeof *first);
	AUTO_FREE uint32_t *next = memory_zeroed(annotation->instructions.count + 1, sizeof *next);
	for (uint32_t link = (uint32_t)annotation->instructions.count; link; link--) {
		const size_t line = MIN(annotation->instructions.items[link - 1].line, no_line);
		if ((with_instructions || line == no_line) &&
		    belongs_among_lines(builder, link - 1)) {
			next[link] = first[line];
			first[line] = link;
		}
	}
	for (uint32_t index = 0; index < no_line; index++) {
		const struct annotated_line *line = &annotation->lines.items[index];
		const bool hot = is_hot(builder, &line->heat);
		const bool inlines = index + 1 < no_line && line[1].depth > line->depth;
		if (starts_group(annotation, index))
			add_label(builder, ROW_HEADING, index, index, line->depth);
		ARRAY_PUSH(&builder->all,
			   (struct listing_row){ROW_LINE, index, line->depth,
						key_of(ROW_LINE, index), line->heat, hot,
						inlines ? line->self_without_inlined.period >
								  builder->threshold.self.period
							: hot});
		for (uint32_t link = first[index]; link; link = next[link]) {
			add_instruction(builder, link - 1, line->depth);
			ARRAY_LAST(&builder->all)->spot = false;
		}
	}
	for (uint32_t link = first[no_line]; link; link = next[link])
		add_instruction(builder, link - 1, 0);
}

void listing_rows_build(const struct annotation *annotation, const struct listing_options *options,
			const char *search, struct listing_rows *rows)
{
	struct listing_builder builder = {annotation, options, search, find_threshold(annotation),
					  0,          {0}};
	*rows = (struct listing_rows){.mode = annotation->has_text ? options->mode
								   : LISTING_INSTRUCTIONS};
	if (annotation->lines.count && !annotation->instructions.count)
		rows->mode = LISTING_SOURCE;
	if (rows->mode == LISTING_INSTRUCTIONS)
		add_by_address(&builder);
	else
		add_by_line(&builder, rows->mode == LISTING_MIXED);
	uint32_t highest = 0;
	ARRAY_EACH(line, &annotation->lines)
		highest = MAX(highest, line->number);
	if (rows->mode != LISTING_INSTRUCTIONS)
		rows->number_columns = MAX(snprintf(NULL, 0, "%u", highest), 4);

	listing_fold(&builder, rows);
	ARRAY_FREE(&builder.all);
}

struct code_heat listing_heat_without_inlined(const struct annotation *annotation,
					      const struct listing_row *row)
{
	return (struct code_heat){row->kind == ROW_LINE
					  ? annotation->lines.items[row->index].self_without_inlined
					  : row->heat.self,
				  row->heat.total};
}
