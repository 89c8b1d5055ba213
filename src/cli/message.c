#include "cli/message.h"

#include <limits.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/query/findings/findings.h"

static void print_lines(const char *message)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	AUTO_FREE char *lines = memory_copy_text(message);
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		text_append_safe(&safe, line, false);
		buffer_append_text(&safe, "\n");
	}
	fprintf(stderr, "ptop: %s", buffer_text(&safe));
}

void message_print(const char *format, ...)
{
	char text[2 * PATH_MAX];
	FORMAT_INTO(text, format);
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, text, false);
	fprintf(stderr, "ptop: %s\n", buffer_text(&safe));
}

int message_fail(const struct error *error)
{
	if (*error->message)
		print_lines(error->message);
	return error->usage ? STATUS_USAGE : STATUS_FAILED;
}

void message_print_warnings(struct queries *queries, const struct selection *selection)
{
	CLEANUP(findings_deinit) struct findings findings;
	findings_query(queries, selection, &findings);
	ARRAY_EACH(warning, &findings.warnings)
		print_lines(warning->text);
}

void message_print_notices(const struct profile *profile)
{
	ARRAY_EACH(notice, &profile->notices)
		print_lines(*notice);
}
