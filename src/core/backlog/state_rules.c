#include "core/backlog/state_rules.h"

#include <string.h>

#include "core/base/map.h"

static uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static struct state_rule rule(enum state_scope scope, uint64_t key)
{
	return (struct state_rule){.scope = scope, .key = key};
}

struct state_rule state_rule_of(struct record *record, bool event_waits)
{
	switch (record->kind) {
	case RECORD_RUN:
		return rule(STATE_OF_RUN, 0);
	case RECORD_EVENT:
		return rule(STATE_OF_RUN, record->event);
	case RECORD_NOTICE:
		return rule(STATE_OF_RUN, hash_text(record->notice.text));
	case RECORD_USER:
		return rule(STATE_OF_RUN, hash_text(record->user.path) + record->user.uid);
	case RECORD_VERBATIM:
		return rule(record->pid > 0 ? STATE_OF_PROCESS : STATE_OF_RUN,
			    hash_bytes(record->verbatim.bytes, record->verbatim.size) +
				    record->verbatim.number);
	case RECORD_STATUS:
	case RECORD_COST:
		return rule(STATE_TOTALS, 0);
	case RECORD_READ:
		return rule(record->read.polled ? STATE_TOTALS : STATE_NONE,
			    hash_text(record->read.name));
	case RECORD_MMAP:
		return rule(STATE_MAPPING, 0);
	case RECORD_BACKING:
		return (struct state_rule){STATE_OF_MAPPING, record->backing.start,
					   .address = record->backing.address};
	case RECORD_SYMBOL:
		return (struct state_rule){STATE_OF_CODE, record->symbol.size,
					   .address = record->symbol.start};
	case RECORD_INLINED:
		return (struct state_rule){STATE_OF_CODE, record->inlined.depth,
					   .address = record->inlined.address};
	case RECORD_FORK:
		/* The child's name and mappings are restored by records of its own. */
		record->misc |= PERF_RECORD_MISC_FORK_EXEC;
		return rule(STATE_IDENTITY, 0);
	case RECORD_COMM:
		return rule(STATE_IDENTITY, 0);
	case RECORD_SWITCH:
		record->context_switch.rebuilt = true;
		record->context_switch.departures = 0;
		if (record->context_switch.out && !record->context_switch.preempted)
			return rule(STATE_OF_THREAD, 0);
		return (struct state_rule){STATE_OF_THREAD, .ends = RECORD_SAMPLE};
	case RECORD_EXIT:
		return (struct state_rule){STATE_OF_THREAD, .ends = RECORD_SAMPLE};
	case RECORD_THREAD_STATE:
		return rule(STATE_OF_THREAD, 0);
	case RECORD_THREAD_TIMES:
		record->thread_times =
			(struct thread_times_record){.last = record->thread_times.last,
						     .runnable = record->thread_times.runnable};
		return (struct state_rule){STATE_OF_THREAD, .ends = RECORD_SWITCH};
	case RECORD_THROTTLE:
		return (struct state_rule){STATE_OF_THREAD, record->throttle.stream_id,
					   .key_is_global = true};
	case RECORD_UNTHROTTLE:
		return (struct state_rule){STATE_NONE, record->throttle.stream_id,
					   .ends = RECORD_THROTTLE, .key_is_global = true};
	case RECORD_SAMPLE:
		/* A wait that goes on keeps its stack, and is not counted again. */
		record->sample.count = 0;
		return rule(event_waits ? STATE_OF_THREAD : STATE_NONE, 0);
	default:
		return rule(STATE_NONE, 0);
	}
}
