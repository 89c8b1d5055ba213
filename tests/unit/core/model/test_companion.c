/* Stacks from one event and exact addresses from another make one profile. Here every sample of
 * `leaf` skids from its first or second instruction to its third. */
#include <sys/mman.h>

#include "core/query/annotate/annotate.h"
#include "core/query/pages/pages.h"
#include "core/query/time/overhead.h"
#include "unit.h"

enum {
	MAIN = 0x10000,
	LEFT = 0x11000,
	RIGHT = 0x12000,
	LEAF = 0x13000,
	STACKS = 0,
	EXACT = 1,
};

static struct queries queries;

static void add(struct record record, uint32_t event, int32_t tid)
{
	record.pid = 1;
	record.tid = tid;
	record.event = event;
	record.misc |= PERF_RECORD_MISC_USER;
	profile_add(queries.profile, &record);
}

static void add_samples(uint64_t time_ns, int32_t tid, uint64_t caller, uint64_t exact_ip,
			uint64_t count)
{
	const uint64_t chain[] = {PERF_CONTEXT_USER, LEAF + 8, caller + 4, MAIN + 4};
	struct record record = record_of(RECORD_SAMPLE, time_ns);
	record.sample = (struct sample_record){.ip = chain[1],
					       .period = count * 1000,
					       .count = count,
					       .chain = chain,
					       .chain_length = COUNT_OF(chain),
					       .end = STACK_COMPLETE};
	add(record, STACKS, tid);
	/* It had its counter for half of the time. */
	record.sample =
		(struct sample_record){.ip = exact_ip, .period = count * 500, .count = count / 2};
	record.misc = PERF_RECORD_MISC_EXACT_IP;
	if (exact_ip)
		add(record, EXACT, tid);
}

static void set_up(void)
{
	static const char *const NAMES[] = {"main", "left", "right", "leaf"};
	queries = (struct queries){
		.profile = profile_new(&(struct profile_options){.inline_frames = false})};
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){.timed = true, .counts_loss = true};
	add(record, NO_ID, 1);
	record = record_of(RECORD_EVENT, 0);
	record.description =
		(struct event_record){.name = "cycles", .call_graph = CALL_GRAPH_DWARF};
	add(record, STACKS, 1);
	record.description = (struct event_record){.name = "cycles:pp", .lends_addresses = true};
	add(record, EXACT, 1);
	record = record_of(RECORD_MMAP, 0);
	record.mmap = (struct mmap_record){
		.start = MAIN, .length = 0x4000, .protection = PROT_EXEC, .path = "/made/up"};
	add(record, NO_ID, 1);
	record = record_of(RECORD_SYMBOL, 0);
	for (size_t index = 0; index < COUNT_OF(NAMES); index++) {
		record.symbol = (struct symbol_record){.start = MAIN + index * 0x1000,
						       .size = 64,
						       .name = NAMES[index],
						       .named = true};
		add(record, NO_ID, 1);
	}
	add_samples(1 * NS_PER_S, 1, LEFT, LEAF, 300);
	add_samples(2 * NS_PER_S, 2, RIGHT, LEAF + 4, 100);
}

static void tear_down(void)
{
	struct profile *profile = queries.profile;
	queries_deinit(&queries);
	profile_free(profile);
}

static uint32_t function_named(const char *name)
{
	const struct selection all = selection_all();
	struct error error;
	uint32_t function = NO_ID;
	ck_assert(annotate_find(&queries, &all, name, 0, &function, &error));
	return function;
}

static void check_leaf(struct selection selection, uint64_t first, uint64_t second, uint64_t third)
{
	const uint64_t expected[] = {first, second, third};
	CLEANUP(annotation_deinit) struct annotation leaf;
	annotate_query(&queries, &selection, function_named("leaf"), &leaf);
	ck_assert_uint_eq(leaf.heat.self.samples, first + second + third);
	ck_assert(!leaf.notices[ANNOTATION_SKID] == !third);
	for (size_t index = 0; index < COUNT_OF(expected); index++) {
		ck_assert_uint_eq(leaf.instructions.items[index].heat.self.samples,
				  expected[index]);
		ck_assert_uint_eq(leaf.instructions.items[index].heat.total.period,
				  expected[index] * 1000);
	}
}

START_TEST(annotate_places_samples_exactly_in_any_range_or_thread)
{
	struct selection selection = selection_all();
	check_leaf(selection, 300, 100, 0);
	selection.from_ns = 3 * NS_PER_S / 2;
	check_leaf(selection, 0, 100, 0);
	selection = selection_all();
	selection.thread = tasks_thread(&queries.profile->tasks, 1, 1);
	check_leaf(selection, 300, 0, 0);
}
END_TEST

START_TEST(a_focus_on_one_of_several_callers_falls_back_to_the_stacks)
{
	struct selection selection = selection_all();
	selection.function = function_named("main");
	check_leaf(selection, 300, 100, 0);
	selection.function = function_named("leaf");
	check_leaf(selection, 300, 100, 0);
	selection.function = function_named("right");
	check_leaf(selection, 0, 0, 100);

	CLEANUP(pages_deinit) struct pages focused;
	pages_query(&queries, &selection, PAGES_CODE, &focused);
	ck_assert_uint_eq(focused.all.samples, 100);
	selection.function = NO_ID;
	CLEANUP(pages_deinit) struct pages all;
	pages_query(&queries, &selection, PAGES_CODE, &all);
	ck_assert_str_eq(all.event_name, "cycles:pp");
}
END_TEST

START_TEST(so_does_a_run_in_which_the_precise_event_hardly_ran)
{
	add_samples(3 * NS_PER_S, 1, LEFT, 0, 10000);
	check_leaf(selection_all(), 0, 0, 10400);
}
END_TEST

START_TEST(the_companion_is_in_no_list_or_total)
{
	struct record loss = record_of(RECORD_LOSS, 2 * NS_PER_S);
	loss.loss = (struct loss_record){LOSS_RING, 7, 2 * NS_PER_S, 2 * NS_PER_S, true};
	add(loss, STACKS, 1);
	add(loss, EXACT, 1);
	struct selection selection = selection_all();
	CLEANUP(overhead_deinit) struct overhead overhead;
	overhead_query(&queries, &selection, &overhead);
	ck_assert(overhead.kept == 400 && overhead.taken == 407);
	ck_assert(overhead.summary.event_count == 1 && overhead.events.count == 1);
	ck_assert(overhead.summary.whole_stacks_percent == 100);
	ck_assert(overhead.events.items[0].exact_percent == 100);
	selection.from_ns = 3 * NS_PER_S / 2;
	ck_assert_uint_eq(overhead_kept(queries.profile, &selection), 100);
}
END_TEST

void unit_add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, annotate_places_samples_exactly_in_any_range_or_thread);
	tcase_add_test(tests, a_focus_on_one_of_several_callers_falls_back_to_the_stacks);
	tcase_add_test(tests, so_does_a_run_in_which_the_precise_event_hardly_ran);
	tcase_add_test(tests, the_companion_is_in_no_list_or_total);
}
