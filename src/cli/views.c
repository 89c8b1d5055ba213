#include "cli/views.h"

#include "output/sections.h"
#include "ui/panes/panes.h"
#include "ui/views/views.h"

static const struct view_entry VIEWS[] = {
	/* The tabs, in the order of their number keys. There may be nine. */
	{&FUNCTIONS_VIEW, &functions_section},
	{&FLAME_VIEW, &callers_section},
	{&PAGES_VIEW, &pages_section},
	{&TIMELINE_VIEW, &timeline_section},
	{&THREADS_VIEW, &threads_section},
	{&OVERHEAD_VIEW, &overhead_section},
	{&FINDINGS_VIEW, &findings_section},
	/* The panes. */
	{&ANNOTATE_VIEW, NULL},
	{&HELP_VIEW, NULL},
	{&MANUAL_VIEW, NULL},
	{&OUTPUT_VIEW, NULL},
	{&TRIAL_VIEW, NULL},
	{&PICKER_VIEW, NULL},
	{&DIFF_VIEW, NULL},
};

const struct view *views_screen(size_t index)
{
	return index < COUNT_OF(VIEWS) ? VIEWS[index].screen : NULL;
}

const struct report_section *views_section(size_t index)
{
	for (const struct view_entry *entry = VIEWS; entry < VIEWS + COUNT_OF(VIEWS); entry++)
		if (entry->section && !index--)
			return entry->section;
	return NULL;
}

const char *const *views_names(void)
{
	static const char *names[COUNT_OF(VIEWS) + 1];
	for (size_t index = 0; views_section(index); index++)
		names[index] = views_section(index)->name;
	return names;
}

struct view_entry views_find(const char *name)
{
	for (const struct view_entry *entry = VIEWS; entry < VIEWS + COUNT_OF(VIEWS); entry++)
		if (name && entry->section && strcmp(entry->section->name, name) == 0)
			return *entry;
	return (struct view_entry){0};
}
