/* Stacks that mix native, Python-like and kernel frames, from a made-up source. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/analyser/analyser.h"
#include "core/base/file.h"
#include "core/formats/ptop/frame_table.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "core/query/annotate/annotate.h"
#include "core/query/stacks/calls.h"
#include "core/query/stacks/diff.h"
#include "output/export/exports.h"
#include "unit.h"

#define KERNEL_START UINT64_C(0xffffffff81000000)
#define USER PERF_CONTEXT_USER

enum {
	PID = 7,
	START = 0x400000,
	/* Each native function takes 0x100 bytes. */
	MAIN = START + 0x10,
	EVAL = START + 0x110,
	DEFLATE = START + 0x210,
	PREAMBLE_RECORDS = 7,
};

/* Its stacks are main, eval, serve, then perhaps eval and a task, then perhaps deflate and read. */
struct script_source {
	struct source source;
	uint32_t sample_count;
	uint32_t task_count;  /* Each hundred of them has a file. */
	uint32_t lines_added; /* Above `serve`, as in a later version of its file. */
	const char *path;     /* Of serve's file. */
	uint64_t seed;
	uint32_t taken;
	uint64_t chain[8];
	struct buffer frames;
	text_list stacks;       /* What each sample's should read as. */
	uint64_t serve_self[3]; /* By line, from its first. */
	uint64_t serve_total[3];
};

static void describe(struct record *record, uint32_t number)
{
	static const char *const NAMES[] = {"main", "eval", "deflate", "read"};
	record->kind = number < 3
			       ? (enum record_kind[]){RECORD_RUN, RECORD_EVENT, RECORD_MMAP}[number]
			       : RECORD_SYMBOL;
	if (record->kind == RECORD_RUN)
		record->run = (struct run_record){
			.timed = true, .target = "", .host = "", .kernel_release = ""};
	else if (record->kind == RECORD_EVENT)
		record->description = (struct event_record){
			.name = "cpu-clock",
			.attr = {.type = PERF_TYPE_SOFTWARE, .sample_period = 1},
			.call_graph = CALL_GRAPH_FP};
	else if (record->kind == RECORD_MMAP)
		record->mmap = (struct mmap_record){.start = START,
						    .length = 0x1000,
						    .protection = PROT_EXEC,
						    .path = "/none/python"};
	else
		record->symbol = (struct symbol_record){number < 6 ? START + (number - 3) * 0x100
								   : KERNEL_START,
							0x100, NAMES[number - 3], .named = true};
	record->pid = record->tid = number < 6 ? PID : KERNEL_PID;
}

static void make_sample(struct script_source *self, struct record *record)
{
	const uint64_t shape = unit_random(&self->seed) % 6;
	const bool has_task = shape & 1;
	const bool has_deflate = shape >= 2;
	const bool has_read = shape >= 4;
	const uint32_t task = unit_random(&self->seed) % self->task_count;
	const uint32_t step = unit_random(&self->seed) % 3;
	AUTO_FREE char *name = memory_format("task%u", task);
	AUTO_FREE char *file = memory_format("/none/tasks%u.py", task / 100);
	uint32_t length = 0;
	self->frames.count = 0;
	if (has_read) {
		self->chain[length++] = PERF_CONTEXT_KERNEL;
		self->chain[length++] = KERNEL_START + 8;
	}
	self->chain[length++] = USER;
	if (has_deflate)
		self->chain[length++] = DEFLATE;
	if (has_task) {
		named_frames_add(&self->frames, &(struct named_frame){FRAME_INTERPRETED, length,
								      name, file, 10, .line = 11});
		self->chain[length++] = EVAL;
	}
	const uint32_t first_line = 2 + self->lines_added;
	named_frames_add(&self->frames,
			 &(struct named_frame){FRAME_INTERPRETED, length, "serve", self->path,
					       first_line, .line = first_line + step});
	self->chain[length++] = EVAL;
	self->chain[length++] = MAIN;
	record->misc = has_read ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	record->sample = (struct sample_record){.ip = self->chain[1],
						.period = 1,
						.count = 1,
						.chain = self->chain,
						.chain_length = length,
						.end = STACK_COMPLETE,
						.named_frames = self->frames.items,
						.named_frames_bytes = (uint32_t)self->frames.count};
	self->serve_total[step]++;
	self->serve_self[step] += !shape;
	ARRAY_PUSH(&self->stacks,
		   memory_format("main;eval;serve:%u%s%s%s%s%s", first_line + step,
				 has_task ? ";eval;" : "", has_task ? name : "",
				 has_task ? ":11" : "", has_deflate ? ";deflate" : "",
				 has_read ? ";read" : ""));
}

