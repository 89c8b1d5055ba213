/* The two rows that teach the keys: the tabs and the footer. */
#include <stdio.h>

#include "ui/frame/state.h"

static void add_button(struct ui *ui, struct area before, struct area after, uint32_t key)
{
	before.width -= after.width;
	ARRAY_PUSH(&ui->buttons, (struct button){before, key});
}

static void draw_tab(struct ui *ui, struct area *line, enum view_id id, bool named)
{
	const struct area before = *line;
	const bool current = id == ui_view(ui);
	const unsigned flags = current ? STYLE_SELECTED | STYLE_BOLD : 0;
	draw_text(line, flags, current ? "[" : " ");
	if (id < VIEW_TAB_COUNT)
		draw_format(line, STYLE_KEY | flags, named ? "%d " : "%d", (int)id + 1);
	if (named)
		draw_text(line, flags, view_name(id));
	if (id == VIEW_FINDINGS && !current && ui->advice.finding_count)
		draw_text(line, STYLE_WARNING, "!");
	else
		draw_text(line, flags, current ? "]" : " ");
	if (id < VIEW_TAB_COUNT)
		add_button(ui, before, *line, '1' + id);
}

static void draw_all_tabs(struct ui *ui, struct area *line)
{
	enum {
		ROOM_FOR_CORNER = 24
	};
	int needed = 0;
	for (enum view_id id = 0; id < VIEW_TAB_COUNT; id++)
		needed += (int)strlen(view_name(id)) + 4;
	const int spare = line->width - needed;
	for (enum view_id id = 0; id < VIEW_TAB_COUNT; id++) {
		draw_tab(ui, line, id, spare >= 0 || id == ui_view(ui));
		draw_gap(line, spare > ROOM_FOR_CORNER);
	}
}

void tabs_draw(struct ui *ui, struct area line)
{
	draw_gap(&line, 1);
	if (!ui_has_profile(ui))
		draw_text(&line, STYLE_TAB, "ptop  ");
	if (ui_has_profile(ui) && !ui->depth) {
		draw_all_tabs(ui, &line);
	} else {
		for (size_t depth = 0; depth <= ui->depth; depth++) {
			draw_text(&line, STYLE_DIM, depth ? "› " : "");
			draw_tab(ui, &line, ui->open[depth], true);
		}
	}
	area_take_right(&line, 1);
	ui->corner = line;
}

void ui_draw_advice(struct ui *ui, struct area *area)
{
	enum {
		LEAST_ROWS = 8
	};
	const struct advice *advice = &ui->advice;
	if (!advice->text[0] || ui->narrowings.count || area->height < LEAST_ROWS)
		return;
	struct area line = area_take_bottom(area, 1);
	ARRAY_PUSH(&ui->buttons, (struct button){line, '1' + VIEW_FINDINGS});
	char more[48] = " says more ";
	if (advice->finding_count > 1 && line.width >= 70)
		snprintf(more, sizeof more, " lists %zu findings ", advice->finding_count);
	draw_at_end(&line, STYLE_DIM, more);
	draw_at_end(&line, STYLE_KEY, (char[]){'1' + VIEW_FINDINGS, '\0'});
	draw_at_end(&line, STYLE_DIM, "  key ");
	draw_format(&line, advice->finding_count ? STYLE_WARNING : STYLE_DIM, " %c %s",
		    advice->finding_count ? '!' : 'i', advice->text);
}

void ui_hint(struct ui *ui, enum action action, const char *label)
{
	ARRAY_EACH(hint, &ui->hints)
		if (hint->action == action)
			return;
	struct hint hint = {.action = action};
	snprintf(hint.label, sizeof hint.label, "%s", label);
	ARRAY_PUSH(&ui->hints, hint);
}

/* Draws it whole or not at all. */
static void draw_hint(struct ui *ui, struct area *line, enum action action, const char *label)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	const uint32_t key = actions_key(ui_view(ui), action);
	actions_name_key(key, &name);
	if (!key || (int)name.count + 1 + draw_width(*line, label) > line->width)
		return;
	const struct area before = *line;
	draw_text(line, STYLE_KEY, buffer_text(&name));
	draw_format(line, STYLE_PLAIN, " %s", label);
	add_button(ui, before, *line, key);
	draw_gap(line, 2);
}

static void add_common_hints(struct ui *ui)
{
	if (ui->depth || ui->narrowings.count)
		ui_hint(ui, ACTION_BACK, "back");
	if (ui->depth || !ui_has_profile(ui))
		return;
	if (!ui->status.ended)
		ui_hint(ui, ACTION_PAUSE, "pause");
	if (ui->view_options.has_baseline)
		ui_hint(ui, ACTION_DIFFERENCE, ui->view_options.difference ? "no diff" : "diff");
	if (ui->summary.event_count > 1)
		ui_hint(ui, ACTION_EVENT, "event");
	ui_hint(ui, ACTION_MANUAL, "manual");
	if (ui->options.live)
		ui_hint(ui, ACTION_SAVE, "save");
	if (ui_shows_recent(ui))
		ui_hint(ui, ACTION_WHOLE_RUN, "whole run");
	if (ui->summary.timed)
		ui_hint(ui, ACTION_BASELINE, "baseline");
}

void footer_draw(struct ui *ui, struct area line)
{
	const char *search = ui->slots[ui_view(ui)].search;
	draw_gap(&line, 1);
	struct area last = area_take_right(&line, ui->typing ? 12 : 15);
	if (ui->typing) {
		draw_text(&last, STYLE_KEY, "Ctrl-C");
		draw_text(&last, STYLE_PLAIN, " quit");
	} else {
		draw_hint(ui, &last, ACTION_HELP, "help");
		draw_hint(ui, &last, ACTION_QUIT, "quit");
	}
	area_take_right(&line, 2);
	if (*search)
		draw_format(&line, STYLE_MATCH, "/%s  ", search);
	if (ui->paused && !ui->depth)
		draw_hint(ui, &line, ACTION_PAUSE, "resume");
	if (ui->output_unread)
		draw_hint(ui, &line, ACTION_OUTPUT, "output");
	add_common_hints(ui);
	ARRAY_EACH(hint, &ui->hints)
		if (hint->action != ACTION_PAUSE || !ui->paused)
			draw_hint(ui, &line, hint->action, hint->label);
}
