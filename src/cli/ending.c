#include "cli/ending.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/signals.h"
#include "core/base/text.h"
#include "pmu/target/command_tree.h"
#include "ui/panes/panes.h"

/* timeout(1) and systemd signal ptop first, and the others a moment later. */
#define SETTLE_NS (100 * NS_PER_MS)
/* ptop says that it is waiting only after this long. Most commands have exited by then, and a
 * double Ctrl-C does not kill. */
#define ANNOUNCE_NS (300 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (5 * NS_PER_MS)
#define LONGEST_PAUSE_NS (200 * NS_PER_MS)

enum {
	MOST_NAMES = 3,
	OUTPUT_BYTES = 16384,
	MOST_LAST_READS = 64
};

struct waiter {
	struct command_tree tree;
	int output;
	struct buffer line; /* The last, unfinished line of the command's output. */
};

static void print_line(struct waiter *waiter)
{
	CLEANUP(buffer_deinit) struct buffer tidy = {0};
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	const uint8_t *text = waiter->line.items;
	if (text)
		text_append_safe(&safe, output_tidy_line(text, text + waiter->line.count, &tidy),
				 false);
	fprintf(stderr, "%s\n", buffer_text(&safe));
	waiter->line.count = 0;
}

/* False if there was nothing to read. */
static bool pass_output_on(struct waiter *waiter)
{
	uint8_t bytes[OUTPUT_BYTES];
	const ssize_t size = waiter->output < 0 ? 0 : read(waiter->output, bytes, sizeof bytes);
	for (ssize_t index = 0; index < size; index++) {
		if (bytes[index] != '\n')
			ARRAY_PUSH(&waiter->line, bytes[index]);
		if (bytes[index] == '\n' || waiter->line.count == OUTPUT_BYTES)
			print_line(waiter);
	}
	return size > 0;
}

/* Ends early at an interrupt, or when the command exits. */
static void pause_for(struct waiter *waiter, uint64_t pause_ns)
{
	const struct launched_command *command = waiter->tree.command;
	struct pollfd waits[] = {
		{signals_descriptor(), POLLIN, 0},
		{command_exit_status(command) < 0 ? command->descriptor : -1, POLLIN, 0},
		{waiter->output, POLLIN, 0}};
	const uint64_t end_ns = clock_now_ns() + pause_ns;
	for (uint64_t now_ns; (now_ns = clock_now_ns()) < end_ns;) {
		poll(waits, COUNT_OF(waits), (int)((end_ns - now_ns) / NS_PER_MS + 1));
		if (waits[0].revents || waits[1].revents)
			return;
		if (waits[2].revents && !pass_output_on(waiter))
			waits[2].fd = -1;
	}
}

/* The oldest process that is waited for or, with `left_alone`, that is left running. NULL if there
 * is none. `names` gets a list of them. */
static const struct command_process *oldest_member(const struct command_tree *tree, bool left_alone,
						   struct sentence *names)
{
	const struct command_process *first = NULL;
	CLEANUP(buffer_deinit) struct buffer list = {0};
	size_t count = 0;
	ARRAY_EACH(member, &tree->members) {
		if (member->left_alone != left_alone || count++ >= MOST_NAMES)
			continue;
		buffer_format(&list, "%s%s %d", first ? ", " : "", member->status.name,
			      member->pid);
		first = first ? first : member;
	}
	if (count > MOST_NAMES)
		buffer_format(&list, " and %zu more", count - MOST_NAMES);
	*names = sentence_of("%s", buffer_text(&list));
	return first;
}

/* Returns whether the command still runs. */
static bool let_run(struct waiter *waiter, uint64_t until_ns)
{
	const struct launched_command *command = waiter->tree.command;
	for (bool said = false; command_exit_status(command) < 0; said = true) {
		const uint64_t now_ns = clock_now_ns();
		if (signals_interrupted() || now_ns >= until_ns)
			return true;
		if (!said)
			message_print("waiting for %s %d, which runs on. Ctrl-C asks it to stop.",
				      text_file_name(command->name), command->pid);
		pause_for(waiter, MIN(until_ns - now_ns, LONGEST_PAUSE_NS));
	}
	return false;
}

static void let_signals_settle(struct waiter *waiter)
{
	const uint64_t end_ns = clock_now_ns() + SETTLE_NS;
	while (!command_group_signals(waiter->tree.command) && clock_now_ns() < end_ns) {
		signals_take_ctrl_c();
		pause_for(waiter, SHORTEST_PAUSE_NS);
	}
}

static void announce(const struct command_process *first, const char *names)
{
	if (first->signalled)
		message_print("waiting for %s to finish. Press Ctrl-C to kill instead.", names);
	else
		message_print(
			"waiting for %s to finish, with SIGTERM after %d s. Press Ctrl-C to kill "
			"instead.",
			names, COMMAND_TREE_GRACE_SECONDS);
}

static void stop_and_wait(struct waiter *waiter)
{
	struct command_tree *tree = &waiter->tree;
	const uint64_t start_ns = clock_now_ns();
	struct sentence names;
	pid_t announced = 0;
	bool killing = false;
	command_tree_stop(tree);
	for (const struct command_process *first; (first = oldest_member(tree, false, &names));) {
		const uint64_t age_ns = clock_now_ns() - start_ns;
		const bool ctrl_c = signals_take_ctrl_c();
		if (ctrl_c && announced && killing) {
			/* Not even SIGKILL ends one that is stuck in the kernel. */
			message_print("%s will not die.", names.text);
			return;
		}
		if (ctrl_c && announced) {
			message_print("killing %s.", names.text);
			killing = true;
		} else if (!killing && age_ns >= ANNOUNCE_NS && first->pid != announced) {
			announce(first, names.text);
			announced = first->pid;
		}
		if (killing)
			command_tree_kill(tree);
		pause_for(waiter, MAX(MIN(age_ns / 4, LONGEST_PAUSE_NS), SHORTEST_PAUSE_NS));
		command_tree_update(tree);
	}
}

void ending_await(const struct launched_command *command, struct ending ending)
{
	struct waiter waiter = {.tree.command = command,
				.output = ending.after_screens ? ending.output : -1};
	const bool runs = let_run(&waiter, ending.spared_until_ns);
	const bool interrupted = signals_interrupted();
	if (runs && (interrupted || ending.after_screens))
		let_signals_settle(&waiter);
	if (runs || interrupted || command_group_signals(command)) {
		stop_and_wait(&waiter);
	} else {
		command_tree_update(&waiter.tree);
		ARRAY_EACH(member, &waiter.tree.members)
			member->left_alone = true;
	}
	for (int count = 0; count < MOST_LAST_READS && pass_output_on(&waiter); count++)
		continue;
	if (waiter.line.count)
		print_line(&waiter);
	struct sentence names;
	if (oldest_member(&waiter.tree, true, &names))
		message_print("the command has left %s running.", names.text);
	command_tree_deinit(&waiter.tree);
	buffer_deinit(&waiter.line);
}
