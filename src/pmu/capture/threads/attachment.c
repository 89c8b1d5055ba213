#include "pmu/capture/threads/attachment.h"

#include <errno.h>

#include "pmu/cost/patches.h"

enum {
	/* Under steady churn every scan finds new threads, but after the first few these are the
	 * heirs of covered ones. Only a thread that got away calls for more. */
	USUAL_SCANS = 3,
	MOST_SCANS = 20,
	ROW_ATTEMPTS = 3,
	CELLS_BETWEEN_PAUSES = 64,
};

void attachment_add_column(struct attachment *attachment, struct column column)
{
	column.attr.inherit_thread = column.attr.inherit && attachment->threads_only;
	if (attachment->patched)
		patches_opt_in(&column);
	/* The decoder finds a record's id by the layout of the first event that it knows. */
	if (column.role != COLUMN_COUNTER)
		column.wire_event = wire_add_event(attachment->format, &column.attr);
	ARRAY_PUSH(&attachment->columns, column);
}

static void close_cells_from(struct attachment *attachment, size_t first)
{
	while (attachment->cells.count > first) {
		const int descriptor =
			attachment->cells.items[--attachment->cells.count].descriptor;
		if (descriptor >= 0)
			attachment->kernel->close(descriptor);
	}
}

static int open_cell(struct attachment *attachment, const struct column *column, pid_t tid,
		     unsigned long flags)
{
	const struct kernel *kernel = attachment->kernel;
	const size_t row = attachment->rows.count;
	const int leader =
		column->leader < 0
			? -1
			: attachment_cell(attachment, row, (size_t)column->leader)->descriptor;
	const int descriptor = kernel_open(kernel, &column->attr, tid, column->cpu, leader, flags);
	if (descriptor < 0 && (column->role < COLUMN_COUNTER || errno == ESRCH))
		return errno;
	ARRAY_PUSH(&attachment->cells, (struct opened_event){.descriptor = descriptor});
	if (descriptor < 0)
		return 0;
	uint64_t id = 0;
	if (kernel->control(descriptor, PERF_EVENT_IOC_ID, (uintptr_t)&id) != 0)
		return errno;
	wire_add_id(attachment->format, id, column->wire_event);
	*map_at(&attachment->cell_of_id, id) = attachment->cells.count;
	if (column->output >= 0 &&
	    kernel->control(descriptor, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)column->output) != 0)
		return errno;
	return 0;
}

int attachment_add_row(struct attachment *attachment, pid_t tid, unsigned long flags)
{
	const size_t first = attachment->cells.count;
	int cause = EINVAL;
	/* Joining a group fails if the thread swaps its events with a sibling's at that moment. */
	for (int attempt = 0; cause == EINVAL && attempt < ROW_ATTEMPTS; attempt++) {
		cause = 0;
		for (size_t index = 0; !cause && index < attachment->columns.count; index++)
			cause = open_cell(attachment, &attachment->columns.items[index], tid,
					  flags);
		if (cause)
			close_cells_from(attachment, first);
	}
	if (!cause)
		ARRAY_PUSH(&attachment->rows, tid);
	return cause;
}

struct attach_pass {
	size_t opened;
	size_t missed;
	int cause;
	pid_t refused;
};

static struct attach_pass scan_once(struct attachment *attachment,
				    const struct thread_lister *lister, struct map *tried)
{
	struct attach_pass scan = {0};
	pid_list tids = {0};
	size_t pause_at = attachment->cells.count + CELLS_BETWEEN_PAUSES;
	const size_t named = lister->list(lister->context, &tids);
	for (size_t index = 0; !scan.cause && index < tids.count; index++) {
		const pid_t tid = tids.items[index];
		if ((*map_at(tried, (uint64_t)tid))++)
			continue;
		const int cause = attachment_add_row(attachment, tid, 0);
		scan.opened += !cause;
		if (!cause && index >= named)
			*map_at(&attachment->descendants, (uint64_t)tid) = true;
		/* The kernel has other words than ESRCH for a thread that is half gone. */
		if (cause && (cause == ESRCH || cause == ENOENT ||
			      (cause != EMFILE && cause != ENFILE && !procfs_process_of(tid)))) {
			scan.missed++;
		} else if ((cause == EACCES || cause == EPERM) && index >= named) {
			lister->leave_out(lister->context, tid);
		} else if (cause) {
			scan.cause = cause;
			scan.refused = tid;
		}
		if (attachment->cells.count >= pause_at) {
			lister->pause(lister->context);
			pause_at = attachment->cells.count + CELLS_BETWEEN_PAUSES;
		}
	}
	ARRAY_FREE(&tids);
	return scan;
}

