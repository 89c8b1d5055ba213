#include "core/formats/ptop/writer.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/formats/ptop/bundle.h"
#include "core/formats/ptop/destination.h"
#include "core/formats/ptop/frame_table.h"
#include "core/formats/ptop/recursion.h"
#include "core/record/fields.h"
#include "core/record/wire.h"

#define COMMIT_NS (200 * NS_PER_MS)

enum {
	/* The size of a block, which is also what one damaged place can cost. */
	COMMIT_BYTES = 64 << 10,
	COMPRESSED_COMMIT_BYTES = 256 << 10,
	/* A record is at most 64 KiB. These leave room for its other fields. */
	CHAIN_LIMIT = 8000,
	/* The most that the kernel writes and perf shows, unless they are told otherwise. */
	USUAL_CHAIN_FRAMES = PERF_MAX_STACK_DEPTH,
	STACK_LIMIT_BYTES = WIRE_RECORD_LIMIT - 144,
	/* Merged samples are written one by one, so that perf counts them, up to this many. */
	COPY_LIMIT = 4096,
	/* Folded stacks may count nanoseconds, and a small file would fill the disk. */
	FOLDED_COPY_LIMIT = 1 << 20,
};

_Static_assert(CHAIN_LIMIT *WIRE_WORD + 512 < BUNDLE_BYTES &&
		       SYMBOL_NAME_LIMIT_BYTES + 2 * FIELD_NOTE_LIMIT_BYTES + 512 < BUNDLE_BYTES,
	       "An item has to fit an empty bundle.");

struct writer {
	struct sink sink;
	struct destination destination;
	struct attr_table attrs;
	uint32_t chain_frames;
	struct writer_tally *tally;
	struct writer_tally default_tally;
	struct buffer records; /* Ready for the next commit. */
	struct bundle_writer bundle;
	struct buffer kernel_records; /* They follow the bundle, which still takes items. */
	struct buffer short_chain;
	struct frame_writer named_frames;
	uint64_t committed_ns;
	uint64_t ring_lost;
	uint64_t samples;
	struct map uncounted_events; /* Their samples are not among the total that ptop shows. */
	uint64_t copies_left;
	bool events_fixed;
	bool failed;
	struct error failure;
};

static void leave_out(struct writer *self, const char *what)
{
	char *list = self->tally->left_out;
	const size_t used = strlen(list);
	if (!strstr(list, what))
		snprintf(list + used, WRITER_LEFT_OUT_BYTES - used, "%s%s", used ? "; " : "", what);
}

static void finish_bundle(struct writer *self)
{
	if (self->bundle.items.count) {
		const size_t start =
			wire_begin(&self->records, PTOP_RECORD_TYPE, PTOP_MARK | PTOP_VERSION);
		bundle_finish(&self->bundle, PTOP_IN_FILE, &self->records);
		wire_end(&self->records, start);
	}
	self->bundle.kernel_records = 0;
	buffer_append(&self->records, self->kernel_records.items, self->kernel_records.count);
	self->tally->plain_bytes += self->kernel_records.count;
	self->kernel_records.count = 0;
}

static void append_ptop_record(struct writer *self, const struct record *record)
{
	if (bundle_add(&self->bundle, PTOP_IN_FILE, record))
		return;
	finish_bundle(self);
	bundle_add(&self->bundle, PTOP_IN_FILE, record);
}

static const struct perf_event_attr *attr_of(const struct writer *self, uint32_t event)
{
	return &self->attrs.events.items[event < self->attrs.events.count ? event : 0].attr;
}

/* A `type` of 0 is the usual one for the record's kind. */
static void append_as(struct writer *self, const struct record *record, uint32_t type)
{
	const struct perf_event_attr *attr = attr_of(self, record->event);
	const struct wire_details bare = {
		.id = record->event < self->attrs.events.count ? record->event + 1 : 1,
		.type = type};
	if (record->kind == RECORD_SAMPLE && record->sample.details &&
	    attr->sample_type & VERBATIM_FIELDS) {
		struct wire_details details = *record->sample.details;
		details.id = bare.id;
		if (wire_encode(&self->kernel_records, attr, record, &details)) {
			self->bundle.kernel_records++;
			return;
		}
		leave_out(self, "the raw data and branches of samples that would exceed 64 KiB");
	}
	self->bundle.kernel_records += wire_encode(&self->kernel_records, attr, record, &bare);
}

static void append_wire(struct writer *self, const struct record *record)
{
	append_as(self, record, 0);
}

