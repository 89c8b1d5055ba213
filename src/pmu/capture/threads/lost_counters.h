/* Counts what a ring has lost, from the lost counters of the events that write to it. */
#pragma once

#include "pmu/capture/threads/event_table.h"

/* New kernels also count as lost the ticks that a late timer skips, as when a virtual CPU is held
 * up. Those never were samples, so this writes off what the counters gain while a ring has room. */
void lost_counters_skip_missed_ticks(struct event_table *samplers, struct cpu_ring *cpu);

/* Adds what the table's events have lost in this buffer since they were last read. */
void lost_counters_read(struct event_table *table, struct loss_ledger *ledger,
			struct buffer_losses *buffer);

/* Asks a patched kernel for the times of a loss that it has not yet written a LOST record for. */
void lost_counters_read_times(const struct event_table *samplers, struct buffer_losses *buffer);