/* Sample N is taken at N microseconds. */
static enum source_result next(struct source *source, struct record *record, struct error *error)
{
	struct script_source *self = (struct script_source *)source;
	(void)error;
	if (self->stacks.count == self->sample_count)
		return SOURCE_END;
	*record = record_of(RECORD_SAMPLE, self->stacks.count * NS_PER_US);
	record->event = 0;
	record->pid = record->tid = PID;
	if (self->taken++ < PREAMBLE_RECORDS)
		describe(record, self->taken - 1);
	else
		make_sample(self, record);
	return SOURCE_RECORD;
}

static struct script_source script_source(uint32_t sample_count, uint32_t task_count)
{
	return (struct script_source){{.next = next, .descriptor = -1},
				      sample_count,
				      task_count,
				      .path = "/none/server.py",
				      .seed = 1};
}

static void script_source_deinit(struct script_source *self)
{
	ARRAY_EACH(stack, &self->stacks)
		free(*stack);
	ARRAY_FREE(&self->stacks);
	buffer_deinit(&self->frames);
}

static struct analyser *analyse(struct source *source, struct sink *sink, uint64_t budget_bytes)
{
	struct error error;
	struct analyser *analyser = analyser_new(
		source, sink,
		&(struct analyser_options){.profile.memory_budget_bytes = budget_bytes});
	while (analyser_step(analyser, &error) == SOURCE_RECORD)
		if (budget_bytes)
			ck_assert_uint_le(profile_bytes(analyser_profile(analyser)),
					  budget_bytes * 3 / 2);
	return analyser;
}

static void append_stack(const struct profile *profile, uint32_t stack, struct buffer *text)
{
	if (stack == STACK_ROOT)
		return;
	append_stack(profile, stacks_parent(&profile->stacks, stack), text);
	const uint32_t frame = stacks_frame(&profile->stacks, stack);
	buffer_format(text, "%s%s", text->count ? ";" : "",
		      code_function_of(&profile->code, frame)->plain_name);
	if (code_traits_of(&profile->code, frame)->has_line)
		buffer_format(text, ":%u", (unsigned)profile->code.frames.items[frame].offset);
}

/* Every sample has the stack that was made for its time. Returns how many there are. */
static size_t check_stacks(struct analyser *analyser, const struct script_source *source)
{
	const struct profile *profile = analyser_profile(analyser);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	ARRAY_EACH(entry, &profile->history.entries) {
		text.count = 0;
		append_stack(profile, entry->stack, &text);
		const char *made = source->stacks.items[entry->time_ns / NS_PER_US];
		if (strcmp(buffer_text(&text), made) != 0)
			ck_abort_msg("%s is not %s", buffer_text(&text), made);
	}
	return profile->history.entries.count;
}

/* They last until the next call. */
static struct queries *fresh_queries(struct analyser *analyser)
{
	static struct queries queries;
	queries_deinit(&queries);
	queries = (struct queries){.profile = analyser_profile(analyser)};
	return &queries;
}

static struct function_table functions_of(struct analyser *analyser)
{
	const struct selection all = selection_all();
	struct function_table table;
	functions_query(fresh_queries(analyser), &all, &table);
	return table;
}

static const struct function_row *row_named(const struct function_table *table, const char *name)
{
	ARRAY_EACH(row, &table->rows)
		if (!strcmp(row->name, name))
			return row;
	ck_abort_msg("no row is named %s", name);
	return NULL;
}

static uint64_t sum_of(const uint64_t lines[3])
{
	return lines[0] + lines[1] + lines[2];
}

