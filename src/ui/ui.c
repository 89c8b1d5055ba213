/* Joins the parts of the frame: passes each key to the part that it is for, and gives each its
 * place on the screen. No other file sees them all. */
#include "ui/ui.h"

#include <math.h>

#include "ui/frame/footer.h"
#include "ui/frame/header.h"
#include "ui/frame/jobs.h"
#include "ui/frame/keys.h"
#include "ui/frame/tabs.h"

struct ui {
	struct ui_status status;
	struct view_stack stack;
	struct focus focus;
	struct jobs jobs;
	struct saving saving;
	struct prompt prompt;
	struct message message;
	struct footer footer;
	struct buttons buttons;

	ARRAY(struct keystroke) inputs;
	struct canvas canvas;
	struct area corner;
	int width;
	int height;
	bool repaint;
};

static struct view_slot *top_slot(const struct ui *ui)
{
	return view_stack_top(&ui->stack);
}

struct ui *ui_new(const struct ui_options *options)
{
	struct ui *ui = NEW(struct ui);
	ui->canvas.ascii = options->ascii;
	ui->status = (struct ui_status){
		.has_profile = options->worker || options->queries,
		.live = options->live,
		.recording = options->recording,
		.worker = {.progress = NAN, .ended = !options->worker && !options->live}};
	ui->saving = (struct saving){.save = options->save,
				     .context = options->context,
				     .prompt = &ui->prompt,
				     .message = &ui->message,
				     .waits = !options->worker};
	ui->jobs = (struct jobs){.worker = options->worker,
				 .queries = options->queries,
				 .first_event = options->first_event,
				 .context = options->context,
				 .stack = &ui->stack,
				 .options = &ui->focus.options,
				 .status = &ui->status,
				 .message = &ui->message,
				 .tick_due = true};

	focus_init(&ui->focus, &ui->status, &ui->message);
	ui->focus.options.inlined = options->inlined;
	if (options->from_ns || options->to_ns)
		focus_choose_range(&ui->focus, options->from_ns, options->to_ns);
	ui->focus.changed = false;

	view_stack_init(&ui->stack, options->views);
	for (size_t index = 0; index < COUNT_OF(options->subjects); index++)
		if (options->subjects[index].view)
			view_stack_slot(&ui->stack, options->subjects[index].view)->subject =
				options->subjects[index].data;
	ARRAY_EACH(slot, &ui->stack.slots)
		view_stack_reset(&ui->stack, slot);
	view_stack_open(&ui->stack,
			view_stack_slot(&ui->stack, options->first_view ?: options->views(0)));
	return ui;
}

void ui_free(struct ui *ui)
{
	jobs_deinit(&ui->jobs);
	view_stack_deinit(&ui->stack);
	focus_deinit(&ui->focus);
	saving_deinit(&ui->saving);
	prompt_deinit(&ui->prompt);
	ARRAY_FREE(&ui->footer.hints);
	ARRAY_FREE(&ui->buttons.all);
	ARRAY_FREE(&ui->inputs);
	canvas_deinit(&ui->canvas);
	free(ui);
}

const struct ui_status *ui_status(const struct ui *ui)
{
	return &ui->status;
}

bool ui_done(const struct ui *ui)
{
	return ui->status.quit && !saving_is_busy(&ui->saving);
}

/* What views may ask: see view.h. */

view_list *ui_views(const struct ui *ui)
{
	return ui->stack.views;
}

const struct view *ui_top_view(const struct ui *ui)
{
	return top_slot(ui)->view;
}

const struct view *ui_view_beneath(const struct ui *ui)
{
	return ui->stack.open.items[MAX(ui->stack.open.count, 2) - 2]->view;
}

const struct view_scope *ui_scope(const struct ui *ui)
{
	return &top_slot(ui)->scope;
}

const char *ui_search(const struct ui *ui)
{
	return top_slot(ui)->search;
}

const char *ui_why_empty(const struct ui *ui)
{
	return status_why_empty(&top_slot(ui)->summary, ui->status.live, ui_scope(ui)->ended,
				ui_focus_depth(ui));
}

void ui_hint(struct ui *ui, unsigned action, const char *label)
{
	footer_hint(&ui->footer, action, label);
}

void ui_hint_typing(struct ui *ui)
{
	ui->footer.typing = true;
}

void ui_draw_advice(struct ui *ui, struct area *area)
{
	if (!ui_focus_depth(ui))
		tabs_draw_advice(ui->stack.views, &ui->status.advice, &ui->buttons, area);
}

struct area ui_corner(const struct ui *ui)
{
	return ui->corner;
}

void ui_focus(struct ui *ui, enum focus_kind kind, uint64_t value, const char *name)
{
	focus_narrow(&ui->focus, kind, value, name);
}

size_t ui_focus_depth(const struct ui *ui)
{
	return ui->focus.narrowings.count;
}

