/* A made-up run goes both to a file and to a backlog. What the backlog saves must read as that file
 * does: whole if it fitted, and otherwise from the cut on. */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/views.h"
#include "core/analyser/analyser.h"
#include "core/backlog/backlog.h"
#include "core/backlog/checkpoint.h"
#include "core/formats/input.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "core/model/code/saved_symbols.h"
#include "core/query/time/overhead.h"
#include "core/query/time/threads.h"
#include "output/report.h"
#include "support/workday.h"
#include "unit.h"

#define SMALL_CAP_BYTES (1 * MIB)

struct rig {
	char whole_path[32];
	char saved_path[32];
	struct backlog *backlog;
	struct backlog_extent extent;
};

struct opened {
	struct source *source;
	struct analyser *analyser;
	struct queries queries;
};

static struct sink *open_writer(char *path)
{
	struct error error;
	static const char TEMPLATE[] = "/tmp/ptop-test-XXXXXX";
	memcpy(path, TEMPLATE, sizeof TEMPLATE);
	close(mkstemp(path));
	unlink(path);
	struct sink *sink = writer_open(&(struct writer_options){.path = path}, &error);
	ck_assert_msg(sink, "%s", error.message);
	return sink;
}

static void save(struct rig *rig)
{
	struct error error;
	struct sink *file = open_writer(rig->saved_path);
	ck_assert_msg(backlog_save(rig->backlog, file, &rig->extent, &error) &&
			      file->close(file, &error),
		      "%s", error.message);
}

static void analyse(struct source *source, struct sink *file, struct backlog *backlog)
{
	struct error error;
	struct analyser *analyser = analyser_new(source, file, &(struct analyser_options){0});
	analyser_add_sink(analyser, backlog_sink(backlog));
	while (analyser_step(analyser, &error) == SOURCE_RECORD)
		continue;
	analyser_free(analyser);
	source->close(source);
}

static struct rig record_and_save(struct workday day, size_t cap_bytes)
{
	struct rig rig = {.backlog = backlog_new(cap_bytes, false)};
	struct sink *file = open_writer(rig.whole_path);
	analyse(workday_open(day), file, rig.backlog);
	ck_assert(file->close(file, &(struct error){0}));
	save(&rig);
	return rig;
}

static void rig_deinit(struct rig *rig)
{
	backlog_free(rig->backlog);
	unlink(rig->whole_path);
	unlink(rig->saved_path);
}

static struct opened open_file(const char *path)
{
	struct error error;
	struct opened opened = {.source = reader_open(path, &error)};
	ck_assert_msg(opened.source, "%s", error.message);
	opened.analyser = analyser_new(opened.source, NULL, &(struct analyser_options){0});
	while (analyser_step(opened.analyser, &error) == SOURCE_RECORD)
		continue;
	opened.queries.profile = analyser_profile(opened.analyser);
	return opened;
}

static void close_file(struct opened *opened)
{
	queries_deinit(&opened->queries);
	analyser_free(opened->analyser);
	opened->source->close(opened->source);
}

static char *report_of(struct opened *opened)
{
	const struct report report = {.queries = &opened->queries,
				      .selection = selection_all(),
				      .format = REPORT_JSON,
				      .sections = views_section};
	struct stream stream = {0};
	ck_assert(report_write(&report, &stream, &(struct error){0}));
	buffer_text(&stream.text);
	return (char *)stream.text.items;
}

static void expect_same_text(const char *wanted, const char *got)
{
	size_t same = 0;
	while (wanted[same] && wanted[same] == got[same])
		same++;
	const size_t from = same - MIN(same, 200);
	ck_assert_msg(wanted[same] == got[same], "wanted\n%.400s\ngot\n%.400s", wanted + from,
		      got + from);
}

