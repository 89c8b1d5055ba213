#include "ui/widgets/roff.h"

#include "core/base/text.h"

enum {
	FIXED_SPACE = 4, /* A space that a line does not break at. */
	MARGIN = 4,
	STEP = 6,
};

struct formatter {
	struct roff_page *page;
	int columns;
	struct buffer line;
	int line_indent;
	int used; /* Columns of `line`. */
	bool needs_space;
	char font;
	int margin; /* MARGIN, or more between .RS and .RE, which do not nest. */
	int indent;
	int tag_columns;
	bool wants_tag; /* The next line of text is a .TP's. */
	bool verbatim;
};

/* A test fails if a manual needs an escape or a macro that is not here. */
static const struct {
	const char *escape;
	const char *text;
} ESCAPES[] = {
	{"fR", "\1"}, {"fP", "\1"}, {"fB", "\2"}, {"fI", "\3"}, {"-", "-"},
	{"e", "\\"},  {"&", ""},    {"~", "\4"},  {"(bu", "•"}, {"(mu", "×"},
};

static void unescape(struct formatter *formatter, const char *text, struct buffer *out)
{
	while (*text) {
		const size_t plain = strcspn(text, "\\");
		buffer_append(out, text, plain);
		text += plain;
		if (!*text || *++text == '"')
			return;
		size_t index = 0;
		while (index < COUNT_OF(ESCAPES) && !text_starts_with(text, ESCAPES[index].escape))
			index++;
		if (index < COUNT_OF(ESCAPES)) {
			buffer_append_text(out, ESCAPES[index].text);
			text += strlen(ESCAPES[index].escape);
		} else {
			formatter->page->unknown++;
		}
	}
}

static void push_line(struct formatter *formatter, int heading)
{
	struct roff_page *page = formatter->page;
	ARRAY_PUSH(&page->lines,
		   (struct roff_line){page->text.count, formatter->line_indent, heading});
	ARRAY_EACH(byte, &formatter->line)
		ARRAY_PUSH(&page->text, *byte == FIXED_SPACE ? ' ' : *byte);
	ARRAY_PUSH(&page->text, 0);
	formatter->line.count = 0;
	formatter->used = 0;
	formatter->needs_space = false;
}

static void end_line(struct formatter *formatter)
{
	if (formatter->line.count)
		push_line(formatter, 0);
}

static void end_paragraph(struct formatter *formatter)
{
	const struct roff_page *page = formatter->page;
	end_line(formatter);
	if (page->lines.count && *roff_line_text(page, page->lines.count - 1) &&
	    !ARRAY_LAST(&page->lines)->heading)
		push_line(formatter, 0);
}

static void put_word(struct formatter *formatter, const char *word, size_t length)
{
	int width = 0;
	for (size_t index = 0; index < length; index++)
		width += (uint8_t)word[index] >= FIXED_SPACE && (word[index] & 0xc0) != 0x80;
	if (formatter->needs_space &&
	    formatter->line_indent + formatter->used + 1 + width > formatter->columns)
		end_line(formatter);
	if (!formatter->line.count) {
		formatter->line_indent = formatter->indent;
		ARRAY_PUSH(&formatter->line, (uint8_t)formatter->font);
	}
	buffer_append(&formatter->line, " ", formatter->needs_space);
	buffer_append(&formatter->line, word, length);
	formatter->used += width + formatter->needs_space;
	formatter->needs_space = true;
	for (size_t index = 0; index < length; index++)
		if (word[index] >= FONT_ROMAN && word[index] <= FONT_ITALIC)
			formatter->font = word[index];
}

static void end_tag(struct formatter *formatter)
{
	const int gap = formatter->tag_columns - formatter->used;
	formatter->wants_tag = false;
	formatter->indent += formatter->tag_columns;
	if (gap < 1) {
		end_line(formatter);
		return;
	}
	buffer_format(&formatter->line, "%*s", gap, "");
	formatter->used += gap;
	formatter->needs_space = false;
}

static void put_text(struct formatter *formatter, const char *source)
{
	CLEANUP(buffer_deinit) struct buffer buffer = {0};
	unescape(formatter, source, &buffer);
	const char *text = buffer_text(&buffer);
	if (formatter->verbatim) {
		put_word(formatter, text, strlen(text));
		end_line(formatter);
		return;
	}
	for (size_t length; (length = strcspn(text += strspn(text, " "), " ")); text += length)
		put_word(formatter, text, length);
	if (formatter->wants_tag)
		end_tag(formatter);
}

/* Appends the next argument, which may be quoted, and returns the rest. NULL if there is none. */
static const char *take_argument(const char *text, struct buffer *out)
{
	text += strspn(text, " ");
	if (!*text)
		return NULL;
	const int end = *text == '"' ? '"' : ' ';
	text += end == '"';
	for (; *text && (*text != end || (end == '"' && text[1] == '"')); text++) {
		if (*text == '\\' && text[1])
			ARRAY_PUSH(out, (uint8_t)*text++);
		else if (*text == end)
			text++;
		ARRAY_PUSH(out, (uint8_t)*text);
	}
	return text + (*text != '\0');
}

