/* `ptop hugepages`: the trial on a plain terminal. */
#include "cli/commands/hugepages.h"

#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/message.h"
#include "cli/signals.h"
#include "core/base/text.h"
#include "pmu/target/process_list.h"

enum {
	HEADING_COLUMNS = 11,
	COLUMNS = 80,
	NAME_BYTES = 15, /* The kernel cuts a process's name here. */
};

struct console {
	struct dialogue dialogue;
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

/* How many processes have this name; `pid` gets one of them. */
static size_t find_by_name(const char *name, int32_t *pid)
{
	CLEANUP(process_list_deinit) struct process_list list = {0};
	struct process_table table = {0};
	process_list_read(&list, &table);
	size_t count = 0;
	ARRAY_EACH(process, &table.processes) {
		if (strncmp(process->name, name, NAME_BYTES) == 0) {
			*pid = process->pid;
			count++;
		}
	}
	ARRAY_FREE(&table.processes);
	return count;
}

static bool find_process(const struct target *target, int32_t *pid, struct error *error)
{
	uint64_t number = 0;
	if (target->kind != TARGET_PROCESSES || strpbrk(target->ids, ", "))
		return error_usage(error, "hugepages changes one process: name it with -p PID.");
	if (units_parse_count(target->ids, &number)) {
		*pid = (int32_t)MIN(number, INT32_MAX);
		return (number && number <= INT32_MAX) ||
		       error_usage(error, "%s is not a process id.", target->ids);
	}
	const size_t count = find_by_name(target->ids, pid);
	if (!count)
		return error_set(error, "There is no process named %s.", target->ids);
	return count == 1 || error_set(error,
				       "%zu processes are named %s, and hugepages changes one. "
				       "Give its number with -p PID.",
				       count, target->ids);
}

int command_hugepages(const struct options *options)
{
	struct console console = {{say, ask, cancelled}, .yes = options->yes};
	struct error error = {0};
	int32_t pid = 0;
	signals_catch_interrupts();
	if (!find_process(&options->recorder.target, &pid, &error) ||
	    !hugepages_try_for(pid, options->recorder.duration_ns, &console.dialogue, &error))
		return message_fail(&error);
	if (!console.unanswered)
		return STATUS_DONE;
	error_set(&error, "No answer came. Pass --yes to go ahead without being asked.");
	return message_fail(&error);
}
