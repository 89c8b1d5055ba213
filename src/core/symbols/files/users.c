#include "core/symbols/files/users.h"

#include "core/symbols/mapped_path.h"

void users_deinit(struct users *users)
{
	ARRAY_EACH(known, &users->known)
		free((void *)(uintptr_t)known->record.groups);
	ARRAY_FREE(&users->known);
	map_deinit(&users->last_of_path);
	text_pool_deinit(&users->paths);
}

/* All JIT code counts as one. */
static uint64_t key_of(const char *path)
{
	return mapped_path_is_anonymous(path) ? 0 : hash_bytes(path, mapped_path_length(path));
}

static bool same_user(const struct user_record *first, const struct user_record *second)
{
	return first->uid == second->uid && first->group_count == second->group_count &&
	       (!first->group_count ||
		!memcmp(first->groups, second->groups, first->group_count * sizeof *first->groups));
}

bool users_add(struct users *users, const struct user_record *user)
{
	enum {
		MOST_USERS_OF_A_PATH = 4096
	};
	uint64_t *last = map_at(&users->last_of_path, key_of(user->path));
	size_t count = 0;
	for (uint64_t number = *last; number; number = users->known.items[number - 1].previous)
		if (same_user(&users->known.items[number - 1].record, user) ||
		    ++count > MOST_USERS_OF_A_PATH)
			return false;
	struct user_record kept = *user;
	kept.path = intern_text(&users->paths, user->path);
	kept.groups = user->group_count
			      ? memory_copy(user->groups, user->group_count * sizeof *user->groups)
			      : NULL;
	/* Past the limit, one entry for ANYBODY stands in for all further users. */
	if (count == MOST_USERS_OF_A_PATH) {
		kept.uid = ANYBODY;
		kept.group_count = 0;
	}
	ARRAY_PUSH(&users->known, (struct known_user){kept, (uint32_t)*last});
	*last = users->known.count;
	return true;
}

void users_sweep(struct users *users, const struct text_pool *paths)
{
	/* The newest stay, since a user is added before the path is in `paths`. */
	enum {
		NEWEST_KEPT = 2048
	};
	const size_t count = users->known.count;
	if (count < 2 * NEWEST_KEPT)
		return;
	CLEANUP(map_deinit) struct map wanted = {.value_of_zero = true};
	ARRAY_EACH(path, &paths->texts)
		*map_at(&wanted, key_of(*path)) = true;
	for (size_t index = count - NEWEST_KEPT; index < count; index++)
		*map_at(&wanted, key_of(users->known.items[index].record.path)) = true;
	struct users kept = {.recorder = users->recorder, .foreign = users->foreign};
	ARRAY_EACH(known, &users->known)
		if (map_get(&wanted, key_of(known->record.path)))
			users_add(&kept, &known->record);
	users_deinit(users);
	*users = kept;
}

bool users_add_known(const struct users *users, const char *path, bool has_mapped,
		     struct readers *readers)
{
	const uint64_t last = users->foreign ? 0 : map_get(&users->last_of_path, key_of(path));
	for (uint64_t number = last; number; number = users->known.items[number - 1].previous) {
		const struct user_record *user = &users->known.items[number - 1].record;
		readers_add(readers, (struct reader){user->uid, user->group_count, user->groups,
						     has_mapped});
	}
	/* A recording's owner can write any path into it. */
	readers_add(readers, (struct reader){.uid = users->recorder});
	/* Only root profiles other users' processes. */
	return last || users->recorder != 0;
}

struct readers users_or_anybody(const struct users *users, const char *path, bool has_mapped)
{
	struct readers readers = {0};
	if (!users_add_known(users, path, has_mapped, &readers))
		readers_add(&readers, (struct reader){.uid = ANYBODY, .has_mapped = has_mapped});
	return readers;
}

/* For an unknown user: the least that it takes to have run the file. */
static struct reader presumed_user(struct users *users, const char *path, const struct stat *found)
{
	const struct reader anybody = {.uid = ANYBODY};
	CLEANUP(readers_deinit) struct readers probe = {0};
	readers_add(&probe, (struct reader){.uid = ANYBODY, .has_mapped = true});
	struct stat status;
	AUTO_CLOSE int descriptor = access_open("", path, &probe, &status);
	const struct stat *closed = &probe.refused_at;
	if (descriptor < 0 || !files_same_inode(&status, found) || !closed->st_mode)
		return anybody;
	if (!closed->st_gid || !(closed->st_mode & (S_ISDIR(closed->st_mode) ? S_IXGRP : S_IRGRP)))
		return (struct reader){.uid = closed->st_uid};
	users->presumed_group = closed->st_gid;
	return (struct reader){.uid = ANYBODY, .group_count = 1, .groups = &users->presumed_group};
}

struct readers users_for_named(struct users *users, const char *path, const struct stat *found)
{
	struct readers readers = {0};
	if (!users_add_known(users, path, false, &readers))
		readers_add(&readers, presumed_user(users, path, found));
	readers_add(&readers, (struct reader){.uid = found->st_uid});
	return readers;
}