/* .B and .I join their arguments with spaces; .BR and the like change font at each. */
static void put_in_fonts(struct formatter *formatter, const char *fonts, const char *arguments)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t index = 0; arguments; index++) {
		buffer_format(&text, "\\f%c", fonts[fonts[1] ? index % 2 : 0]);
		arguments = take_argument(arguments, &text);
		if (!fonts[1] && arguments && *arguments)
			buffer_append_text(&text, " ");
	}
	buffer_append_text(&text, "\\fR");
	put_text(formatter, buffer_text(&text));
}

static void put_heading(struct formatter *formatter, int level, const char *arguments)
{
	CLEANUP(buffer_deinit) struct buffer title = {0};
	end_paragraph(formatter);
	while ((arguments = take_argument(arguments, &title)) && *arguments)
		buffer_append_text(&title, " ");
	unescape(formatter, buffer_text(&title), &formatter->line);
	formatter->line_indent = 2 * (level - 1);
	push_line(formatter, level);
	formatter->indent = formatter->margin = MARGIN;
	formatter->tag_columns = STEP;
	formatter->verbatim = false;
}

/* "ptop(1)", from the first two arguments. */
static void put_title(struct formatter *formatter, const char *arguments)
{
	CLEANUP(buffer_deinit) struct buffer title = {0};
	arguments = take_argument(arguments, &title);
	buffer_append_text(&title, "(");
	take_argument(arguments ? arguments : "", &title);
	buffer_append_text(&title, ")");
	put_heading(formatter, 1, buffer_text(&title));
}

static void start_item(struct formatter *formatter, const char *width)
{
	const int columns = (int)strtol(width, NULL, 10);
	formatter->indent = formatter->margin;
	if (columns > 0)
		formatter->tag_columns = MIN(columns, formatter->columns / 3);
	formatter->wants_tag = true;
}

static bool is_among(const char *macro, const char *list)
{
	AUTO_FREE char *spaced = memory_format(" %s ", macro);
	return strstr(list, spaced);
}

static void run_layout_request(struct formatter *formatter, const char *macro,
			       const char *arguments)
{
	if (is_among(macro, " PP TP IP "))
		end_paragraph(formatter);
	end_line(formatter);
	if (is_among(macro, " PP ")) {
		formatter->indent = formatter->margin;
		formatter->tag_columns = STEP;
	} else if (is_among(macro, " TP ")) {
		start_item(formatter, arguments);
	} else if (is_among(macro, " IP ")) {
		CLEANUP(buffer_deinit) struct buffer tag = {0};
		arguments = take_argument(arguments, &tag);
		start_item(formatter, arguments ? arguments : "");
		put_word(formatter, "", 0);
		formatter->needs_space = false;
		put_text(formatter, buffer_text(&tag));
	} else if (is_among(macro, " RS ") && formatter->margin == MARGIN) {
		formatter->indent = formatter->margin = MAX(formatter->indent, 2 * MARGIN);
	} else if (is_among(macro, " RE ")) {
		formatter->indent = formatter->margin = MARGIN;
	} else if (is_among(macro, " nf EX fi EE ")) {
		formatter->verbatim = is_among(macro, " nf EX ");
	} else if (!is_among(macro, " br ")) {
		formatter->page->unknown++;
	}
}

static void run_request(struct formatter *formatter, char *request)
{
	char *arguments = request + strcspn(request, " ");
	if (*arguments)
		*arguments++ = '\0';
	if (!*request || *request == '\\')
		return;
	if (is_among(request, " TH "))
		put_title(formatter, arguments);
	else if (is_among(request, " SH SS "))
		put_heading(formatter, request[1] == 'H' ? 1 : 2, arguments);
	else if (is_among(request, " B I BR BI IB IR RB RI "))
		put_in_fonts(formatter, request, arguments);
	else
		run_layout_request(formatter, request, arguments);
}

void roff_format(struct roff_page *page, const char *source, int columns)
{
	struct formatter formatter = {.page = page,
				      .columns = columns,
				      .font = FONT_ROMAN,
				      .margin = MARGIN,
				      .tag_columns = STEP};
	AUTO_FREE char *copy = memory_copy_text(source);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		if (*line == '.' || *line == '\'')
			run_request(&formatter, line + 1);
		else if (*line || formatter.verbatim)
			put_text(&formatter, line);
		else if (rest)
			end_paragraph(&formatter);
	}
	end_line(&formatter);
	buffer_deinit(&formatter.line);
}

void roff_page_deinit(struct roff_page *page)
{
	buffer_deinit(&page->text);
	ARRAY_FREE(&page->lines);
}
