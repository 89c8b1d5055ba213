/* ptop list: the events that open here. */
#include "cli/commands/commands.h"
#include "cli/message.h"
#include "cli/result.h"
#include "core/base/text.h"
#include "pmu/abilities.h"

enum {
	NAME_COLUMNS = 36
};

static const char *const HEADINGS[FAMILY_COUNT] = {
	[FAMILY_HARDWARE] = "Hardware events", [FAMILY_SOFTWARE] = "Software events",
	[FAMILY_CACHE] = "Cache events",       [FAMILY_PMU] = "PMU events",
	[FAMILY_TRACEPOINT] = "Tracepoints",   [FAMILY_VENDOR] = "Vendor events",
};

struct listing {
	struct buffer text;
	bool has_heading[FAMILY_COUNT];
};

static void add_row(void *context, const struct catalogue_entry *entry)
{
	struct listing *listing = context;
	struct buffer *text = &listing->text;
	if (!listing->has_heading[entry->family])
		buffer_format(text, "%s%s\n", text->count ? "\n" : "", HEADINGS[entry->family]);
	listing->has_heading[entry->family] = true;
	AUTO_FREE char *names =
		memory_format("%s%s%s", entry->name, *entry->alias ? " or " : "", entry->alias);
	buffer_append_text(text, "  ");
	text_append_padded(text, names, *entry->description ? NAME_COLUMNS : 0);
	buffer_format(text, "%s%s\n", *entry->description ? "  " : "", entry->description);
}

int command_list(const struct options *options)
{
	const char *filter = options->operands[0];
	struct listing listing = {0};
	for (enum event_family family = 0; family < FAMILY_COUNT; family++)
		abilities_visit_events(&REAL_KERNEL, family,
				       filter && strcasestr(HEADINGS[family], filter) ? NULL
										      : filter,
				       add_row, &listing);
	CLEANUP(buffer_deinit) struct buffer text = listing.text;
	struct error error;
	if (!text.count) {
		if (filter)
			error_set(&error,
				  "no event that opens here matches '%s'. `ptop list` shows them "
				  "all, "
				  "and `ptop doctor` what is missing.",
				  filter);
		else
			error_set(&error, "no event opens here. `ptop doctor` says why.");
		return message_fail(&error);
	}
	if (!filter &&
	    !(listing.has_heading[FAMILY_HARDWARE] && listing.has_heading[FAMILY_TRACEPOINT]))
		buffer_append_text(&text,
				   "\n`ptop doctor` says why other kinds of event are missing.\n");
	return result_write(options, &text, &error) ? STATUS_DONE : message_fail(&error);
}
