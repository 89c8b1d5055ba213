/* Made-up runs of a server that makes something new at each turn, and drops it again. */
#pragma once

#include "core/query/queries.h"

enum churn_kind {
	CHURN_THREADS,
	CHURN_THREAD_NAMES, /* Each has a name of its own. */
	CHURN_RENAMES,      /* One thread takes a new name for each request. */
	CHURN_FORKS,
	CHURN_BINARIES, /* Children that call exec, each on another file. */
	CHURN_LIBRARIES,
	CHURN_DATA,
	CHURN_JIT_FUNCTIONS,
	CHURN_JIT_AREAS, /* New addresses for ever, and no names. */
	CHURN_JIT_PROCESSES,
	CHURN_MOVING_LIBRARY,   /* One file, at new addresses for ever. */
	CHURN_MOVING_LIBRARIES, /* New files too, beside a late one that stays in use. */
	CHURN_KIND_COUNT
};

enum {
	CHURN_PID = 100,
	/* What this turn makes is far busier than the rest. Its function is "work_77". */
	CHURN_BUSY_TURN = 77,
	CHURN_BUSY_SAMPLES = 50,
	/* Ids come round again, as they do under a low pid_max. */
	CHURN_FIRST_ID = 1000,
	CHURN_ID_COUNT = 3000,
};
#define CHURN_TURN_NS NS_PER_MS

struct churn {
	enum churn_kind kind;
	struct queries queries;
	uint64_t now_ns;
	uint32_t turn;
	bool loses_exits;
	size_t most_bytes; /* Of the profile, so far. */
};

/* Takes over a profile that has no records yet. */
struct churn churn_start(enum churn_kind kind, struct profile *profile);
void churn_end(struct churn *churn);

void churn_run(struct churn *churn, uint32_t turns);
