#include "core/symbols/files/access.h"

#include <errno.h>
#include <linux/magic.h>
#include <linux/posix_acl.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/cursor.h"

enum {
	LONGEST_LIST_BYTES = 4096,
	GROUP_SHIFT = 3, /* From the group's bits of a mode to the others'. */
};

void readers_deinit(struct readers *readers)
{
	ARRAY_FREE(&readers->all);
}

void readers_add(struct readers *readers, struct reader reader)
{
	if (reader.uid == 0 || reader.uid == geteuid())
		return;
	ARRAY_EACH(known, &readers->all) {
		if (known->uid == reader.uid && !reader.group_count) {
			known->has_mapped &= reader.has_mapped;
			return;
		}
	}
	ARRAY_PUSH(&readers->all, reader);
}

static bool is_member(const struct reader *reader, uint32_t group)
{
	for (uint32_t index = 0; index < reader->group_count; index++)
		if (reader->groups[index] == group)
			return true;
	return false;
}

/* As acl(5) has it. With a list, the mode's bits for the group are the mask. */
static bool grants(const struct reader *reader, const struct stat *status, struct cursor list)
{
	const unsigned wanted = S_ISDIR(status->st_mode) ? ACL_EXECUTE : ACL_READ;
	const bool within_mask = status->st_mode >> GROUP_SHIFT & wanted;
	if (status->st_uid == reader->uid) /* An owner can change the mode. */
		return true;
	bool in_group = !list.left && is_member(reader, status->st_gid);
	bool group_may = in_group;
	for (cursor_u32(&list); list.left && !list.overrun;) {
		const uint16_t tag = cursor_u16(&list);
		const bool may = cursor_u16(&list) & wanted;
		const uint32_t id = cursor_u32(&list);
		if (tag == ACL_USER && id == reader->uid)
			return may && within_mask;
		if ((tag == ACL_GROUP_OBJ && is_member(reader, status->st_gid)) ||
		    (tag == ACL_GROUP && is_member(reader, id))) {
			in_group = true;
			group_may |= may;
		}
	}
	return in_group ? group_may && within_mask : status->st_mode & wanted;
}

/* Notes the first refusal, or a later one that having mapped the file does not lift. */
static void check_readers(void *context, int resolved, const struct stat *status)
{
	struct readers *readers = context;
	readers->followed_link |= S_ISLNK(status->st_mode);
	if (S_ISLNK(status->st_mode) || !readers->all.count)
		return;
	char path[40];
	uint8_t list[LONGEST_LIST_BYTES];
	snprintf(path, sizeof path, "/proc/self/fd/%d", resolved);
	const ssize_t size = getxattr(path, "system.posix_acl_access", list, sizeof list);
	const bool unreadable = size < 0 && errno == ERANGE;
	ARRAY_EACH(reader, &readers->all) {
		if (!unreadable && grants(reader, status, cursor_over(list, (size_t)MAX(size, 0))))
			continue;
		if (readers->refused && (reader->has_mapped || !readers->refused_for.has_mapped))
			continue;
		readers->refused = true;
		readers->refused_for = *reader;
		readers->refused_at = *status;
	}
}

bool access_permits(struct readers *readers, int resolved, const struct stat *status)
{
	readers->refused = false;
	check_readers(readers, resolved, status);
	return !readers->refused;
}

/* Reading these can block or set something off. */
static bool is_kernel_interface(int descriptor)
{
	struct statfs system;
	return fstatfs(descriptor, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

int access_open(const char *root, const char *path, struct readers *readers, struct stat *status)
{
	readers->refused = readers->followed_link = false;
	AUTO_CLOSE int resolved = files_walk(root, path, check_readers, readers);
	readers->refused &= readers->followed_link || !readers->refused_for.has_mapped;
	/* Nor may the error reveal whether a file exists behind a closed folder. */
	if (readers->refused || (resolved >= 0 && is_kernel_interface(resolved))) {
		errno = readers->refused ? EACCES : EINVAL;
		return -1;
	}
	return files_open_resolved(resolved, status);
}

struct sentence access_refusal(const struct readers *readers)
{
	if (readers->refused_for.uid == ANYBODY)
		return sentence_of("is not open to all users, and it is not known who ran the "
				   "target (--symfs takes a folder with a copy)");
	return sentence_of("is closed to user %u, who owns the target or its files",
			   readers->refused_for.uid);
}
