#include "ui/view.h"

static const struct binding BINDINGS[] = {
	{VIEW_ANY, ACTION_VIEW, {'1', '2', '3', '4', '5', '6', '7'}, "Switch view"},
	{VIEW_ANY, ACTION_NEXT_VIEW, {INPUT_TAB}, "Next view"},
	{VIEW_ANY, ACTION_PREVIOUS_VIEW, {INPUT_BACK_TAB}, "Previous view"},
	{VIEW_ANY, ACTION_UP, {INPUT_UP, 'k', INPUT_WHEEL_UP}, "Move up"},
	{VIEW_ANY, ACTION_DOWN, {INPUT_DOWN, 'j', INPUT_WHEEL_DOWN}, "Move down"},
	{VIEW_ANY, ACTION_LEFT, {INPUT_LEFT, 'h'}, "Move left"},
	{VIEW_ANY, ACTION_RIGHT, {INPUT_RIGHT, 'l'}, "Move right"},
	{VIEW_ANY, ACTION_PAGE_UP, {INPUT_PAGE_UP}, "Move up a page"},
	{VIEW_ANY, ACTION_PAGE_DOWN, {INPUT_PAGE_DOWN}, "Move down a page"},
	{VIEW_ANY, ACTION_HOME, {INPUT_HOME}, "Move to the start"},
	{VIEW_ANY, ACTION_END, {INPUT_END}, "Move to the end"},
	{VIEW_ANY, ACTION_CLICK, {INPUT_CLICK}, "Select; go in if it is selected"},
	{VIEW_ANY, ACTION_ENTER, {INPUT_ENTER}, "Go in"},
	{VIEW_ANY, ACTION_BACK, {INPUT_ESCAPE, INPUT_BACKSPACE}, "Go back; undo a search or focus"},
	{VIEW_ANY, ACTION_SEARCH, {'/'}, "Search"},
	{VIEW_ANY, ACTION_NEXT, {'n'}, "Next match or hot spot"},
	{VIEW_ANY, ACTION_PREVIOUS, {'N'}, "Previous match or hot spot"},
	{VIEW_ANY, ACTION_SORT, {'s'}, "Sort by the next column"},
	{VIEW_ANY, ACTION_FOCUS, {'f'}, "Focus every view on the selection"},
	{VIEW_ANY, ACTION_ANNOTATE, {'a'}, "Annotate the selected function"},
	{VIEW_ANY, ACTION_EVENT, {'e'}, "Show the next event"},
	{VIEW_ANY, ACTION_INLINED, {'i'}, "Show inlined functions as frames"},
	{VIEW_ANY, ACTION_PAUSE, {' '}, "Pause the screen; sampling goes on"},
	{VIEW_ANY, ACTION_WHOLE_RUN, {'t'}, "Last seconds, or the whole run"},
	{VIEW_ANY, ACTION_EARLIER, {'['}, "Step back in time"},
	{VIEW_ANY, ACTION_LATER, {']'}, "Step forward in time"},
	{VIEW_ANY, ACTION_ZOOM_IN, {'+', '='}, "Zoom in"},
	{VIEW_ANY, ACTION_ZOOM_OUT, {'-'}, "Zoom out"},
	{VIEW_ANY, ACTION_BASELINE, {'b'}, "Mark the range as the baseline"},
	{VIEW_ANY, ACTION_DIFFERENCE, {'d'}, "Show the difference from it"},
	{VIEW_ANY, ACTION_HUGE_PAGES, {'H'}, "Try huge pages for the hot code"},
	{VIEW_ANY, ACTION_SAVE, {'w'}, "Save the profile to a file"},
	{VIEW_ANY, ACTION_OUTPUT, {'O'}, "Show the command's output"},
	{VIEW_ANY, ACTION_HELP, {'?'}, "List the keys"},
	{VIEW_ANY, ACTION_MANUAL, {'m'}, "Open the manual for this view"},
	{VIEW_ANY, ACTION_REDRAW, {INPUT_CONTROL('L')}, "Repaint the screen"},
	{VIEW_ANY, ACTION_QUIT, {'q', INPUT_CONTROL('C')}, "Quit"},

	{VIEW_TRIAL, ACTION_YES, {'y', 'Y'}, "Go ahead with the trial"},
	{VIEW_TRIAL, ACTION_NO, {'n', 'N'}, "Change nothing"},

	{VIEW_FUNCTIONS, ACTION_GROUP, {'g'}, "List objects, processes or CPUs"},
	{VIEW_FUNCTIONS, ACTION_FOCUS_OBJECT, {'o'}, "Focus on the function's object"},
	{VIEW_FUNCTIONS, ACTION_FOCUS_PAGE_SIZE, {'p'}, "Focus on the function's page size"},

	{VIEW_FLAME, ACTION_REVERSE, {'r'}, "Top-down or bottom-up"},

	{VIEW_PAGES, ACTION_PAGES_SIDE, {'c'}, "Code or data"},
	{VIEW_PAGES, ACTION_PAGES_LAYOUT, {'v'}, "A map, or address against time"},
	{VIEW_PAGES, ACTION_FOCUS_OBJECT, {'o'}, "Focus on the cell's object"},

	/* Timeline */
	{VIEW_TIMELINE, ACTION_ENTER, {INPUT_ENTER}, "Start a range, or end it"},
	{VIEW_TIMELINE, ACTION_FOCUS, {'f'}, "Choose the cursor's column as the range"},
	{VIEW_TIMELINE, ACTION_NEXT, {'n'}, "Next spike or loss"},

	/* Threads */
	{VIEW_THREADS, ACTION_GROUP, {'g'}, "List threads, processes or CPUs"},

	/* Annotate */
	{VIEW_ANNOTATE, ACTION_ANNOTATE_MODE, {'v'}, "Source, instructions, or both"},
	{VIEW_ANNOTATE, ACTION_ANNOTATE_UNFOLD, {'u'}, "Unfold all the code, or fold it"},
};

