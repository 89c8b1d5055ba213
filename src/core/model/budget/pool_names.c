#include "core/model/budget/pool_names.h"

#include <ctype.h>

#include "core/base/buffer.h"
#include "core/model/budget/shortlist.h"

enum {
	/* Of names, and again of patterns. */
	MOST_NAMES = 32
};
/* With this share, a name is worth keeping even if only one thread had it. */
#define NOTABLE_WEIGHT 0.01

void pool_names_deinit(struct pool_names *names)
{
	ARRAY_FREE(&names->votes);
	map_deinit(&names->votes_of_name);
}

void pool_names_vote(struct pool_names *names, const char *name, uint32_t thread, double weight)
{
	struct name_votes *votes =
		MAP_ITEM(&names->votes_of_name, (uintptr_t)name, &names->votes,
			 (struct name_votes){.name = name, .first_thread = thread});
	votes->weight += weight;
	votes->shared |= thread == NO_ID || thread != votes->first_thread;
}

static void keep_best(struct pool_names *names)
{
	AUTO_FREE bool *stays = memory_zeroed(names->votes.count, sizeof *stays);
	shortlist list = {0};
	for (uint32_t number = 0; number < names->votes.count; number++) {
		const struct name_votes *votes = &names->votes.items[number];
		if (votes->shared || votes->weight >= NOTABLE_WEIGHT)
			ARRAY_PUSH(&list, (struct candidate){number, 1, votes->weight});
	}
	shortlist_choose(&list, MOST_NAMES, 0, stays);
	ARRAY_EACH(votes, &names->votes)
		votes->outcome = stays[votes - names->votes.items] ? votes->name : NULL;
}

static const char *pattern_of(struct text_pool *texts, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer pattern = {0};
	for (; *name; name++) {
		const bool varies = isdigit((uint8_t)*name);
		if (!varies || !pattern.count || *ARRAY_LAST(&pattern) != '*')
			ARRAY_PUSH(&pattern, varies ? '*' : (uint8_t)*name);
	}
	return intern_text(texts, buffer_text(&pattern));
}

void pool_names_decide(struct pool_names *names)
{
	keep_best(names);
	CLEANUP(pool_names_deinit) struct pool_names patterns = {0};
	ARRAY_EACH(votes, &names->votes) {
		if (votes->outcome == votes->name)
			continue;
		votes->pattern = pattern_of(names->texts, votes->name);
		pool_names_vote(&patterns, votes->pattern,
				votes->shared ? NO_ID : (uint32_t)(votes - names->votes.items),
				votes->weight);
	}
	keep_best(&patterns);
	const char *any = intern_text(names->texts, "*");
	ARRAY_EACH(votes, &names->votes)
		if (votes->pattern)
			votes->outcome = pool_names_outcome(&patterns, votes->pattern) ?: any;
}

const char *pool_names_outcome(const struct pool_names *names, const char *name)
{
	const uint64_t number = map_get(&names->votes_of_name, (uintptr_t)name);
	return number ? names->votes.items[number - 1].outcome : name;
}