START_TEST(frames_keep_their_order_lines_and_totals)
{
	CLEANUP(script_source_deinit) struct script_source source = script_source(3000, 150);
	struct analyser *analyser = analyse(&source.source, NULL, 0);
	ck_assert_uint_eq(check_stacks(analyser, &source), 3000);
	CLEANUP(function_table_deinit) struct function_table table = functions_of(analyser);
	ck_assert_uint_eq(table.rows.count, 4 + 1 + 150);
	const struct function_row *serve = row_named(&table, "serve");
	ck_assert_str_eq(serve->object_name, "server.py");
	ck_assert_str_eq(row_named(&table, "task120")->object_name, "tasks1.py");
	ck_assert_uint_eq(serve->total.samples, 3000);
	ck_assert_uint_eq(serve->self.samples, sum_of(source.serve_self));
	ck_assert_uint_eq(row_named(&table, "eval")->total.samples, 3000);

	const struct selection all = selection_all();
	struct calls calls;
	calls_query(fresh_queries(analyser), &all, serve->function, &calls);
	ck_assert_uint_eq(calls.callers.count, 1);
	ck_assert_str_eq(calls.callers.items[0].name, "eval");
	ck_assert_uint_eq(calls.callees.count, 2);
	calls_deinit(&calls);

	/* The page that ran is the interpreter's, even where a script's frame is the leaf. */
	const struct profile *profile = analyser_profile(analyser);
	ARRAY_EACH(entry, &profile->history.entries) {
		const uint64_t address = profile_address_of(profile, entry);
		ck_assert(address == EVAL || address == DEFLATE || address == KERNEL_START + 8);
	}
	analyser_free(analyser);
}

START_TEST(exports_show_them)
{
	CLEANUP(script_source_deinit) struct script_source source = script_source(200, 1);
	struct analyser *analyser = analyse(&source.source, NULL, 0);
	struct queries *queries = fresh_queries(analyser);
	const struct selection all = selection_all();
	struct error error;
	struct stream out = {0};
	ck_assert(folded_write(queries, &all, &out, &error));
	ck_assert_ptr_nonnull(
		strstr(buffer_text(&out.text), ";main;eval;serve;eval;task0;deflate;read "));
	out.text.count = 0;
	ck_assert(flame_svg_write(queries, &all, &out, &error));
	ck_assert_ptr_nonnull(strstr(buffer_text(&out.text), "task0"));
	out.text.count = 0;
	ck_assert(order_write(queries, &all, &out, &error));
	ck_assert_str_eq(buffer_text(&out.text), "deflate\neval\nmain\n");
	buffer_deinit(&out.text);
	analyser_free(analyser);
}

START_TEST(annotate_counts_each_line_of_a_script)
{
	char path[] = "/tmp/ptop-script-XXXXXX";
	static const char SCRIPT[] = "import zlib\ndef serve():\n    wait()\n    answer()\n";
	AUTO_CLOSE int descriptor = mkstemp(path);
	ck_assert_int_eq(write(descriptor, SCRIPT, strlen(SCRIPT)), strlen(SCRIPT));
	/* Root does not open for a target what is closed to others. */
	static const mode_t MODES[] = {0644, 0600};
	for (size_t mode = 0; mode < COUNT_OF(MODES); mode++) {
		fchmod(descriptor, MODES[mode]);
		CLEANUP(script_source_deinit) struct script_source source = script_source(600, 5);
		source.path = path;
		struct analyser *analyser = analyse(&source.source, NULL, 0);
		CLEANUP(function_table_deinit) struct function_table table = functions_of(analyser);
		const struct selection all = selection_all();
		CLEANUP(annotation_deinit) struct annotation annotation;
		annotate_query(fresh_queries(analyser), &all, row_named(&table, "serve")->function,
			       &annotation);
		ck_assert_uint_eq(annotation.instructions.count, 0);
		ck_assert(annotation.has_text == !mode);
		const struct annotated_line *lines = ARRAY_LAST(&annotation.lines) - 2;
		for (uint32_t step = 0; step < 3; step++) {
			ck_assert_uint_eq(lines[step].number, 2 + step);
			ck_assert_uint_eq(lines[step].heat.self.samples, source.serve_self[step]);
			ck_assert_uint_eq(lines[step].heat.total.samples, source.serve_total[step]);
		}
		ck_assert_pstr_eq(lines[2].text, mode ? NULL : "    answer()");
		analyser_free(analyser);
	}
	unlink(path);
}

