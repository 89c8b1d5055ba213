/* What a profile holds, saved and opened again, gives the same report. */
#include <sys/mman.h>
#include <unistd.h>

#include "core/analyser/analyser.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "core/model/save.h"
#include "output/report.h"
#include "support/made_up.h"
#include "support/scene.h"
#include "unit.h"

/* One member of the JSON report, or all of it. */
static char *report_of(struct queries *queries, const char *member)
{
	const struct report report = {
		.queries = queries, .selection = selection_all(), .format = REPORT_JSON};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	ck_assert(report_write(&report, &text, &(struct error){0}));
	json_object *root = json_tokener_parse(buffer_text(&text));
	json_object *part = member ? json_object_object_get(root, member) : root;
	ck_assert_ptr_nonnull(part);
	char *result = memory_copy_text(json_object_to_json_string(part));
	json_object_put(root);
	return result;
}

static void expect_same(struct queries *before, struct queries *after, const char *member)
{
	AUTO_FREE char *wanted = report_of(before, member);
	AUTO_FREE char *got = report_of(after, member);
	size_t same = 0;
	while (wanted[same] && wanted[same] == got[same])
		same++;
	const size_t from = same - MIN(same, 200);
	ck_assert_msg(wanted[same] == got[same], "wanted\n%.400s\ngot\n%.400s", wanted + from,
		      got + from);
}

static struct analyser *reopen(const struct profile *profile)
{
	char path[] = "/tmp/ptop-test-XXXXXX";
	close(mkstemp(path));
	struct error error;
	struct sink *sink = writer_open(&(struct writer_options){.path = path}, &error);
	ck_assert_msg(sink && profile_save(profile, sink, &error) && sink->close(sink, &error),
		      "%s", error.message);
	struct source *source = reader_open(path, &error);
	unlink(path);
	ck_assert_msg(source, "%s", error.message);
	struct analyser *analyser = analyser_new(source, NULL, &(struct analyser_options){0});
	while (analyser_step(analyser, &error) == SOURCE_RECORD)
		continue;
	return analyser;
}

static void close_reopened(struct analyser *analyser)
{
	struct source *source = analyser_source(analyser);
	analyser_free(analyser);
	source->close(source);
}

START_TEST(a_run_with_something_in_every_view)
{
	struct scene scene;
	scene_init(&scene);
	struct analyser *after = reopen(scene.profile);
	static const char *const MEMBERS[] = {"duration_ns", "totals",  "events", "stacks",
					      "functions",   "threads", "pages",  "losses",
					      "reads",       "overhead"};
	for (size_t index = 0; index < COUNT_OF(MEMBERS); index++)
		expect_same(&scene.queries, analyser_queries(after), MEMBERS[index]);
	close_reopened(after);
	scene_deinit(&scene);
}

static void add(struct profile *profile, struct record record, int32_t pid, uint64_t time_ns)
{
	record.pid = record.tid = pid;
	record.time_ns = time_ns;
	record.misc = PERF_RECORD_MISC_USER;
	profile_add(profile, &record);
}

/* A shell's child, which calls exec and is gone within one slice of the merged history. */
static void add_short_life(struct profile *profile, int32_t pid, uint64_t time_ns)
{
	static const char *const NAMES[] = {"sh", "cc"};
	static const char *const PATHS[] = {"/nowhere/sh", "/nowhere/cc"};
	const uint64_t start = 0x400000 + (uint64_t)pid % 2 * 0x1000;
	for (size_t step = 0; step < COUNT_OF(NAMES); step++) {
		add(profile, (struct record){.kind = RECORD_COMM, .comm = {NAMES[step], true}}, pid,
		    time_ns++);
		add(profile,
		    (struct record){.kind = RECORD_MMAP,
				    .mmap = {.start = start,
					     .length = 0x1000,
					     .protection = PROT_EXEC,
					     .path = PATHS[step]}},
		    pid, time_ns++);
		add(profile,
		    (struct record){.kind = RECORD_SYMBOL,
				    .symbol = {start, 0x100, NAMES[step], true, NULL, NULL}},
		    pid, time_ns);
		add(profile,
		    (struct record){.kind = RECORD_SAMPLE,
				    .sample = {.ip = start + 8, .period = 100 + step, .count = 1}},
		    pid, time_ns++);
	}
	add(profile, (struct record){.kind = RECORD_EXIT}, pid, time_ns);
}

START_TEST(merged_samples_keep_their_names_and_folded_callers)
{
	struct made_up made_up;
	made_up_init(&made_up, 50, 256 * KIB);
	struct profile *profile = made_up.queries.profile;
	add(profile,
	    (struct record){.kind = RECORD_EVENT,
			    .description = {.name = "samples", .call_graph = CALL_GRAPH_FP}},
	    0, 0);
	for (int32_t pid = 100; pid < 120; pid++) {
		made_up_add(&made_up, 1003);
		add_short_life(profile, pid, ARRAY_LAST(&made_up.samples)->time_ns + 1);
	}
	ck_assert(profile->callers_folded && profile->history.merged_until_ns > 10 * NS_PER_S);
	struct analyser *after = reopen(profile);
	expect_same(&made_up.queries, analyser_queries(after), "totals");
	expect_same(&made_up.queries, analyser_queries(after), "functions");
	close_reopened(after);
	made_up_deinit(&made_up);
}

START_TEST(repeats_do_not_grow_the_journal)
{
	struct profile *profile = profile_new(&(struct profile_options){0});
	for (uint64_t turn = 0; turn < 1000; turn++) {
		add(profile,
		    (struct record){.kind = RECORD_MMAP,
				    .mmap = {.start = 0x1000, .length = 0x1000, .path = "//anon"}},
		    7, turn);
		add(profile,
		    (struct record){.kind = RECORD_COMM, .comm.name = turn % 2 ? "idle" : "busy"},
		    7, turn);
	}
	ck_assert_uint_eq(profile->journal.entries.count, 2);
	ck_assert_str_eq(ARRAY_LAST(&profile->journal.entries)->name, "idle");
	profile_free(profile);
}

UNIT_TESTS(a_run_with_something_in_every_view, merged_samples_keep_their_names_and_folded_callers,
	   repeats_do_not_grow_the_journal)
