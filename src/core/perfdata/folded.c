/* Folded stacks as a source. Each name becomes a symbol at a made-up address of one mapping. */
#include <sys/mman.h>

#include "core/base/intern.h"
#include "core/perfdata/folded_line.h"
#include "core/perfdata/format.h"
#include "core/perfdata/formats.h"

#define FIRST_ADDRESS UINT64_C(0x1000000)
#define MAPPING_BYTES (UINT64_C(1) << 40)

enum {
	PROCESS = 1,
	FUNCTION_BYTES = 16
};

struct folded {
	struct source source;
	struct input input;
	struct text_pool texts;
	struct map address_of_name;
	struct map tid_of_name;
	struct map lone_names; /* A line of one name shows that name to be a function. */
	struct buffer line;
	ARRAY(const char *) names;
	ARRAY(uint64_t) chain;
	ARRAY(struct record) queue;
	size_t next_queued;
	uint64_t line_number;
	uint64_t malformed;
	uint64_t first_malformed;
	uint64_t stacks;
	uint64_t counted_twice;
	bool rounded;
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

/* Takes over `text`. */
static void queue_notice(struct folded *self, char *text)
{
	queue(self, RECORD_NOTICE, PROCESS)->notice.text = intern_text(&self->texts, text);
	free(text);
}

static void queue_introduction(struct folded *self)
{
	queue(self, RECORD_RUN, PROCESS)->run = (struct run_record){
		.start_ns = UNKNOWN, .target = "folded stacks", .host = "", .kernel_release = ""};
	struct record *event = queue(self, RECORD_EVENT, PROCESS);
	event->event = 0;
	event->description = (struct event_record){.name = FOLDED_EVENT_NAME,
						   .requested = FOLDED_EVENT_NAME,
						   .attr = {.type = PERF_TYPE_RAW,
							    .sample_period = 1,
							    .sample_type = FOLDED_SAMPLE_TYPE},
						   .call_graph = CALL_GRAPH_FP};
	queue(self, RECORD_MMAP, PROCESS)->mmap =
		(struct mmap_record){.start = FIRST_ADDRESS,
				     .length = MAPPING_BYTES,
				     .protection = PROT_READ | PROT_EXEC,
				     .path = FOLDED_STACKS_PATH};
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

static uint64_t function_named(struct folded *self, const char *name)
{
	uint64_t *address = map_at(&self->address_of_name, (uintptr_t)name);
	if (!*address) {
		*address = FIRST_ADDRESS + self->address_of_name.count * FUNCTION_BYTES;
		queue(self, RECORD_SYMBOL, PROCESS)->symbol = (struct symbol_record){
			.start = *address, .size = FUNCTION_BYTES, .name = name, .named = true};
	}
	/* In the middle, so that it serves as a return address too. */
	return *address + FUNCTION_BYTES / 2;
}

static enum stack_end end_marked_by(const char *name)
{
	if (!strcmp(name, "[truncated]"))
		return STACK_TRUNCATED;
	return strcmp(name, "[broken]") ? STACK_COMPLETE : STACK_BROKEN;
}

static void split_names(struct folded *self, struct cursor stack)
{
	self->line.count = self->names.count = 0;
	buffer_append(&self->line, stack.next, stack.left);
	ARRAY_PUSH(&self->line, '\0');
	char *rest = (char *)self->line.items;
	for (const char *name; (name = strsep(&rest, ";"));)
		if (*name || !self->names.count)
			ARRAY_PUSH(&self->names,
				   intern_text(&self->texts, *name ? name : "[unknown]"));
	if (self->names.count == 1)
		*map_at(&self->lone_names, (uintptr_t)self->names.items[0]) = true;
}

/* So that the order of a short file's lines does not matter. */
static void find_lone_names(struct folded *self)
{
	const struct cursor ready = input_peek(&self->input, FOLDED_SNIFF_BYTES);
	struct cursor start = cursor_over(ready.next, MIN(ready.left, FOLDED_SNIFF_BYTES));
	const bool whole = self->input.ended && start.left == ready.left;
	for (struct cursor text; folded_take_line(&start, whole, &text);) {
		const struct folded_line line = folded_parse(text);
		if (line.kind == FOLDED_STACK)
			split_names(self, line.stack);
	}
}

static void queue_stack(struct folded *self, const struct folded_line *line)
{
	split_names(self, line->stack);
	const char *const *names = self->names.items;
	const size_t count = self->names.count;
	const int32_t tid = thread_named(self, names[0]);
	const enum stack_end end = count > 2 ? end_marked_by(names[1]) : STACK_COMPLETE;
	size_t root = end == STACK_COMPLETE ? 1 : 2;
	const bool starts_over =
		count > 1 &&
		(names[0] == names[1] || (!strcmp(names[0], "main") && folded_is_root(names[1])));
	if (root == 1 && !starts_over &&
	    (map_get(&self->lone_names, (uintptr_t)names[0]) || folded_names_function(names[0])))
		root = 0;
	self->chain.count = 0;
	ARRAY_PUSH(&self->chain, PERF_CONTEXT_USER);
	for (size_t index = count; index > root; index--)
		ARRAY_PUSH(&self->chain, function_named(self, names[index - 1]));
	if (!root)
		*ARRAY_LAST(&self->chain) -= FUNCTION_BYTES / 2 - FOLDED_THREAD_OFFSET;
	for (uint64_t left = line->count, part; left; left -= part) {
		part = MIN(left, UINT32_MAX);
		struct record *record = queue(self, RECORD_SAMPLE, tid);
		record->event = 0;
		record->sample = (struct sample_record){.ip = self->chain.items[1],
							.period = part,
							.count = part,
							.chain = self->chain.items,
							.chain_length = (uint32_t)self->chain.count,
							.end = end};
	}
}

static void queue_ending(struct folded *self)
{
	self->ended = true;
	if (self->malformed)
		queue_notice(self, memory_format("Lines that do not end in a space and a count "
						 "were skipped: %s in all, the first at line %s.",
						 units_count(self->malformed).text,
						 units_count(self->first_malformed).text));
	if (self->stacks > 1 && self->counted_twice == self->stacks)
		queue_notice(
			self,
			memory_format(
				"Every line ends in two numbers, as in a differential file. The "
				"last is taken as the count, and the other as part of a name. To "
				"compare two runs, give `ptop diff` a file for each."));
	if (self->rounded)
		queue_notice(
			self,
			memory_format("Counts with a fraction were rounded to whole samples."));
	if (self->input.problem)
		queue_notice(self,
			     memory_format("%s What came before is shown.", self->input.problem));
	if (self->stopped)
		queue_notice(self, memory_format("Reading was stopped after line %s.",
						 units_count(self->line_number).text));
}

static enum source_result read_line(struct folded *self, struct error *error)
{
	struct input *input = &self->input;
	struct cursor text;
	for (size_t wanted = 1;;) {
		const struct cursor ready = input_peek(input, wanted);
		struct cursor rest = cursor_over(ready.next, MIN(ready.left, LIMIT_LINE_BYTES));
		const size_t offered = rest.left;
		/* A last line that was cut could hold half a count. */
		if (folded_take_line(&rest,
				     input->ended && !input->problem && offered == ready.left,
				     &text)) {
			input_skip(input, offered - rest.left);
			break;
		}
		if (offered == LIMIT_LINE_BYTES) {
			error_set(error,
				  "cannot read %s: line %s is longer than %s, the limit for a "
				  "folded stack.",
				  input->name, units_count(self->line_number + 1).text,
				  units_bytes(LIMIT_LINE_BYTES).text);
			return SOURCE_FAILED;
		}
		if (input->ended || ready.left < wanted)
			return input->ended ? SOURCE_END : SOURCE_IDLE;
		wanted = ready.left + 1;
	}
	self->line_number++;
	const struct folded_line line = folded_parse(text);
	if (line.kind == FOLDED_MALFORMED && !self->malformed++)
		self->first_malformed = self->line_number;
	self->stacks += line.kind == FOLDED_STACK;
	self->counted_twice += line.kind == FOLDED_STACK && line.counted_twice;
	self->rounded |= line.kind == FOLDED_STACK && line.rounded;
	if (line.kind == FOLDED_STACK && line.count)
		queue_stack(self, &line);
	return SOURCE_RECORD;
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
	text_pool_deinit(&self->texts);
	map_deinit(&self->address_of_name);
	map_deinit(&self->tid_of_name);
	map_deinit(&self->lone_names);
	buffer_deinit(&self->line);
	ARRAY_FREE(&self->names);
	ARRAY_FREE(&self->chain);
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
	self->input.waits = false;
	find_lone_names(self);
	queue_introduction(self);
	return &self->source;
}
