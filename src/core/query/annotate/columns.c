/* An annotation as tables. */
#include "core/query/annotate/annotate.h"

/* A source line, or an instruction with its line. */
struct code_row {
	uint64_t address;
	const char *text;
	const char *file;
	uint64_t line;
	const char *inlined;
	const char *source;
	struct code_heat heat;
	double self_percent; /* Of the function's. */
	double total_percent;
};

enum {
	LINES,
	INSTRUCTIONS
};

#define ROW(field) .offset = offsetof(struct code_row, field)
static const struct column CODE_COLUMNS[] = {
	{"address", NULL, COLUMN_ADDRESS, ROW(address), .only_in = VARIANT(INSTRUCTIONS)},
	{"text", NULL, COLUMN_TEXT, ROW(text), .csv_key = "instruction"},
	{"file", NULL, COLUMN_TEXT, ROW(file)},
	{"line", NULL, COLUMN_COUNT, ROW(line)},
	{"inlined", NULL, COLUMN_SYMBOL, ROW(inlined)},
	{"source", NULL, COLUMN_TEXT, ROW(source), .only_in = VARIANT(INSTRUCTIONS)},
	{"self", NULL, COLUMN_COUNT, ROW(heat.self.samples)},
	{"total", NULL, COLUMN_COUNT, ROW(heat.total.samples)},
	{"self_percent", NULL, COLUMN_PERCENT, ROW(self_percent)},
	{"total_percent", NULL, COLUMN_PERCENT, ROW(total_percent)},
	{0},
};

static struct code_row row_of(const struct annotation *annotation,
			      const struct annotated_line *line, struct code_heat heat)
{
	return (struct code_row){
		.text = line->text,
		.file = line->file,
		.line = line->number ? line->number : UNKNOWN,
		.inlined = line->depth ? line->function : NULL,
		.source = line->text ? line->text + strspn(line->text, " ") : NULL,
		.heat = heat,
		.self_percent = units_share(heat.self.period, annotation->heat.self.period),
		.total_percent = units_share(heat.total.period, annotation->heat.total.period),
	};
}

struct table annotation_line_table(const struct annotation *annotation)
{
	size_t count = 0;
	AUTO_FREE struct annotated_line *lines = annotation_hot_lines(annotation, &count);
	ARRAY(struct code_row) rows = {0};
	for (size_t index = 0; index < count; index++)
		ARRAY_PUSH(&rows, row_of(annotation, &lines[index], lines[index].heat));
	return table_variant(TABLE_OF(CODE_COLUMNS, &rows, 0), LINES);
}

struct table annotation_instruction_table(const struct annotation *annotation)
{
	static const struct annotated_line NO_LINE = {0};
	ARRAY(struct code_row) rows = {0};
	ARRAY_EACH(instruction, &annotation->instructions) {
		const uint32_t line = instruction->line;
		struct code_row row = row_of(
			annotation, line == NO_ID ? &NO_LINE : &annotation->lines.items[line],
			instruction->heat);
		row.address = instruction->address;
		row.text = instruction->text;
		ARRAY_PUSH(&rows, row);
	}
	return table_variant(TABLE_OF(CODE_COLUMNS, &rows, 0), INSTRUCTIONS);
}
