/* The manuals as one text, the guide first. */
#include "ptop-analysis.7.h"
#include "ptop-overhead.7.h"
#include "ptop-pages.7.h"
#include "ptop.1.h"
#include "ui/panes/panes.h"
#include "ui/widgets/roff.h"

enum {
	READABLE_COLUMNS = 100
};

static const unsigned char *const MANUALS[] = {ANALYSIS, PAGES, OVERHEAD, REFERENCE};

struct manual_state {
	struct roff_page page; /* Formatted when it is first shown. */
	int columns;
	const char *section;  /* To go to at the next draw, or NULL. */
	struct scroll scroll; /* A section may be at the top although less than a page follows. */
	char search[SEARCH_BYTES]; /* The search that last scrolled it. */
};

/* The heading that is `title`, or else the first that starts with it. */
static int find_section(const struct roff_page *page, const char *title)
{
	int nearest = 0;
	for (size_t line = 0; *title && line < page->lines.count; line++) {
		const char *text = roff_line_text(page, line);
		if (!page->lines.items[line].heading ||
		    strncasecmp(text, title, strlen(title)) != 0)
			continue;
		if (!text[strlen(title)])
			return (int)line;
		nearest = nearest ? nearest : (int)line;
	}
	return nearest;
}

/* The next line after `from` with a match; with a heading if there is no search. */
static int find_line(const struct roff_page *page, int from, bool forward, const char *search)
{
	const int count = (int)page->lines.count;
	for (int step = 1; step <= count; step++) {
		const size_t line = (size_t)((forward ? from + step : from + count - step) % count);
		if (*search ? strcasestr(roff_line_text(page, line), search) != NULL
			    : page->lines.items[line].heading != 0)
			return (int)line;
	}
	return MAX(from, 0);
}

static void draw_manual_line(const struct roff_page *page, size_t index, const char *search,
			     struct area line)
{
	static const unsigned FONTS[] = {[FONT_ROMAN] = STYLE_PLAIN,
					 [FONT_BOLD] = STYLE_BOLD,
					 [FONT_ITALIC] = STYLE_UNDERLINE};
	unsigned style = page->lines.items[index].heading ? STYLE_TAB : STYLE_PLAIN;
	draw_gap(&line, 1 + page->lines.items[index].indent);
	for (const char *text = roff_line_text(page, index); *text;) {
		const char *match = *search ? strcasestr(text, search) : NULL;
		size_t length = match == text ? strlen(search) : strcspn(text, "\1\2\3");
		if (match && match > text)
			length = MIN(length, (size_t)(match - text));
		draw_format(&line, match == text ? STYLE_SELECTED : style, "%.*s", (int)length,
			    text);
		text += length;
		if (*text >= FONT_ROMAN && *text <= FONT_ITALIC)
			style = FONTS[(int)*text++];
	}
}

/* Stays at about the same place in the text. */
static void format_page(struct manual_state *manual, int width)
{
	const int columns = MAX(20, MIN(width - 2, READABLE_COLUMNS));
	if (columns == manual->columns)
		return;
	roff_page_deinit(&manual->page);
	for (size_t index = 0; index < COUNT_OF(MANUALS); index++)
		roff_format(&manual->page, (const char *)MANUALS[index], columns);
	manual->columns = columns;
	struct scroll *scroll = &manual->scroll;
	const int lines = (int)manual->page.lines.count;
	scroll->top = (int)((int64_t)scroll->top * lines / MAX(scroll->lines, 1));
	scroll->lines = lines;
}

static void draw(const struct view_context *view, struct area area)
{
	struct manual_state *manual = view->state;
	const struct roff_page *page = &manual->page;
	const char *search = view->search;
	format_page(manual, area.width);
	if (manual->section)
		manual->scroll.top = find_section(page, manual->section);
	if (*search && strcmp(search, manual->search) != 0)
		manual->scroll.top = find_line(page, manual->scroll.top - 1, true, search);
	memcpy(manual->search, search, sizeof manual->search);
	manual->section = NULL;
	manual->scroll.page = area.height;
	for (size_t line = (size_t)manual->scroll.top; line < page->lines.count && area.height;
	     line++)
		draw_manual_line(page, line, search, area_take_top(&area, 1));
	footer_hint(view->footer, ACTION_PAGE_DOWN, "read on");
	footer_hint(view->footer, ACTION_NEXT, *search ? "next match" : "next section");
	footer_hint(view->footer, ACTION_SEARCH, "search");
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct manual_state *manual = view->state;
	struct keystroke scroll = *input;
	if (input->action == ACTION_NEXT || input->action == ACTION_PREVIOUS) {
		manual->scroll.top = find_line(&manual->page, manual->scroll.top,
					       input->action == ACTION_NEXT, manual->search);
		return OUTCOME_REDRAW;
	}
	/* As in every pager. */
	if (input->key == ' ' || input->key == 'b')
		scroll.action = input->key == ' ' ? ACTION_PAGE_DOWN : ACTION_PAGE_UP;
	return scroll_move(&manual->scroll, &scroll) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
}

static bool open_section(const struct view_context *view, const void *section)
{
	struct manual_state *manual = view->state;
	manual->section = section ?: view->beneath->manual_section ?: view->beneath->name;
	manual->search[0] = '\0';
	return true;
}

static void deinit(void *state)
{
	roff_page_deinit(&((struct manual_state *)state)->page);
}

const struct view MANUAL_VIEW = {
	.name = "Manual",
	.is_pane = true,
	.opened_by = ACTION_MANUAL,
	.searches = true,
	.state_size = sizeof(struct manual_state),
	.deinit = deinit,
	.open = open_section,
	.draw = draw,
	.act = act,
};
