/* Which records describe state that later records rely on, and for how long. A record of any other
 * kind, such as a sample or a loss, sets no state. */
#pragma once

#include "core/record/record.h"

enum state_scope {
	STATE_NONE,
	STATE_OF_RUN,
	STATE_TOTALS,     /* Of the run, counted since its start: see rebase.h. */
	STATE_OF_PROCESS, /* Until record.pid exits or calls exec. */
	STATE_IDENTITY,   /* Until record.tid exits. It is restored ahead of the mappings. */
	STATE_OF_THREAD,  /* The same, restored after them. */
	STATE_MAPPING,    /* While any process has a part of it mapped. */
	STATE_OF_MAPPING, /* About the mapping at `address`, for as long as that lasts. */
	STATE_OF_CODE,    /* About the code at `address`, wherever else it is mapped. */
};

struct state_rule {
	enum state_scope scope;
	/* Within its scope, a record replaces the last one of its kind with the same key. */
	uint64_t key;
	uint64_t address;
	/* It removes the record of this kind with the same key. 0 for none. */
	enum record_kind ends;
	bool key_is_global; /* The key matches whichever thread has it. */
};

/* Also changes the record so that, when it is restored, it sets the state and counts as no event.
 */
struct state_rule state_rule_of(struct record *record, bool event_waits);
