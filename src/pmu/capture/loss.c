/* The ledger. A LOST record counts records of every kind and comes only when the next one fits, if
 * ever. So it gives the interval, and the events' own lost counters give the count. */
#include "pmu/engine.h"

enum {
	/* Gaps closer together than this are told as one. */
	SETTLE_MS = 10,
	/* Reading the counters of thousands of threads may take this fraction of the time. */
	SETTLE_DUTY = 20,
	CATCH_UP_TURNS = 3,
};

static void open_gap(struct pending_loss *gap, uint64_t from_ns)
{
	if (!gap->open)
		*gap = (struct pending_loss){.open = true, .from_ns = from_ns};
}

/* `total` is the ring's count of losses as of the last one in `loss`. */
static void note_times(struct channel *channel, const struct loss_record *loss, uint64_t total)
{
	if (!loss->exact || !loss->count || total <= channel->timed_total)
		return;
	open_gap(&channel->timed, MAX(loss->from_ns, channel->settled_ns));
	channel->timed.to_ns = MAX(channel->timed.to_ns, loss->to_ns);
	channel->timed.exact = true;
	channel->timed_total = total;
}

void loss_note_lost(struct channel *channel, const struct record *record)
{
	channel->told += record->loss.count;
	note_times(channel, &record->loss, channel->told);
	if (channel->told <= channel->accounted)
		return;
	open_gap(&channel->lost, channel->last_record_ns);
	channel->lost.to_ns = record->loss.to_ns;
}

/* A patched kernel holds the times of a loss until it writes them in a LOST record. Asking first
 * and emptying the rings afterwards finds them in one place or the other. */
static void gather_times(struct engine *engine, struct channel *channel)
{
	const struct loss_record untold =
		patches_read_untold_loss(&engine->sampling, channel->ring.cpu);
	note_times(channel, &untold, channel->told + untold.count);
	collector_drain(engine);
}

void loss_note_dropped(struct channel *channel, const struct record *record)
{
	open_gap(&channel->dropped, record->time_ns);
	channel->dropped.to_ns = MAX(record->time_ns, channel->dropped.from_ns);
	channel->dropped.exact = true;
	channel->tallies[record->event].dropped++;
}

static bool may_have_overflowed(const struct ring *ring, uint64_t used_bytes)
{
	return used_bytes && used_bytes + WIRE_RECORD_LIMIT + KIB > ring->size;
}

void loss_note_fill(struct channel *channel, uint64_t used_bytes)
{
	if (may_have_overflowed(&channel->ring, used_bytes))
		open_gap(&channel->lost, channel->last_record_ns);
}

void loss_discount_missed_ticks(struct engine *engine)
{
	const struct attachment *sampling = &engine->sampling;
	ARRAY_EACH(channel, &engine->channels)
		for (size_t index = 0; index < sampling->columns.count; index++) {
			const struct column *column = &sampling->columns.items[index];
			if (channel->lost.open || column->cpu != channel->ring.cpu)
				continue;
			const uint64_t lost = attachment_read(sampling, index).lost;
			if (!may_have_overflowed(&channel->ring, ring_refresh(&channel->ring)))
				channel->tallies[column->number].lost = lost;
		}
}

bool loss_has_gaps(const struct engine *engine)
{
	ARRAY_EACH(channel, &engine->channels)
		if (channel->lost.open || channel->dropped.open)
			return true;
	return false;
}

static void tell(struct engine *engine, const struct channel *channel, enum loss_cause cause,
		 uint32_t event, uint64_t count)
{
	if (!count)
		return;
	const struct pending_loss *gap = cause == LOSS_DROPPED ? &channel->dropped : &channel->lost;
	struct record record = record_of(RECORD_LOSS, clock_now_ns());
	const uint64_t from_ns = MAX(gap->from_ns, engine->start_ns);
	record.event = event;
	record.cpu = channel->ring.cpu;
	record.loss =
		(struct loss_record){cause, count, from_ns, MAX(gap->to_ns, from_ns), gap->exact};
	queue_push(&engine->queue, LANE_UNBOUNDED, &record);
	if (cause != LOSS_RING)
		return;
	engine->costs[event].samples.count += count;
	if (channel->ring.size < engine->wanted_ring_bytes)
		queue_notice(
			&engine->queue,
			"Samples were lost, and the ring is %s per CPU, not %s, because locked "
			"memory is limited. Raise `ulimit -l` to %lu.",
			units_bytes(channel->ring.size).text,
			units_bytes(engine->wanted_ring_bytes).text,
			engine->wanted_ring_bytes * engine->channels.count / KIB);
	engine->wanted_ring_bytes = 0;
}

