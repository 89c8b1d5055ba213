#include "core/model/time/ledger.h"

enum {
	MOST_GAPS = 4096,
	MOST_OPEN_THROTTLES = 1024,
	MOST_COUNTERS = 256,
	/* One part in this many of the memory budget goes to each track, and to the final counts of
	 * threads. */
	BUDGET_PARTS_PER_TRACK = 512,
	BUDGET_PARTS_FOR_EXITS = 64,
	LEAST_KEPT = 128,
};

void ledger_deinit(struct ledger *ledger)
{
	ARRAY_EACH(counter, &ledger->counters) {
		ARRAY_FREE(&counter->polled.points);
		free(counter->name);
	}
	ARRAY_FREE(&ledger->counters);
	ARRAY_FREE(&ledger->gaps);
	ARRAY_FREE(&ledger->throttles);
	ARRAY_FREE(&ledger->exit_reads);
	ARRAY_FREE(&ledger->target.points);
	ARRAY_FREE(&ledger->cost.points);
	map_deinit(&ledger->latest_gaps);
}

size_t ledger_bytes(const struct ledger *ledger)
{
	size_t bytes = ARRAY_BYTES(&ledger->gaps) + ARRAY_BYTES(&ledger->exit_reads) +
		       ARRAY_BYTES(&ledger->target.points) + ARRAY_BYTES(&ledger->cost.points);
	ARRAY_EACH(counter, &ledger->counters)
		bytes += sizeof *counter + ARRAY_BYTES(&counter->polled.points);
	return bytes;
}

static size_t most_items(const struct ledger *ledger, size_t budget_parts, size_t item_bytes)
{
	return MAX(ledger->budget_bytes / budget_parts / item_bytes, LEAST_KEPT);
}

static void add_point(struct ledger *ledger, struct track *track, struct track_point point)
{
	const size_t most = most_items(ledger, BUDGET_PARTS_PER_TRACK, sizeof point);
	const size_t known = track->points.count;
	track_add(track, point);
	if (ledger->digest->range->wanted) {
		/* With a digest, a track needs only the points around each step. */
		const struct track_point *spare =
			track->points.count > known ? track_spare_point(track) : NULL;
		if (spare && !digest_step_cuts(ledger->digest, spare[-1].time_ns, spare[1].time_ns))
			track_drop_spare_point(track);
		return;
	}
	if (track->points.count <= most)
		return;
	for (unsigned step = 0; step <= TRACK_COARSEST && track->points.count > most / 2; step++)
		track_thin(track, step, point.time_ns);
	ledger->thinned = true;
}

static bool are_neighbours(const struct gap *earlier, const struct gap *later, uint64_t join_ns)
{
	if (earlier->from_ns == UNKNOWN || later->from_ns == UNKNOWN)
		return earlier->from_ns == later->from_ns;
	const uint64_t start_ns = MAX(earlier->from_ns, later->from_ns);
	const uint64_t end_ns = MIN(earlier->to_ns, later->to_ns);
	return start_ns <= end_ns || start_ns - end_ns <= join_ns;
}

static void join_or_append(struct ledger *ledger, struct gap gap)
{
	uint64_t *latest = map_at(&ledger->latest_gaps, map_pair(gap.kind, (uint32_t)gap.cpu));
	struct gap *earlier = *latest ? &ledger->gaps.items[*latest - 1] : NULL;
	if (!earlier || !are_neighbours(earlier, &gap, ledger->join_ns)) {
		ARRAY_PUSH(&ledger->gaps, gap);
		*latest = ledger->gaps.count;
		return;
	}
	earlier->from_ns = MIN(earlier->from_ns, gap.from_ns);
	earlier->to_ns = MAX(earlier->to_ns, gap.to_ns);
	earlier->amount += gap.amount;
	earlier->exact &= gap.exact;
}

static void add_gap(struct ledger *ledger, struct gap gap)
{
	join_or_append(ledger, gap);
	if (ledger->gaps.count <= MAX(MOST_GAPS, 2 * ledger->gaps_after_joining))
		return;
	while (ledger->gaps.count > MOST_GAPS / 2 && ledger->join_ns < UINT64_MAX / 2) {
		const size_t count = ledger->gaps.count;
		ledger->join_ns *= 2;
		ledger->gaps.count = 0;
		map_deinit(&ledger->latest_gaps);
		for (size_t index = 0; index < count; index++)
			join_or_append(ledger, ledger->gaps.items[index]);
	}
	ledger->gaps_after_joining = ledger->gaps.count;
}

static void add_loss(struct ledger *ledger, struct run_clock clock, const struct record *record)
{
	const struct loss_record *loss = &record->loss;
	if (!loss->count || loss->cause > LOSS_DROPPED)
		return;
	struct gap gap = {
		(enum gap_kind)loss->cause, record->cpu, UNKNOWN, UNKNOWN, loss->count, false};
	if (loss->to_ns != UNKNOWN) {
		gap.to_ns = clock_since_start(clock, loss->to_ns);
		gap.from_ns = loss->from_ns == UNKNOWN
				      ? 0
				      : MIN(clock_since_start(clock, loss->from_ns), gap.to_ns);
		gap.exact = loss->exact;
	}
	add_gap(ledger, gap);
}

