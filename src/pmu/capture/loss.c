#include "pmu/capture/loss.h"

#include "core/record/wire.h"

enum {
	/* Gaps closer together than this are reported as one. */
	REPORT_INTERVAL_MS = 10,
	/* Counting can mean a read per thread, so it may take only 1/COUNTING_DUTY of the time. */
	COUNTING_DUTY = 20,
};

void loss_init(struct loss_ledger *ledger, struct queue *queue, size_t event_count)
{
	*ledger = (struct loss_ledger){.queue = queue, .event_count = event_count};
	ledger->sample_counts = memory_zeroed(event_count, sizeof *ledger->sample_counts);
}

void loss_deinit(struct loss_ledger *ledger)
{
	ARRAY_EACH(buffer, &ledger->buffers)
		free(*buffer);
	ARRAY_FREE(&ledger->buffers);
	free(ledger->sample_counts);
}

struct buffer_losses *loss_add_buffer(struct loss_ledger *ledger, int cpu, uint64_t size_bytes)
{
	struct buffer_losses *buffer =
		memory_zeroed(1, sizeof *buffer + ledger->event_count * sizeof *buffer->unreported);
	buffer->cpu = cpu;
	buffer->size_bytes = size_bytes;
	return ARRAY_PUSH(&ledger->buffers, buffer);
}

static void open_gap(struct loss_gap *gap, uint64_t from_ns)
{
	if (!gap->open)
		*gap = (struct loss_gap){.open = true, .from_ns = from_ns};
}

bool loss_queue_sample(struct loss_ledger *ledger, struct buffer_losses *buffer,
		       const struct record *sample)
{
	ledger->sample_counts[sample->event]++;
	if (queue_push(ledger->queue, LANE_SAMPLES, sample))
		return true;
	open_gap(&buffer->dropped, sample->time_ns);
	buffer->dropped.to_ns = MAX(sample->time_ns, buffer->dropped.from_ns);
	buffer->dropped.exact = true;
	buffer->unreported[sample->event].dropped++;
	return false;
}

void loss_count_partial_sample(struct loss_ledger *ledger, struct buffer_losses *buffer,
			       const struct record *sample)
{
	open_gap(&buffer->lost, MIN(buffer->last_record_ns, sample->time_ns));
	buffer->lost.to_ns = MAX(buffer->lost.to_ns, sample->time_ns);
	buffer->unreported[sample->event].lost++;
	ledger->sample_counts[sample->event]++;
}

bool loss_may_overflow(const struct buffer_losses *buffer, uint64_t used_bytes)
{
	return used_bytes && used_bytes + WIRE_RECORD_LIMIT + KIB > buffer->size_bytes;
}

void loss_note_fill(struct buffer_losses *buffer, uint64_t used_bytes)
{
	buffer->peak_bytes = MAX(buffer->peak_bytes, used_bytes);
	if (loss_may_overflow(buffer, used_bytes))
		open_gap(&buffer->lost, buffer->last_record_ns);
}

void loss_note_pending_times(struct buffer_losses *buffer, const struct loss_record *pending)
{
	const uint64_t total = buffer->announced_total + pending->count;
	if (!pending->exact || !pending->count || total <= buffer->timed_total)
		return;
	open_gap(&buffer->timed, MAX(pending->from_ns, buffer->timed_until_ns));
	buffer->timed.to_ns = MAX(buffer->timed.to_ns, pending->to_ns);
	buffer->timed.exact = true;
	buffer->timed_total = total;
}

void loss_note_lost_record(struct buffer_losses *buffer, const struct loss_record *lost)
{
	loss_note_pending_times(buffer, lost);
	buffer->announced_total += lost->count;
	if (buffer->announced_total <= buffer->counted_total)
		return;
	open_gap(&buffer->lost, buffer->last_record_ns);
	buffer->lost.to_ns = lost->to_ns;
}

void loss_add(struct loss_ledger *ledger, struct buffer_losses *buffer, uint32_t event,
	      uint64_t count)
{
	buffer->counted_total += count;
	if (event == NO_ID) {
		ledger->side_band_gap |= count > 0;
	} else {
		buffer->unreported[event].lost += count;
		ledger->sample_counts[event] += count;
	}
}