/* Adds to each event's count what it has lost on this CPU since the last look. */
static uint64_t read_counters(const struct attachment *attachment, struct channel *channel,
			      uint64_t *counts)
{
	uint64_t sum = 0;
	for (size_t index = 0; index < attachment->columns.count; index++) {
		const struct column *column = &attachment->columns.items[index];
		if (column->role >= COLUMN_COUNTER || column->cpu != channel->ring.cpu)
			continue;
		uint64_t *known = &channel->tallies[column->number].lost;
		const uint64_t lost = MAX(attachment_read(attachment, index).lost, *known);
		counts[column->number] += lost - *known;
		sum += lost - *known;
		*known = lost;
	}
	return sum;
}

/* The loss may go on between reading its count and its times, so they take turns to catch up. */
static void count_lost(struct engine *engine, struct channel *channel, uint64_t *counts)
{
	for (int turn = 0; turn < CATCH_UP_TURNS; turn++) {
		channel->accounted += read_counters(&engine->sampling, channel, counts) +
				      read_counters(&engine->tracking, channel, counts);
		if (!engine->sampling.patched || channel->accounted <= channel->timed_total)
			return;
		gather_times(engine, channel);
	}
}

static void settle_lost(struct engine *engine, struct channel *channel, bool closing)
{
	const size_t side_band = engine->events.count;
	AUTO_FREE uint64_t *counts = memory_zeroed(side_band + 1, sizeof *counts);
	const bool counted = engine->tracker.read_format & PERF_FORMAT_LOST;
	if (counted) {
		count_lost(engine, channel, counts);
	} else {
		counts[0] = channel->told - channel->accounted;
		channel->accounted = channel->told;
		if (closing && channel->ring.peak_bytes + WIRE_RECORD_LIMIT > channel->ring.size)
			queue_notice(&engine->queue, "Before Linux 6.0, the count of lost samples "
						     "misses the end of the run and includes other "
						     "records.");
	}
	open_gap(&channel->lost, channel->last_record_ns);
	if (channel->timed.open && channel->timed_total >= channel->accounted)
		channel->lost = channel->timed;
	else if (channel->told < channel->accounted || !channel->lost.to_ns)
		channel->lost.to_ns = clock_now_ns();
	if (channel->timed.open)
		channel->settled_ns = channel->timed.to_ns;
	for (uint32_t event = 0; event < side_band; event++)
		tell(engine, channel, LOSS_RING, event, counts[event]);
	engine->side_band_lost |= counts[counted && engine->has_tracker ? side_band : 0] > 0;
	channel->lost = channel->timed = (struct pending_loss){0};
}

static void settle_dropped(struct engine *engine, struct channel *channel)
{
	for (uint32_t event = 0; event < engine->events.count; event++) {
		tell(engine, channel, LOSS_DROPPED, event, channel->tallies[event].dropped);
		channel->tallies[event].dropped = 0;
	}
	channel->dropped = (struct pending_loss){0};
}

static void tell_side_band(struct engine *engine)
{
	/* This makes the recorder read /proc again. */
	const struct record mark = record_of(RECORD_OTHER, clock_now_ns());
	queue_push(&engine->queue, LANE_UNBOUNDED, &mark);
	if (!engine->told_side_band_lost)
		queue_notice(&engine->queue, "Records of context switches or mappings were lost. "
					     "Mappings were read again; thread times may be off.");
	engine->told_side_band_lost = true;
	engine->side_band_lost = false;
}

void loss_settle(struct engine *engine, bool closing)
{
	const uint64_t start_ns = clock_now_ns();
	if (!closing && (start_ns < engine->next_settle_ns ||
			 !(engine->side_band_lost || loss_has_gaps(engine))))
		return;
	if (closing)
		loss_discount_missed_ticks(engine);
	const uint64_t start_cpu_ns = clock_thread_cpu_ns();
	ARRAY_EACH(channel, &engine->channels) {
		if (closing || channel->lost.open)
			settle_lost(engine, channel, closing);
		settle_dropped(engine, channel);
		/* The next samplers count from zero. */
		for (size_t event = 0; closing && event < engine->events.count; event++)
			channel->tallies[event].lost = 0;
	}
	if (engine->side_band_lost)
		tell_side_band(engine);
	engine->next_settle_ns =
		start_ns +
		MAX(SETTLE_MS * NS_PER_MS, SETTLE_DUTY * (clock_thread_cpu_ns() - start_cpu_ns));
}
