#include "ui/widgets/roff.h"

#include "core/base/text.h"

enum {
	FIXED_SPACE = 4, /* A space that a line does not break at. */
	MARGIN = 4,
	STEP = 6,
	DEEPEST = 8,
};

struct setter {
	struct roff_page *page;
	int columns;
	struct buffer line;
	int line_indent;
	int used; /* Columns of `line`. */
	bool needs_space;
	char font;
	int margins[DEEPEST];
	int depth;
	int indent;
	int tag_columns;
	bool wants_tag; /* The next line of text is a .TP's. */
	bool verbatim;
};

static const struct {
	const char *escape;
	const char *text;
} ESCAPES[] = {
	{"fR", "\1"},  {"fP", "\1"}, {"fB", "\2"}, {"fI", "\3"}, {"-", "-"},   {"e", "\\"},
	{"\\", "\\"},  {"&", ""},    {"%", ""},    {":", ""},    {"|", ""},    {"^", ""},
	{" ", "\4"},   {"~", "\4"},  {"(em", "—"}, {"(en", "–"}, {"(bu", "•"}, {"(aq", "'"},
	{"(dq", "\""}, {"(lq", "“"}, {"(rq", "”"}, {"(oq", "‘"}, {"(cq", "’"}, {"(ti", "~"},
	{"(ha", "^"},  {"(mu", "×"}, {"(->", "→"}, {"(+-", "±"}, {"(mc", "µ"}, {"(ga", "`"},
	{"(rs", "\\"}, {"(<=", "≤"}, {"(>=", "≥"}, {"(ba", "|"}, {"(mi", "-"}, {"(pc", "·"},
};

static void unescape(struct setter *setter, const char *text, struct buffer *out)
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
			setter->page->unknown++;
		}
	}
}

static void push_line(struct setter *setter, int heading)
{
	struct roff_page *page = setter->page;
	ARRAY_PUSH(&page->lines,
		   (struct roff_line){page->text.count, setter->line_indent, heading});
	ARRAY_EACH(byte, &setter->line)
		ARRAY_PUSH(&page->text, *byte == FIXED_SPACE ? ' ' : *byte);
	ARRAY_PUSH(&page->text, 0);
	setter->line.count = 0;
	setter->used = 0;
	setter->needs_space = false;
}

static void end_line(struct setter *setter)
{
	if (setter->line.count)
		push_line(setter, 0);
}

static void end_paragraph(struct setter *setter)
{
	const struct roff_page *page = setter->page;
	end_line(setter);
	if (page->lines.count && *roff_line_text(page, page->lines.count - 1) &&
	    !ARRAY_LAST(&page->lines)->heading)
		push_line(setter, 0);
}

static void put_word(struct setter *setter, const char *word, size_t length)
{
	int width = 0;
	for (size_t index = 0; index < length; index++)
		width += (uint8_t)word[index] >= FIXED_SPACE && (word[index] & 0xc0) != 0x80;
	if (setter->needs_space && setter->line_indent + setter->used + 1 + width > setter->columns)
		end_line(setter);
	if (!setter->line.count) {
		setter->line_indent = setter->indent;
		ARRAY_PUSH(&setter->line, (uint8_t)setter->font);
	}
	buffer_append(&setter->line, " ", setter->needs_space);
	buffer_append(&setter->line, word, length);
	setter->used += width + setter->needs_space;
	setter->needs_space = true;
	for (size_t index = 0; index < length; index++)
		if (word[index] >= FONT_ROMAN && word[index] <= FONT_ITALIC)
			setter->font = word[index];
}

static void end_tag(struct setter *setter)
{
	const int gap = setter->tag_columns - setter->used;
	setter->wants_tag = false;
	setter->indent += setter->tag_columns;
	if (gap < 1) {
		end_line(setter);
		return;
	}
	buffer_format(&setter->line, "%*s", gap, "");
	setter->used += gap;
	setter->needs_space = false;
}

static void put_text(struct setter *setter, const char *source)
{
	CLEANUP(buffer_deinit) struct buffer buffer = {0};
	unescape(setter, source, &buffer);
	const char *text = buffer_text(&buffer);
	if (setter->verbatim) {
		put_word(setter, text, strlen(text));
		end_line(setter);
		return;
	}
	for (size_t length; (length = strcspn(text += strspn(text, " "), " ")); text += length)
		put_word(setter, text, length);
	if (setter->wants_tag)
		end_tag(setter);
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
static void put_in_fonts(struct setter *setter, const char *fonts, const char *arguments)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t index = 0; arguments; index++) {
		buffer_format(&text, "\\f%c", fonts[fonts[1] ? index % 2 : 0]);
		arguments = take_argument(arguments, &text);
		if (!fonts[1] && arguments && *arguments)
			buffer_append_text(&text, " ");
	}
	buffer_append_text(&text, "\\fR");
	put_text(setter, buffer_text(&text));
}