static void end_throttle(struct ledger *ledger, size_t index, uint64_t now_ns)
{
	const struct open_throttle open = ledger->throttles.items[index];
	ledger->throttles.items[index] = ledger->throttles.items[--ledger->throttles.count];
	if (now_ns > open.from_ns)
		add_gap(ledger, (struct gap){GAP_THROTTLED, open.cpu, open.from_ns, now_ns,
					     now_ns - open.from_ns, true});
}

static void add_throttle(struct ledger *ledger, const struct record *record, uint64_t now_ns)
{
	size_t index = 0;
	while (index < ledger->throttles.count &&
	       ledger->throttles.items[index].stream_id != record->throttle.stream_id)
		index++;
	const bool is_open = index < ledger->throttles.count;
	if (record->kind == RECORD_UNTHROTTLE && is_open)
		end_throttle(ledger, index, now_ns);
	if (record->kind == RECORD_UNTHROTTLE || is_open)
		return;
	if (index == MOST_OPEN_THROTTLES)
		end_throttle(ledger, 0, now_ns);
	ARRAY_PUSH(&ledger->throttles, (struct open_throttle){record->throttle.stream_id, now_ns,
							      record->tid, record->cpu});
}

/* A thread's UNTHROTTLE waits until it runs again, but it misses no samples while it does not. */
static void end_throttles_of(struct ledger *ledger, int32_t tid, uint64_t now_ns)
{
	for (size_t index = ledger->throttles.count; index--;)
		if (ledger->throttles.items[index].tid == tid)
			end_throttle(ledger, index, now_ns);
}

void ledger_finish(struct ledger *ledger, uint64_t now_ns)
{
	while (ledger->throttles.count)
		end_throttle(ledger, 0, now_ns);
}

const struct counter *ledger_counter(const struct ledger *ledger, const char *name)
{
	ARRAY_EACH(counter, &ledger->counters)
		if (strcmp(counter->name, name) == 0)
			return counter;
	return NULL;
}

static void add_exit_read(struct ledger *ledger, struct exit_read read)
{
	struct counter *counter = &ledger->counters.items[read.counter];
	counter->exited_value += read.point.values[COUNTER_VALUE];
	counter->exited_threads++;
	ARRAY_PUSH(&ledger->exit_reads, read);
	const size_t count = ledger->exit_reads.count;
	if (count > most_items(ledger, BUDGET_PARTS_FOR_EXITS, sizeof read))
		ARRAY_DROP_FIRST(&ledger->exit_reads, count - count / 2);
}

static void add_read(struct ledger *ledger, const struct record *record, uint64_t now_ns)
{
	const struct read_record *read = &record->read;
	const char *name = read->name ? read->name : "[unknown]";
	const struct counter *known = ledger_counter(ledger, name);
	const size_t number =
		known ? (size_t)(known - ledger->counters.items) : ledger->counters.count;
	if (number == MOST_COUNTERS)
		return;
	if (!known)
		ARRAY_PUSH(&ledger->counters, (struct counter){.name = memory_copy_text(name)});
	const bool timed = read->enabled_ns != UNKNOWN && read->running_ns != UNKNOWN;
	const struct track_point point = {
		now_ns, {read->value, timed ? read->enabled_ns : 0, timed ? read->running_ns : 0}};
	if (!read->polled) {
		add_exit_read(ledger, (struct exit_read){point, (uint32_t)number, record->pid,
							 record->tid});
		return;
	}
	struct counter *counter = &ledger->counters.items[number];
	counter->pid = record->pid;
	counter->tid = record->tid;
	add_point(ledger, &counter->polled, point);
}

static void add_status(struct ledger *ledger, const struct status_record *status, uint64_t now_ns)
{
	ledger->latest_status = *status;
	ledger->status_ns = now_ns;
	ledger->has_status = true;
	if (status->target_user_ns != UNKNOWN && status->target_system_ns != UNKNOWN)
		add_point(ledger, &ledger->target,
			  (struct track_point){now_ns,
					       {status->target_user_ns, status->target_system_ns}});
}

static void add_cost(struct ledger *ledger, const struct cost_record *cost, uint64_t now_ns)
{
	struct track_point point = {.time_ns = now_ns};
	bool measured = false;
	for (size_t part = 0; part < COST_PART_COUNT; part++) {
		measured |= cost->ns[part] != UNKNOWN;
		point.values[part] = cost->ns[part] == UNKNOWN ? 0 : cost->ns[part];
	}
	if (!measured)
		return;
	ledger->latest_cost = *cost;
	add_point(ledger, &ledger->cost, point);
}

void ledger_add(struct ledger *ledger, struct run_clock clock, const struct record *record)
{
	const uint64_t now_ns = MIN(clock_since_start(clock, record->time_ns), clock.now_ns);
	switch (record->kind) {
	case RECORD_RUN:
		ledger->system_wide = record->run.system_wide;
		break;
	case RECORD_LOSS:
		add_loss(ledger, clock, record);
		break;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		add_throttle(ledger, record, now_ns);
		break;
	case RECORD_SWITCH:
	case RECORD_EXIT:
		if (!ledger->system_wide)
			end_throttles_of(ledger, record->tid, now_ns);
		break;
	case RECORD_READ:
		add_read(ledger, record, now_ns);
		break;
	case RECORD_STATUS:
		add_status(ledger, &record->status, now_ns);
		break;
	case RECORD_COST:
		add_cost(ledger, &record->cost, now_ns);
		break;
	default:
		break;
	}
}