static const struct {
	uint32_t key;
	const char *name;
} KEY_NAMES[] = {
	{INPUT_ENTER, "Enter"},
	{INPUT_TAB, "Tab"},
	{INPUT_BACK_TAB, "Shift-Tab"},
	{INPUT_ESCAPE, "Esc"},
	{INPUT_BACKSPACE, "Backspace"},
	{' ', "Space"},
	{INPUT_UP, "Up"},
	{INPUT_DOWN, "Down"},
	{INPUT_LEFT, "Left"},
	{INPUT_RIGHT, "Right"},
	{INPUT_PAGE_UP, "PgUp"},
	{INPUT_PAGE_DOWN, "PgDn"},
	{INPUT_HOME, "Home"},
	{INPUT_END, "End"},
	{INPUT_WHEEL_UP, "wheel"},
	{INPUT_WHEEL_DOWN, "wheel"},
	{INPUT_CLICK, "click"},
};

const struct binding *actions_binding(size_t index)
{
	return index < COUNT_OF(BINDINGS) ? &BINDINGS[index] : NULL;
}

enum action actions_for_key(enum view_id view, uint32_t key)
{
	enum action action = ACTION_NONE;
	for (size_t index = 0; key && index < COUNT_OF(BINDINGS); index++) {
		const struct binding *binding = &BINDINGS[index];
		for (size_t slot = 0; slot < COUNT_OF(binding->keys); slot++) {
			if (binding->keys[slot] == key && binding->view == view)
				return binding->action;
			if (binding->keys[slot] == key && binding->view == VIEW_ANY)
				action = binding->action;
		}
	}
	return action;
}

uint32_t actions_key(enum view_id view, enum action action)
{
	for (size_t index = COUNT_OF(BINDINGS); index--;) {
		const struct binding *binding = &BINDINGS[index];
		if (binding->action == action &&
		    (binding->view == view || binding->view == VIEW_ANY))
			return binding->keys[0];
	}
	return 0;
}

void actions_name_key(uint32_t key, struct buffer *out)
{
	for (size_t index = 0; index < COUNT_OF(KEY_NAMES); index++) {
		if (KEY_NAMES[index].key == key) {
			buffer_append_text(out, KEY_NAMES[index].name);
			return;
		}
	}
	if (key < ' ')
		buffer_format(out, "Ctrl-%c", (char)(key + '@'));
	else
		buffer_format(out, "%c", (char)key);
}

void actions_name_keys(const struct binding *binding, struct buffer *out)
{
	for (size_t slot = 0; slot < COUNT_OF(binding->keys) && binding->keys[slot]; slot++) {
		if (slot)
			buffer_append_text(out, " ");
		actions_name_key(binding->keys[slot], out);
	}
}

void actions_write_manual(struct buffer *out)
{
	enum view_id view = VIEW_ANY;
	for (size_t index = 0; index < COUNT_OF(BINDINGS); index++) {
		const struct binding *binding = &BINDINGS[index];
		if (binding->view != view)
			buffer_format(out, ".SS Keys in %s\n", view_name(binding->view));
		view = binding->view;
		CLEANUP(buffer_deinit) struct buffer keys = {0};
		actions_name_keys(binding, &keys);
		buffer_append_text(out, ".TP 16\n.B ");
		ARRAY_EACH(byte, &keys)
			buffer_format(out, "%s%c", *byte == '-' ? "\\" : "", *byte);
		buffer_format(out, "\n%s.\n", binding->help);
	}
}
