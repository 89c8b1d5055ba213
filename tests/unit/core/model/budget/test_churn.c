/* A target that never stops making things stays within the budget, and loses no total. */
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>

#include "core/query/stacks/functions.h"
#include "core/query/time/threads.h"
#include "support/churn.h"
#include "support/scene.h"
#include "unit.h"

enum {
	TURNS = 12000
};
#define BUDGET (2 * MIB)
#define UNLIMITED (4096 * MIB)

static struct profile *new_profile(uint64_t budget_bytes, struct digest_options digest)
{
	return profile_new(
		&(struct profile_options){.memory_budget_bytes = budget_bytes, .digest = digest});
}

static struct churn run(enum churn_kind kind, uint64_t budget_bytes, struct digest_options digest)
{
	struct churn churn = churn_start(kind, new_profile(budget_bytes, digest));
	churn_run(&churn, TURNS);
	return churn;
}

struct totals {
	uint64_t samples, period, threads, processes, thread_rows, process_rows;
	uint64_t running_ns, preempted_ns, blocked_ns, lived_ns, switches, under_main;
};

static struct totals totals_of(struct queries *queries, const struct selection *selection)
{
	CLEANUP(thread_table_deinit) struct thread_table threads;
	CLEANUP(thread_table_deinit) struct thread_table processes;
	CLEANUP(function_table_deinit) struct function_table functions;
	threads_query(queries, selection, LEVEL_THREADS, &threads);
	threads_query(queries, selection, LEVEL_PROCESSES, &processes);
	functions_query(queries, selection, &functions);
	uint32_t counts[2];
	threads_count(queries->profile, threads.range, &counts[0], &counts[1]);
	struct totals totals = {.threads = counts[0], .processes = counts[1]};
	ARRAY_EACH(row, &functions.rows) {
		totals.period += row->self.period;
		totals.under_main += strcmp(row->name, "main") ? 0 : row->total.period;
	}
	ARRAY_EACH(row, &processes.rows)
		totals.process_rows += row->is_pool ? row->pooled : 1;
	ARRAY_EACH(row, &threads.rows) {
		totals.thread_rows += row->is_pool ? row->pooled : 1;
		totals.samples += row->weight.samples;
		totals.running_ns += row->times_ns[TIME_RUNNING];
		totals.preempted_ns += row->times_ns[TIME_PREEMPTED];
		totals.blocked_ns += row->times_ns[TIME_BLOCKED];
		totals.lived_ns += row->lived_ns;
		totals.switches += row->switches;
	}
	return totals;
}

#define EXPECT_SAME(member)                                                                        \
	ck_assert_msg(got.member == wanted.member, "kind %d: " #member " is %ju, not %ju", kind,   \
		      (uintmax_t)got.member, (uintmax_t)wanted.member)

static void expect_totals(enum churn_kind kind, struct totals got, struct totals wanted)
{
	EXPECT_SAME(samples);
	EXPECT_SAME(period);
	EXPECT_SAME(threads);
	EXPECT_SAME(processes);
	EXPECT_SAME(thread_rows);
	EXPECT_SAME(process_rows);
	EXPECT_SAME(running_ns);
	EXPECT_SAME(preempted_ns);
	EXPECT_SAME(blocked_ns);
	EXPECT_SAME(lived_ns);
	EXPECT_SAME(switches);
	EXPECT_SAME(under_main);
}