/* An upper bound for the fields of a sample that only a copy keeps. */
static size_t verbatim_bytes(const struct perf_event_attr *attr, const struct wire_details *details)
{
	const uint64_t fields =
		attr->sample_type & VERBATIM_FIELDS & ~(uint64_t)PERF_SAMPLE_REGS_USER;
	if (!fields)
		return 0;
	const int words =
		2 * __builtin_popcountll(fields) + __builtin_popcountll(attr->sample_regs_intr);
	const size_t branches = details ? details->branches.left / WIRE_BRANCH_BYTES : 0;
	return (size_t)words * WIRE_WORD + branches * (WIRE_BRANCH_BYTES + WIRE_WORD) +
	       (details ? wire_align(details->raw.left) : 0);
}

/* perf unwinds a stack copy itself, and would show the user frames twice. They move to `extra`. */
static void keep_stack(const struct perf_event_attr *attr, struct sample_record *sample,
		       struct sample_record *extra)
{
	extra->chain = sample->chain;
	extra->chain_length = sample->chain_length;
	uint32_t kept = 0;
	while (kept < sample->chain_length && sample->chain[kept] != PERF_CONTEXT_USER)
		kept++;
	sample->chain_length = kept;
	const uint32_t words = kept + (uint32_t)__builtin_popcountll(sample->register_mask);
	const size_t taken = words * WIRE_WORD + verbatim_bytes(attr, sample->details);
	const uint32_t room = (uint32_t)(STACK_LIMIT_BYTES - MIN(taken, STACK_LIMIT_BYTES));
	if (sample->stack_bytes > room)
		sample->stack_bytes = sample->stack_limit_bytes = room;
}

/* Deep recursion would be most of the file. Its whole chain moves to `extra`, which is compressed.
 */
static void shorten_chain(struct writer *self, struct sample_record *sample,
			  struct sample_record *extra)
{
	const struct sample_record whole = *sample;
	recursion_shorten(sample, self->chain_frames, &self->short_chain);
	sample->chain_length = MIN(sample->chain_length, CHAIN_LIMIT);
	if (sample->chain_length == whole.chain_length)
		return;
	extra->chain = whole.chain;
	extra->chain_length = whole.chain_length;
	self->tally->shortened_stacks += whole.count;
}

static void commit_when_due(struct writer *self);

static void append_named_frames(void *writer, struct cursor piece)
{
	struct record item = record_of(RECORD_SAMPLE, 0);
	item.sample = (struct sample_record){.count = UNKNOWN,
					     .period = UNKNOWN,
					     .named_frames = piece.next,
					     .named_frames_bytes = (uint32_t)piece.left};
	append_ptop_record(writer, &item);
}

/* What an item has no room for of its chain goes ahead of it, in pieces that are marked as cut. */
static void append_sample_item(struct writer *self, struct record item)
{
	struct record piece = record_of(RECORD_SAMPLE, 0);
	while (item.sample.chain_length > CHAIN_LIMIT) {
		piece.sample = (struct sample_record){.count = UNKNOWN,
						      .period = UNKNOWN,
						      .chain = item.sample.chain,
						      .chain_length = CHAIN_LIMIT,
						      .end = STACK_TRUNCATED};
		append_ptop_record(self, &piece);
		item.sample.chain += CHAIN_LIMIT;
		item.sample.chain_length -= CHAIN_LIMIT;
	}
	append_ptop_record(self, &item);
}