bool loss_has_gaps(const struct loss_ledger *ledger)
{
	ARRAY_EACH(buffer, &ledger->buffers)
		if ((*buffer)->lost.open || (*buffer)->dropped.open)
			return true;
	return false;
}

static void report_gap(struct loss_ledger *ledger, struct buffer_losses *buffer,
		       enum loss_cause cause)
{
	struct loss_gap *gap = cause == LOSS_DROPPED ? &buffer->dropped : &buffer->lost;
	const uint64_t from_ns = MAX(gap->from_ns, ledger->start_ns);
	struct record record = record_of(RECORD_LOSS, clock_now_ns());
	record.cpu = buffer->cpu;
	for (record.event = 0; record.event < ledger->event_count; record.event++) {
		uint64_t *count = cause == LOSS_DROPPED ? &buffer->unreported[record.event].dropped
							: &buffer->unreported[record.event].lost;
		record.loss = (struct loss_record){cause, *count, from_ns, MAX(gap->to_ns, from_ns),
						   gap->exact};
		if (*count)
			queue_push(ledger->queue, LANE_UNBOUNDED, &record);
		*count = 0;
	}
	*gap = (struct loss_gap){0};
}

/* The kernel's own times are best. Otherwise the gap ends at its LOST record, or else now. */
static void choose_interval(struct buffer_losses *buffer)
{
	open_gap(&buffer->lost, buffer->last_record_ns);
	if (buffer->timed.open && buffer->timed_total >= buffer->counted_total)
		buffer->lost = buffer->timed;
	else if (buffer->announced_total < buffer->counted_total || !buffer->lost.to_ns)
		buffer->lost.to_ns = clock_now_ns();
	/* Other records may have been lost after the last sample was. */
	if (buffer->last_sample_ns)
		buffer->lost.to_ns = MIN(buffer->lost.to_ns, buffer->last_sample_ns);
	if (buffer->timed.open)
		buffer->timed_until_ns = buffer->timed.to_ns;
	buffer->timed = (struct loss_gap){0};
}

void loss_note_lost_switches(struct loss_ledger *ledger, uint64_t from_ns, uint64_t to_ns)
{
	struct record record = record_of(RECORD_SWITCH_GAP, MAX(from_ns, ledger->start_ns));
	record.switch_gap.length_ns = to_ns - MIN(record.time_ns, to_ns);
	queue_push(ledger->queue, LANE_UNBOUNDED, &record);
	ledger->side_band_gap = true;
}

static void report_side_band_gap(struct loss_ledger *ledger)
{
	const struct record mark = record_of(RECORD_SIDE_BAND_LOST, clock_now_ns());
	queue_push(ledger->queue, LANE_UNBOUNDED, &mark);
	if (!ledger->side_band_ever_lost)
		queue_notice(ledger->queue, "Records of context switches or mappings were lost. "
					    "Mappings were read again where the process still ran; "
					    "thread times leave that stretch out.");
	ledger->side_band_ever_lost = true;
	ledger->side_band_gap = false;
}

void loss_report(struct loss_ledger *ledger, loss_counter *count_lost, struct capture *capture,
		 bool stopped)
{
	const uint64_t now_ns = clock_now_ns();
	if (!stopped &&
	    (now_ns < ledger->next_report_ns || !(ledger->side_band_gap || loss_has_gaps(ledger))))
		return;
	const uint64_t start_cpu_ns = clock_thread_cpu_ns();
	ARRAY_EACH(buffer, &ledger->buffers) {
		if (stopped || (*buffer)->lost.open) {
			const bool had_gap = ledger->side_band_gap;
			ledger->side_band_gap = false;
			count_lost(capture, *buffer, stopped);
			choose_interval(*buffer);
			if (ledger->side_band_gap && !ledger->switches_go_apart)
				loss_note_lost_switches(ledger, (*buffer)->lost.from_ns,
							(*buffer)->lost.to_ns);
			ledger->side_band_gap |= had_gap;
			report_gap(ledger, *buffer, LOSS_RING);
		}
		report_gap(ledger, *buffer, LOSS_DROPPED);
	}
	if (ledger->side_band_gap)
		report_side_band_gap(ledger);
	const uint64_t spent_ns = clock_thread_cpu_ns() - start_cpu_ns;
	ledger->next_report_ns =
		now_ns + MAX(REPORT_INTERVAL_MS * NS_PER_MS, COUNTING_DUTY * spent_ns);
}
