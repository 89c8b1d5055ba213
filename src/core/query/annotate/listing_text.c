/* The text of the rows of a listing. */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/query/annotate/listing.h"

bool listing_row_matches(const struct annotation *annotation, const struct listing_row *row,
			 const char *search)
{
	const char *text = NULL;
	if (row->kind == ROW_INSTRUCTION)
		text = annotation->instructions.items[row->index].text;
	else if (row->kind == ROW_HEADING)
		text = annotation->lines.items[row->index].function;
	else if (row->kind != ROW_FOLD)
		text = annotation->lines.items[row->index].text;
	return *search && text && strcasestr(text, search);
}

void listing_line_with_place(const struct annotated_line *line, struct buffer *out)
{
	buffer_append_text(out, line->file ? text_file_name(line->file) : "unknown file");
	if (line->number)
		buffer_format(out, ":%u", line->number);
	if (line->text)
		buffer_format(out, "  %s", line->text + strspn(line->text, " "));
	else if (line->depth)
		buffer_format(out, "  inlined %s", line->function);
}

/* Without the detour through the build folder, as in build/../src. */
static void append_path(const char *path, struct buffer *out)
{
	const size_t start = out->count;
	for (size_t length = 0; *path; path += length) {
		length = 1 + strcspn(path + 1, "/");
		const uint8_t *slash =
			out->count > start ? memrchr(out->items + start, '/', out->count - start)
					   : NULL;
		if (slash && text_starts_with(path, "/../") && out->items[out->count - 1] != '.')
			out->count = (size_t)(slash - out->items);
		else
			buffer_append(out, path, length);
	}
}

/* Under a line, an instruction stands a little further in than the line does. */
static int indent_of(const struct annotation *annotation, const struct listing_rows *rows,
		     const struct annotated_instruction *instruction)
{
	if (rows->mode == LISTING_INSTRUCTIONS || instruction->line == NO_ID)
		return 0;
	const char *text = annotation->lines.items[instruction->line].text;
	return (text ? (int)MIN(strspn(text, " "), 12) : 0) + 2;
}

void listing_row_text(const struct annotation *annotation, const struct listing_rows *rows,
		      const struct listing_row *row, struct buffer *out)
{
	if (row->kind == ROW_FOLD) {
		buffer_format(out, "... %s %s", units_count(row->index).text,
			      rows->mode == LISTING_INSTRUCTIONS ? "instructions" : "lines");
		return;
	}
	if (row->kind == ROW_INSTRUCTION) {
		const struct annotated_instruction *instruction =
			&annotation->instructions.items[row->index];
		buffer_format(out, "%*s%" PRIx64 "%c %s", indent_of(annotation, rows, instruction),
			      "", instruction->address, instruction->jumped_to ? ':' : ' ',
			      instruction->text ? instruction->text : "");
		return;
	}
	const struct annotated_line *line = &annotation->lines.items[row->index];
	if (row->kind == ROW_HEADING && !line->depth) {
		append_path(line->file ? line->file : "unknown file", out);
	} else if (row->kind == ROW_HEADING) {
		buffer_format(out, "inlined from %s: %s",
			      text_file_name(line->file ? line->file : "?"), line->function);
	} else if (row->kind == ROW_LINE && line->text) {
		buffer_append_text(out, line->text);
	} else {
		listing_line_with_place(line, out);
	}
}