static void put_heading(struct setter *setter, int level, const char *arguments)
{
	CLEANUP(buffer_deinit) struct buffer title = {0};
	end_paragraph(setter);
	while ((arguments = take_argument(arguments, &title)) && *arguments)
		buffer_append_text(&title, " ");
	unescape(setter, buffer_text(&title), &setter->line);
	setter->line_indent = 2 * (level - 1);
	push_line(setter, level);
	setter->depth = 0;
	setter->indent = MARGIN;
	setter->tag_columns = STEP;
	setter->verbatim = false;
}

/* "ptop(1)", from the first two arguments. */
static void put_title(struct setter *setter, const char *arguments)
{
	CLEANUP(buffer_deinit) struct buffer title = {0};
	arguments = take_argument(arguments, &title);
	buffer_append_text(&title, "(");
	take_argument(arguments ? arguments : "", &title);
	buffer_append_text(&title, ")");
	put_heading(setter, 1, buffer_text(&title));
}

static void start_item(struct setter *setter, const char *width)
{
	const int columns = (int)strtol(width, NULL, 10);
	setter->indent = setter->margins[setter->depth];
	if (columns > 0)
		setter->tag_columns = MIN(columns, setter->columns / 3);
	setter->wants_tag = true;
}

static bool is_among(const char *macro, const char *list)
{
	AUTO_FREE char *spaced = memory_format(" %s ", macro);
	return strstr(list, spaced);
}

static void obey_layout(struct setter *setter, const char *macro, const char *arguments)
{
	if (is_among(macro, " PP P LP TP IP sp "))
		end_paragraph(setter);
	end_line(setter);
	if (is_among(macro, " PP P LP ")) {
		setter->indent = setter->margins[setter->depth];
		setter->tag_columns = STEP;
	} else if (is_among(macro, " TP TQ ")) {
		start_item(setter, arguments);
	} else if (is_among(macro, " IP ")) {
		CLEANUP(buffer_deinit) struct buffer tag = {0};
		arguments = take_argument(arguments, &tag);
		start_item(setter, arguments ? arguments : "");
		put_word(setter, "", 0);
		setter->needs_space = false;
		put_text(setter, buffer_text(&tag));
	} else if (is_among(macro, " RS ") && setter->depth + 1 < DEEPEST) {
		setter->indent = MAX(setter->indent, setter->margins[setter->depth] + MARGIN);
		setter->margins[++setter->depth] = setter->indent;
	} else if (is_among(macro, " RE ")) {
		setter->depth -= setter->depth > 0;
		setter->indent = setter->margins[setter->depth];
	} else if (is_among(macro, " nf EX fi EE ")) {
		setter->verbatim = is_among(macro, " nf EX ");
	} else if (!is_among(macro, " br sp ")) {
		setter->page->unknown++;
	}
}

static void obey(struct setter *setter, char *request)
{
	char *arguments = request + strcspn(request, " ");
	if (*arguments)
		*arguments++ = '\0';
	if (!*request || *request == '\\' || is_among(request, " PD ad na nh hy ne in UE "))
		return;
	if (is_among(request, " TH "))
		put_title(setter, arguments);
	else if (is_among(request, " SH SS "))
		put_heading(setter, request[1] == 'H' ? 1 : 2, arguments);
	else if (is_among(request, " B I BR BI IB IR RB RI "))
		put_in_fonts(setter, request, arguments);
	else if (is_among(request, " UR "))
		put_text(setter, arguments);
	else
		obey_layout(setter, request, arguments);
}

void roff_set(struct roff_page *page, const char *source, int columns)
{
	struct setter setter = {.page = page,
				.columns = columns,
				.font = FONT_ROMAN,
				.margins = {MARGIN},
				.tag_columns = STEP};
	AUTO_FREE char *copy = memory_copy_text(source);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		if (*line == '.' || *line == '\'')
			obey(&setter, line + 1);
		else if (*line || setter.verbatim)
			put_text(&setter, line);
		else if (rest)
			end_paragraph(&setter);
	}
	end_line(&setter);
	buffer_deinit(&setter.line);
}

void roff_page_deinit(struct roff_page *page)
{
	buffer_deinit(&page->text);
	ARRAY_FREE(&page->lines);
}
