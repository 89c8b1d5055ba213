/* `ptop hugepages`: the trial on a plain terminal. */
#include "cli/hugepages.h"

#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "core/base/text.h"

enum {
	HEADING_COLUMNS = 11,
	COLUMNS = 80
};

struct console {
	struct dialogue dialogue; /* First, so that it leads back here. */
	bool yes;
	bool unanswered;
};

static void say(struct dialogue *dialogue, const char *heading, const char *text)
{
	(void)dialogue;
	CLEANUP(buffer_deinit) struct buffer out = {0};
	text_append_padded(&out, heading, HEADING_COLUMNS);
	text_append_wrapped(&out, text, HEADING_COLUMNS, COLUMNS);
	puts(buffer_text(&out));
	fflush(stdout);
}

static bool cancelled(struct dialogue *dialogue)
{
	(void)dialogue;
	return signals_interrupted();
}

static bool ask(struct dialogue *dialogue, const char *question)
{
	struct console *console = (struct console *)dialogue;
	if (console->yes)
		return true;
	fprintf(stderr, "%s [y/N] ", question);
	struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {signals_descriptor(), POLLIN, 0}};
	while (poll(waits, COUNT_OF(waits), -1) < 0 && !signals_interrupted())
		continue;
	char answer[64] = "";
	const bool answered = !signals_interrupted() && fgets(answer, sizeof answer, stdin);
	if (!answered || !isatty(STDIN_FILENO))
		fputs("\n", stderr);
	console->unanswered = !answered && !signals_interrupted();
	answer[strcspn(answer, " \r\n")] = '\0';
	return !strcasecmp(answer, "y") || !strcasecmp(answer, "yes");
}

static bool find_process(const struct target *target, int32_t *pid, struct error *error)
{
	uint64_t number = 0;
	if (target->kind != TARGET_PROCESSES || !units_parse_count(target->ids, &number) ||
	    !number || number > INT32_MAX)
		return error_usage(error,
				   "hugepages changes one process: give its number with -p PID.");
	*pid = (int32_t)number;
	return true;
}

int command_hugepages(const struct options *options)
{
	struct console console = {{say, ask, cancelled}, .yes = options->yes};
	struct error error = {0};
	int32_t pid = 0;
	signals_catch_interrupts();
	if (!find_process(&options->recorder.target, &pid, &error) ||
	    !hugepages_try_for(pid, options->recorder.duration_ns, &console.dialogue, &error))
		return run_fail(&error);
	if (!console.unanswered)
		return STATUS_DONE;
	error_set(&error, "No answer came. Pass --yes to go ahead without being asked.");
	return run_fail(&error);
}
