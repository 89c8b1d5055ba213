/* The loss ledger: every sample that the kernel raised is either queued or counted in exactly one
 * LOSS record, with the interval in which it went missing.
 *
 * The kernel's LOST record counts records of every kind, and is written only when the next record
 * fits, if ever. So it gives the interval, and the capture gives the count: see loss_counter. */
#pragma once

#include "core/record/queue.h"

/* An interval in which records went missing, and that has not been reported yet. */
struct loss_gap {
	bool open;
	bool exact;
	uint64_t from_ns;
	uint64_t to_ns;
};

/* The losses of one of the kernel's buffers. Totals count records of every kind. */
struct buffer_losses {
	int cpu; /* Or NO_CPU. */
	uint64_t size_bytes;
	uint64_t peak_bytes;
	uint64_t last_record_ns;
	uint64_t last_sample_ns;  /* Lost or not, if `count_lost` can tell; otherwise 0. */
	uint64_t announced_total; /* By LOST records. */
	uint64_t counted_total;   /* By loss_add. */
	uint64_t timed_total;     /* How many of them a patched kernel has given times for. */
	uint64_t timed_until_ns;  /* The end of the last such gap that was reported. */
	struct loss_gap lost;     /* The buffer was full. */
	struct loss_gap timed;    /* The same gap, with a patched kernel's times. */
	struct loss_gap dropped;  /* The queue was full. */
	struct {
		uint64_t lost;
		uint64_t dropped;
	} unreported[]; /* For each event. */
};

struct loss_ledger {
	struct queue *queue;
	size_t event_count;
	uint64_t *sample_counts; /* For each event: those queued, lost or dropped. */
	ARRAY(struct buffer_losses *) buffers;
	uint64_t start_ns; /* No gap begins before this. */
	uint64_t next_report_ns;
	bool side_band_gap; /* Side-band records have gone missing since the last report. */
	bool side_band_ever_lost;
	bool switches_go_apart; /* Not through the buffers. */
};

void loss_init(struct loss_ledger *ledger, struct queue *queue, size_t event_count);
void loss_deinit(struct loss_ledger *ledger);
struct buffer_losses *loss_add_buffer(struct loss_ledger *ledger, int cpu, uint64_t size_bytes);

/* Queues the sample, or counts it as dropped and returns false. */
bool loss_queue_sample(struct loss_ledger *ledger, struct buffer_losses *buffer,
		       const struct record *sample);

/* Counts a sample as lost, because the buffer had no room for another record that it needs. */
void loss_count_partial_sample(struct loss_ledger *ledger, struct buffer_losses *buffer,
			       const struct record *sample);

bool loss_may_overflow(const struct buffer_losses *buffer, uint64_t used_bytes);
/* Call after each drain, with how much of the buffer was in use. A full one opens a gap. */
void loss_note_fill(struct buffer_losses *buffer, uint64_t used_bytes);
/* Opens a gap too. A capture that counts its own losses can announce them here. */
void loss_note_lost_record(struct buffer_losses *buffer, const struct loss_record *lost);
/* Takes the times that a patched kernel holds for its next LOST record. */
void loss_note_pending_times(struct buffer_losses *buffer, const struct loss_record *pending);

/* Calls loss_add for all that the buffer has lost since the last call. The ledger asks only while
 * the buffer has a gap, and with `stopped` once sampling is off. */
struct capture;
typedef void loss_counter(struct capture *capture, struct buffer_losses *buffer, bool stopped);
/* `event` is NO_ID for side-band records. */
void loss_add(struct loss_ledger *ledger, struct buffer_losses *buffer, uint32_t event,
	      uint64_t count);

bool loss_has_gaps(const struct loss_ledger *ledger);
/* Queues LOSS records for the open gaps. Unless `stopped`, it may put that off to save time. */
void loss_report(struct loss_ledger *ledger, loss_counter *count_lost, struct capture *capture,
		 bool stopped);

/* Says that context switches of this interval are missing. */
void loss_note_lost_switches(struct loss_ledger *ledger, uint64_t from_ns, uint64_t to_ns);
