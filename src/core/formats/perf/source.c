/* A perf.data as a source. A file of ptop's own is in order already and describes itself, so its
 * records pass straight through. */
#include "core/formats/perf/importer.h"
#include "core/formats/ptop/bundle.h"
#include "core/formats/ptop/frame_table.h"
#include "core/formats/readers.h"

/* The most that a pipe and the input's window can hold. */
#define PIPE_BYTES (2 * MIB)

enum origin {
	ORIGIN_UNDECIDED,
	ORIGIN_PTOP,
	ORIGIN_OTHER_TOOL
};

struct perf_source {
	struct source source;
	struct input input;
	struct scanner scanner;
	struct perf_features features;
	struct importer importer;
	enum origin origin;
	struct bundle_reader bundle;
	struct sample_record extra; /* For ptop's next sample. */
	struct buffer extra_chain;
	struct frame_reader named_frames;
	struct wire_details details;
	bool finalised;
	bool unreleased_version;
	uint64_t stop_position; /* UNKNOWN until it is asked to stop. */
	bool stopped;
	bool ended;
	bool run_emitted;
	size_t notices_emitted;
	const char *damage_notice;
	bool holding;
	struct record held; /* Read, and waiting for the metadata that must precede it. */
};

static const struct sample_record NO_EXTRA = {.count = UNKNOWN, .period = UNKNOWN};

static void take_named_frames(struct perf_source *self, struct sample_record *sample)
{
	self->importer.unreadable += !frame_reader_unpack(&self->named_frames, sample);
}

/* Puts the pieces that came before an item in front of its own chain. */
static void join_chain(struct perf_source *self, struct sample_record *item)
{
	struct buffer *joined = &self->extra_chain;
	if (self->extra.end != STACK_TRUNCATED || joined->count > SAMPLE_CHAIN_LIMIT * WIRE_WORD)
		joined->count = 0;
	buffer_append(joined, item->chain, item->chain_length * sizeof *item->chain);
	item->chain = (const void *)joined->items;
	item->chain_length = (uint32_t)(joined->count / WIRE_WORD);
}

static void keep_for_next_sample(struct perf_source *self, struct sample_record *item)
{
	if (item->named_frames_bytes) {
		frame_reader_add_piece(&self->named_frames,
				       cursor_over(item->named_frames, item->named_frames_bytes));
		return;
	}
	join_chain(self, item);
	self->extra = *item;
}

static bool next_ptop_record(struct perf_source *self, struct record *record)
{
	while (bundle_next(&self->bundle, record)) {
		self->finalised = record->kind == RECORD_END_OF_FILE;
		const bool has_event = record->event < self->features.format.attrs.count;
		if (record->kind == RECORD_SAMPLE && !has_event) {
			keep_for_next_sample(self, &record->sample);
			continue;
		}
		if (record->kind == RECORD_SAMPLE) {
			record->sample.count = 0;
			join_chain(self, &record->sample);
			self->extra = NO_EXTRA;
			take_named_frames(self, &record->sample);
		}
		const bool is_useless = self->finalised ||
					(record->kind == RECORD_EVENT && !has_event) ||
					(record->kind == RECORD_RUN && self->run_emitted);
		if (!is_useless)
			return true;
	}
	return false;
}

/* One of the kernel's kinds of record, in a file of ptop's own. */
static bool decode_kernel_record(struct perf_source *self, const struct raw_record *raw,
				 struct record *record)
{
	bundle_pass_kernel_record(&self->bundle);
	if (!wire_decode(&self->features.format, raw->bytes, raw->header.size, record,
			 &self->details) ||
	    (record->kind == RECORD_SAMPLE && record->event == NO_ID)) {
		self->importer.unreadable++;
		return false;
	}
	/* It is there for samply, and an MMAP2 follows. */
	if (raw->header.type == PERF_RECORD_MMAP)
		return false;
	/* Kernel symbols and losses are there for perf. ptop's own records say more. */
	if (record->kind == RECORD_UNDECODED || record->kind == RECORD_SYMBOL)
		importer_make_verbatim(record, &self->details);
	if (record->kind != RECORD_SAMPLE)
		return record->kind != RECORD_LOSS;
	struct sample_record *sample = &record->sample;
	sample->end = (record->misc & PTOP_STACK_END_MASK) >> PTOP_STACK_END_SHIFT;
	record->misc &= (uint16_t)~PTOP_STACK_END_MASK;
	sample->count = self->extra.count <= SAMPLE_COUNT_LIMIT ? self->extra.count : 1;
	sample->details = &self->details;
	sample->derived = self->extra.derived;
	if (self->extra.period != UNKNOWN)
		sample->period = self->extra.period;
	if (self->extra.chain_length) {
		sample->chain = self->extra.chain;
		sample->chain_length = self->extra.chain_length;
	}
	self->extra = NO_EXTRA;
	take_named_frames(self, sample);
	return true;
}

