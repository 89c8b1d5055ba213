/* Folded stacks as a source. Each line becomes a sample of named frames, with no address. */
#include <math.h>

#include "core/formats/folded/stack.h"
#include "core/formats/folded/survey.h"
#include "core/formats/readers.h"

/* Below this part of the total, rounding cannot show in any share. */
#define NOTABLE_ROUNDING 1e-4

enum {
	PROCESS = 1
};

struct folded {
	struct source source;
	struct input input;
	struct text_pool notices;
	struct map tid_of_name;
	struct folded_survey survey;
	struct folded_stack stack;
	/* What the stack's first names have shown. */
	int32_t tid;
	enum stack_end end;
	size_t root; /* The level of its outermost function. */
	ARRAY(struct record) queue;
	size_t next_queued;
	uint64_t line_number;
	uint64_t malformed;
	uint64_t first_malformed;
	uint64_t total;
	double remainder; /* What rounding has taken so far. The next line makes up for it. */
	double rounded;
	bool stopped;
	bool ended;
};

static struct record *queue(struct folded *self, enum record_kind kind, int32_t tid)
{
	struct record record = record_of(kind, 0);
	record.misc = PERF_RECORD_MISC_USER;
	record.pid = PROCESS;
	record.tid = tid;
	ARRAY_PUSH(&self->queue, record);
	return ARRAY_LAST(&self->queue);
}

PRINTF_LIKE(2) static void queue_warning(struct folded *self, const char *format, ...)
{
	char text[512];
	FORMAT_INTO(text, format);
	queue(self, RECORD_NOTICE, PROCESS)->notice.text = intern_text(&self->notices, text);
}

static void queue_introduction(struct folded *self)
{
	queue(self, RECORD_RUN, PROCESS)->run = (struct run_record){
		.start_ns = UNKNOWN, .target = "folded stacks", .host = "", .kernel_release = ""};
	struct record *event = queue(self, RECORD_EVENT, PROCESS);
	event->event = 0;
	event->description = (struct event_record){
		.name = "samples",
		.requested = "samples",
		.kind = {ROLE_IMPORTED, UNIT_UNKNOWN},
		.decimals = (uint32_t)self->survey.places,
		/* In a copy, other tools must not take it for an event that they know. */
		.attr = {.type = PERF_TYPE_RAW, .sample_period = 1},
		.call_graph = CALL_GRAPH_FP};
}

static int32_t thread_named(struct folded *self, const char *name)
{
	uint64_t *tid = map_at(&self->tid_of_name, (uintptr_t)name);
	if (!*tid) {
		*tid = self->tid_of_name.count;
		queue(self, RECORD_COMM, (int32_t)*tid)->comm = (struct comm_record){.name = name};
	}
	return (int32_t)*tid;
}

static enum stack_end end_marked_by(const char *name)
{
	if (!strcmp(name, "[truncated]"))
		return STACK_TRUNCATED;
	return strcmp(name, "[broken]") ? STACK_COMPLETE : STACK_BROKEN;
}

static void read_first_names(struct folded *self)
{
	const struct folded_stack *stack = &self->stack;
	const char *first = folded_survey_name(&self->survey, folded_stack_name(stack, 0));
	const char *second =
		stack->levels.count > 1
			? folded_survey_name(&self->survey, folded_stack_name(stack, 1))
			: NULL;
	self->tid = thread_named(self, first);
	self->end = stack->levels.count > 2 ? end_marked_by(second) : STACK_COMPLETE;
	self->root = self->end != STACK_COMPLETE
			     ? 2
			     : !folded_survey_is_code(&self->survey, first, second);
}

static void queue_stack(struct folded *self, struct cursor text, uint64_t count)
{
	/* The third name matters too: a mark counts only with one after it. */
	if (folded_stack_set(&self->stack, text) < 3)
		read_first_names(self);
	const struct cursor frames = folded_stack_frames(&self->stack, self->root);
	struct record *record = queue(self, RECORD_SAMPLE, self->tid);
	record->event = 0;
	record->sample = (struct sample_record){.period = count,
						.count = count,
						.named_frames = frames.next,
						.named_frames_bytes = (uint32_t)frames.left,
						.end = self->end};
}

static void queue_ending(struct folded *self)
{
	self->ended = true;
	if (self->malformed)
		queue_warning(self,
			      "Lines that are not a stack, a space and a count "
			      "were skipped: %s in all, the first at line %s.",
			      units_count(self->malformed).text,
			      units_count(self->first_malformed).text);
	if (self->survey.differential)
		queue_warning(self, "Every line ends in two numbers, as in a differential "
				    "file. The last is taken as the count. To compare two "
				    "runs, give `ptop diff` a file for each.");
	if (self->survey.places)
		queue_warning(self,
			      "The counts have fractions, so each sample here stands "
			      "for %.*f of the file's unit.",
			      self->survey.places, 1 / self->survey.scale);
	if (self->rounded > NOTABLE_ROUNDING * (double)self->total)
		queue_warning(self, "Counts late in the file have more decimals than those "
				    "at its start. They were rounded, with the same sum.");
	if (self->input.problem)
		queue_warning(self, "%s What came before is shown.", self->input.problem);
	if (self->stopped)
		queue_warning(self, "Reading was stopped after line %s.",
			      units_count(self->line_number).text);
}

