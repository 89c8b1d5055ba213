/* Joins the parts of the frame: gives each its turn, and its place on the screen. */
#include "ui/ui.h"

#include <math.h>

#include "ui/frame/dispatch.h"
#include "ui/frame/header.h"
#include "ui/frame/tabs.h"

struct ui {
	struct ui_status status;
	struct view_stack stack;
	struct focus focus;
	struct jobs jobs;
	struct saving saving;
	struct dispatch dispatch;
	struct message message;
	struct footer footer;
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
				     .prompt = &ui->dispatch.prompt,
				     .message = &ui->message};
	ui->jobs = (struct jobs){.worker = options->worker,
				 .queries = options->queries,
				 .first_event = options->first_event,
				 .context = options->context,
				 .stack = &ui->stack,
				 .focus = &ui->focus,
				 .status = &ui->status,
				 .message = &ui->message,
				 .tick_due = true};
	ui->dispatch = (struct dispatch){&ui->stack, &ui->jobs, &ui->saving, .status = &ui->status};

	ui->focus = (struct focus){.options = {.selection = selection_all(),
					       .inlined = options->inlined,
					       .pinned_function = NO_ID},
				   .status = &ui->status,
				   .message = &ui->message};
	if (options->from_ns || options->to_ns)
		focus_choose_range(&ui->focus, options->from_ns, options->to_ns);
	ui->focus.changed = false;

	view_stack_init(&ui->stack, options->views);
	ARRAY_EACH(slot, &ui->stack.slots) {
		for (size_t index = 0; index < COUNT_OF(options->subjects); index++)
			if (options->subjects[index].view == slot->view)
				slot->scope.subject = options->subjects[index].data;
		view_slot_reset(slot);
	}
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
	ARRAY_FREE(&ui->dispatch.inputs);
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

void ui_input(struct ui *ui, struct keystroke input)
{
	dispatch_queue(&ui->dispatch, input);
}

bool ui_take_input(struct ui *ui, struct keystroke *input)
{
	if (!ui->dispatch.inputs.count)
		return false;
	*input = ui->dispatch.inputs.items[0];
	ARRAY_DROP_FIRST(&ui->dispatch.inputs, 1);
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
		for (; dispatch_is_ready(&ui->dispatch, &ui->canvas); changed = true) {
			/* A view learns its layout as it draws, and keys can outrun screens. */
			if (!ui->dispatch.prompt.kind)
				ui_draw(ui);
			const struct view_context top = top_context(ui);
			dispatch_act(&ui->dispatch, &top);
		}
		if (!jobs_start(&ui->jobs, ui_body(ui)))
			break;
	}
	/* Unlike a file, a pipe has no progress, and may never end. */
	const struct worker_status *input = &ui->status.worker;
	changed |= saving_step(&ui->saving,
			       !ui->status.live && !input->ended && !isnan(input->progress));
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
	if (ui->dispatch.prompt.kind)
		prompt_draw(&ui->dispatch.prompt, layout.footer);
	else
		footer_draw(&ui->footer, &ui->stack, &ui->focus, &ui->status, layout.footer);
	return &ui->canvas;
}
