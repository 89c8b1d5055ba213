#include "cli/option_table.h"
#include "cli/views.h"
#include "core/base/text.h"

enum {
	COMMAND_COLUMN = 36,
	OPTION_COLUMN = 30,
	HELP_COLUMNS = 80
};

static void write_row(struct buffer *out, const char *term, size_t column, const char *help)
{
	text_append_padded(out, term, column);
	text_append_wrapped(out, help, column, HELP_COLUMNS);
	buffer_append_text(out, "\n");
}

void help_write(enum command command, struct buffer *out)
{
	const bool everything = command == COMMAND_SCREENS;
	buffer_append_text(out, "Usage:\n");
	for (const struct command_entry *entry = COMMANDS; entry < COMMANDS + COMMAND_COUNT;
	     entry++) {
		AUTO_FREE char *term = memory_format("  ptop %s%s%s", entry->name,
						     *entry->name ? " " : "", entry->operands);
		if (everything || entry == &COMMANDS[command])
			write_row(out, term, COMMAND_COLUMN, entry->help);
	}
	if (strstr(COMMANDS[command].operands, "TARGET"))
		buffer_append_text(out, "\nTARGET is -p, -t, -a, -C, -G, or -- COMMAND...\n");
	CLEANUP(buffer_deinit) struct buffer views = {0};
	options_list_choices(views_names(), &views);
	buffer_append_text(out, "\nOptions:\n");
	for (const struct option_entry *option = OPTIONS; option->name; option++) {
		const char letter[] = {'-', option->letter, ',', 0};
		AUTO_FREE char *term =
			memory_format("  %-3s --%s %s", option->letter ? letter : "", option->name,
				      option->value ? option->value : "");
		if (everything || option->commands & 1U << command)
			write_row(out, term, OPTION_COLUMN, option->help ?: buffer_text(&views));
	}
	buffer_append_text(
		out, "\nThe manual is ptop(1). ptop-analysis(7) leads from symptom to remedy.\n");
}
