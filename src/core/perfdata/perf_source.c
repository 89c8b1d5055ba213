/* A perf.data as a source. A file of ptop's own is in order already and describes itself, so its
 * records pass straight through. */
#include "core/perfdata/bundle.h"
#include "core/perfdata/foreign.h"
#include "core/perfdata/formats.h"

/* The most that a pipe and the input's window can hold. */
#define PIPE_BYTES (2 * MIB)

enum origin {
	ORIGIN_UNDECIDED,
	ORIGIN_PTOP,
	ORIGIN_FOREIGN
};

struct perf_source {
	struct source source;
	struct input input;
	struct scanner scanner;
	struct facts facts;
	struct foreign foreign;
	enum origin origin;
	struct bundle_reader bundle;
	struct sample_record extra; /* For ptop's next sample. */
	struct buffer extra_chain;
	struct wire_details details;
	bool closed_well;
	uint64_t stop_position; /* UNKNOWN until it is asked to stop. */
	bool stopped;
	bool scanned;
	bool ended;
	bool run_told;
	size_t notices_told;
	const char *damage_notice;
	bool holding;
	struct record held; /* Until all that must come before it has. */
};

static const struct sample_record NO_EXTRA = {.count = UNKNOWN, .period = UNKNOWN};

static bool next_own(struct perf_source *self, struct record *record)
{
	while (bundle_next(&self->bundle, record)) {
		self->closed_well = record->kind == RECORD_OTHER;
		if (record->kind == RECORD_SAMPLE &&
		    record->event < self->facts.format.attrs.count) {
			record->sample.count = 0;
			return true;
		}
		if (record->kind == RECORD_SAMPLE) {
			self->extra = record->sample;
			self->extra_chain.count = 0;
			buffer_append(&self->extra_chain, record->sample.chain,
				      record->sample.chain_length * sizeof(uint64_t));
			self->extra.chain = (const void *)self->extra_chain.items;
		} else if (record->kind == RECORD_RUN) {
			if (!self->run_told)
				return true;
		} else if (record->kind == RECORD_EVENT) {
			if (record->event < self->facts.format.attrs.count)
				return true;
		} else if (record->kind != RECORD_OTHER) {
			return true;
		}
	}
	return false;
}

/* One of the kernel's kinds of record, in a file of ptop's own. */
static bool decode_native(struct perf_source *self, const struct raw_record *raw,
			  struct record *record)
{
	bundle_pass_kernel_record(&self->bundle);
	if (!wire_decode(&self->facts.format, raw->bytes, raw->header.size, record,
			 &self->details) ||
	    (record->kind == RECORD_SAMPLE && record->event == NO_ID)) {
		self->foreign.unreadable++;
		return false;
	}
	/* It is there for samply, and an MMAP2 follows. */
	if (raw->header.type == PERF_RECORD_MMAP)
		return false;
	if (record->kind == RECORD_MMAP)
		record->mmap.length = MIN(record->mmap.length, UINT64_MAX - record->mmap.start);
	/* Kernel symbols and losses are there for perf. ptop's own records say more. */
	if (record->kind == RECORD_OTHER || record->kind == RECORD_SYMBOL)
		foreign_make_verbatim(record, &self->details);
	if (record->kind != RECORD_SAMPLE)
		return record->kind != RECORD_LOSS;
	struct sample_record *sample = &record->sample;
	sample->end = (record->misc & OWN_STACK_END_MASK) >> OWN_STACK_END_SHIFT;
	record->misc &= (uint16_t)~OWN_STACK_END_MASK;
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
	return true;
}

static void take_own(struct perf_source *self, const struct raw_record *raw)
{
	const uint32_t version = raw->header.misc & OWN_VERSION_MASK;
	if (self->origin == ORIGIN_UNDECIDED && version > OWN_VERSION) {
		self->origin = ORIGIN_FOREIGN;
		facts_notice(&self->facts,
			     "A newer ptop wrote this recording (format %u). Its samples are read, "
			     "but not its saved names and measurements: upgrade ptop for those.",
			     version);
	}
	if (self->origin == ORIGIN_FOREIGN)
		return;
	self->origin = ORIGIN_PTOP;
	self->foreign.unreadable += !bundle_load(&self->bundle, version, raw_body(raw));
}