START_TEST(diff_finds_a_function_that_has_moved_down_its_file)
{
	CLEANUP(script_source_deinit) struct script_source first = script_source(300, 3);
	CLEANUP(script_source_deinit) struct script_source second = script_source(500, 3);
	second.lines_added = 40;
	second.path = "/none/v2/server.py";
	struct analyser *analysers[] = {analyse(&first.source, NULL, 0),
					analyse(&second.source, NULL, 0)};
	CLEANUP(function_table_deinit) struct function_table before = functions_of(analysers[0]);
	CLEANUP(function_table_deinit) struct function_table after = functions_of(analysers[1]);
	CLEANUP(diff_table_deinit) struct diff_table diff;
	diff_query(&before, &after, &diff);
	ck_assert_uint_eq(diff.rows.count, before.rows.count);
	ARRAY_EACH(row, &diff.rows)
		ck_assert(row->total_before.samples && row->total_after.samples);
	analyser_free(analysers[0]);
	analyser_free(analysers[1]);
}

START_TEST(endless_functions_and_files_stay_within_the_budget)
{
	CLEANUP(script_source_deinit) struct script_source source = script_source(120000, 10000000);
	struct analyser *analyser = analyse(&source.source, NULL, 8 * MIB);
	CLEANUP(function_table_deinit) struct function_table table = functions_of(analyser);
	ck_assert_uint_gt(analyser_profile(analyser)->sweeps, 3);
	ck_assert_uint_eq(table.all.samples, 120000);
	ck_assert_uint_eq(row_named(&table, "serve")->total.samples, 120000);
	ck_assert_uint_eq(row_named(&table, "serve")->self.samples, sum_of(source.serve_self));
	ck_assert_uint_gt(row_named(&table, "[pooled scripts]")->self.samples, 10000);

	/* The newest sample is whole, so no frame was mistaken for one that had been swept. */
	const struct profile *profile = analyser_profile(analyser);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	append_stack(profile, ARRAY_LAST(&profile->history.entries)->stack, &text);
	ck_assert_str_eq(buffer_text(&text), *ARRAY_LAST(&source.stacks));
	analyser_free(analyser);
}

/* Returns a descriptor of the recording, which has no name. */
static int save(struct script_source *source, bool compress)
{
	char folder[] = "/tmp/ptop-frames-XXXXXX";
	AUTO_FREE char *path = memory_format("%s/saved", mkdtemp(folder));
	struct error error;
	struct sink *sink =
		writer_open(&(struct writer_options){.path = path, .compress = compress}, &error);
	analyser_free(analyse(&source->source, sink, 0));
	ck_assert(sink->close(sink, &error));
	const int descriptor = open(path, O_RDWR | O_CLOEXEC);
	unlink(path);
	rmdir(folder);
	return descriptor;
}

static size_t check_replay(int descriptor, const struct script_source *source)
{
	AUTO_FREE char *path = memory_format("/proc/self/fd/%d", descriptor);
	struct error error;
	struct source *reader = reader_open(path, &error);
	ck_assert_msg(reader, "%s", error.message);
	struct analyser *analyser = analyse(reader, NULL, 0);
	const size_t count = check_stacks(analyser, source);
	analyser_free(analyser);
	reader->close(reader);
	return count;
}

START_TEST(a_recording_keeps_them_and_damage_costs_only_its_block)
{
	for (int compress = 0; compress < 2; compress++) {
		CLEANUP(script_source_deinit)
		struct script_source source = script_source(40000, 500);
		AUTO_CLOSE int descriptor = save(&source, compress);
		ck_assert_uint_eq(check_replay(descriptor, &source), 40000);
		ck_assert_int_eq(
			pwrite(descriptor, "damage", 6, lseek(descriptor, 0, SEEK_END) / 2), 6);
		const size_t left = check_replay(descriptor, &source);
		ck_assert_uint_lt(left, 40000);
		ck_assert_uint_gt(left, compress ? 20000 : 38000);
	}
}

static void hand_to_reader(void *reader, struct cursor piece)
{
	ck_assert_uint_lt(piece.left, 40000);
	frame_reader_add_piece(reader, piece);
}