static void append_sample(struct writer *self, struct record record)
{
	struct sample_record *sample = &record.sample;
	frame_writer_fit(sample, SAMPLE_CHAIN_LIMIT);
	if (!sample->count) {
		frame_writer_pack(&self->named_frames, sample, false, append_named_frames, self);
		sample->named_frames_bytes = 0;
		append_sample_item(self, record);
		return;
	}
	record.misc = (uint16_t)((record.misc & ~PTOP_STACK_END_MASK) |
				 (int)sample->end << PTOP_STACK_END_SHIFT);
	const uint64_t copies =
		sample->count <= MIN(COPY_LIMIT, self->copies_left) ? sample->count : 1;
	self->copies_left -= copies - 1;
	const bool counts = !sample->derived && !map_get(&self->uncounted_events, record.event);
	self->tally->uncounted_samples += sample->count - copies;
	struct record extra = record_of(RECORD_SAMPLE, 0);
	extra.sample =
		(struct sample_record){.count = copies == sample->count ? UNKNOWN : sample->count,
				       .period = sample->period ? UNKNOWN : 0,
				       .derived = sample->derived};
	if (sample->stack_bytes &&
	    attr_of(self, record.event)->sample_type & PERF_SAMPLE_STACK_USER)
		keep_stack(attr_of(self, record.event), sample, &extra.sample);
	else
		shorten_chain(self, sample, &extra.sample);
	/* A wait that ptop 0.1.0 saved has no period, and would have no share in other tools. */
	const uint64_t period = sample->period ? sample->period : sample->count;
	for (uint64_t copy = 0; copy < copies; copy++) {
		sample->period = period / copies + (copy < period % copies);
		frame_writer_pack(&self->named_frames, sample, copy > 0, append_named_frames, self);
		if (extra.sample.count != UNKNOWN || !extra.sample.period || extra.sample.derived ||
		    extra.sample.chain_length)
			append_sample_item(self, extra);
		append_wire(self, &record);
		self->samples += counts ? sample->count / copies : 0;
		if (copy + 1 < copies)
			commit_when_due(self);
	}
}

static void append_loss(struct writer *self, struct record record)
{
	append_ptop_record(self, &record);
	if (record.loss.cause == LOSS_RING)
		self->ring_lost += record.loss.count;
	record.loss.exact = false;
	record.misc = 0;
	append_wire(self, &record);
}

static void append_mmap(struct writer *self, struct record record)
{
	if (!(record.misc & PERF_RECORD_MISC_CPUMODE_MASK))
		record.misc |=
			record.pid == KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	/* samply finds the kernel only in the older kind of record, which has no room for a
	 * build-id. */
	if (record.pid == KERNEL_PID && text_starts_with(record.mmap.path, KERNEL_NAME))
		append_as(self, &record, PERF_RECORD_MMAP);
	if (record.pid == PTOP_NAMES_PID)
		append_ptop_record(self, &record);
	else
		append_wire(self, &record);
}

/* From here on the layouts of the records cannot change. perf needs at least one event. */
static void fix_events(struct writer *self)
{
	static const struct event_record NOTHING = {
		.name = "dummy",
		.attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}};
	if (self->events_fixed)
		return;
	if (!self->attrs.events.count)
		attrs_add_event(&self->attrs, &NOTHING);
	attrs_fix(&self->attrs);
	self->events_fixed = true;
}

static void add_event(struct writer *self, uint32_t number, const struct event_record *event)
{
	attrs_add_event(&self->attrs, event);
	*map_at(&self->uncounted_events, number) = event->lends_addresses;
	if (event_role(event->kind)->imported)
		self->copies_left = FOLDED_COPY_LIMIT;
	const uint64_t gone = event->stored_fields & ~attr_of(self, number)->sample_type;
	if (gone & PERF_SAMPLE_STACK_USER)
		leave_out(self, "the stack copies and their registers, which --keep-stacks keeps");
	if (gone & PERF_SAMPLE_READ)
		leave_out(self, "the counter readings, whose growth is written as samples");
	if (gone & PERF_SAMPLE_AUX)
		leave_out(self, "the hardware trace");
	if (gone >= PERF_SAMPLE_WEIGHT_STRUCT << 1)
		leave_out(self, "sample fields that ptop does not know");
}

static void append_verbatim(struct writer *self, const struct record *record)
{
	const struct verbatim_record *verbatim = &record->verbatim;
	const struct destination *destination = &self->destination;
	if (verbatim->kind == VERBATIM_LEFT_OUT) {
		leave_out(self, verbatim->bytes);
	} else if (verbatim->kind == VERBATIM_FEATURE) {
		/* A late build-id is in its mapping's record too. */
		const bool late = destination->streams && destination->begun;
		if (late ? verbatim->number != FEATURE_BUILD_ID
			 : !attrs_add_section(&self->attrs, verbatim, destination->streams))
			leave_out(self, "header sections that only a file can hold");
	} else if (verbatim->number < FILE_RECORD_ATTR) {
		fix_events(self);
		append_wire(self, record);
	} else {
		wire_encode(&self->kernel_records, &(struct perf_event_attr){0}, record, NULL);
	}
}

static bool append_event(struct writer *self, const struct record *record)
{
	const size_t count = self->attrs.events.count;
	if (record->event > count || (record->event == count && self->events_fixed))
		return error_set(&self->failure,
				 "cannot write the recording to %s: the event %s was announced "
				 "after the first records.",
				 self->destination.name, record->description.name);
	if (record->event == count)
		add_event(self, record->event, &record->description);
	append_ptop_record(self, record);
	return true;
}