/* True if the raw record gives a record at once. */
static bool take_raw(struct perf_source *self, const struct raw_record *raw, struct record *record)
{
	const struct perf_event_header *header = &raw->header;
	if (header->type < FILE_RECORD_ATTR) {
		/* The first of its own records may be lost to damage. */
		if (self->origin == ORIGIN_UNDECIDED && self->scanner.blocks.sealed)
			self->origin = ORIGIN_PTOP;
		if (self->origin == ORIGIN_PTOP)
			return decode_native(self, raw, record);
		self->origin = ORIGIN_FOREIGN;
		foreign_add(&self->foreign, raw);
	} else if (header->type == FILE_RECORD_ROUND) {
		order_end_round(&self->foreign.order);
	} else if (header->type == OWN_RECORD_TYPE &&
		   (header->misc & ~OWN_VERSION_MASK) == OWN_MARK) {
		take_own(self, raw);
	} else {
		facts_take_record(&self->facts, raw);
	}
	return false;
}

static void notice_damage(struct perf_source *self)
{
	CLEANUP(buffer_deinit) struct buffer damage = {0};
	blocks_describe_damage(&self->scanner.blocks, &damage);
	if (damage.count)
		facts_notice(&self->facts, "%s", buffer_text(&damage));
	if (blocks_lost_data(&self->scanner.blocks))
		self->damage_notice = *ARRAY_LAST(&self->facts.notices);
	/* A recorder that still runs writes over them. */
	if (self->facts.damaged_features && self->scanner.blocks.saw_last)
		facts_notice(&self->facts, "The original file is damaged in its closing sections, "
					   "which only other tools need. They were left out.");
	if (self->foreign.unreadable)
		facts_notice(&self->facts, "Damaged records were skipped: %s in all.",
			     units_count(self->foreign.unreadable).text);
}

static bool lacks_ending(const struct perf_source *self)
{
	const struct blocks *blocks = &self->scanner.blocks;
	if (blocks->sealed)
		return !blocks->gap_bytes && (!blocks->saw_last || blocks->cut);
	return self->origin == ORIGIN_PTOP && !self->closed_well;
}

static void notice_what_was_missing(struct perf_source *self)
{
	struct facts *facts = &self->facts;
	const struct scanner *scanner = &self->scanner;
	const struct input *input = &self->input;
	notice_damage(self);
	if (self->stopped) {
		facts_notice(facts, "Reading was stopped after %s, before the recording ended.",
			     units_bytes(input->position).text);
		return;
	}
	if (input->problem)
		facts_notice(facts, "%s What came before is shown.", input->problem);
	const bool cut = scanner->end == SCAN_CUT_SHORT;
	if (scanner->end == SCAN_DAMAGED)
		facts_notice(facts,
			     "The recording is damaged at byte %s. What came before is shown, and "
			     "the rest is missing.",
			     units_count(input->position).text);
	if (cut && scanner->end_position != UNKNOWN && scanner->end_position > input->position)
		facts_notice(facts,
			     "The recording is cut short (truncated): the last %s of its data are "
			     "missing. What came before is shown.",
			     units_bytes(scanner->end_position - input->position).text);
	else if (facts->unfinished || lacks_ending(self))
		facts_notice(facts, "The recording was never finalised: its recorder was killed, "
				    "ran out of space or still runs, or the file is truncated. "
				    "What it holds is shown, and its end may be missing.");
	else if (cut)
		facts_notice(facts, "The recording is cut short (truncated) within a record. What "
				    "came before is shown, and the rest is missing.");
	if (self->origin != ORIGIN_PTOP && !scanner->blocks.sealed && facts->lacks_features)
		facts_notice(facts, "The closing sections of the recording are missing or "
				    "truncated. Without its build-ids, ptop cannot check that the "
				    "binaries here are the ones that ran.");
	else if (facts->lacks_features && input->mapped && self->closed_well &&
		 !scanner->blocks.skipped_bytes)
		facts_notice(facts, "The original file was cut short (truncated) in its closing "
				    "sections, which only other tools need. No data is missing.");
}

