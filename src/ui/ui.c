#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "ui/frame/state.h"

struct ui *ui_new(const struct ui_options *options)
{
	struct ui *ui = NEW(struct ui);
	ui->options = *options;
	ui->open[0] = options->first_view;
	ui->canvas.ascii = options->ascii;
	ui->view_options = (struct view_options){
		.selection = selection_all(), .inlined = options->inlined, .function = NO_ID};
	ui->status.progress = NAN;
	ui->status.ended = !options->worker && !options->live;
	ui->tick_due = true;
	ui->pending_reset = VIEW_COUNT;
	for (enum view_id view = 0; view < VIEW_COUNT; view++)
		jobs_reset_view(ui, view);
	if (options->from_ns || options->to_ns)
		ui_choose_range(ui, options->from_ns, options->to_ns);
	return ui;
}

void ui_free(struct ui *ui)
{
	conversation_free(ui->trial);
	jobs_deinit(ui);
	ARRAY_EACH(narrowing, &ui->narrowings)
		free(narrowing->name);
	ARRAY_FREE(&ui->narrowings);
	ARRAY_FREE(&ui->inputs);
	ARRAY_FREE(&ui->hints);
	ARRAY_FREE(&ui->buttons);
	prompt_deinit(&ui->prompt);
	buffer_deinit(&ui->message);
	buffer_deinit(&ui->output);
	roff_page_deinit(&ui->manual);
	canvas_deinit(&ui->canvas);
	free(ui->save_path);
	free(ui->path_in_question);
	free(ui);
}

void ui_resize(struct ui *ui, int width, int height)
{
	ui->width = width;
	ui->height = height;
}

void ui_tick(struct ui *ui)
{
	ui->tick_due = true;
}

bool ui_done(const struct ui *ui)
{
	return ui->quit && !ui->save_path && !(ui->job_running && ui->job.save_path);
}

const struct view_scope *ui_scope(const struct ui *ui)
{
	return &ui->slots[ui_view(ui)].scope;
}

struct area ui_corner(const struct ui *ui)
{
	return ui->corner;
}

void ui_say(struct ui *ui, unsigned style, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	ui->message.count = 0;
	buffer_append_text(&ui->message, text);
	ui->message_style = style;
}

const char *ui_why_empty(const struct ui *ui)
{
	const struct slot *slot = &ui->slots[ui_view(ui)];
	const struct summary *summary = &slot->summary;
	if (summary->selected.samples || summary->selected.period)
		return NULL;
	if (!ui->options.live && !slot->scope.ended)
		return "Waiting for samples from the recording.";
	if (ui->narrowings.count)
		return "No samples fall within this focus and range. Esc widens them again.";
	if (event_role(summary->kind)->when_empty)
		return event_role(summary->kind)->when_empty;
	if (summary->asleep)
		return "The target is asleep: it used no CPU in this range, so there is nothing to "
		       "sample. Threads (5) shows who is blocked, and --off-cpu shows where.";
	if (summary->hidden_kernel_percent > 50)
		return "No samples: the target runs in the kernel, which this event may not see. "
		       "ptop doctor says how to allow it.";
	if (!summary->whole_run)
		return "No samples in the last seconds. Press t for the whole run.";
	if (summary->event_count > 1)
		return "This event has no samples. Press e for the next one.";
	if (summary->exited)
		return "The target exited before it could be sampled. A higher rate, such as "
		       "-F 10000, catches shorter runs.";
	return slot->scope.ended ? "This run has no samples." : "Waiting for the first samples.";
}

static bool is_quit(struct keystroke input)
{
	return actions_for_key(VIEW_ANY, input.key) == ACTION_QUIT;
}

/* Quitting does not wait behind a slow query, unless the key may be part of something typed. */
static bool quits_at_once(const struct ui *ui, struct keystroke input)
{
	if (input.key == INPUT_CONTROL('C'))
		return true;
	if (!is_quit(input) || ui->prompt.kind || ui_view(ui) == VIEW_PICKER)
		return false;
	ARRAY_EACH(earlier, &ui->inputs) {
		const enum action action = actions_for_key(ui_view(ui), earlier->key);
		if (action == ACTION_SEARCH || action == ACTION_SAVE || action == ACTION_CLICK)
			return false;
	}
	return true;
}

void ui_input(struct ui *ui, struct keystroke input)
{
	if (quits_at_once(ui, input))
		ui->quit = true;
	else
		ARRAY_PUSH(&ui->inputs, input);
}