void ui_choose_range(struct ui *ui, uint64_t from_ns, uint64_t to_ns)
{
	focus_choose_range(&ui->focus, from_ns, to_ns);
}

void ui_set_baseline(struct ui *ui, uint64_t from_ns, uint64_t to_ns)
{
	focus_set_baseline(&ui->focus, (struct range){from_ns, to_ns});
}

void ui_pin_function(struct ui *ui, uint32_t function)
{
	ui->focus.options.pinned_function = function;
}

void ui_open(struct ui *ui, const struct view *view, const void *argument)
{
	struct view_slot *slot = view_stack_slot(&ui->stack, view);
	if (view->open && !view->open(ui, slot->state, argument))
		return;
	if (view->is_pane)
		view_stack_forget(&ui->stack, slot);
	view_stack_open(&ui->stack, slot);
}

void ui_say(struct ui *ui, unsigned style, const char *format, ...)
{
	FORMAT_INTO(ui->message.text, format);
	ui->message.style = style;
}

void ui_quit(struct ui *ui)
{
	ui->status.quit = true;
}

/* Keys. */

static void set_search(void *stack, const char *text)
{
	view_stack_search(stack, text);
}

static void act_on_profile(struct ui *ui, const struct keystroke *input)
{
	const struct ui_status *status = &ui->status;
	switch (input->action) {
	case ACTION_VIEW:
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		view_stack_switch_tab(&ui->stack, input);
		break;
	case ACTION_PAUSE:
		jobs_toggle_pause(&ui->jobs);
		break;
	case ACTION_FOCUS:
		ui_say(ui, STYLE_PLAIN, "Select a function, object, thread or page to focus on.");
		break;
	case ACTION_ANNOTATE:
		ui_say(ui, STYLE_PLAIN, "Select a function to annotate, in Functions or Flame.");
		break;
	case ACTION_SAVE:
		saving_ask(&ui->saving, status->worker.sink_error ? NULL : status->recording);
		break;
	default:
		focus_act(&ui->focus, input->action);
		if (input->action == ACTION_DIFFERENCE && ui->focus.options.difference)
			view_stack_show_difference(&ui->stack);
	}
}

/* Follows a key that the top view had no use for. False if it led to a tab that must get it. */
static bool act_in_frame(struct ui *ui, const struct keystroke *input)
{
	const struct view *top = ui_top_view(ui);
	const struct view *opened = view_stack_opened_by(&ui->stack, input->action);
	if (opened && opened != top && (opened->is_pane || ui->status.has_profile)) {
		ui_open(ui, opened, NULL);
		return opened->is_pane;
	}
	if (input->action == ACTION_BACK || (opened && opened == top && top->is_pane)) {
		if (!view_stack_back(&ui->stack))
			focus_undo(&ui->focus);
	} else if (input->action == ACTION_SEARCH && top->searches) {
		prompt_start(&ui->prompt, PROMPT_SEARCH, "Search", "", set_search, &ui->stack);
		view_stack_search(&ui->stack, "");
	} else if (input->action == ACTION_SEARCH) {
		ui_say(ui, STYLE_PLAIN, "This view has nothing to search.");
	} else if (input->action == ACTION_REDRAW) {
		ui->repaint = true;
	} else if (input->action == ACTION_QUIT) {
		ui_quit(ui);
	} else if (ui->status.has_profile) {
		act_on_profile(ui, input);
	}
	return true;
}

/* These mean the same whatever the rows are. */
static bool needs_no_rows(const struct view_slot *slot, unsigned action)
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
		return !slot->result;
	default:
		return false;
	}
}

/* Marks the results that a key has made out of date. */
static void outdate_results(struct ui *ui, const struct view_slot *top_before)
{
	struct view_slot *top = top_slot(ui);
	/* A view that comes to the top may hold rows from an earlier moment. */
	if (top != top_before && (top->scope.now_ns != ui->status.now_ns || ui->status.job_running))
		view_stack_outdate(&ui->stack, top, OUTCOME_RELOAD);
	ARRAY_EACH(slot, &ui->stack.slots)
		if (ui->focus.changed)
			view_stack_outdate(&ui->stack, slot, OUTCOME_RELOAD);
	ui->focus.changed = false;
}