START_TEST(under_the_cap_it_reports_as_the_file_of_the_run)
{
	CLEANUP(rig_deinit)
	struct rig rig = record_and_save((struct workday){.seed = 1, .turns = 20000}, 64 * MIB);
	ck_assert(!rig.extent.is_cut);
	CLEANUP(close_file) struct opened whole = open_file(rig.whole_path);
	CLEANUP(close_file) struct opened saved = open_file(rig.saved_path);
	AUTO_FREE char *wanted = report_of(&whole);
	AUTO_FREE char *got = report_of(&saved);
	ck_assert_ptr_nonnull(strstr(wanted, "jitted"));
	expect_same_text(wanted, got);
}

/* All that a view can show of a sample. */
static void describe_entry(const struct profile *profile, const struct entry *entry,
			   uint64_t from_ns, struct buffer *out)
{
	const struct sample_context *context = history_context(&profile->history, entry);
	const struct thread *thread = &profile->tasks.threads.items[context->thread];
	const uint64_t address = profile_address_of(profile, entry);
	const struct backing_record *backing =
		backings_find(&profile->backings, context->mapping, address);
	buffer_format(out, "%ju %d/%d %s %jx %s", (uintmax_t)(entry->time_ns - from_ns),
		      thread->pid, thread->tid, context->thread_name, (uintmax_t)address,
		      backing ? backing->file_system : "");
	for (uint32_t stack = entry->stack; stack != STACK_ROOT;
	     stack = profile->stacks.nodes.items[stack].parent) {
		const struct function *function =
			&profile->code.functions.items[profile_function_of(profile, stack)];
		buffer_format(out, " %s@%s", function->plain_name,
			      profile->code.objects.items[function->object].name);
	}
	buffer_append_text(out, "\n");
}

static char *samples_after(const struct profile *profile, uint64_t from_ns)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	ARRAY_EACH(entry, &profile->history.entries)
		if (entry->samples && entry->time_ns > from_ns)
			describe_entry(profile, entry, from_ns, &text);
	return memory_copy_text(buffer_text(&text));
}

static const struct thread_row *row_of(const struct thread_table *table, int32_t tid)
{
	ARRAY_EACH(row, &table->rows)
		if (row->tid == tid)
			return row;
	ck_abort_msg("no thread %d", tid);
}

static void expect_same_threads(struct queries *whole, struct selection range,
				struct queries *saved)
{
	struct selection all = selection_all();
	all.event = range.event = WORKDAY_WAIT_EVENT;
	CLEANUP(thread_table_deinit) struct thread_table wanted = {0};
	CLEANUP(thread_table_deinit) struct thread_table got = {0};
	threads_query(whole, &range, LEVEL_THREADS, &wanted);
	threads_query(saved, &all, LEVEL_THREADS, &got);
	ck_assert_uint_eq(got.rows.count, wanted.rows.count);
	ck_assert_uint_eq(got.all.samples, wanted.all.samples);
	const uint64_t duration_ns = saved->profile->duration_ns;
	const struct thread_row *sleeper = row_of(&got, WORKDAY_SLEEPER_TID);
	ck_assert_uint_eq(sleeper->times_ns[TIME_BLOCKED], duration_ns);
	ck_assert_uint_eq(sleeper->weight.period, duration_ns);
	ck_assert_uint_eq(sleeper->weight.samples + sleeper->switches, 0);
	ck_assert_str_eq(sleeper->hottest, row_of(&wanted, WORKDAY_SLEEPER_TID)->hottest);
	/* The whole run knows states only to 10 ms at the ends of a range. */
	const struct thread_row *first = row_of(&got, WORKDAY_PID);
	for (size_t state = 0; state < TIME_STATE_COUNT; state++)
		ck_assert_double_eq_tol((double)first->times_ns[state],
					(double)row_of(&wanted, WORKDAY_PID)->times_ns[state],
					10e6);
	ck_assert_uint_eq(first->times_ns[TIME_RUNNING] + first->times_ns[TIME_PREEMPTED] +
				  first->times_ns[TIME_BLOCKED],
			  duration_ns);
}

