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

static void add_row(struct buffer *text, const struct catalogue_entry *entry)
{
	AUTO_FREE char *names =
		memory_format("%s%s%s", entry->name, *entry->alias ? " or " : "", entry->alias);
	buffer_append_text(text, "  ");
	text_append_padded(text, names, *entry->description ? NAME_COLUMNS : 0);
	buffer_format(text, "%s%s\n", *entry->description ? "  " : "", entry->description);
}

int command_list(const struct options *options)
{
	const char *filter = options->operands[0];
	CLEANUP(buffer_deinit) struct buffer text = {0};
	bool listed[FAMILY_COUNT] = {0};
	for (enum event_family family = 0; family < FAMILY_COUNT; family++) {
		const bool wants_all = !filter || strcasestr(HEADINGS[family], filter);
		CLEANUP(catalogue_deinit)
		struct catalogue events =
			abilities_list_events(&REAL_KERNEL, family, wants_all ? "" : filter);
		listed[family] = events.entries.count;
		if (listed[family])
			buffer_format(&text, "%s%s\n", text.count ? "\n" : "", HEADINGS[family]);
		ARRAY_EACH(entry, &events.entries)
			add_row(&text, entry);
	}
	if (!text.count) {
		if (filter)
			message_print(
				"no event that opens here matches '%s'. `ptop list` shows them "
				"all, and `ptop doctor` what is missing.",
				filter);
		else
			message_print("no event opens here. `ptop doctor` says why.");
		return STATUS_FAILED;
	}
	if (!filter && !(listed[FAMILY_HARDWARE] && listed[FAMILY_TRACEPOINT]))
		buffer_append_text(&text,
				   "\n`ptop doctor` says why other kinds of event are missing.\n");
	return result_print(&text);
}
