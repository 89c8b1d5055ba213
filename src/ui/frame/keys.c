#include "ui/frame/keys.h"

const struct binding COMMON_KEYS[] = {
	{ACTION_VIEW,
	 {'1', '2', '3', '4', '5', '6', '7', '8', '9'},
	 "Switch view\nA click on a tab does the same, and a click on a key in the footer presses "
	 "it"},
	{ACTION_NEXT_VIEW, {INPUT_TAB}, "Next, previous view"},
	{ACTION_PREVIOUS_VIEW, {INPUT_BACK_TAB}, NULL},
	{ACTION_UP, {INPUT_UP, 'k', INPUT_WHEEL_UP}, "Move"},
	{ACTION_DOWN, {INPUT_DOWN, 'j', INPUT_WHEEL_DOWN}, NULL},
	{ACTION_LEFT, {INPUT_LEFT, 'h'}, "Move sideways"},
	{ACTION_RIGHT, {INPUT_RIGHT, 'l'}, NULL},
	{ACTION_PAGE_UP, {INPUT_PAGE_UP}, "Move far"},
	{ACTION_PAGE_DOWN, {INPUT_PAGE_DOWN}, NULL},
	{ACTION_HOME, {INPUT_HOME}, NULL},
	{ACTION_END, {INPUT_END}, NULL},
	{ACTION_ENTER, {INPUT_ENTER}, "Go in"},
	{ACTION_CLICK, {INPUT_CLICK}, "Select; if selected, go in"},
	{ACTION_BACK,
	 {INPUT_ESCAPE, INPUT_BACKSPACE},
	 "Go back\nIt undoes the search, then each focus and range, then the difference and the "
	 "baseline.\nIt never quits"},
	{ACTION_SEARCH, {'/'}, "Search\nAny part of a name matches, in any case"},
	{ACTION_NEXT, {'n'}, "Next, last match or hot spot"},
	{ACTION_PREVIOUS, {'N'}, NULL},
	{ACTION_SORT, {'s'}, "Sort by the next column"},
	{ACTION_FOCUS,
	 {'f'},
	 "Focus every view on this\nThat is the selected function, object, process, thread, CPU or "
	 "page size"},
	{ACTION_ANNOTATE, {'a'}, "Annotate this function"},
	{ACTION_EVENT, {'e'}, "Show the next event"},
	{ACTION_INLINED, {'i'}, "Inlined functions as frames\nThis needs debug info"},
	{ACTION_PAUSE, {' '}, "Pause; sampling goes on"},
	{ACTION_WHOLE_RUN, {'t'}, "Last 10 s, or the whole run"},
	{ACTION_EARLIER,
	 {'['},
	 "Step through time\nA step is as long as the range.\nFrom the whole run they go to its "
	 "last and its first step"},
	{ACTION_LATER, {']'}, NULL},
	{ACTION_ZOOM_IN,
	 {'+', '='},
	 "Zoom in, out\nIn a view with no zoom of its own, they halve and double the range"},
	{ACTION_ZOOM_OUT, {'-'}, NULL},
	{ACTION_BASELINE, {'b'}, "Mark this range as baseline"},
	{ACTION_DIFFERENCE,
	 {'d'},
	 "Show the difference from it\nFunctions and Flame then show how each share changed, in "
	 "percentage points"},
	{ACTION_HUGE_PAGES,
	 {'H'},
	 "Try huge pages for hot code\nIt asks before it changes anything"},
	{ACTION_SAVE,
	 {'w'},
	 "Save the run to a file\nIt ignores the focus and the range, and says if the oldest "
	 "records have gone"},
	{ACTION_OUTPUT, {'O'}, "Show the command's output\nThe log of \\-v goes there too"},
	{ACTION_HELP, {'?'}, "List the keys"},
	{ACTION_MANUAL, {'m'}, "The manual for this view"},
	{ACTION_REDRAW, {INPUT_CONTROL('L')}, "Repaint the screen"},
	{ACTION_QUIT,
	 {'q', INPUT_CONTROL('C')},
	 "Quit\nA command that ptop started is asked to stop, and waited for"},
	{0},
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

static unsigned find_action(const struct binding *binding, uint32_t key)
{
	for (; key && binding && binding->action; binding++)
		for (size_t slot = 0; slot < COUNT_OF(binding->keys); slot++)
			if (binding->keys[slot] == key)
				return binding->action;
	return ACTION_NONE;
}

unsigned keys_action(const struct view *view, uint32_t key)
{
	return find_action(view->keys, key) ?: find_action(COMMON_KEYS, key);
}

static uint32_t find_key(const struct binding *binding, unsigned action)
{
	for (; binding && binding->action; binding++)
		if (binding->action == action)
			return binding->keys[0];
	return 0;
}

uint32_t keys_for_action(const struct view *view, unsigned action)
{
	return find_key(view->keys, action) ?: find_key(COMMON_KEYS, action);
}

uint32_t keys_for_tab(view_list *views, const struct view *view)
{
	for (size_t index = 0; index < view_tab_count(views); index++)
		if (views(index) == view)
			return '1' + (uint32_t)index;
	return 0;
}

struct label keys_name(uint32_t key)
{
	for (size_t index = 0; index < COUNT_OF(KEY_NAMES); index++)
		if (KEY_NAMES[index].key == key)
			return label_of("%s", KEY_NAMES[index].name);
	return key < ' ' ? label_of("Ctrl-%c", (char)(key + '@')) : label_of("%c", (char)key);
}

struct label keys_name_all(view_list *views, const struct binding *binding)
{
	if (binding->action == ACTION_VIEW)
		return label_of("1-%zu", view_tab_count(views));
	struct label all = {""};
	for (size_t slot = 0; slot < COUNT_OF(binding->keys); slot++) {
		for (const struct binding *row = binding;
		     row == binding || (row->action && !row->help); row++) {
			/* Both directions of the wheel have one name. */
			if (row->keys[slot] && row->keys[slot] != INPUT_WHEEL_DOWN)
				all = label_of("%s%s%s", all.text, *all.text ? " " : "",
					       keys_name(row->keys[slot]).text);
		}
	}
	return all;
}
