#include "ui/frame/dispatch.h"

#include "ui/frame/keys.h"

static void set_search(void *stack, const char *text)
{
	view_stack_search(stack, text);
}

static void act_on_profile(struct dispatch *dispatch, const struct view_context *context,
			   const struct keystroke *input)
{
	const struct ui_status *status = dispatch->status;
	switch (input->action) {
	case ACTION_VIEW:
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		view_stack_switch_tab(dispatch->stack, input);
		break;
	case ACTION_PAUSE:
		jobs_toggle_pause(dispatch->jobs);
		break;
	case ACTION_FOCUS:
		message_set(context->message, STYLE_PLAIN,
			    "Select a function, object, thread or page to focus on.");
		break;
	case ACTION_ANNOTATE:
		message_set(context->message, STYLE_PLAIN,
			    "Select a function to annotate, in Functions or Flame.");
		break;
	case ACTION_SAVE:
		saving_ask(dispatch->saving, status->worker.sink_error ? NULL : status->recording);
		break;
	default:
		focus_act(context->focus, input->action);
		if (input->action == ACTION_DIFFERENCE && context->focus->options.difference)
			view_stack_show_difference(dispatch->stack);
	}
}

/* Follows a key that the top view had no use for. False if it led to a tab that must get it. */
static bool act_in_frame(struct dispatch *dispatch, const struct view_context *context,
			 const struct keystroke *input)
{
	const struct view *top = view_stack_top(dispatch->stack)->view;
	const struct view *opened = view_stack_opened_by(dispatch->stack, input->action);
	if (opened && opened != top && (opened->is_pane || dispatch->status->has_profile)) {
		view_open(context, opened, NULL);
		return opened->is_pane;
	}
	if (input->action == ACTION_BACK || (opened && opened == top && top->is_pane)) {
		if (!view_stack_back(dispatch->stack))
			focus_undo(context->focus);
	} else if (input->action == ACTION_SEARCH && top->searches) {
		dispatch->prompt = (struct prompt){
			PROMPT_SEARCH, {"Search"}, "", set_search, .context = dispatch->stack};
		view_stack_search(dispatch->stack, "");
	} else if (input->action == ACTION_SEARCH) {
		message_set(context->message, STYLE_PLAIN, "This view has nothing to search.");
	} else if (input->action == ACTION_QUIT) {
		dispatch->status->quit = true;
	} else if (dispatch->status->has_profile) {
		act_on_profile(dispatch, context, input);
	}
	return true;
}

/* False while the rows that a key would act on are still to come. */
static bool has_rows(const struct view_slot *slot)
{
	return !slot->view->query || slot->made_at >= slot->reload_at;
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
static void outdate_results(struct dispatch *dispatch, struct focus *focus,
			    const struct view_slot *top_before)
{
	struct view_slot *top = view_stack_top(dispatch->stack);
	/* A view that comes to the top may hold rows from an earlier moment. */
	if (top != top_before &&
	    (top->scope.now_ns != dispatch->status->now_ns || dispatch->status->job_running))
		view_slot_outdate(top, OUTCOME_RELOAD);
	ARRAY_EACH(slot, &dispatch->stack->slots)
		if (focus->changed)
			view_slot_outdate(slot, OUTCOME_RELOAD);
	focus->changed = false;
}

bool dispatch_is_ready(struct dispatch *dispatch, const struct canvas *shown)
{
	struct keystroke *input = dispatch->inputs.items;
	const struct view_slot *slot = view_stack_top(dispatch->stack);
	if (!dispatch->inputs.count || dispatch->status->quit)
		return false;
	/* A prompt would take a button's key for typed text. */
	if (input->key == INPUT_CLICK && !dispatch->prompt.kind)
		input->key = canvas_key_at(shown, input->x, input->y) ?: INPUT_CLICK;
	input->action = keys_action(slot->view, input->key);
	return has_rows(slot) || dispatch->prompt.kind || needs_no_rows(slot, input->action);
}

void dispatch_act(struct dispatch *dispatch, const struct view_context *top)
{
	const struct keystroke *input = dispatch->inputs.items;
	struct view_slot *slot = view_stack_top(dispatch->stack);
	top->message->text[0] = '\0';
	bool used = true;
	if (dispatch->prompt.kind) {
		used = prompt_input(&dispatch->prompt, input->key);
	} else {
		const enum outcome outcome = has_rows(slot) && slot->view->act
						     ? slot->view->act(top, input)
						     : OUTCOME_IGNORED;
		dispatch->status->quit |= outcome == OUTCOME_QUIT;
		view_slot_outdate(slot, outcome);
		used = outcome != OUTCOME_IGNORED || act_in_frame(dispatch, top, input);
	}
	outdate_results(dispatch, top->focus, slot);
	if (used)
		ARRAY_DROP_FIRST(&dispatch->inputs, 1);
}

/* Quitting does not wait behind a slow query, unless the key may be part of something typed. */
static bool quits_at_once(const struct dispatch *dispatch, uint32_t key)
{
	const struct view *view = view_stack_top(dispatch->stack)->view;
	if (key == INPUT_CONTROL('C'))
		return true;
	if (keys_action(view, key) != ACTION_QUIT || dispatch->prompt.kind || view->takes_text)
		return false;
	ARRAY_EACH(earlier, &dispatch->inputs) {
		const unsigned action = keys_action(view, earlier->key);
		if (action == ACTION_SEARCH || action == ACTION_SAVE || action == ACTION_CLICK)
			return false;
	}
	return true;
}

void dispatch_queue(struct dispatch *dispatch, struct keystroke input)
{
	if (quits_at_once(dispatch, input.key))
		dispatch->status->quit = true;
	else
		ARRAY_PUSH(&dispatch->inputs, input);
}