int attachment_cover(struct attachment *attachment, const struct thread_lister *lister,
		     pid_t *refused)
{
	CLEANUP(map_deinit) struct map tried = {0};
	attachment->first_scan_rows = SIZE_MAX;
	struct attach_pass scan = scan_once(attachment, lister, &tried);
	attachment->first_scan_rows = attachment->rows.count;
	*refused = scan.refused;
	if (scan.cause)
		return scan.cause;
	/* A refusal from here on is about a newcomer, which has most likely inherited the events.
	 */
	for (int count = 1; !scan.cause && count < MOST_SCANS &&
			    (scan.missed || (scan.opened && count < USUAL_SCANS));
	     count++)
		scan = scan_once(attachment, lister, &tried);
	return attachment->rows.count ? 0 : scan.cause ? scan.cause : ESRCH;
}

/* Columns open in order, so a thread that inherited one has inherited those before it. */
static void turn_off_copies(struct attachment *attachment, size_t last)
{
	for (size_t index = last - last % attachment->columns.count; index <= last; index++) {
		struct opened_event *cell = &attachment->cells.items[index];
		if (!cell->copy && cell->descriptor >= 0)
			attachment->kernel->control(cell->descriptor, PERF_EVENT_IOC_DISABLE, 0);
		cell->copy = true;
	}
}

const struct column *attachment_identify(struct attachment *attachment, uint64_t id, pid_t tid,
					 bool *wanted)
{
	const uint64_t number = map_get(&attachment->cell_of_id, id);
	if (!number || number > attachment->cells.count)
		return NULL;
	const size_t width = attachment->columns.count;
	const size_t column = (number - 1) % width;
	*wanted = !attachment->cells.items[number - 1].copy;
	if (*wanted && attachment->rows.count > attachment->first_scan_rows && tid > 0) {
		uint64_t *heard = map_at(&attachment->cell_of_task,
					 map_pair((uint32_t)tid, (uint32_t)column));
		const uint64_t later = MAX(*heard, number) - 1;
		if (*heard && *heard != number && !attachment->cells.items[*heard - 1].copy &&
		    later / width >= attachment->first_scan_rows) {
			turn_off_copies(attachment, later);
			*wanted = false;
			*heard = MIN(*heard, number);
		} else {
			*heard = number;
		}
	}
	return &attachment->columns.items[column];
}

void attachment_forget(struct attachment *attachment, pid_t tid)
{
	for (uint32_t column = 0;
	     attachment->cell_of_task.count && column < attachment->columns.count; column++)
		map_remove(&attachment->cell_of_task, map_pair((uint32_t)tid, column));
}

struct column_total attachment_read(const struct attachment *attachment, size_t column)
{
	const uint64_t format = attachment->columns.items[column].attr.read_format;
	struct column_total total = {0};
	for (size_t row = 0; row < attachment->rows.count; row++) {
		const struct opened_event *cell = attachment_cell(attachment, row, column);
		uint64_t words[5];
		const ssize_t size =
			cell->descriptor < 0 || cell->copy
				? 0
				: attachment->kernel->read(cell->descriptor, words, sizeof words);
		struct wire_read read =
			wire_read_begin(cursor_over(words, (size_t)MAX(size, 0)), format);
		if (!wire_read_next(&read))
			continue;
		total.value += read.value;
		total.enabled_ns += read.enabled_ns == UNKNOWN ? 0 : read.enabled_ns;
		total.running_ns += read.running_ns == UNKNOWN ? 0 : read.running_ns;
		total.lost += read.lost == UNKNOWN ? 0 : read.lost;
	}
	return total;
}

bool attachment_has_ended(struct attachment *attachment, bool only_named)
{
	for (; attachment->ended_rows < attachment->rows.count; attachment->ended_rows++) {
		const size_t row = attachment->ended_rows;
		if (only_named &&
		    map_get(&attachment->descendants, (uint64_t)attachment->rows.items[row]))
			continue;
		if (!attachment->kernel->has_ended(attachment_cell(attachment, row, 0)->descriptor))
			return false;
	}
	return true;
}

void attachment_disable(const struct attachment *attachment)
{
	ARRAY_EACH(cell, &attachment->cells)
		if (cell->descriptor >= 0)
			attachment->kernel->control(cell->descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

void attachment_clear(struct attachment *attachment)
{
	close_cells_from(attachment, 0);
	ARRAY_FREE(&attachment->columns);
	ARRAY_FREE(&attachment->rows);
	ARRAY_FREE(&attachment->cells);
	map_deinit(&attachment->cell_of_id);
	map_deinit(&attachment->cell_of_task);
	map_deinit(&attachment->descendants);
	*attachment = (struct attachment){.kernel = attachment->kernel,
					  .threads_only = attachment->threads_only,
					  .format = attachment->format,
					  .patched = attachment->patched};
}
