#include "ui/view.h"

static const struct binding BINDINGS[] = {
	{VIEW_ANY,
	 ACTION_VIEW,
	 {'1', '2', '3', '4', '5', '6', '7'},
	 "Switch view\nA click on a tab does the same, and a click on a key in the footer presses "
	 "it"},
	{VIEW_ANY, ACTION_NEXT_VIEW, {INPUT_TAB}, "Next, previous view"},
	{VIEW_ANY, ACTION_PREVIOUS_VIEW, {INPUT_BACK_TAB}, NULL},
	{VIEW_ANY, ACTION_UP, {INPUT_UP, 'k', INPUT_WHEEL_UP}, "Move"},
	{VIEW_ANY, ACTION_DOWN, {INPUT_DOWN, 'j', INPUT_WHEEL_DOWN}, NULL},
	{VIEW_ANY, ACTION_LEFT, {INPUT_LEFT, 'h'}, "Move sideways"},
	{VIEW_ANY, ACTION_RIGHT, {INPUT_RIGHT, 'l'}, NULL},
	{VIEW_ANY, ACTION_PAGE_UP, {INPUT_PAGE_UP}, "Move far"},
	{VIEW_ANY, ACTION_PAGE_DOWN, {INPUT_PAGE_DOWN}, NULL},
	{VIEW_ANY, ACTION_HOME, {INPUT_HOME}, NULL},
	{VIEW_ANY, ACTION_END, {INPUT_END}, NULL},
	{VIEW_ANY, ACTION_ENTER, {INPUT_ENTER}, "Go in"},
	{VIEW_ANY, ACTION_CLICK, {INPUT_CLICK}, "Select; if selected, go in"},
	{VIEW_ANY,
	 ACTION_BACK,
	 {INPUT_ESCAPE, INPUT_BACKSPACE},
	 "Go back\nIt undoes the search, then each focus and range, then the difference and the "
	 "baseline.\nIt never quits"},
	{VIEW_ANY, ACTION_SEARCH, {'/'}, "Search\nAny part of a name matches, in any case"},
	{VIEW_ANY, ACTION_NEXT, {'n'}, "Next, last match or hot spot"},
	{VIEW_ANY, ACTION_PREVIOUS, {'N'}, NULL},
	{VIEW_ANY, ACTION_SORT, {'s'}, "Sort by the next column"},
	{VIEW_ANY,
	 ACTION_FOCUS,
	 {'f'},
	 "Focus every view on this\nThat is the selected function, object, process, thread, CPU or "
	 "page size"},
	{VIEW_ANY, ACTION_ANNOTATE, {'a'}, "Annotate this function"},
	{VIEW_ANY, ACTION_EVENT, {'e'}, "Show the next event"},
	{VIEW_ANY, ACTION_INLINED, {'i'}, "Inlined functions as frames\nThis needs debug info"},
	{VIEW_ANY, ACTION_PAUSE, {' '}, "Pause; sampling goes on"},
	{VIEW_ANY, ACTION_WHOLE_RUN, {'t'}, "Last 10 s, or the whole run"},
	{VIEW_ANY,
	 ACTION_EARLIER,
	 {'['},
	 "Step through time\nA step is as long as the range.\nFrom the whole run they go to its "
	 "last and its first step"},
	{VIEW_ANY, ACTION_LATER, {']'}, NULL},
	{VIEW_ANY,
	 ACTION_ZOOM_IN,
	 {'+', '='},
	 "Zoom in, out\nIn a view with no zoom of its own, they halve and double the range"},
	{VIEW_ANY, ACTION_ZOOM_OUT, {'-'}, NULL},
	{VIEW_ANY, ACTION_BASELINE, {'b'}, "Mark this range as baseline"},
	{VIEW_ANY,
	 ACTION_DIFFERENCE,
	 {'d'},
	 "Show the difference from it\nFunctions and Flame then show how each share changed, in "
	 "percentage points"},
	{VIEW_ANY,
	 ACTION_HUGE_PAGES,
	 {'H'},
	 "Try huge pages for hot code\nIt asks before it changes anything"},
	{VIEW_ANY,
	 ACTION_SAVE,
	 {'w'},
	 "Save the run to a file\nThe whole run is saved, whatever the focus"},
	{VIEW_ANY,
	 ACTION_OUTPUT,
	 {'O'},
	 "Show the command's output\nThe log of \\-v goes there too"},
	{VIEW_ANY, ACTION_HELP, {'?'}, "List the keys"},
	{VIEW_ANY, ACTION_MANUAL, {'m'}, "The manual for this view"},
	{VIEW_ANY, ACTION_REDRAW, {INPUT_CONTROL('L')}, "Repaint the screen"},
	{VIEW_ANY,
	 ACTION_QUIT,
	 {'q', INPUT_CONTROL('C')},
	 "Quit\nA command that ptop started is asked to stop, and waited for"},

	{VIEW_FUNCTIONS,
	 ACTION_GROUP,
	 {'g'},
	 "List processes, objects, CPUs\nEnter then shows the functions of one"},
	{VIEW_FUNCTIONS, ACTION_FOCUS_OBJECT, {'o'}, "Focus on its object"},
	{VIEW_FUNCTIONS, ACTION_FOCUS_PAGE_SIZE, {'p'}, "Focus on its page size"},

	{VIEW_FLAME, ACTION_REVERSE, {'r'}, "Top-down or bottom-up"},
	{VIEW_FLAME,
	 ACTION_WIDTHS,
	 {'v'},
	 "Diff: the baseline's widths\nFrames that have vanished since the baseline show only "
	 "there"},

	{VIEW_TRIAL, ACTION_YES, {'y', 'Y'}, "Go ahead with the trial"},
	{VIEW_TRIAL, ACTION_NO, {'n', 'N'}, "Change nothing"},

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
	{VIEW_ANNOTATE, ACTION_ANNOTATE_UNFOLD, {'u'}, "Unfold or fold the cold code"},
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

void actions_name_keys(size_t index, struct buffer *out)
{
	const uint32_t *keys = BINDINGS[index].keys;
	if (BINDINGS[index].action == ACTION_VIEW) {
		buffer_format(out, "%c-%c", (char)keys[0], (char)keys[VIEW_TAB_COUNT - 1]);
		return;
	}
	const size_t start = out->count;
	for (size_t slot = 0; slot < COUNT_OF(BINDINGS->keys); slot++) {
		for (size_t row = index;
		     row == index || (row < COUNT_OF(BINDINGS) && !BINDINGS[row].help); row++) {
			/* The wheel is one thing to a reader. */
			const uint32_t key = BINDINGS[row].keys[slot];
			if (!key || key == INPUT_WHEEL_DOWN)
				continue;
			buffer_append(out, " ", out->count > start);
			actions_name_key(key, out);
		}
	}
}

void actions_write_manual(struct buffer *out)
{
	enum view_id view = VIEW_ANY;
	for (size_t index = 0; index < COUNT_OF(BINDINGS); index++) {
		const struct binding *binding = &BINDINGS[index];
		if (!binding->help)
			continue;
		if (binding->view != view)
			buffer_format(out, ".SS Keys in %s\n", view_name(binding->view));
		view = binding->view;
		CLEANUP(buffer_deinit) struct buffer keys = {0};
		actions_name_keys(index, &keys);
		buffer_append_text(out, ".TP 16\n.B ");
		ARRAY_EACH(byte, &keys)
			buffer_format(out, "%s%c", *byte == '-' ? "\\" : "", *byte);
		const int length = (int)strcspn(binding->help, "\n");
		buffer_format(out, "\n%.*s.%s%s\n", length, binding->help, binding->help + length,
			      binding->help[length] ? "." : "");
	}
}