static bool append_record(struct writer *self, const struct record *record)
{
	if (record->kind != RECORD_RUN && record->kind != RECORD_EVENT &&
	    record->kind != RECORD_NOTICE && record->kind != RECORD_VERBATIM)
		fix_events(self);
	switch (record->kind) {
	case RECORD_VERBATIM:
		append_verbatim(self, record);
		break;
	case RECORD_RUN:
		attrs_set_run(&self->attrs, &record->run);
		append_ptop_record(self, record);
		break;
	case RECORD_EVENT:
		return append_event(self, record);
	case RECORD_SAMPLE:
		append_sample(self, *record);
		break;
	case RECORD_LOSS:
		append_loss(self, *record);
		break;
	case RECORD_MMAP:
		append_mmap(self, *record);
		break;
	case RECORD_SWITCH:
		if (self->attrs.switch_events && !record->context_switch.rebuilt)
			append_wire(self, record);
		else
			append_ptop_record(self, record);
		break;
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		append_wire(self, record);
		break;
	default:
		append_ptop_record(self, record);
	}
	return true;
}

static bool report_failure(const struct writer *self, struct error *error)
{
	if (self->failed)
		*error = self->failure;
	return !self->failed;
}

static void commit(struct writer *self, bool last)
{
	if (!self->attrs.events.count)
		return;
	finish_bundle(self);
	if (self->failed || !self->records.count)
		return;
	fix_events(self);
	self->failed = !destination_commit(&self->destination, &self->attrs, &self->records,
					   self->samples, last, &self->failure);
	self->records.count = 0;
	frame_writer_forget(&self->named_frames);
	self->committed_ns = clock_now_ns();
}

static void commit_when_due(struct writer *self)
{
	const size_t limit = self->attrs.compressed ? COMPRESSED_COMMIT_BYTES : COMMIT_BYTES;
	if (self->events_fixed && (self->records.count + self->kernel_records.count >= limit ||
				   clock_now_ns() - self->committed_ns >= COMMIT_NS))
		commit(self, false);
}

static bool flush(struct sink *sink, struct error *error)
{
	struct writer *self = (struct writer *)sink;
	commit(self, false);
	return report_failure(self, error);
}

static bool write_record(struct sink *sink, const struct record *record, struct error *error)
{
	struct writer *self = (struct writer *)sink;
	if (!self->failed && !append_record(self, record))
		self->failed = true;
	commit_when_due(self);
	return report_failure(self, error);
}

static void append_ending(struct writer *self)
{
	fix_events(self);
	if (self->ring_lost) {
		/* `perf report` takes its total from here, as `perf record` ends with the same. */
		struct record total = record_of(RECORD_LOSS, 0);
		total.loss = (struct loss_record){.cause = LOSS_HARDWARE, .count = self->ring_lost};
		append_wire(self, &total);
	}
	const struct record end = record_of(RECORD_END_OF_FILE, 0);
	append_ptop_record(self, &end);
}

static bool close_writer(struct sink *sink, struct error *error)
{
	struct writer *self = (struct writer *)sink;
	append_ending(self);
	commit(self, true);
	const bool closed = destination_close(&self->destination, error);
	const bool written = report_failure(self, error);
	attrs_deinit(&self->attrs);
	buffer_deinit(&self->records);
	bundle_writer_deinit(&self->bundle);
	buffer_deinit(&self->kernel_records);
	buffer_deinit(&self->short_chain);
	frame_writer_deinit(&self->named_frames);
	map_deinit(&self->uncounted_events);
	free(self);
	return closed && written;
}

struct sink *writer_open(const struct writer_options *options, struct error *error)
{
	struct writer *self = NEW(struct writer);
	self->sink = (struct sink){.write = write_record, .flush = flush, .close = close_writer};
	self->attrs.compressed = options->compress;
	self->attrs.keep_stacks = options->keep_stacks;
	self->attrs.switch_events = options->switch_events;
	self->chain_frames = options->chain_frames ?: USUAL_CHAIN_FRAMES;
	self->copies_left = UINT64_MAX;
	self->tally = options->tally ?: &self->default_tally;
	if (destination_open(&self->destination, options->path, options->needs_reader, error))
		return &self->sink;
	destination_close(&self->destination, &(struct error){0});
	free(self);
	return NULL;
}
