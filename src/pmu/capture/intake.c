#include "pmu/capture/intake.h"

#include "core/unwind/registers.h"

void stack_tops_note(struct stack_tops *tops, int32_t tid, struct stack_top top)
{
	struct stack_top_slot *slot = &tops->slots[(uint32_t)tid % STACK_TOP_SLOTS];
	if (slot->tid == tid && slot->address == top.address && slot->last_word == top.last_word)
		return;
	slot->tid = 0;
	slot->address = top.address;
	slot->last_word = top.last_word;
	slot->tid = tid;
}

void stack_tops_trim(const struct stack_tops *tops, struct record *record)
{
	struct sample_record *sample = &record->sample;
	const struct stack_top_slot *slot = &tops->slots[(uint32_t)record->tid % STACK_TOP_SLOTS];
	if (!sample->stack || !sample->registers || sample->register_mask != UNWIND_REGISTER_MASK ||
	    sample->stack_number || record->tid <= 0 || slot->tid != record->tid)
		return;
	const uint64_t bytes = slot->address - sample->registers[UNWIND_SP_POSITION];
	uint64_t word = 0;
	if (bytes < sizeof word || bytes >= sample->stack_bytes)
		return;
	/* The top may predate an exec, or another thread may have taken the slot since. */
	memcpy(&word, sample->stack + bytes - sizeof word, sizeof word);
	if (word == slot->last_word && slot->tid == record->tid)
		sample->stack_bytes = (uint32_t)bytes;
}

void intake_take_side_band(struct intake *intake, const struct record *record)
{
	const bool is_switch = record->kind == RECORD_SWITCH;
	intake->counts.side_band_records++;
	intake->changes += !is_switch && record->kind != RECORD_THREAD_TIMES;
	intake->switches_out += is_switch && record->context_switch.out;
	intake->counts.operations[OPERATION_BIRTH] += record->kind == RECORD_FORK;
	intake->exits += record->kind == RECORD_EXIT;
	intake->counts.operations[OPERATION_MAPPING] += record->kind == RECORD_MMAP;
	if (record->kind == RECORD_FORK && record->pid != record->task.parent_pid)
		usage_note_fork(intake->usage, record->task.parent_pid, record->pid);
	if (!queue_push(intake->queue, is_switch ? LANE_SWITCHES : LANE_SIDE_BAND, record))
		intake->losses.side_band_gap = true;
}

bool intake_take(struct intake *intake, struct buffer_losses *buffer, struct record *record)
{
	bool queued = true;
	if (record->kind == RECORD_SAMPLE && record->event != NO_ID) {
		stack_tops_trim(&intake->stack_tops, record);
		queued = loss_queue_sample(&intake->losses, buffer, record);
	} else if (record->kind == RECORD_LOSS) {
		record->loss.from_ns =
			MIN(MAX(buffer->last_record_ns, intake->losses.start_ns), record->time_ns);
		queue_push(intake->queue, LANE_UNBOUNDED, record);
	} else {
		intake_take_side_band(intake, record);
	}
	buffer->last_record_ns = MAX(buffer->last_record_ns, record->time_ns);
	return queued;
}
