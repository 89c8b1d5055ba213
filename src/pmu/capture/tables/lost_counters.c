#include "pmu/capture/tables/lost_counters.h"

#include "pmu/cost/patches.h"

/* A loss may go on between reading its count and its times, so they are read several times. */
static const int READ_ATTEMPTS = 3;

void lost_counters_skip_missed_ticks(struct event_table *samplers, struct ring *ring)
{
	ARRAY_EACH(column, &samplers->columns) {
		if (ring->losses->lost.open || column->cpu != ring->cpu)
			continue;
		const uint64_t lost = event_table_read(samplers, column).lost;
		if (!loss_may_overflow(ring->losses, ring_refresh(ring)))
			column->lost = lost;
	}
}

static void read_counts(struct event_table *table, struct buffer_losses *buffer)
{
	ARRAY_EACH(column, &table->columns) {
		if (column->purpose >= PURPOSE_COUNTER || column->cpu != buffer->cpu)
			continue;
		const uint64_t total = event_table_read(table, column).lost;
		const uint64_t added = total - MIN(total, column->lost);
		column->lost += added;
		/* The sample that a lost piece belongs to is counted when it comes, or by its
		 * event. */
		if (column->purpose == PURPOSE_STACK_PIECES)
			buffer->counted_total += added;
		else
			loss_add(table->rings->ledger, buffer,
				 column->purpose == PURPOSE_SAMPLES ? column->number : NO_ID,
				 added);
	}
}

/* Asks a patched kernel for the times of a loss that has no LOST record yet. */
static void read_times(const struct event_table *table, struct buffer_losses *buffer)
{
	/* Any event that writes to the ring can answer for it. */
	struct loss_record pending;
	ARRAY_EACH(column, &table->columns)
		if (table->rows.count && column->cpu == buffer->cpu &&
		    patches_read_pending_loss(table->kernel,
					      event_table_cell(table, 0, column)->descriptor,
					      &pending)) {
			pending.from_ns += table->rings->clock_shift_ns;
			pending.to_ns += table->rings->clock_shift_ns;
			loss_note_pending_times(buffer, &pending);
			return;
		}
}

void lost_counters_count(struct event_table *samplers, struct event_table *tracking,
			 struct event_table *outputs, struct buffer_losses *buffer, bool stopped)
{
	struct ring_set *rings = samplers->rings;
	struct loss_ledger *ledger = rings->ledger;
	ARRAY_EACH(ring, &rings->cpus)
		if (stopped && ring->losses == buffer)
			lost_counters_skip_missed_ticks(samplers, ring);
	const struct event_table *opened = samplers->columns.count ? samplers : tracking;
	if (!opened->columns.count)
		return;
	const bool has_counters = opened->columns.items[0].attr.read_format & PERF_FORMAT_LOST;
	for (int attempt = 0; has_counters && attempt < READ_ATTEMPTS; attempt++) {
		read_counts(samplers, buffer);
		read_counts(tracking, buffer);
		if (outputs)
			read_counts(outputs, buffer);
		if (!samplers->patched || buffer->counted_total <= buffer->timed_total)
			break;
		/* The kernel either still holds the times, or has written them in a LOST record. */
		read_times(opened, buffer);
		ring_set_drain(rings);
	}
	if (!has_counters)
		loss_add(ledger, buffer, 0, buffer->announced_total - buffer->counted_total);
	if (!has_counters && stopped && buffer->peak_bytes + WIRE_RECORD_LIMIT > buffer->size_bytes)
		queue_notice(ledger->queue,
			     "Before Linux 6.0, the count of lost samples misses the "
			     "end of the run and includes other records.");
	/* In these cases the first event's count includes the side band's. */
	if (!has_counters || !tracking->columns.count)
		ledger->side_band_gap |= buffer->unreported[0].lost > 0;
	for (size_t event = 0; event < ledger->event_count; event++)
		if (buffer->unreported[event].lost)
			ring_set_warn_if_small(rings);
}
