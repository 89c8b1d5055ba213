#include "pmu/target/command_tree.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/units.h"

void command_tree_deinit(struct command_tree *tree)
{
	ARRAY_FREE(&tree->members);
	map_deinit(&tree->place_of_pid);
	map_deinit(&tree->unrelated);
}

static bool refresh(struct command_process *member)
{
	struct task_status now;
	if (!procfs_status(member->pid, member->pid, &now) ||
	    (member->status.birth && now.birth != member->status.birth))
		return false;
	member->status = now;
	return procfs_is_alive(&now);
}

static const struct command_process *find_member(const struct command_tree *tree, pid_t pid)
{
	const uint64_t place = map_get(&tree->place_of_pid, (uint64_t)pid);
	return place ? &tree->members.items[place - 1] : NULL;
}

static const struct command_process *parent_of(const struct command_tree *tree,
					       const struct command_process *member)
{
	return find_member(tree, member->status.parent);
}

static void add_member(struct command_tree *tree, struct command_process member)
{
	ARRAY_PUSH(&tree->members, member);
	*map_at(&tree->place_of_pid, (uint64_t)member.pid) = tree->members.count;
}

static void add_new_member(struct command_tree *tree, pid_t pid)
{
	struct command_process member = {.pid = pid,
					 .born_after_signal = tree->stopping,
					 .parent_may_signal = tree->stopping};
	if (pid == tree->command->witness || !refresh(&member))
		return;
	const struct command_process *parent = parent_of(tree, &member);
	/* A daemon has left its parent and its session, and means to outlive both. */
	member.left_alone =
		parent ? parent->left_alone
		       : pid != tree->command->pid && member.status.session != getsid(0);
	add_member(tree, member);
}

static void find_members(struct command_tree *tree)
{
	const struct launched_command *command = tree->command;
	const size_t known = tree->members.count;
	tree->members.count = 0;
	map_deinit(&tree->place_of_pid);
	for (size_t index = 0; index < known; index++)
		if (refresh(&tree->members.items[index]))
			add_member(tree, tree->members.items[index]);
	if (!known && command_exit_status(command) < 0)
		add_new_member(tree, command->pid);
	CLEANUP(map_deinit) struct map roots = {0};
	ARRAY_EACH(member, &tree->members)
		*map_at(&roots, (uint64_t)member->pid) = true;
	if (command->adopts_orphans)
		*map_at(&roots, (uint64_t)getpid()) = true;
	AUTO_FREE pid_list found = procfs_descendants(&roots, &tree->unrelated);
	ARRAY_EACH(pid, &found)
		add_new_member(tree, *pid);
}

static bool may_handle(const struct command_process *member, uint64_t signals)
{
	return (member->status.caught_signals | member->status.blocked_signals) & signals;
}

static bool is_shell(pid_t pid)
{
	static const char *const SHELLS[] = {"sh",    "dash", "bash", "busybox",
					     "ksh93", "mksh", "zsh"};
	AUTO_FREE char *program = realpath(label_of("/proc/%d/exe", pid).text, NULL);
	for (size_t index = 0; program && index < COUNT_OF(SHELLS); index++)
		if (strcmp(text_file_name(program), SHELLS[index]) == 0)
			return true;
	return false;
}

/* A script starts its background jobs with SIGINT and SIGQUIT ignored. A program that ignores only
 * SIGINT has more likely begun to shut down, and wants no more of them. */
static bool ignores_ctrl_c(const struct command_tree *tree, const struct command_process *member)
{
	const struct task_status *status = &member->status;
	return status->ignored_signals & SIGNAL_BIT(SIGINT) &&
	       (status->ignored_signals | status->caught_signals) & SIGNAL_BIT(SIGQUIT) &&
	       (member->pid != tree->command->pid || command_starts_ignoring(SIGINT));
}

/* Where ptop itself was started in the background, all inherit those two signals ignored. A job's
 * input then differs from its shell's, since the shell opens /dev/null for it. */
static bool is_background_job(const struct command_process *member)
{
	return member->status.ignored_signals & (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT)) &&
	       (!command_starts_ignoring(SIGINT) ||
		syscall(SYS_kcmp, member->pid, member->status.parent, KCMP_FILE, 0L, 0L) != 0);
}

/* Its inode, or 0 if the stream is no pipe. */
static uint64_t pipe_of(pid_t pid, int stream)
{
	AUTO_FREE char *path = memory_format("/proc/%d/fd/%d", pid, stream);
	struct stat status;
	return stat(path, &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

static void find_pipelines(struct command_tree *tree)
{
	CLEANUP(map_deinit) struct map writers = {0};
	/* A stage's children share its pipe, and the stage itself comes first. */
	ARRAY_EACH(member, &tree->members) {
		const uint64_t output = pipe_of(member->pid, STDOUT_FILENO);
		if (output && !map_get(&writers, output))
			*map_at(&writers, output) = (uint64_t)member->pid;
	}
	ARRAY_EACH(member, &tree->members) {
		const pid_t writer = (pid_t)map_get(&writers, pipe_of(member->pid, STDIN_FILENO));
		const struct command_process *upstream = find_member(tree, writer);
		if (upstream && upstream < member &&
		    upstream->status.parent == member->status.parent)
			member->upstream = writer;
	}
}

static bool is_due(const struct command_tree *tree, struct command_process *member)
{
	if (member->pid == tree->command->pid)
		return true;
	const struct command_process *parent = parent_of(tree, member);
	if ((parent && !(member->holds_up_shell && parent->signalled)) ||
	    find_member(tree, member->upstream))
		return false;
	if (!member->alone_ns)
		member->alone_ns = clock_now_ns();
	/* A process with no handler for SIGTERM would have died of it, so it has had none. */
	const bool had_none =
		parent || !member->parent_may_signal ||
		(!member->born_after_signal && !may_handle(member, SIGNAL_BIT(SIGTERM)));
	return (had_none && !member->upstream) ||
	       clock_now_ns() - member->alone_ns >= COMMAND_TREE_GRACE_SECONDS * NS_PER_S;
}

static void signal_those_due(struct command_tree *tree)
{
	ARRAY_EACH(member, &tree->members) {
		if (member->signalled || member->left_alone || !is_due(tree, member))
			continue;
		member->signalled = true;
		kill(member->pid, SIGTERM);
		if (member->status.state == 'T')
			kill(member->pid, SIGCONT);
	}
}

void command_tree_update(struct command_tree *tree)
{
	find_members(tree);
	if (tree->stopping)
		signal_those_due(tree);
}

void command_tree_stop(struct command_tree *tree)
{
	find_members(tree);
	find_pipelines(tree);
	const uint64_t sent = command_group_signals(tree->command);
	ARRAY_EACH(member, &tree->members) {
		const struct command_process *parent = parent_of(tree, member);
		member->signalled = sent && member->status.group == getpgrp() &&
				    !(sent == SIGNAL_BIT(SIGINT) && ignores_ctrl_c(tree, member));
		/* A parent that has died of the group's signal may have run a trap first. */
		member->parent_may_signal =
			parent ? may_handle(parent, sent ? sent : SIGNAL_BIT(SIGTERM)) : sent != 0;
		member->holds_up_shell =
			parent && is_shell(parent->pid) && !is_background_job(member);
	}
	tree->stopping = true;
	signal_those_due(tree);
}

void command_tree_kill(struct command_tree *tree)
{
	find_members(tree);
	ARRAY_EACH(member, &tree->members)
		if (!member->left_alone && kill(member->pid, SIGKILL) != 0 && errno == EPERM)
			member->left_alone = true;
}