/* A profile joins close losses, so its figure for a range is only a bound. */
static uint64_t dropped_after(const char *path, uint64_t time_ns)
{
	struct error error;
	struct source *source = reader_open(path, &error);
	uint64_t dropped = 0;
	for (struct record record; source->next(source, &record, &error) == SOURCE_RECORD;)
		dropped += record.kind == RECORD_LOSS && record.time_ns > time_ns
				   ? record.loss.count
				   : 0;
	source->close(source);
	return dropped;
}

static void expect_same_measures(struct queries *whole, struct selection range,
				 struct queries *saved, uint64_t dropped)
{
	const struct selection all = selection_all();
	CLEANUP(overhead_deinit) struct overhead wanted = {0};
	CLEANUP(overhead_deinit) struct overhead got = {0};
	overhead_query(whole, &range, &wanted);
	overhead_query(saved, &all, &got);
	ck_assert_uint_eq(got.summary.thread_count, wanted.summary.thread_count);
	ck_assert_uint_eq(got.summary.process_count, wanted.summary.process_count);
	ck_assert_uint_eq(got.summary.dropped, dropped);
	ck_assert_double_eq_tol(got.summary.cpu_percent, wanted.summary.cpu_percent, 1e-3);
	ck_assert_double_eq_tol(got.summary.cost_percent, wanted.summary.cost_percent, 1e-3);
	ck_assert_double_eq_tol(got.readings[METRIC_FAULTS].value,
				wanted.readings[METRIC_FAULTS].value, 0.2);
	ck_assert_double_eq_tol(got.self_percent, 2, 1e-3);
	ck_assert_double_eq_tol((double)got.summary.throttled_ns,
				0.998 * (double)saved->profile->duration_ns, 3e6);
}

/* perf and samply would list a process for any of the kernel's records that has this pid. */
static void expect_no_made_up_process(const char *path)
{
	struct input input;
	ck_assert(input_open(&input, path, &(struct error){0}));
	struct file_header header;
	memcpy(&header, input.mapped, sizeof header);
	struct cursor data = cursor_over(input.mapped + header.data.offset, header.data.size);
	for (struct perf_event_header record; data.left;) {
		cursor_read(&data, &record, sizeof record);
		struct cursor body = cursor_part(&data, record.size - sizeof record);
		ck_assert(record.type != PERF_RECORD_MMAP2 || cursor_u32(&body) != PTOP_NAMES_PID);
	}
	input_deinit(&input);
}

START_TEST(past_the_cap_the_rest_is_as_in_the_file_of_the_run)
{
	for (uint64_t seed = 1; seed <= 3; seed++) {
		CLEANUP(rig_deinit)
		struct rig rig =
			record_and_save((struct workday){.seed = seed, .turns = 50000 + 170 * seed},
					SMALL_CAP_BYTES);
		ck_assert(rig.extent.is_cut && rig.extent.from_ns && !rig.extent.may_lack_state);
		CLEANUP(close_file) struct opened whole = open_file(rig.whole_path);
		CLEANUP(close_file) struct opened saved = open_file(rig.saved_path);
		const struct profile *all = whole.queries.profile;
		const struct profile *part = saved.queries.profile;
		const uint64_t from_ns = rig.extent.from_ns;
		ck_assert_uint_eq(rig.extent.to_ns, all->duration_ns);
		ck_assert_uint_eq(part->duration_ns, all->duration_ns - from_ns);
		ck_assert_uint_eq(part->run.date_ns, all->run.date_ns + from_ns);
		ck_assert_uint_eq(part->samples + rig.extent.dropped_samples, all->samples);
		ck_assert_uint_gt(part->samples, 1000);
		ck_assert_ptr_nonnull(strstr(part->notices.items[0], "An early warning"));
		ck_assert_ptr_nonnull(
			strstr(part->notices.items[1], backlog_describe_part(&rig.extent).text));
		AUTO_FREE char *wanted = samples_after(all, from_ns);
		AUTO_FREE char *got = samples_after(part, 0);
		expect_same_text(wanted, got);
		ck_assert(strstr(got, "jitted") && strstr(got, "kernel") && strstr(got, "ext4") &&
			  !strstr(got, "unknown"));
		expect_no_made_up_process(rig.saved_path);

		struct selection rest = selection_all();
		rest.from_ns = from_ns + 1;
		expect_same_threads(&whole.queries, rest, &saved.queries);
		expect_same_measures(&whole.queries, rest, &saved.queries,
				     dropped_after(rig.whole_path, all->run.start_ns + from_ns));
	}
}