/* These mean the same whatever the rows are. */
static bool needs_no_rows(const struct ui *ui, enum action action)
{
	switch (action) {
	case ACTION_VIEW:
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
	case ACTION_PAUSE:
	case ACTION_HELP:
	case ACTION_OUTPUT:
	case ACTION_REDRAW:
	case ACTION_QUIT:
		return true;
	case ACTION_BACK:
		return !ui->slots[ui_view(ui)].result;
	default:
		return false;
	}
}

/* False if the input has to wait for the rows that it is meant for. */
static bool act(struct ui *ui, struct keystroke input)
{
	const enum view_id id = ui_view(ui);
	const struct view *view = view_of(id);
	struct slot *slot = &ui->slots[id];
	ARRAY_EACH(button, &ui->buttons)
		if (input.key == INPUT_CLICK && area_holds(button->area, input.x, input.y))
			input.key = button->key;
	input.action = actions_for_key(id, input.key);
	const bool stale = jobs_rows_are_stale(ui);
	if (stale && !ui->prompt.kind && !needs_no_rows(ui, input.action))
		return false;
	ui->message.count = 0;
	if (ui->prompt.kind) {
		prompt_input(ui, &input);
		return true;
	}
	enum outcome outcome = OUTCOME_IGNORED;
	if (!stale && view->act) {
		/* A view learns its layout as it draws, and keys can come faster than screens. */
		ui_draw(ui);
		outcome = view->act(ui, slot->state, slot->result, &input);
	}
	jobs_outdate(ui, id, outcome);
	if (outcome == OUTCOME_IGNORED)
		commands_act(ui, &input);
	return true;
}

static bool act_on_inputs(struct ui *ui)
{
	size_t used = 0;
	bool acted = false;
	while (used < ui->inputs.count && !ui->quit && act(ui, ui->inputs.items[used])) {
		acted = true;
		if (ui->pending_reset != VIEW_COUNT)
			jobs_reset_view(ui, ui->pending_reset);
		ui->pending_reset = VIEW_COUNT;
		if (ui->forwarded.key)
			ui->inputs.items[used] = ui->forwarded;
		else
			used++;
		ui->forwarded.key = 0;
	}
	if (!acted)
		return false;
	ui->inputs.count -= used;
	memmove(ui->inputs.items, ui->inputs.items + used, ARRAY_BYTES(&ui->inputs));
	return true;
}

bool ui_step(struct ui *ui)
{
	bool changed = jobs_collect(ui);
	changed |= ui->trial && conversation_update(ui->trial);
	for (;;) {
		changed |= act_on_inputs(ui);
		if (!jobs_start(ui))
			return changed;
		changed = true;
	}
}

struct screen_layout {
	struct area header;
	struct area tabs;
	struct area body;
	struct area footer;
};

/* In a low window the header goes first, then the tabs. */
static struct screen_layout lay_out(struct ui *ui)
{
	enum {
		LEAST_BODY_ROWS = 4
	};
	struct screen_layout layout = {
		.body = {.canvas = &ui->canvas, .width = ui->width, .height = ui->height}};
	layout.footer = area_take_bottom(&layout.body, ui->height > 1);
	const int spare = layout.body.height - LEAST_BODY_ROWS;
	layout.header = area_take_top(&layout.body, MIN(header_rows(ui), spare - 1));
	layout.tabs = area_take_top(&layout.body, MIN(spare, 1));
	return layout;
}

struct area ui_body(struct ui *ui)
{
	return lay_out(ui).body;
}

static void draw_message(struct ui *ui, struct area body)
{
	const char *text = buffer_text(&ui->message);
	struct area inner = body;
	area_take_left(&inner, 1);
	const int rows = wrapped_rows(inner, text);
	for (struct area blank = area_take_bottom(&body, rows); blank.height;) {
		struct area line = area_take_top(&blank, 1);
		draw_gap(&line, line.width);
	}
	inner = area_take_bottom(&inner, rows);
	draw_wrapped(&inner, ui->message_style | STYLE_BOLD, text);
}

const struct canvas *ui_draw(struct ui *ui)
{
	const struct view *view = view_of(ui_view(ui));
	const struct slot *slot = &ui->slots[ui_view(ui)];
	canvas_start(&ui->canvas, ui->width, ui->height);
	ui->hints.count = ui->buttons.count = 0;
	ui->typing = false;
	const struct screen_layout layout = lay_out(ui);
	header_draw(ui, layout.header);
	tabs_draw(ui, layout.tabs);
	if (slot->result)
		view->draw(ui, slot->state, slot->result, layout.body);
	else
		draw_empty(layout.body, "Working…");
	canvas_draw_names(&ui->canvas);
	draw_message(ui, layout.body);
	if (ui->prompt.kind)
		prompt_draw(ui, layout.footer);
	else
		footer_draw(ui, layout.footer);
	return &ui->canvas;
}
