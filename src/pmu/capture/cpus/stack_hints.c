#include "pmu/capture/cpus/stack_hints.h"

#include "core/base/map.h"
#include "core/base/units.h"

/* A stack of unknown extent is copied this many times as far as the deepest so far needed. */
static const uint64_t REACH_FACTOR = 4;
static const uint64_t LEAST_REACH_BYTES = 32 * KIB;
/* After a copy was too short, copies are whole until their depths have been seen. */
static const uint64_t WHOLE_COPIES_NS = NS_PER_S;

/* The program checks the word, so it does no harm to read a slot that is half written. */
void stack_hints_note_top(struct filter_settings *settings, int32_t tid, struct stack_top top)
{
	settings->tops[(uint32_t)tid % FILTER_TOP_SLOTS] =
		(struct filter_top){top.address, top.last_word, tid};
}

void stack_hints_note_use(struct stack_hints *hints, struct filter_settings *settings, int32_t pid,
			  uint64_t bytes)
{
	const uint32_t slot = (uint32_t)pid % FILTER_REACH_SLOTS;
	struct stack_need *need = &hints->needs[slot];
	if (need->pid != pid)
		*need = (struct stack_need){pid};
	if (bytes == UNKNOWN)
		need->cut_ns = clock_now_ns();
	else
		need->deepest_bytes = MAX(need->deepest_bytes, (uint32_t)bytes);
	if (need->cut_ns && clock_now_ns() > need->cut_ns + WHOLE_COPIES_NS)
		need->cut_ns = 0;
	const uint64_t reach_bytes =
		need->cut_ns ? FILTER_STACK_LIMIT_BYTES
			     : MAX(need->deepest_bytes * REACH_FACTOR, LEAST_REACH_BYTES);
	const uint64_t reach = map_pair((uint32_t)pid, (uint32_t)reach_bytes);
	/* A store would take the line from the target's CPU. */
	if (settings->reach[slot] != reach)
		settings->reach[slot] = reach;
}
