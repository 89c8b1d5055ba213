#include "ui/frame/stack.h"

#include <stdio.h>

void view_stack_init(struct view_stack *stack, view_list *views)
{
	*stack = (struct view_stack){.views = views};
	for (size_t index = 0; views(index); index++)
		ARRAY_PUSH(&stack->slots,
			   (struct view_slot){.view = views(index),
					      .scope.subject = views(index)->subject});
}

void view_free_result(const struct view *view, void **result)
{
	if (*result && view->release)
		view->release(*result);
	free(*result);
	*result = NULL;
}

static void free_state(struct view_slot *slot)
{
	if (slot->state && slot->view->deinit)
		slot->view->deinit(slot->state);
	free(slot->state);
}

void view_stack_deinit(struct view_stack *stack)
{
	ARRAY_EACH(slot, &stack->slots) {
		view_free_result(slot->view, &slot->result);
		free_state(slot);
	}
	ARRAY_FREE(&stack->slots);
	ARRAY_FREE(&stack->open);
}

struct view_slot *view_stack_slot(const struct view_stack *stack, const struct view *view)
{
	struct view_slot *slot = stack->slots.items;
	while (slot->view != view)
		slot++;
	return slot;
}

void view_stack_open(struct view_stack *stack, struct view_slot *slot)
{
	size_t depth = 0;
	while (slot->view->is_pane && depth < stack->open.count && stack->open.items[depth] != slot)
		depth++;
	stack->open.count = depth;
	ARRAY_PUSH(&stack->open, slot);
}

void view_stack_switch_tab(struct view_stack *stack, const struct keystroke *input)
{
	const size_t count = view_tab_count(stack->views);
	const size_t current = (size_t)(stack->open.items[0] - stack->slots.items);
	const size_t step = input->action == ACTION_NEXT_VIEW ? 1 : count - 1;
	const size_t tab =
		input->action == ACTION_VIEW ? input->key - '1' : (current + step) % MAX(count, 1);
	if (tab < count)
		view_stack_open(stack, &stack->slots.items[tab]);
}

void view_stack_show_difference(struct view_stack *stack)
{
	struct view_slot *first = stack->slots.items;
	while (!first->view->shows_difference)
		first++;
	/* A cursor left on a steady row would scroll the largest changes out of sight. */
	if (first != view_stack_top(stack))
		view_slot_reset(first);
	if (!view_stack_top(stack)->view->shows_difference)
		view_stack_open(stack, first);
}

const struct view *view_stack_opened_by(const struct view_stack *stack, unsigned action)
{
	ARRAY_EACH(slot, &stack->slots)
		if (action && slot->view->opened_by == action)
			return slot->view;
	return NULL;
}

bool view_stack_back(struct view_stack *stack)
{
	if (view_stack_top(stack)->search[0])
		view_stack_search(stack, "");
	else if (stack->open.count > 1)
		stack->open.count--;
	else
		return false;
	return true;
}

void view_stack_search(struct view_stack *stack, const char *search)
{
	struct view_slot *slot = view_stack_top(stack);
	if (strcmp(slot->search, search) == 0)
		return;
	snprintf(slot->search, sizeof slot->search, "%s", search);
	view_slot_outdate(slot, OUTCOME_RELOAD);
}

void view_slot_outdate(struct view_slot *slot, enum outcome outcome)
{
	if (outcome == OUTCOME_REFRESH || outcome == OUTCOME_RELOAD)
		slot->changes++;
	if (outcome == OUTCOME_RELOAD)
		slot->reload_at = slot->changes;
}

static void forget_result(struct view_slot *slot)
{
	slot->search[0] = '\0';
	view_free_result(slot->view, &slot->result);
	if (!slot->view->query)
		slot->result = memory_zeroed(1, slot->view->result_size + 1);
	view_slot_outdate(slot, OUTCOME_RELOAD);
	slot->reset_at = slot->changes;
}

void view_slot_reset(struct view_slot *slot)
{
	free_state(slot);
	slot->state = memory_zeroed(1, slot->view->state_size + 1);
	if (slot->view->init)
		slot->view->init(slot->state, slot->scope.subject);
	forget_result(slot);
}

void view_open(const struct view_context *from, const struct view *view, const void *argument)
{
	struct view_slot *slot = view_stack_slot(from->stack, view);
	struct view_context opened = *from;
	opened.state = slot->state;
	opened.beneath = view_stack_top(from->stack)->view;
	if (view->open && !view->open(&opened, argument))
		return;
	if (view->is_pane)
		forget_result(slot);
	view_stack_open(from->stack, slot);
}