static struct sample_record sample_of(const struct buffer *frames)
{
	return (struct sample_record){.named_frames = frames->items,
				      .named_frames_bytes = (uint32_t)frames->count,
				      .end = STACK_COMPLETE};
}

static void add_long_frames(struct buffer *frames, uint32_t count, uint32_t first_line)
{
	AUTO_FREE char *name = memory_format("%0100000d", 0);
	for (uint32_t index = 0; index < count; index++)
		named_frames_add(frames, &(struct named_frame){FRAME_INTERPRETED, index, name,
							       "a.py", first_line, .line = index});
}

START_TEST(large_stacks_come_back_whole_up_to_the_limit)
{
	CLEANUP(frame_writer_deinit) struct frame_writer writer = {0};
	CLEANUP(frame_reader_deinit) struct frame_reader reader = {0};
	for (uint32_t round = 0; round < 4; round++) {
		CLEANUP(buffer_deinit) struct buffer frames = {0};
		add_long_frames(&frames, round < 3 ? 100 : 200, round);
		struct sample_record sample = sample_of(&frames);
		sample.chain_length = 1000;
		frame_writer_fit(&sample, 8000);
		ck_assert(sample.end == (round < 3 ? STACK_COMPLETE : STACK_TRUNCATED));
		/* No address may stay that called a frame that went. */
		ck_assert_uint_eq(sample.chain_length,
				  round < 3 ? 1000 : 16 * MIB / (frames.count / 200));
		struct sample_record read = {0};
		frame_writer_pack(&writer, &sample, false, hand_to_reader, &reader);
		ck_assert(frame_reader_unpack(&reader, &read));
		ck_assert_uint_eq(read.named_frames_bytes, sample.named_frames_bytes);
		ck_assert(!memcmp(read.named_frames, frames.items, read.named_frames_bytes));
	}
}

START_TEST(frames_that_make_no_sense_break_their_stack)
{
	static const struct {
		const char *bytes;
		size_t size;
	} PIECES[] = {
#define PIECE(text) {text, sizeof(text) - 1}
		PIECE("\0\0\4"),               /* A number that was never defined, */
		PIECE("\0\0\7\6\0\1\1f\0a\0"), /* one that is defined out of turn, */
		PIECE("\0\0\1\6\0\1\1f\0a"),   /* a text with no end, */
		PIECE("\0\xff\xff\xff\xff\x7f\1\6\0\1\1f\0a\0"), /* and a position past 2^32. */
	};
	for (size_t index = 0; index < COUNT_OF(PIECES); index++) {
		CLEANUP(frame_reader_deinit) struct frame_reader reader = {0};
		struct sample_record sample = {.end = STACK_COMPLETE};
		frame_reader_add_piece(&reader,
				       cursor_over(PIECES[index].bytes, PIECES[index].size));
		ck_assert(!frame_reader_unpack(&reader, &sample));
		ck_assert(sample.end == STACK_BROKEN && !sample.named_frames_bytes);
	}
}

START_TEST(a_kind_from_a_later_release_keeps_its_name)
{
	static const char PIECE[] = "\0\0\1\x63\0\1\2f\0a";
	CLEANUP(frame_reader_deinit) struct frame_reader reader = {0};
	struct sample_record sample = {0};
	frame_reader_add_piece(&reader, cursor_over(PIECE, sizeof PIECE));
	ck_assert(frame_reader_unpack(&reader, &sample));
	struct cursor frames = cursor_over(sample.named_frames, sample.named_frames_bytes);
	struct named_frame frame;
	ck_assert(named_frames_next(&frames, &frame) && frame.kind == FRAME_INTERPRETED);
	ck_assert(!strcmp(frame.function, "f") && frame.line == 2);
}

UNIT_TESTS(frames_keep_their_order_lines_and_totals, exports_show_them,
	   annotate_counts_each_line_of_a_script,
	   diff_finds_a_function_that_has_moved_down_its_file,
	   endless_functions_and_files_stay_within_the_budget,
	   a_recording_keeps_them_and_damage_costs_only_its_block,
	   large_stacks_come_back_whole_up_to_the_limit,
	   frames_that_make_no_sense_break_their_stack, a_kind_from_a_later_release_keeps_its_name)