static enum source_result scan(struct perf_source *self, struct raw_record *raw)
{
	const enum source_result result = self->input.position < self->stop_position
						  ? scanner_next(&self->scanner, raw)
						  : SOURCE_IDLE;
	self->stopped = result == SOURCE_IDLE && self->stop_position != UNKNOWN;
	return self->stopped ? SOURCE_END : result;
}

static enum source_result pull(struct perf_source *self, struct record *record)
{
	while (!self->ended) {
		if (self->origin == ORIGIN_PTOP ? next_own(self, record)
						: foreign_next(&self->foreign, record))
			return SOURCE_RECORD;
		if (self->scanned) {
			notice_what_was_missing(self);
			self->ended = true;
			break;
		}
		struct raw_record raw;
		const enum source_result result = scan(self, &raw);
		if (result == SOURCE_IDLE)
			return result;
		if (result == SOURCE_END) {
			self->scanned = true;
			foreign_end(&self->foreign);
		} else if (take_raw(self, &raw, record)) {
			return SOURCE_RECORD;
		}
	}
	return SOURCE_END;
}

/* RUN, header facts, EVENTs and notices that are due ahead of `next`, which is NULL at the end. */
static bool introduce(struct perf_source *self, const struct record *next, struct record *record)
{
	struct facts *facts = &self->facts;
	if (next && next->kind == RECORD_RUN)
		return false;
	if (!self->run_told) {
		*record = facts_describe_run(facts);
		return true;
	}
	if (carried_is_due(&facts->carried) && carried_next(&facts->carried, record))
		return true;
	size_t due = facts->format.attrs.count;
	if (next && next->kind == RECORD_EVENT)
		due = next->event;
	else if (next && next->kind == RECORD_NOTICE)
		due = 0;
	if (facts->described < due) {
		*record = facts_describe_event(facts, (uint32_t)facts->described);
		return true;
	}
	if (self->notices_told == facts->notices.count || (next && next->kind == RECORD_EVENT))
		return false;
	*record = record_of(RECORD_NOTICE, 0);
	record->notice.text = facts->notices.items[self->notices_told++];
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
	if (!self->facts.format.attrs.count && !self->stopped && self->ended) {
		error_set(error,
			  "cannot read %s: the perf.data stream is cut short (truncated) or "
			  "damaged before it describes an event. Did its recorder fail?",
			  self->input.name);
		return SOURCE_FAILED;
	}
	if (!introduce(self, self->holding ? &self->held : NULL, record)) {
		if (!self->holding)
			return SOURCE_END;
		*record = self->held;
		self->holding = false;
	}
	self->run_told = true;
	if (record->kind == RECORD_EVENT) {
		const struct perf_event_attr *stored =
			&self->facts.format.attrs.items[record->event];
		record->description.stored_fields = stored->sample_type;
		record->description.stored_switches = stored->context_switch;
		self->facts.described = MAX(self->facts.described, (size_t)record->event + 1);
	}
	if (record->event >= self->facts.format.attrs.count)
		record->event = NO_ID;
	if (record->cpu < 0 || record->cpu >= LIMIT_CPUS)
		record->cpu = NO_CPU;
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
	bundle_reader_deinit(&self->bundle);
	foreign_deinit(&self->foreign);
	facts_deinit(&self->facts);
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
	self->scanner.input = self->scanner.blocks.input = self->foreign.input = &self->input;
	self->foreign.facts = &self->facts;
	facts_init(&self->facts);
	if (!facts_read_header(&self->facts, &self->scanner, error)) {
		close_source(&self->source);
		return NULL;
	}
	self->input.waits = false;
	return &self->source;
}
