/* The processes of this machine, busiest first. Typing filters them. */
#include "core/base/text.h"
#include "ui/panes/panes.h"
#include "ui/widgets/table.h"

enum {
	WIDE = 70 /* From here on, a row has more than the id, the CPU use and the command. */
};

struct picker_state {
	struct list list;
	char filter[SEARCH_BYTES];
};

static int compare_processes(const void *left, const void *right)
{
	const struct process_row *first = left;
	const struct process_row *second = right;
	return COMPARE(second->cpu_percent, first->cpu_percent) ?: COMPARE(second->allowed, first->allowed) ?: COMPARE(second->memory_bytes, first->memory_bytes) ?: COMPARE(first->pid, second->pid);
}

static void query(struct queries *queries, const struct view_scope *scope, const void *state,
		  void *result)
{
	const struct picker_subject *subject = scope->subject;
	struct process_table *table = result;
	(void)queries;
	(void)state;
	subject->list_processes(subject->context, table);
	ARRAY_SORT(&table->processes, compare_processes);
}

static void release(void *result)
{
	ARRAY_FREE(&((struct process_table *)result)->processes);
}

/* Matches by name or pid come before those by user or command line. */
static struct rows filter_rows(const struct process_table *all, const char *filter,
			       struct process_table *shown)
{
	for (int pass = 0; pass < 2; pass++) {
		ARRAY_EACH(process, &all->processes) {
			const bool by_name =
				strcasestr(process->name, filter) ||
				text_starts_with(label_of("%d", process->pid).text, filter);
			if (pass ? !by_name && (strcasestr(process->command, filter) ||
						strcasestr(process->user, filter))
				 : by_name)
				ARRAY_PUSH(&shown->processes, *process);
		}
	}
	return ROWS_OF(&shown->processes, pid);
}

/* The command line, less a first word that only repeats the name. */
static const char *arguments_of(const struct process_row *process)
{
	const char *command = process->command;
	const char *end = command + strcspn(command, " ");
	const char *slash = memrchr(command, '/', (size_t)(end - command));
	const char *program = slash ? slash + 1 : command;
	const bool repeats = (size_t)(end - program) == strlen(process->name) &&
			     strncmp(program, process->name, strlen(process->name)) == 0;
	return repeats ? end + (*end != '\0') : command;
}

static void format_cpu(const void *row, struct buffer *out)
{
	const double percent = ((const struct process_row *)row)->cpu_percent;
	buffer_format(out, "%.*f %%", percent < 999, percent);
}

#define PROCESS(field) .offset = offsetof(struct process_row, field)
static const struct column COLUMNS[] = {
	{NULL, "PID", COLUMN_ID, PROCESS(pid), .screen = {1, 7}},
	{NULL, "CPU", COLUMN_PERCENT, PROCESS(cpu_percent), .screen = {2, 7, 1, .bar_width = 5},
	 .format = format_cpu},
	{NULL, "Memory", COLUMN_SIZE, PROCESS(memory_bytes), .screen = {3, 9, .from_width = WIDE}},
	{NULL, "Thr", COLUMN_ID, PROCESS(threads), .screen = {4, 5, .from_width = WIDE}},
	{NULL, "User", COLUMN_CHARS, PROCESS(user), .screen = {5, 8, 2, .from_width = WIDE}},
	{NULL, "Command", COLUMN_CUSTOM, .screen = {6, .heading = "   Command"}},
	{0},
};

static unsigned style_process(const void *row)
{
	return ((const struct process_row *)row)->allowed ? STYLE_PLAIN : STYLE_DIM;
}

static void paint_command(const void *context, const void *row, struct area line)
{
	const struct process_row *process = row;
	(void)context;
	draw_text(&line, STYLE_WARNING, process->allowed ? "   " : " × ");
	draw_text(&line, style_process(row) | STYLE_BOLD, process->name);
	draw_gap(&line, 2);
	draw_text(&line, STYLE_DIM, arguments_of(process));
}

/* Quitting with q must not keep anyone from typing "qemu". */
static bool q_quits(const struct picker_state *picker, const struct process_table *all)
{
	ARRAY_EACH(process, &all->processes)
		if (process->name[0] == 'q' || process->name[0] == 'Q')
			return false;
	return !picker->filter[0];
}

static void draw(const struct view_context *view, struct area area)
{
	struct picker_state *picker = view->state;
	CLEANUP(release) struct process_table shown = {0};
	const struct rows rows = filter_rows(view->result, picker->filter, &shown);
	struct area corner = view->corner;
	draw_text(&corner, STYLE_KEY, "  Filter: ");
	draw_text(&corner, STYLE_PLAIN, picker->filter);
	draw_text(&corner, STYLE_ACCENT, "▏");
	draw_text(&corner, STYLE_DIM, picker->filter[0] ? "" : "type a name or a pid");
	view->footer->typing = !q_quits(picker, view->result);
	footer_hint(view->footer, ACTION_ENTER, "profile it");
	if (picker->filter[0])
		footer_hint(view->footer, ACTION_BACK, "clear the filter");

	bool refused = false;
	ARRAY_EACH(process, &shown.processes)
		refused |= !process->allowed;
	struct area line = area_take_bottom(&area, refused && area.height > 4);
	draw_text(&line, STYLE_WARNING, " × ");
	draw_text(&line, STYLE_DIM,
		  "You may not profile these. Run ptop with sudo, or see ptop doctor.");
	struct table_widget widget =
		table_widget_new(TABLE_OF(COLUMNS, &shown.processes, 0), area.width);
	widget.style = style_process;
	widget.full_bar = 100;
	table_widget_field(&widget, "Command")->paint = paint_command;
	if (widget.width < WIDE)
		table_widget_field(&widget, "CPU")->bar_width = 0;
	table_widget_draw_headings(&widget, area_take_top(&area, area.height > 1));
	table_widget_draw_rows(&widget, &picker->list, rows, area);
	if (!rows.count)
		draw_empty(area, "No process matches. Esc clears the filter.");
}

static enum outcome attach(const struct view_context *view, const struct process_row *process)
{
	const struct picker_subject *subject = view->scope->subject;
	struct error error = {0};
	if (subject->attach(subject->context, process->pid, &error))
		return OUTCOME_QUIT;
	message_set(view->message, STYLE_BAD, "%s", error.message);
	return OUTCOME_REDRAW;
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct picker_state *picker = view->state;
	if (!picker->filter[0] && input->action == ACTION_SEARCH)
		return OUTCOME_REDRAW;
	if ((!picker->filter[0] && input->action == ACTION_HELP) ||
	    (input->action == ACTION_QUIT && q_quits(picker, view->result)))
		return OUTCOME_IGNORED;
	if (input->key == INPUT_ESCAPE)
		picker->filter[0] = '\0';
	if (input->key == INPUT_ESCAPE ||
	    input_edit_text(picker->filter, sizeof picker->filter, input->key)) {
		picker->list = (struct list){0};
		return OUTCOME_REDRAW;
	}
	CLEANUP(release) struct process_table shown = {0};
	const struct rows rows = filter_rows(view->result, picker->filter, &shown);
	if (list_enters(&picker->list, rows, input))
		return attach(view, list_item(&picker->list, rows));
	return list_move(&picker->list, rows, input) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
}

const struct view PICKER_VIEW = {
	.name = "Processes",
	.manual_section = "Screens",
	.is_pane = true,
	.takes_text = true,
	.state_size = sizeof(struct picker_state),
	.result_size = sizeof(struct process_table),
	.query = query,
	.release = release,
	.draw = draw,
	.act = act,
};