static void expect_busiest(enum churn_kind kind, struct queries *queries)
{
	const struct selection all = selection_all();
	const bool has_children =
		kind <= CHURN_BINARIES ? kind != CHURN_RENAMES : kind == CHURN_JIT_PROCESSES;
	const bool has_functions = kind >= CHURN_BINARIES && kind != CHURN_DATA &&
				   kind != CHURN_JIT_AREAS && kind != CHURN_MOVING_LIBRARY;
	CLEANUP(thread_table_deinit) struct thread_table threads;
	CLEANUP(function_table_deinit) struct function_table functions;
	threads_query(queries, &all, LEVEL_THREADS, &threads);
	functions_query(queries, &all, &functions);
	size_t busy_threads = 0;
	size_t busy_functions = 0;
	ARRAY_EACH(row, &threads.rows)
		busy_threads += row->tid == CHURN_FIRST_ID + CHURN_BUSY_TURN &&
				row->weight.samples == CHURN_BUSY_SAMPLES;
	ARRAY_EACH(row, &functions.rows) {
		busy_functions +=
			!strcmp(row->name, "work_77") && row->self.samples == CHURN_BUSY_SAMPLES;
		ck_assert_msg(row->named || kind == CHURN_JIT_AREAS || row->function == MARK_FOLDED,
			      "kind %d: %s", kind, row->name);
	}
	ck_assert_msg(busy_threads == has_children && busy_functions == has_functions,
		      "kind %d: %zu, %zu", kind, busy_threads, busy_functions);
}

START_TEST(totals_and_the_busiest_rows_survive_pooling)
{
	const struct selection all = selection_all();
	const struct digest_options none = {0};
	for (enum churn_kind kind = 0; kind < CHURN_KIND_COUNT; kind++) {
		CLEANUP(churn_end) struct churn whole = run(kind, UNLIMITED, none);
		CLEANUP(churn_end) struct churn pooled = run(kind, BUDGET, none);
		ck_assert(!whole.queries.profile->sweeps && pooled.queries.profile->sweeps);
		const struct totals wanted = totals_of(&whole.queries, &all);
		expect_totals(kind, totals_of(&pooled.queries, &all), wanted);
		expect_busiest(kind, &pooled.queries);
	}
}

START_TEST(a_digest_is_exact_for_its_range_and_its_steps)
{
	const struct digest_options digest = {true, 1234 * NS_PER_MS + 3000,
					      7777 * NS_PER_MS + 9000};
	struct selection range = selection_all();
	range.from_ns = digest.from_ns;
	range.to_ns = digest.to_ns;
	for (enum churn_kind kind = 0; kind <= CHURN_BINARIES; kind++) {
		CLEANUP(churn_end) struct churn whole = run(kind, UNLIMITED, digest);
		CLEANUP(churn_end) struct churn pooled = run(kind, BUDGET, digest);
		expect_totals(kind, totals_of(&pooled.queries, &range),
			      totals_of(&whole.queries, &range));
		const uint64_t from_ns = digest.from_ns + NS_PER_S;
		const uint64_t to_ns = from_ns + DIGEST_SHORTEST_STEP_NS;
		ck_assert_uint_eq(schedule_total_between(&pooled.queries.profile->schedule,
							 TIME_RUNNING, from_ns, to_ns),
				  schedule_total_between(&whole.queries.profile->schedule,
							 TIME_RUNNING, from_ns, to_ns));
	}
}

static size_t allocated_bytes(void)
{
	const struct mallinfo2 heap = mallinfo2();
	return heap.uordblks + heap.hblkhd;
}

START_TEST(memory_stays_within_the_budget)
{
	for (enum churn_kind kind = 0; kind < CHURN_KIND_COUNT; kind++) {
		const size_t before = allocated_bytes();
		CLEANUP(churn_end)
		struct churn churn =
			churn_start(kind, new_profile(4 * BUDGET, (struct digest_options){0}));
		churn_run(&churn, 5 * TURNS);
		ck_assert_msg(churn.most_bytes <= 5 * BUDGET, "kind %d counts %zu", kind,
			      churn.most_bytes);
		/* With what the profile does not count, and the spare room of its arrays. */
		ck_assert_msg(allocated_bytes() <= before + 8 * BUDGET, "kind %d holds %zu", kind,
			      allocated_bytes() - before);
	}
}

