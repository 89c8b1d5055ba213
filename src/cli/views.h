/* The one list of views. The tabs and their number keys, the help, the keys in the manual, the
 * names that --view takes and the sections of a report all follow from it. */
#pragma once

#include "output/report.h"
#include "ui/views/plain_table.h"

/* A view_list and a section_list. */
const struct view *views_screen(size_t index);
const struct report_section *views_section(size_t index);

/* The names that --view takes, then NULL. */
const char *const *views_names(void);

struct view_entry {
	const struct view *screen;
	const struct report_section *section; /* NULL if --view cannot name it. */
};

/* The entry for a tab that is one table, on the screen and in text, JSON and CSV. `name` is for
 * --view and JSON, `title` is for the tab and the manual, and `rows` is a table_query. */
// clang-format off
#define PLAIN_TABLE(name, title, rows) \
	{&(const struct view)PLAIN_TABLE_VIEW(title, rows), \
	 &(const struct report_section){name, .query = rows}}
// clang-format on

/* The view with this one of views_names. Its members are NULL for any other name, and for NULL. */
struct view_entry views_find(const char *name);
