#include "pmu/capture/intake.h"

static void take_side_band(struct intake *intake, const struct record *record)
{
	const bool is_switch = record->kind == RECORD_SWITCH;
	intake->counts.side_band_records++;
	intake->switches_out += is_switch && record->context_switch.out;
	intake->counts.operations[OPERATION_BIRTH] += record->kind == RECORD_FORK;
	intake->exits += record->kind == RECORD_EXIT;
	intake->counts.operations[OPERATION_MAPPING] += record->kind == RECORD_MMAP;
	if (record->kind == RECORD_FORK && record->pid != record->task.parent_pid)
		usage_note_fork(intake->usage, record->pid);
	if (!queue_push(intake->queue, is_switch ? LANE_SWITCHES : LANE_SIDE_BAND, record))
		intake->losses.side_band_gap = true;
}

void intake_take(struct intake *intake, struct buffer_losses *buffer, struct record *record)
{
	if (record->kind == RECORD_SAMPLE && record->event != NO_ID) {
		stack_tops_trim(&intake->stack_tops, record);
		loss_queue_sample(&intake->losses, buffer, record);
	} else if (record->kind == RECORD_LOSS) {
		record->loss.from_ns =
			MIN(MAX(buffer->last_record_ns, intake->losses.start_ns), record->time_ns);
		queue_push(intake->queue, LANE_UNBOUNDED, record);
	} else {
		take_side_band(intake, record);
	}
	buffer->last_record_ns = MAX(buffer->last_record_ns, record->time_ns);
}