static void take_bundle(struct perf_source *self, const struct raw_record *raw)
{
	const uint32_t version = raw->header.misc & PTOP_VERSION_MASK;
	if (self->origin == ORIGIN_UNDECIDED && version < PTOP_VERSION) {
		self->unreleased_version = self->ended = true;
		return;
	}
	if (self->origin == ORIGIN_UNDECIDED && version > PTOP_VERSION) {
		self->origin = ORIGIN_OTHER_TOOL;
		features_notice(
			&self->features,
			"A newer ptop wrote this recording (format %u). Its samples are read, "
			"but not its saved names and measurements: upgrade ptop for those.",
			version);
	}
	if (self->origin == ORIGIN_OTHER_TOOL)
		return;
	self->origin = ORIGIN_PTOP;
	self->importer.unreadable += !bundle_load(&self->bundle, raw_body(raw));
}

/* True if the raw record gives a record at once. */
static bool take_raw(struct perf_source *self, const struct raw_record *raw, struct record *record)
{
	const struct perf_event_header *header = &raw->header;
	if (header->type < FILE_RECORD_ATTR) {
		/* The first of its own records may be lost to damage. */
		if (self->origin == ORIGIN_UNDECIDED && self->scanner.verifier.has_checksums)
			self->origin = ORIGIN_PTOP;
		if (self->origin == ORIGIN_PTOP)
			return decode_kernel_record(self, raw, record);
		self->origin = ORIGIN_OTHER_TOOL;
		importer_add(&self->importer, raw);
	} else if (header->type == FILE_RECORD_ROUND) {
		order_end_round(&self->importer.order);
	} else if (header->type == PTOP_RECORD_TYPE &&
		   (header->misc & ~PTOP_VERSION_MASK) == PTOP_MARK) {
		take_bundle(self, raw);
	} else {
		features_take_record(&self->features, raw);
	}
	return false;
}

static void notice_damage(struct perf_source *self)
{
	CLEANUP(buffer_deinit) struct buffer damage = {0};
	verifier_describe_damage(&self->scanner.verifier, &damage);
	if (damage.count)
		features_notice(&self->features, "%s", buffer_text(&damage));
	if (verifier_lost_data(&self->scanner.verifier))
		self->damage_notice = *ARRAY_LAST(&self->features.notices.texts);
	/* A recorder that still runs writes over them. */
	if (self->features.damaged_features && self->scanner.verifier.saw_last)
		features_notice(&self->features,
				"The original file is damaged in its closing sections, "
				"which only other tools need. They were left out.");
	if (self->importer.unreadable)
		features_notice(&self->features, "Damaged records were skipped: %s in all.",
				units_count(self->importer.unreadable).text);
}

static bool lacks_ending(const struct perf_source *self)
{
	const struct verifier *verifier = &self->scanner.verifier;
	if (verifier->has_checksums)
		return !verifier->gap_bytes && (!verifier->saw_last || verifier->cut);
	return self->origin == ORIGIN_PTOP && !self->finalised;
}

static void notice_what_was_missing(struct perf_source *self)
{
	struct perf_features *features = &self->features;
	const struct scanner *scanner = &self->scanner;
	const struct input *input = &self->input;
	notice_damage(self);
	if (self->stopped) {
		features_notice(features,
				"Reading was stopped after %s, before the recording ended.",
				units_bytes(input->position).text);
		return;
	}
	if (input->problem)
		features_notice(features, "%s What came before is shown.", input->problem);
	const bool cut = scanner->end == SCAN_CUT_SHORT;
	if (scanner->end == SCAN_DAMAGED)
		features_notice(
			features,
			"The recording is damaged at byte %s. What came before is shown, and "
			"the rest is missing.",
			units_count(input->position).text);
	if (cut && scanner->end_position != UNKNOWN && scanner->end_position > input->position)
		features_notice(
			features,
			"The recording is cut short (truncated): the last %s of its data are "
			"missing. What came before is shown.",
			units_bytes(scanner->end_position - input->position).text);
	else if (features->unfinished || lacks_ending(self))
		features_notice(features,
				"The recording was never finalised: its recorder was killed, "
				"ran out of space or still runs, or the file is truncated. "
				"What it holds is shown, and its end may be missing.");
	else if (cut)
		features_notice(features,
				"The recording is cut short (truncated) within a record. What "
				"came before is shown, and the rest is missing.");
	if (self->origin != ORIGIN_PTOP && !scanner->verifier.has_checksums &&
	    features->lacks_features)
		features_notice(features,
				"The closing sections of the recording are missing or "
				"truncated. Without its build-ids, ptop cannot check that the "
				"binaries here are the ones that ran.");
	else if (features->lacks_features && input->mapped && self->finalised &&
		 !scanner->verifier.skipped_bytes)
		features_notice(features,
				"The original file was cut short (truncated) in its closing "
				"sections, which only other tools need. No data is missing.");
}