START_TEST(threads_whose_exits_were_lost_are_pooled_too)
{
	CLEANUP(churn_end)
	struct churn churn =
		churn_start(CHURN_FORKS, new_profile(BUDGET / 2, (struct digest_options){0}));
	struct profile *profile = churn.queries.profile;
	churn.loses_exits = true;
	while (churn.turn < CHURN_ID_COUNT) {
		churn_run(&churn, 100);
		struct record loss = record_of(RECORD_LOSS, churn.now_ns);
		loss.loss = (struct loss_record){.count = 100, .to_ns = UNKNOWN};
		profile_add(profile, &loss);
	}
	const struct selection all = selection_all();
	ck_assert_uint_eq(totals_of(&churn.queries, &all).processes, CHURN_ID_COUNT + 1);
	ck_assert_uint_lt(profile->tasks.process_numbers.in_use, CHURN_ID_COUNT / 3);
}

START_TEST(a_thread_that_still_switches_is_not_taken_to_have_exited)
{
	const int32_t busy_pid = 0x3ffffff0;
	struct profile *profile =
		new_profile(BUDGET / 2, (struct digest_options){true, 0, UNKNOWN});
	profile->options.names_only = true;
	CLEANUP(churn_end) struct churn churn = churn_start(CHURN_FORKS, profile);
	churn.loses_exits = true;
	churn_run(&churn, 1);
	struct record busy = record_of(RECORD_FORK, churn.now_ns);
	busy.pid = busy.tid = busy_pid;
	profile_add(profile, &busy);
	const uint32_t thread = tasks_thread(&profile->tasks, busy_pid, busy_pid);
	busy.kind = RECORD_SWITCH;
	while (churn.turn < CHURN_ID_COUNT) {
		churn_run(&churn, 10);
		struct record loss = record_of(RECORD_LOSS, churn.now_ns);
		loss.loss = (struct loss_record){.count = 1, .to_ns = UNKNOWN};
		profile_add(profile, &loss);
		busy.time_ns = churn.now_ns;
		busy.context_switch.out ^= true;
		profile_add(profile, &busy);
		ck_assert(!profile->tasks.threads.items[thread].exited);
	}
	ck_assert(profile->threads_pooled);
}

START_TEST(the_screens_show_pools_and_keep_the_focus)
{
	CLEANUP(churn_end)
	struct churn churn =
		churn_start(CHURN_THREAD_NAMES, new_profile(BUDGET, (struct digest_options){0}));
	struct scene scene;
	scene_init(&scene);
	churn_run(&churn, 20);
	struct queries own = scene.queries;
	scene.queries = churn.queries;
	scene_open(&scene, (struct ui_options){0}, 100, 30);
	scene_press(&scene, "5/worker-13<Enter>f1");
	for (int round = 0; round < 6; round++) {
		churn_run(&churn, TURNS / 6);
		/* Each of the two views holds names while the other is on the screen. */
		scene_press(&scene, round % 2 ? "1" : "2");
		ASSERT_SHOWS(&scene, "serve");
	}
	scene_press(&scene, "5");
	ASSERT_SHOWS(&scene, "worker-13 1013 · exited · 1 sample");
	scene_press(&scene, "<Esc><Esc><Home>");
	ASSERT_SHOWS(&scene, "worker-* (pooled)");
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "worker-*  "), "×"));
	churn.queries = scene.queries;
	scene.queries = own;
	scene_deinit(&scene);
}

START_TEST(what_is_lent_outlasts_two_loans)
{
	CLEANUP(churn_end)
	struct churn churn =
		churn_start(CHURN_THREAD_NAMES, new_profile(BUDGET, (struct digest_options){0}));
	struct profile *profile = churn.queries.profile;
	churn_run(&churn, 5);
	const uint32_t number = tasks_thread(&profile->tasks, CHURN_PID, CHURN_FIRST_ID + 4);
	const char *name = profile->tasks.threads.items[number].name;
	for (int loan = 0; loan < 2; loan++) {
		profile_lend(profile);
		churn_run(&churn, TURNS);
		ck_assert_str_eq(name, "worker-4");
		ck_assert(numbering_is_vacant(&profile->tasks.thread_numbers, number));
	}
	/* A paused screen makes no more loans, and holds up nothing that came later. */
	ck_assert_uint_lt(profile->names.retired[0].count, TURNS / 4);
	ck_assert_uint_lt(profile->tasks.threads.count, TURNS / 4);
}

