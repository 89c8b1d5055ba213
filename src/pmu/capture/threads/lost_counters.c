#include "pmu/capture/threads/lost_counters.h"

#include "pmu/cost/patches.h"

void lost_counters_skip_missed_ticks(struct event_table *samplers, struct cpu_ring *cpu)
{
	ARRAY_EACH(column, &samplers->columns) {
		if (cpu->losses->lost.open || column->cpu != cpu->ring.cpu)
			continue;
		const uint64_t lost = event_table_read(samplers, column).lost;
		if (!loss_may_overflow(cpu->losses, ring_refresh(&cpu->ring)))
			column->lost = lost;
	}
}

void lost_counters_read(struct event_table *table, struct loss_ledger *ledger,
			struct buffer_losses *buffer)
{
	ARRAY_EACH(column, &table->columns) {
		if (column->purpose >= PURPOSE_COUNTER || column->cpu != buffer->cpu)
			continue;
		const uint64_t total = event_table_read(table, column).lost;
		const uint64_t added = total - MIN(total, column->lost);
		column->lost += added;
		loss_add(ledger, buffer,
			 column->purpose == PURPOSE_SAMPLES ? column->number : NO_ID, added);
	}
}

void lost_counters_read_times(const struct event_table *samplers, struct buffer_losses *buffer)
{
	/* Any event that writes to the ring can answer for it. */
	struct loss_record pending;
	ARRAY_EACH(column, &samplers->columns)
		if (samplers->rows.count && column->cpu == buffer->cpu &&
		    patches_read_pending_loss(samplers->kernel,
					      event_table_cell(samplers, 0, column)->descriptor,
					      &pending)) {
			loss_note_pending_times(buffer, &pending);
			return;
		}
}