enum churn {
	CHURN_PROCESSES,
	CHURN_JIT_NAMES,
	CHURN_NEW_FILES,
	CHURN_LOST_EXITS,
	CHURN_MAPPINGS,
	CHURN_NOTICES,
	CHURN_COUNT
};

static void add(struct checkpoint *checkpoint, int32_t pid, struct record record)
{
	record.pid = record.tid = pid;
	checkpoint_add(checkpoint, &record);
}

static void add_code(struct checkpoint *checkpoint, int32_t pid, const char *path, const char *name,
		     uint64_t start)
{
	if (path)
		add(checkpoint, pid,
		    (struct record){
			    .kind = RECORD_MMAP,
			    .mmap = {start, 1 << 30, .protection = PROT_EXEC, .path = path}});
	if (name)
		add(checkpoint, pid,
		    (struct record){.kind = RECORD_SYMBOL,
				    .symbol = {start, 16, name, .named = true}});
}

static void add_turn(struct checkpoint *checkpoint, enum churn churn, uint32_t turn)
{
	const int32_t pid = 10 + (int32_t)turn;
	const uint64_t far = (UINT64_C(2) + turn) << 32;
	AUTO_FREE char *text = memory_format("/nowhere/%u", turn);
	if (churn == CHURN_JIT_NAMES) {
		add_code(checkpoint, 1, NULL, text, (UINT64_C(1) << 32) + turn * UINT64_C(16));
	} else if (churn == CHURN_MAPPINGS) {
		add_code(checkpoint, 1, "//anon", NULL, far);
	} else if (churn == CHURN_NOTICES) {
		add(checkpoint, -1, (struct record){.kind = RECORD_NOTICE, .notice.text = text});
	} else {
		add(checkpoint, pid, (struct record){.kind = RECORD_FORK, .task = {1, 1}});
		add_code(checkpoint, pid, churn == CHURN_NEW_FILES ? text : "/nowhere/cc",
			 "compile", far);
		if (churn != CHURN_LOST_EXITS)
			add(checkpoint, pid, (struct record){.kind = RECORD_EXIT});
		add(checkpoint, 1, (struct record){.kind = RECORD_SWITCH});
	}
}

/* How many objects have this function, in a profile of what the checkpoint restores. */
static size_t objects_with_name(struct checkpoint *checkpoint, const char *name, uint64_t offset)
{
	CLEANUP(chunks_deinit) struct chunks restored = {0};
	CLEANUP(chunks_deinit) struct chunks closed = {0};
	CLEANUP(bundle_reader_deinit) struct bundle_reader reader = {0};
	checkpoint_restore(checkpoint, &restored);
	chunks_share(&closed, &restored);
	struct profile *profile = profile_new(&(struct profile_options){0});
	while (closed.closed.count) {
		chunk_unpack(chunks_take_oldest(&closed), &reader);
		for (struct record record; bundle_next(&reader, &record);)
			profile_add(profile, &record);
	}
	size_t count = 0;
	struct symbol symbol;
	ARRAY_EACH(object, &profile->code.objects)
		count += object->saved && saved_symbols_find(object->saved, offset, &symbol) &&
			 !strcmp(symbol.name, name);
	profile_free(profile);
	return count;
}

