#include "ui/frame/footer.h"

#include <ctype.h>

#include "ui/frame/keys.h"
#include "ui/frame/stack.h"

void footer_hint(struct footer *footer, unsigned action, const char *label)
{
	ARRAY_EACH(hint, &footer->hints)
		if (hint->action == action)
			return;
	ARRAY_PUSH(&footer->hints, (struct hint){action, label_of("%s", label)});
}

/* Draws it whole or not at all. */
static void draw_hint(struct area *line, const struct view *view, unsigned action,
		      const char *label)
{
	const uint32_t key = keys_for_action(view, action);
	const struct label name = keys_name(key);
	if (!key || (int)strlen(name.text) + 1 + draw_width(*line, label) > line->width)
		return;
	const struct area before = *line;
	draw_text(line, STYLE_KEY, name.text);
	draw_format(line, STYLE_PLAIN, " %s", label);
	canvas_add_button(before, line->x, key);
	draw_gap(line, 2);
}

static void add_common_hints(struct footer *footer, bool in_pane, const struct focus *focus,
			     const struct ui_status *status)
{
	if (in_pane || focus_depth(focus))
		footer_hint(footer, ACTION_BACK, "back");
	if (in_pane || !status->has_profile)
		return;
	if (!status->worker.ended)
		footer_hint(footer, ACTION_PAUSE, "pause");
	if (focus->options.has_baseline)
		footer_hint(footer, ACTION_DIFFERENCE,
			    focus->options.difference ? "no diff" : "diff");
	if (status->summary.event_count > 1)
		footer_hint(footer, ACTION_EVENT, "event");
	footer_hint(footer, ACTION_MANUAL, "manual");
	if (status->live)
		footer_hint(footer, ACTION_SAVE, "save");
	if (focus_shows_recent(focus))
		footer_hint(footer, ACTION_WHOLE_RUN, "whole run");
	if (status->summary.timed)
		footer_hint(footer, ACTION_BASELINE, "baseline");
}

void footer_draw(struct footer *footer, const struct view_stack *stack, const struct focus *focus,
		 const struct ui_status *status, struct area line)
{
	const struct view_slot *top = view_stack_top(stack);
	const bool in_pane = stack->open.count > 1;
	draw_gap(&line, 1);
	struct area last = area_take_right(&line, footer->typing ? 12 : 15);
	if (footer->typing) {
		draw_text(&last, STYLE_KEY, "Ctrl-C");
		draw_text(&last, STYLE_PLAIN, " quit");
	} else {
		draw_hint(&last, top->view, ACTION_HELP, "help");
		draw_hint(&last, top->view, ACTION_QUIT, "quit");
	}
	area_take_right(&line, 2);
	if (top->search[0])
		draw_format(&line, STYLE_MATCH, "/%s  ", top->search);
	if (status->paused && !in_pane)
		draw_hint(&line, top->view, ACTION_PAUSE, "resume");
	ARRAY_EACH(slot, &stack->slots) {
		if (!slot->unread)
			continue;
		struct label name = label_of("%s", slot->view->name);
		name.text[0] = (char)tolower(name.text[0]);
		draw_hint(&line, top->view, slot->view->opened_by, name.text);
	}
	add_common_hints(footer, in_pane, focus, status);
	ARRAY_EACH(hint, &footer->hints)
		if (hint->action != ACTION_PAUSE || !status->paused)
			draw_hint(&line, top->view, hint->action, hint->label.text);
}
