#include "pmu/target/family.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/units.h"

void family_deinit(struct family *family)
{
	ARRAY_FREE(&family->members);
	map_deinit(&family->place_of_pid);
	map_deinit(&family->unrelated);
}

static bool refresh(struct family_member *member)
{
	struct task_status now;
	if (!procfs_status(member->pid, member->pid, &now) ||
	    (member->status.birth && now.birth != member->status.birth))
		return false;
	member->status = now;
	return procfs_is_alive(&now);
}

static const struct family_member *find_member(const struct family *family, pid_t pid)
{
	const uint64_t place = map_get(&family->place_of_pid, (uint64_t)pid);
	return place ? &family->members.items[place - 1] : NULL;
}

static const struct family_member *parent_of(const struct family *family,
					     const struct family_member *member)
{
	return find_member(family, member->status.parent);
}

static void add_member(struct family *family, struct family_member member)
{
	ARRAY_PUSH(&family->members, member);
	*map_at(&family->place_of_pid, (uint64_t)member.pid) = family->members.count;
}

static void meet(struct family *family, pid_t pid)
{
	struct family_member member = {
		.pid = pid, .late = family->stopping, .parent_may_tell = family->stopping};
	if (pid == family->child->witness || !refresh(&member))
		return;
	const struct family_member *parent = parent_of(family, &member);
	/* A daemon has left its parent and its session, and means to outlive both. */
	member.left_alone =
		parent ? parent->left_alone
		       : pid != family->child->pid && member.status.session != getsid(0);
	add_member(family, member);
}

static void find_members(struct family *family)
{
	const struct child *child = family->child;
	const size_t known = family->members.count;
	family->members.count = 0;
	map_deinit(&family->place_of_pid);
	for (size_t index = 0; index < known; index++)
		if (refresh(&family->members.items[index]))
			add_member(family, family->members.items[index]);
	int status;
	if (!known && !command_has_exited(child, &status))
		meet(family, child->pid);
	CLEANUP(map_deinit) struct map roots = {0};
	ARRAY_EACH(member, &family->members)
		*map_at(&roots, (uint64_t)member->pid) = true;
	if (child->adopts_orphans)
		*map_at(&roots, (uint64_t)getpid()) = true;
	pid_list found = procfs_descendants(&roots, &family->unrelated);
	ARRAY_EACH(pid, &found)
		meet(family, *pid);
	ARRAY_FREE(&found);
}

static bool may_handle(const struct family_member *member, uint64_t signals)
{
	return (member->status.caught_signals | member->status.blocked_signals) & signals;
}

static bool is_shell(pid_t pid)
{
	static const char *const SHELLS[] = {"sh",    "dash", "bash", "busybox",
					     "ksh93", "mksh", "zsh"};
	AUTO_FREE char *link = memory_format("/proc/%d/exe", pid);
	AUTO_FREE char *program = realpath(link, NULL);
	for (size_t index = 0; program && index < COUNT_OF(SHELLS); index++)
		if (strcmp(text_file_name(program), SHELLS[index]) == 0)
			return true;
	return false;
}

/* A script starts its background jobs with SIGINT and SIGQUIT ignored. A program that ignores only
 * SIGINT has more likely begun to shut down, and wants no more of them. */
static bool is_deaf_to_ctrl_c(const struct family *family, const struct family_member *member)
{
	const struct task_status *status = &member->status;
	return status->ignored_signals & SIGNAL_BIT(SIGINT) &&
	       (status->ignored_signals | status->caught_signals) & SIGNAL_BIT(SIGQUIT) &&
	       (member->pid != family->child->pid || command_starts_ignoring(SIGINT));
}

/* Where ptop itself was started in the background, all inherit those two signals ignored. A job's
 * input then differs from its shell's, since the shell opens /dev/null for it. */
static bool is_background_job(const struct family_member *member)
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

static void find_pipelines(struct family *family)
{
	CLEANUP(map_deinit) struct map writers = {0};
	/* A stage's children share its pipe, and the stage itself comes first. */
	ARRAY_EACH(member, &family->members) {
		const uint64_t output = pipe_of(member->pid, STDOUT_FILENO);
		if (output && !map_get(&writers, output))
			*map_at(&writers, output) = (uint64_t)member->pid;
	}
	ARRAY_EACH(member, &family->members) {
		const pid_t writer = (pid_t)map_get(&writers, pipe_of(member->pid, STDIN_FILENO));
		const struct family_member *feeder = find_member(family, writer);
		if (feeder && feeder < member && feeder->status.parent == member->status.parent)
			member->feeder = writer;
	}
}

static bool is_due(const struct family *family, struct family_member *member)
{
	if (member->pid == family->child->pid)
		return true;
	const struct family_member *parent = parent_of(family, member);
	if ((parent && !(member->holds_up_shell && parent->told)) ||
	    find_member(family, member->feeder))
		return false;
	if (!member->alone_ns)
		member->alone_ns = clock_now_ns();
	/* A process with no handler for SIGTERM would have died of it, so it has had none. */
	const bool untold = parent || !member->parent_may_tell ||
			    (!member->late && !may_handle(member, SIGNAL_BIT(SIGTERM)));
	return (untold && !member->feeder) ||
	       clock_now_ns() - member->alone_ns >= FAMILY_GRACE_SECONDS * NS_PER_S;
}

static void tell_those_due(struct family *family)
{
	ARRAY_EACH(member, &family->members) {
		if (member->told || member->left_alone || !is_due(family, member))
			continue;
		member->told = true;
		kill(member->pid, SIGTERM);
		if (member->status.state == 'T')
			kill(member->pid, SIGCONT);
	}
}

void family_update(struct family *family)
{
	find_members(family);
	if (family->stopping)
		tell_those_due(family);
}

void family_stop(struct family *family)
{
	find_members(family);
	find_pipelines(family);
	const uint64_t sent = command_group_signals(family->child);
	ARRAY_EACH(member, &family->members) {
		const struct family_member *parent = parent_of(family, member);
		member->told = sent && member->status.group == getpgrp() &&
			       !(sent == SIGNAL_BIT(SIGINT) && is_deaf_to_ctrl_c(family, member));
		/* A parent that has died of the group's signal may have run a trap first. */
		member->parent_may_tell =
			parent ? may_handle(parent, sent ? sent : SIGNAL_BIT(SIGTERM)) : sent != 0;
		member->holds_up_shell =
			parent && is_shell(parent->pid) && !is_background_job(member);
	}
	family->stopping = true;
	tell_those_due(family);
}

void family_kill(struct family *family)
{
	find_members(family);
	ARRAY_EACH(member, &family->members)
		if (!member->left_alone && kill(member->pid, SIGKILL) != 0 && errno == EPERM)
			member->left_alone = true;
}