static enum source_result pull(struct perf_source *self, struct record *record)
{
	while (!self->ended) {
		if (self->origin == ORIGIN_PTOP ? next_ptop_record(self, record)
						: importer_next(&self->importer, record))
			return SOURCE_RECORD;
		if (self->importer.ended) {
			notice_what_was_missing(self);
			self->ended = true;
			break;
		}
		struct raw_record raw;
		const enum source_result result = self->input.position < self->stop_position
							  ? scanner_next(&self->scanner, &raw)
							  : SOURCE_IDLE;
		if (result == SOURCE_IDLE && self->stop_position == UNKNOWN)
			return result;
		self->stopped = result == SOURCE_IDLE;
		if (result != SOURCE_RECORD)
			importer_end(&self->importer);
		else if (take_raw(self, &raw, record))
			return SOURCE_RECORD;
	}
	return SOURCE_END;
}

/* Gives a RUN, header section, EVENT or notice that must precede `next`. It is NULL at the end. */
static bool take_metadata(struct perf_source *self, const struct record *next,
			  struct record *record)
{
	struct perf_features *features = &self->features;
	if (next && next->kind == RECORD_RUN)
		return false;
	if (!self->run_emitted) {
		*record = features_describe_run(features);
		return true;
	}
	if (features->verbatim.items.count && verbatim_next(&features->verbatim, record))
		return true;
	size_t due = features->format.attrs.count;
	if (next && next->kind == RECORD_EVENT)
		due = next->event;
	else if (next && next->kind == RECORD_NOTICE)
		due = 0;
	if (features->emitted_events < due) {
		*record = features_describe_event(features, (uint32_t)features->emitted_events);
		return true;
	}
	if (self->notices_emitted == features->notices.texts.count ||
	    (next && next->kind == RECORD_EVENT))
		return false;
	*record = record_of(RECORD_NOTICE, 0);
	record->notice.text = features->notices.texts.items[self->notices_emitted++];
	record->notice.tells_of_damage = record->notice.text == self->damage_notice;
	return true;
}

static enum source_result next_record(struct source *source, struct record *record,
				      struct error *error)
{
	struct perf_source *self = (struct perf_source *)source;
	if (!self->holding) {
		const enum source_result result = pull(self, &self->held);
		if (result == SOURCE_IDLE)
			return result;
		self->holding = result == SOURCE_RECORD;
	}
	if (self->unreleased_version) {
		error_set(error,
			  "cannot read %s: it has ptop's format 1, from before the first release. "
			  "`perf inject -i FILE -o NEW` makes a plain perf.data of it.",
			  self->input.name);
		return SOURCE_FAILED;
	}
	struct perf_features *features = &self->features;
	if (!features->format.attrs.count && !self->stopped && self->ended) {
		error_set(error,
			  "cannot read %s: the perf.data stream is cut short (truncated) or "
			  "damaged before it describes an event. Did its recorder fail?",
			  self->input.name);
		return SOURCE_FAILED;
	}
	if (!take_metadata(self, self->holding ? &self->held : NULL, record)) {
		if (!self->holding)
			return SOURCE_END;
		*record = self->held;
		self->holding = false;
	}
	self->run_emitted = true;
	if (record->kind == RECORD_EVENT) {
		const struct perf_event_attr *stored = &features->format.attrs.items[record->event];
		record->description.stored_fields = stored->sample_type;
		record->description.stored_switches = stored->context_switch;
		features->emitted_events = MAX(features->emitted_events, (size_t)record->event + 1);
	}
	if (record->event >= features->format.attrs.count)
		record->event = NO_ID;
	if (record->cpu < 0 || record->cpu >= LIMIT_CPUS)
		record->cpu = NO_CPU;
	if (record->kind == RECORD_MMAP)
		record->mmap.length = MIN(record->mmap.length, UINT64_MAX - record->mmap.start);
	return SOURCE_RECORD;
}

static void stop(struct source *source)
{
	struct perf_source *self = (struct perf_source *)source;
	const uint64_t collected = self->input.file_size ? 0 : PIPE_BYTES;
	self->stop_position = MIN(self->stop_position, self->input.position + collected);
}

static double progress(const struct source *source)
{
	return input_progress(&((const struct perf_source *)source)->input);
}

static void close_source(struct source *source)
{
	struct perf_source *self = (struct perf_source *)source;
	buffer_deinit(&self->extra_chain);
	frame_reader_deinit(&self->named_frames);
	bundle_reader_deinit(&self->bundle);
	importer_deinit(&self->importer);
	features_deinit(&self->features);
	scanner_deinit(&self->scanner);
	input_deinit(&self->input);
	free(self);
}

struct source *perf_source_open(const struct input *input, struct error *error)
{
	struct perf_source *self = NEW(struct perf_source);
	self->source = (struct source){.next = next_record,
				       .stop = stop,
				       .progress = progress,
				       .close = close_source,
				       .descriptor = input->descriptor};
	self->input = *input;
	self->stop_position = UNKNOWN;
	self->extra = NO_EXTRA;
	self->scanner.input = self->scanner.verifier.input = self->importer.input = &self->input;
	self->importer.features = &self->features;
	features_init(&self->features);
	if (!features_read_header(&self->features, &self->scanner, error)) {
		close_source(&self->source);
		return NULL;
	}
	self->input.waits = false;
	return &self->source;
}
