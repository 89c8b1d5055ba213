/* What every query takes: the profile, and what earlier queries left to make the next one cheap.
 * A query runs on the profile's thread. Its result stands alone, so any thread may read it. */
#pragma once

#include "core/query/selection.h"
#include "core/table/table.h"

struct annotation;
struct tally;
struct page_tally;
struct paths;

struct queries {
	struct profile *profile;
	/* For each stack node, whether `focus_function` is on it. */
	ARRAY(bool) in_focus;
	uint32_t focus_function;
	uint64_t focus_revision;
	ARRAY(uint32_t) slots; /* Room for stack_sums. */
	struct annotation *listing;
	uint64_t listing_sweeps; /* The profile's, for which the listing's names hold. */
	struct tally *tallies[2];
	struct page_tally *page_tallies[2];
	struct paths *paths;
};

void queries_deinit(struct queries *queries);

/* The sum of any one event's samples over the selection's range. */
struct weight queries_event_weight(struct queries *queries, struct selection selection,
				   uint32_t number);

/* A query whose whole result is one table, which the caller frees with table_deinit. */
typedef void table_query(struct queries *queries, const struct selection *selection,
			 struct table *table);

/* Visits the selected entries in order of time:
 *	struct scan scan = scan_start(queries, selection);
 *	for (const struct entry *entry; (entry = scan_next(&scan));)
 * Only one scan at a time may have a function in focus. */
struct scan {
	const struct profile *profile;
	struct selection selection; /* With its event decided. */
	const bool *in_focus;
	bool narrowed; /* More than the event and the range has to be tested. */
	size_t next;
	size_t end;
};

struct scan scan_start(struct queries *queries, const struct selection *selection);
bool scan_in_focus(const struct scan *scan, const struct entry *entry);

/* Nearly every scan goes on from an entry to its leaf's node, and from there to its frame. */
static inline void scan_prefetch(const struct profile *profile, size_t position)
{
	const size_t ahead = 8;
	const struct entry *entries = profile->history.entries.items;
	if (position + 2 * ahead >= profile->history.entries.count)
		return;
	__builtin_prefetch(&profile->stacks.nodes.items[entries[position + 2 * ahead].stack]);
	__builtin_prefetch(
		&profile->code.frames
			 .items[stacks_frame(&profile->stacks, entries[position + ahead].stack)]);
}

static inline const struct entry *scan_next(struct scan *scan)
{
	const struct history *history = &scan->profile->history;
	while (scan->next < scan->end) {
		scan_prefetch(scan->profile, scan->next);
		const struct entry *entry = &history->entries.items[scan->next++];
		if (history_context(history, entry)->event == scan->selection.event &&
		    (!scan->narrowed || scan_in_focus(scan, entry)))
			return entry;
	}
	return NULL;
}

/* Lets a sum over a selection follow it at the cost of what changed. All zeroes is a new one. */
struct window {
	struct selection selection;
	uint64_t revision;
	size_t first;
	size_t end;
	bool valid;
};

struct window_change {
	bool restart; /* Empty the sum first. */
	struct scan leaving;
	struct scan entering;
};

/* Whether the window can move to `selection` without a restart. */
bool window_reaches(const struct window *window, struct queries *queries,
		    const struct selection *selection);
struct window_change window_move(struct window *window, struct queries *queries,
				 const struct selection *selection);

/* Gives the entries that leave and then those that enter, each with the weight to add to the sum.
 */
static inline const struct entry *window_next(struct window_change *change, struct weight *weight)
{
	const struct entry *leaving = scan_next(&change->leaving);
	const struct entry *entry = leaving ?: scan_next(&change->entering);
	if (entry)
		*weight = leaving ? weight_negated(weight_of(entry)) : weight_of(entry);
	return entry;
}