/* Acts on the oldest input. False if that has to wait for the rows that it is meant for. */
static bool act(struct ui *ui)
{
	struct keystroke *input = ui->inputs.items;
	struct view_slot *slot = top_slot(ui);
	if (input->key == INPUT_CLICK)
		input->key = buttons_key_at(&ui->buttons, input->x, input->y) ?: INPUT_CLICK;
	input->action = keys_action(slot->view, input->key);
	const bool stale = slot->view->query && slot->made_at < slot->reload_at;
	if (stale && !ui->prompt.kind && !needs_no_rows(slot, input->action))
		return false;
	ui->message.text[0] = '\0';
	bool used = true;
	if (ui->prompt.kind) {
		used = prompt_input(&ui->prompt, input->key);
	} else {
		enum outcome outcome = OUTCOME_IGNORED;
		if (!stale && slot->view->act) {
			/* A view learns its layout as it draws, and keys can outrun screens. */
			ui_draw(ui);
			outcome = slot->view->act(ui, slot->state, slot->result, input);
		}
		view_stack_outdate(&ui->stack, slot, outcome);
		used = outcome != OUTCOME_IGNORED || act_in_frame(ui, input);
	}
	outdate_results(ui, slot);
	if (used)
		ui_take_input(ui, &(struct keystroke){0});
	return true;
}

/* Quitting does not wait behind a slow query, unless the key may be part of something typed. */
static bool quits_at_once(const struct ui *ui, uint32_t key)
{
	const struct view *view = ui_top_view(ui);
	if (key == INPUT_CONTROL('C'))
		return true;
	if (keys_action(view, key) != ACTION_QUIT || ui->prompt.kind || view->takes_text)
		return false;
	ARRAY_EACH(earlier, &ui->inputs) {
		const unsigned action = keys_action(view, earlier->key);
		if (action == ACTION_SEARCH || action == ACTION_SAVE || action == ACTION_CLICK)
			return false;
	}
	return true;
}

void ui_input(struct ui *ui, struct keystroke input)
{
	if (quits_at_once(ui, input.key))
		ui_quit(ui);
	else
		ARRAY_PUSH(&ui->inputs, input);
}

bool ui_take_input(struct ui *ui, struct keystroke *input)
{
	if (!ui->inputs.count)
		return false;
	*input = ui->inputs.items[0];
	ui->inputs.count--;
	memmove(ui->inputs.items, ui->inputs.items + 1, ARRAY_BYTES(&ui->inputs));
	return true;
}

void ui_tick(struct ui *ui)
{
	ui->jobs.tick_due = true;
}

bool ui_step(struct ui *ui)
{
	bool changed = jobs_collect(&ui->jobs);
	for (;; changed = true) {
		while (ui->inputs.count && !ui->status.quit && act(ui))
			changed = true;
		if (!jobs_start(&ui->jobs, ui_body(ui), ui_focus_depth(ui)))
			break;
	}
	changed |= saving_step(&ui->saving);
	ui->status.outdated = top_slot(ui)->made_at < top_slot(ui)->refresh_at;
	return changed;
}

static void watch(poll_list *list, int descriptor)
{
	if (descriptor >= 0)
		ARRAY_PUSH(list, (struct pollfd){descriptor, POLLIN, 0});
}

void ui_watch(const struct ui *ui, poll_list *list)
{
	watch(list, ui->jobs.worker ? worker_descriptor(ui->jobs.worker) : -1);
	watch(list, ui->saving.running_path ? ui->saving.done_signal : -1);
	ARRAY_EACH(slot, &ui->stack.slots)
		watch(list, slot->view->descriptor ? slot->view->descriptor(slot->state) : -1);
}

bool ui_receive(struct ui *ui)
{
	return view_stack_receive(&ui->stack);
}

/* The screen. */

void ui_resize(struct ui *ui, int width, int height)
{
	ui->width = width;
	ui->height = height;
}

bool ui_take_repaint(struct ui *ui)
{
	const bool repaint = ui->repaint;
	ui->repaint = false;
	return repaint;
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
	layout.header =
		area_take_top(&layout.body, MIN(header_rows(&ui->status, &ui->focus), spare - 1));
	layout.tabs = area_take_top(&layout.body, MIN(spare, 1));
	return layout;
}

struct area ui_body(struct ui *ui)
{
	return lay_out(ui).body;
}

const struct canvas *ui_draw(struct ui *ui)
{
	struct view_slot *slot = top_slot(ui);
	canvas_start(&ui->canvas, ui->width, ui->height);
	ui->footer.hints.count = ui->buttons.all.count = 0;
	ui->footer.typing = slot->unread = false;
	const struct screen_layout layout = lay_out(ui);
	header_draw(&ui->status, &ui->focus, layout.header);
	ui->corner = tabs_draw(&ui->stack, &ui->status, &ui->buttons, layout.tabs);
	if (slot->result)
		slot->view->draw(ui, slot->state, slot->result, layout.body);
	else
		draw_empty(layout.body, "Working…");
	canvas_draw_names(&ui->canvas);
	message_draw(&ui->message, layout.body);
	if (ui->prompt.kind)
		prompt_draw(&ui->prompt, layout.footer);
	else
		footer_draw(&ui->footer, &ui->stack, &ui->focus, &ui->status, &ui->buttons,
			    layout.footer);
	return &ui->canvas;
}
