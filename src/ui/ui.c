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

	ARRAY(struct keystroke) inputs;
	struct canvas canvas;
	int width;
	int height;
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
				     .message = &ui->message};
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
			view_stack_slot(&ui->stack, options->subjects[index].view)->scope.subject =
				options->subjects[index].data;
	ARRAY_EACH(slot, &ui->stack.slots)
		view_slot_reset(slot);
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
	ARRAY_FREE(&ui->footer.hints);
	ARRAY_FREE(&ui->inputs);
	canvas_deinit(&ui->canvas);
	free(ui);
}

const struct ui_status *ui_status(const struct ui *ui)
{
	return &ui->status;
}

void ui_quit(struct ui *ui)
{
	ui->status.quit = true;
}

bool ui_done(const struct ui *ui)
{
	return ui->status.quit && !saving_is_busy(&ui->saving);
}

static struct view_context top_context(struct ui *ui)
{
	const struct view_slot *slot = top_slot(ui);
	const size_t depth = ui->stack.open.count;
	return (struct view_context){.state = slot->state,
				     .result = slot->result,
				     .scope = &slot->scope,
				     .search = slot->search,
				     .views = ui->stack.views,
				     .beneath = depth > 1 ? ui->stack.open.items[depth - 2]->view
							  : NULL,
				     .footer = &ui->footer,
				     .advice = &ui->status.advice,
				     .focus = &ui->focus,
				     .message = &ui->message,
				     .stack = &ui->stack};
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
		message_set(&ui->message, STYLE_PLAIN,
			    "Select a function, object, thread or page to focus on.");
		break;
	case ACTION_ANNOTATE:
		message_set(&ui->message, STYLE_PLAIN,
			    "Select a function to annotate, in Functions or Flame.");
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
	const struct view *top = top_slot(ui)->view;
	const struct view *opened = view_stack_opened_by(&ui->stack, input->action);
	if (opened && opened != top && (opened->is_pane || ui->status.has_profile)) {
		const struct view_context context = top_context(ui);
		view_open(&context, opened, NULL);
		return opened->is_pane;
	}
	if (input->action == ACTION_BACK || (opened && opened == top && top->is_pane)) {
		if (!view_stack_back(&ui->stack))
			focus_undo(&ui->focus);
	} else if (input->action == ACTION_SEARCH && top->searches) {
		ui->prompt = (struct prompt){
			PROMPT_SEARCH, {"Search"}, "", set_search, .context = &ui->stack};
		view_stack_search(&ui->stack, "");
	} else if (input->action == ACTION_SEARCH) {
		message_set(&ui->message, STYLE_PLAIN, "This view has nothing to search.");
	} else if (input->action == ACTION_REDRAW) {
		ui->status.repaints++;
	} else if (input->action == ACTION_QUIT) {
		ui->status.quit = true;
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
		view_slot_outdate(top, OUTCOME_RELOAD);
	ARRAY_EACH(slot, &ui->stack.slots)
		if (ui->focus.changed)
			view_slot_outdate(slot, OUTCOME_RELOAD);
	ui->focus.changed = false;
}

/* Acts on the oldest input. False if that has to wait for the rows that it is meant for. */
static bool act(struct ui *ui)
{
	struct keystroke *input = ui->inputs.items;
	struct view_slot *slot = top_slot(ui);
	if (input->key == INPUT_CLICK)
		input->key = canvas_key_at(&ui->canvas, input->x, input->y) ?: INPUT_CLICK;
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
			const struct view_context context = top_context(ui);
			outcome = slot->view->act(&context, input);
		}
		ui->status.quit |= outcome == OUTCOME_QUIT;
		view_slot_outdate(slot, outcome);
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
	const struct view *view = top_slot(ui)->view;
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
		ui->status.quit = true;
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
		if (!jobs_start(&ui->jobs, ui_body(ui), focus_depth(&ui->focus)))
			break;
	}
	changed |= saving_step(&ui->saving);
	ui->status.outdated = top_slot(ui)->made_at < top_slot(ui)->changes;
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
	bool changed = false;
	ARRAY_EACH(slot, &ui->stack.slots) {
		if (!slot->view->receive || !slot->view->receive(slot->state))
			continue;
		changed |= slot == top_slot(ui) || !slot->unread;
		slot->unread = true;
	}
	return changed;
}

/* The screen. */

void ui_resize(struct ui *ui, int width, int height)
{
	ui->width = width;
	ui->height = height;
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
	ui->footer.hints.count = 0;
	ui->footer.typing = slot->unread = false;
	const struct screen_layout layout = lay_out(ui);
	header_draw(&ui->status, &ui->focus, layout.header);
	struct view_context context = top_context(ui);
	context.corner = tabs_draw(&ui->stack, &ui->status, layout.tabs);
	if (slot->result)
		slot->view->draw(&context, layout.body);
	else
		draw_empty(layout.body, "Working…");
	canvas_draw_names(&ui->canvas);
	message_draw(&ui->message, layout.body);
	if (ui->prompt.kind)
		prompt_draw(&ui->prompt, layout.footer);
	else
		footer_draw(&ui->footer, &ui->stack, &ui->focus, &ui->status, layout.footer);
	return &ui->canvas;
}