/* Its ids, addresses and names are few, so that they clash in every way. */
static struct record wild_record(uint64_t *seed, uint64_t time_ns, char name[16], uint64_t chain[4])
{
	static const enum record_kind KINDS[] = {
		RECORD_SAMPLE, RECORD_SAMPLE, RECORD_SAMPLE, RECORD_FORK,   RECORD_EXIT,
		RECORD_EXIT,   RECORD_COMM,   RECORD_MMAP,   RECORD_SYMBOL, RECORD_SWITCH};
	struct record record = record_of(KINDS[unit_random(seed) % COUNT_OF(KINDS)], time_ns);
	const uint64_t bits = unit_random(seed);
	const uint64_t address =
		0x1000 * (1 + unit_random(seed) % 8) + 16 * (unit_random(seed) % 256);
	const int32_t other = (int32_t)(unit_random(seed) % 40) - 1;
	record.pid = (int32_t)(unit_random(seed) % 40) - 1;
	record.tid = bits & 1 ? record.pid : other;
	record.event = 0;
	record.misc = PERF_RECORD_MISC_USER;
	snprintf(name, 16, "/nowhere/%u", (unsigned)(unit_random(seed) % 5000));
	chain[0] = (uint64_t)PERF_CONTEXT_USER;
	for (size_t depth = 1; depth < 4; depth++)
		chain[depth] = address + 0x800 * (depth - 1);
	if (record.kind == RECORD_SAMPLE)
		record.sample = (struct sample_record){.ip = address,
						       .period = 3,
						       .count = 1,
						       .data_address = address * (bits >> 56),
						       .chain = chain,
						       .chain_length = 4};
	else if (record.kind == RECORD_FORK)
		record.task = (struct task_record){other, other};
	else if (record.kind == RECORD_COMM)
		record.comm = (struct comm_record){name, bits & 2};
	else if (record.kind == RECORD_MMAP)
		record.mmap = (struct mmap_record){.start = address & ~UINT64_C(0xfff),
						   .length = 0x3000,
						   .protection = bits & 12 ? PROT_EXEC : 0,
						   .path = bits & 2 ? name : "//anon"};
	else if (record.kind == RECORD_SYMBOL)
		record.symbol = (struct symbol_record){
			.start = address, .size = 1000, .name = name, .named = true};
	else if (record.kind == RECORD_SWITCH)
		record.context_switch.out = bits & 2;
	return record;
}

START_TEST(records_in_any_order_lose_no_sample)
{
	const struct selection all = selection_all();
	for (uint64_t round = 1; round <= 4; round++) {
		const struct digest_options digest = {round == 4, 0, UNKNOWN};
		CLEANUP(churn_end)
		struct churn churn =
			churn_start(CHURN_THREADS, new_profile(BUDGET / round, digest));
		uint64_t seed = round;
		uint64_t samples = 0;
		for (int count = 0; count < 4 * TURNS; count++) {
			char name[16];
			uint64_t chain[4];
			const struct record record =
				wild_record(&seed, churn.now_ns += NS_PER_MS, name, chain);
			samples += record.kind == RECORD_SAMPLE;
			profile_add(churn.queries.profile, &record);
		}
		ck_assert(churn.queries.profile->sweeps);
		ck_assert_uint_eq(totals_of(&churn.queries, &all).samples, samples);
		ck_assert_uint_eq(totals_of(&churn.queries, &all).period, 3 * samples);
	}
}

UNIT_TESTS(records_in_any_order_lose_no_sample, totals_and_the_busiest_rows_survive_pooling,
	   a_digest_is_exact_for_its_range_and_its_steps, memory_stays_within_the_budget,
	   threads_whose_exits_were_lost_are_pooled_too, the_screens_show_pools_and_keep_the_focus,
	   a_thread_that_still_switches_is_not_taken_to_have_exited,
	   what_is_lent_outlasts_two_loans)