static bool refuse_line(const struct folded *self, const char *fault, struct error *error)
{
	return error_set(error, "cannot read %s: line %s %s", self->input.name,
			 units_count(self->line_number).text, fault);
}

static bool take_line(struct folded *self, struct cursor text, struct error *error)
{
	self->line_number++;
	struct folded_line line = folded_parse(text);
	if (line.kind == FOLDED_BLANK)
		return true;
	if (line.kind == FOLDED_MALFORMED || folded_survey_is_message(&self->survey, &line)) {
		if (!self->malformed++)
			self->first_malformed = self->line_number;
		return true;
	}
	if (line.kind == FOLDED_AMBIGUOUS)
		return refuse_line(self,
				   "has a count like 1,234, whose comma may mark thousands or "
				   "decimals. Write it as 1234 or 1.234.",
				   error);
	const double scaled = line.count * self->survey.scale;
	if (scaled > (double)SAMPLE_COUNT_LIMIT)
		return refuse_line(self, "has a count above the limit of 2^50. Use a larger unit.",
				   error);
	const double whole = round(scaled);
	self->rounded += fabs(scaled - whole);
	self->remainder += scaled - whole;
	const double carried = MAX(trunc(self->remainder), -whole);
	self->remainder -= carried;
	const uint64_t count = (uint64_t)(whole + carried);
	self->total += count;
	if (self->total > INT64_MAX)
		return refuse_line(self,
				   "takes the sum of the counts above the limit of 2^63. Use a "
				   "larger unit.",
				   error);
	if (self->survey.differential)
		folded_drop_first_count(&line);
	if (count)
		queue_stack(self, line.stack, count);
	return true;
}

static enum source_result read_line(struct folded *self, struct error *error)
{
	struct input *input = &self->input;
	for (size_t wanted = 1;;) {
		const struct cursor ready = input_peek(input, wanted);
		struct cursor rest =
			cursor_over(ready.next, MIN(ready.left, FOLDED_LINE_LIMIT_BYTES));
		const size_t offered = rest.left;
		/* A last line that was cut could hold half a count. */
		const bool whole = input->ended && !input->problem && offered == ready.left;
		struct cursor text;
		if (folded_take_line(&rest, whole, &text)) {
			input_skip(input, offered - rest.left);
			return take_line(self, text, error) ? SOURCE_RECORD : SOURCE_FAILED;
		}
		if (offered == FOLDED_LINE_LIMIT_BYTES) {
			error_set(error,
				  "cannot read %s: line %s is longer than %s, the limit for a "
				  "folded stack.",
				  input->name, units_count(self->line_number + 1).text,
				  units_bytes(FOLDED_LINE_LIMIT_BYTES).text);
			return SOURCE_FAILED;
		}
		if (input->ended || ready.left < wanted)
			return input->ended ? SOURCE_END : SOURCE_IDLE;
		wanted = ready.left + 1;
	}
}

static enum source_result next_folded(struct source *source, struct record *record,
				      struct error *error)
{
	struct folded *self = (struct folded *)source;
	while (self->next_queued == self->queue.count) {
		self->next_queued = self->queue.count = 0;
		if (self->ended)
			return SOURCE_END;
		const enum source_result result =
			self->stopped ? SOURCE_END : read_line(self, error);
		if (result == SOURCE_END)
			queue_ending(self);
		else if (result != SOURCE_RECORD)
			return result;
	}
	*record = self->queue.items[self->next_queued++];
	return SOURCE_RECORD;
}

static void stop_folded(struct source *source)
{
	((struct folded *)source)->stopped = true;
}

static double folded_progress(const struct source *source)
{
	return input_progress(&((const struct folded *)source)->input);
}

static void close_folded(struct source *source)
{
	struct folded *self = (struct folded *)source;
	input_deinit(&self->input);
	text_pool_deinit(&self->notices);
	map_deinit(&self->tid_of_name);
	folded_survey_deinit(&self->survey);
	folded_stack_deinit(&self->stack);
	ARRAY_FREE(&self->queue);
	free(self);
}

struct source *folded_source_open(const struct input *input)
{
	struct folded *self = NEW(struct folded);
	self->source = (struct source){.next = next_folded,
				       .stop = stop_folded,
				       .progress = folded_progress,
				       .close = close_folded,
				       .descriptor = input->descriptor};
	self->input = *input;
	const struct cursor ready = input_peek(&self->input, FOLDED_SURVEY_BYTES + 1);
	folded_survey_init(&self->survey,
			   cursor_over(ready.next, MIN(ready.left, FOLDED_SURVEY_BYTES)),
			   ready.left <= FOLDED_SURVEY_BYTES && !self->input.problem);
	self->input.waits = false;
	queue_introduction(self);
	return &self->source;
}