START_TEST(copies_of_a_binary_each_keep_their_names)
{
	CLEANUP(checkpoint_deinit) struct checkpoint checkpoint = {.limit_bytes = MIB};
	for (int32_t pid = 1; pid <= 2; pid++) {
		struct record mapping = {
			.kind = RECORD_MMAP,
			.mmap = {0x1000, 0x1000, .protection = PROT_EXEC,
				 .path = pid == 1 ? "/nowhere/one" : "/nowhere/two",
				 .build_id = {.bytes = {7}, .size = 20}}};
		add(&checkpoint, pid, mapping);
		add_code(&checkpoint, pid, NULL, "serve", 0x1000);
	}
	ck_assert_uint_eq(objects_with_name(&checkpoint, "serve", 0), 2);
}

START_TEST(churn_leaves_a_checkpoint_bounded_and_spares_the_lasting_names)
{
	for (enum churn churn = 0; churn < CHURN_COUNT; churn++) {
		const size_t limit_bytes = churn == CHURN_JIT_NAMES ? 12 * MIB : MIB;
		struct checkpoint *checkpoint = &(struct checkpoint){.limit_bytes = limit_bytes};
		add_code(checkpoint, 1, "/nowhere/server", "serve", 0x1000);
		add_code(checkpoint, 1, "//anon", NULL, UINT64_C(1) << 32);
		size_t most_bytes = 0;
		for (uint32_t turn = 0; turn < (churn == CHURN_JIT_NAMES ? 150000 : 20000);
		     turn++) {
			add_turn(checkpoint, churn, turn);
			most_bytes = MAX(most_bytes, checkpoint->bytes);
		}
		ck_assert_uint_le(most_bytes, limit_bytes);
		ck_assert_msg(checkpoint->overflowed == (churn >= CHURN_LOST_EXITS), "churn %d",
			      churn);
		ck_assert_msg(objects_with_name(checkpoint, "serve", 0) == 1, "churn %d", churn);
		checkpoint_deinit(checkpoint);
	}
}

struct stalled_sink {
	struct sink sink;
	struct backlog *backlog;
	uint64_t samples;
};

static void *keep_another_day(void *backlog)
{
	analyse(workday_open((struct workday){.seed = 2, .turns = 40000}), NULL, backlog);
	return NULL;
}

/* Its first write lasts until another thread has replaced all that the backlog held. */
static bool write_slowly(struct sink *sink, const struct record *record, struct error *error)
{
	struct stalled_sink *self = (struct stalled_sink *)sink;
	(void)error;
	pthread_t thread;
	if (record->kind == RECORD_RUN)
		ck_assert(!pthread_create(&thread, NULL, keep_another_day, self->backlog) &&
			  !pthread_join(thread, NULL));
	self->samples += record->kind == RECORD_SAMPLE ? record->sample.count : 0;
	return true;
}

START_TEST(a_stalled_save_holds_up_no_record_and_loses_none)
{
	CLEANUP(rig_deinit)
	struct rig rig =
		record_and_save((struct workday){.seed = 1, .turns = 5000}, SMALL_CAP_BYTES);
	struct stalled_sink stalled = {{.write = write_slowly}, rig.backlog, 0};
	ck_assert(backlog_save(rig.backlog, &stalled.sink, &rig.extent, &(struct error){0}));
	CLEANUP(close_file) struct opened whole = open_file(rig.whole_path);
	ck_assert(!rig.extent.is_cut);
	ck_assert_uint_eq(stalled.samples, whole.queries.profile->samples);
	unlink(rig.saved_path);
	save(&rig);
	ck_assert_uint_gt(rig.extent.dropped_samples, stalled.samples);
}

UNIT_TESTS(under_the_cap_it_reports_as_the_file_of_the_run,
	   past_the_cap_the_rest_is_as_in_the_file_of_the_run,
	   copies_of_a_binary_each_keep_their_names,
	   churn_leaves_a_checkpoint_bounded_and_spares_the_lasting_names,
	   a_stalled_save_holds_up_no_record_and_loses_none)
