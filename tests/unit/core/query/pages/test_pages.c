#include "support/page_samples.h"
#include "unit.h"

#define AUTO_PROFILE CLEANUP(end_profile) struct queries
#define AUTO_PAGES CLEANUP(pages_deinit) struct pages

static void assert_hot_set(struct hot_set set, uint64_t half, uint64_t most, uint64_t nearly_all)
{
	ck_assert_uint_eq(set.pages[0], half);
	ck_assert_uint_eq(set.pages[1], most);
	ck_assert_uint_eq(set.pages[2], nearly_all);
}

START_TEST(forty_equal_pages)
{
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 8 * MIB, PROT_EXEC);
	for (uint64_t page = 0; page < 40; page++)
		add_sample(&queries, 1, TEXT + page * 128 * KIB + page, SMALL, 1000);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	assert_hot_set(pages.segments.items->hot, 20, 36, 40);
	assert_hot_set(pages.segments.items->hot_if_huge, 2, 3, 3);
	ck_assert_uint_eq(pages.segments.items->mapped_bytes, 8 * MIB);
}

START_TEST(a_huge_page_counts_once_and_periods_weigh)
{
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 8 * MIB, PROT_EXEC);
	for (uint64_t page = 0; page < 70; page++)
		add_sample(&queries, 1, TEXT + page * SMALL, HUGE_PAGE, 1);
	add_sample(&queries, 1, TEXT + 4 * MIB, SMALL, 25);
	add_sample(&queries, 1, TEXT + 4 * MIB + SMALL, SMALL, 5);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	assert_hot_set(pages.segments.items->hot, 1, 2, 3);
	assert_hot_set(pages.segments.items->hot_if_huge, 1, 2, 2);
	ck_assert_uint_eq(pages.segments.items->small.period, 30);
	ck_assert_uint_eq(size_shares_commonest(&pages.sizes), HUGE_PAGE);
}

static enum small_cause cause_after(uint64_t first_bytes, uint64_t then_bytes)
{
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 8 * MIB, PROT_EXEC);
	add_sample(&queries, 1, TEXT + SMALL, first_bytes, 1);
	add_sample(&queries, 2, TEXT + MIB, then_bytes, 1);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	return pages.segments.items->advice.cause;
}

START_TEST(text_that_was_collapsed_gets_no_advice_to_collapse_it)
{
	ck_assert_int_eq(cause_after(SMALL, HUGE_PAGE), SMALL_NO_LONGER);
	ck_assert_int_eq(cause_after(HUGE_PAGE, SMALL), SMALL_NO_EVIDENCE);
}

static enum segment_kind kind_of_anonymous(uint64_t start)
{
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", 4 * MIB, MIB, PROT_EXEC);
	add_mapping(&queries, PID, "/none/libc.so", UINT64_C(0x7f0000000000), MIB, PROT_EXEC);
	add_mapping(&queries, PID, "//anon", start, 33 * SMALL, PROT_WRITE);
	add_touch(&queries, start, SMALL);
	AUTO_PAGES pages = all_pages(&queries, PAGES_DATA);
	return pages.segments.items->kind;
}

START_TEST(the_first_piece_of_a_heap_is_known_by_its_place)
{
	ck_assert_int_eq(kind_of_anonymous(20 * MIB), SEGMENT_HEAP);
	/* The program's zeroed data, MAP_32BIT, Go's arena and a usual mmap. */
	const uint64_t others[] = {5 * MIB, 0x40001000, 0xc000000000, 0x7effffe00000};
	for (size_t index = 0; index < COUNT_OF(others); index++)
		ck_assert_int_eq(kind_of_anonymous(others[index]), SEGMENT_ANONYMOUS);
}

START_TEST(processes_that_run_one_file_add_up)
{
	AUTO_PROFILE queries = start_profile();
	for (int32_t pid = 1; pid <= 3; pid++) {
		const uint64_t start = TEXT + (uint64_t)pid * 37 * SMALL;
		add_mapping(&queries, pid, "/none/app", start, MIB, PROT_EXEC);
		add_for(&queries, pid, sample_at(1, start + 5 * SMALL, SMALL, 1));
	}
	add_sample(&queries, 1, 0x1000, SMALL, 1);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	ck_assert_uint_eq(pages.all.samples, 4);
	ck_assert_uint_eq(pages.segments.count, 1);
	ck_assert_uint_eq(pages.segments.items->spots.count, 1);
	ck_assert_uint_eq(pages.segments.items->spots.items->place, 5 * SMALL);
	ck_assert_uint_eq(pages.segments.items->weight.samples, 3);
}

START_TEST(data_is_grouped_by_kind_from_the_event_that_has_addresses)
{
	static const char *const PATHS[] = {"[heap]", "[stack]", "//anon", "/none/table"};
	static const enum segment_kind KINDS[] = {SEGMENT_HEAP, SEGMENT_STACK, SEGMENT_ANONYMOUS,
						  SEGMENT_FILE};
	AUTO_PROFILE queries = start_profile();
	add_sample(&queries, 1, TEXT, SMALL, 1);
	for (uint64_t index = 0; index < 4; index++) {
		add_mapping(&queries, PID, PATHS[index], (index + 2) * TEXT, MIB, PROT_WRITE);
		for (uint64_t page = index; page < 4; page++)
			add_touch(&queries, (index + 2) * TEXT + page * SMALL + 8, SMALL);
	}
	AUTO_PAGES pages = all_pages(&queries, PAGES_DATA);
	ck_assert(pages.first_touches);
	ck_assert_str_eq(pages.event_name, "minor-faults");
	ck_assert_uint_eq(pages.segments.count, 4);
	for (size_t index = 0; index < 4; index++) {
		ck_assert_int_eq(pages.segments.items[index].kind, KINDS[index]);
		ck_assert_uint_eq(pages.segments.items[index].spots.count, 4 - index);
	}
}

static const struct {
	const char *path;
	uint64_t shift;
	uint64_t length;
	const char *enabled; /* NULL: no evidence. */
	const char *file_system;
	uint32_t flags;
	const char *cause;
	const char *remedy;
} CASES[] = {
	{"/none/a", 0, MIB, NULL, "", 0, "too-small", "--format order"},
	{"/none/a", SMALL, 8 * MIB, "always", "ext4", 0, "misaligned", "max-page-size=0x200000"},
	{"/none/a", SMALL, 8 * MIB, NULL, "", 0, "misaligned", "max-page-size=0x200000"},
	{"/none/a", 0, 8 * MIB, NULL, "", 0, "no-evidence", "transparent_hugepage/enabled"},
	{"/none/a", 0, 8 * MIB, "madvise", "ext4", 0, "page-cache", "ptop hugepages -p 100"},
	{"/none/a", 0, 8 * MIB, "madvise", "ext4", BACKING_NO_COLLAPSE, "page-cache", "Linux 6.1"},
	{"/none/a", 0, 8 * MIB, "always", "nfs", BACKING_FILE_STAYS_SMALL, "no-file-thp",
	 "CONFIG_READ_ONLY_THP_FOR_FS"},
	{"/none/a", 0, 8 * MIB, "always", "tmpfs", 0, "shared-memory", "huge=within_size"},
	{"//anon", SMALL, 3 * MIB, "always", "", 0, "edge", "multiples of 2 MiB"},
	{"//anon", 0, 8 * MIB, "", "", BACKING_NO_THP, "no-thp", "CONFIG_TRANSPARENT_HUGEPAGE"},
	{"//anon", 0, 8 * MIB, "never", "", BACKING_ADVISED, "thp-never", "echo madvise >"},
	{"//anon", 0, 8 * MIB, "madvise", "", 0, "not-advised", "MADV_HUGEPAGE"},
	{"//anon", 0, 8 * MIB, "madvise", "", BACKING_ADVISED, "not-granted", "ptop hugepages"},
	{"//anon", 0, 8 * MIB, "always", "", 0, "not-granted", "ptop hugepages"},
	{"//anon", 0, 8 * MIB, "always", "", BACKING_MAPPING_OPTED_OUT, "mapping-opted-out",
	 "instead"},
	{"//anon", 0, 8 * MIB, "always", "", BACKING_PROCESS_OPTED_OUT, "process-opted-out",
	 "prctl"},
};

START_TEST(each_kind_of_evidence_gives_its_cause)
{
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		AUTO_PROFILE queries = start_profile();
		const uint64_t start = TEXT + CASES[index].shift;
		add_mapping(&queries, PID, CASES[index].path, start, CASES[index].length,
			    PROT_EXEC);
		add_sample(&queries, 1, start + 64, SMALL, 1);
		if (CASES[index].enabled)
			add_backing(&queries, start, start + CASES[index].length,
				    CASES[index].enabled, CASES[index].file_system,
				    CASES[index].flags);
		AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
		const struct page_advice *advice = &pages.segments.items->advice;
		ck_assert_str_eq(advice->key, CASES[index].cause);
		ck_assert_msg(strstr(advice->remedy, CASES[index].remedy), "%s", advice->remedy);
		ck_assert_int_eq(advice->why[strlen(advice->why) - 1], '.');
	}
}

START_TEST(advice_splits_a_mapping_and_a_cell_has_its_own_cause)
{
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "//anon", TEXT, 8 * MIB, PROT_EXEC);
	add_symbol(&queries, "first", TEXT, 64);
	add_symbol(&queries, "second", TEXT + 64, 64);
	add_backing(&queries, TEXT, TEXT + 4 * MIB, "madvise", "", BACKING_MAPPING_OPTED_OUT);
	add_backing(&queries, TEXT + 4 * MIB, TEXT + 8 * MIB, "madvise", "", 0);
	add_sample(&queries, 1, TEXT, SMALL, 1);
	add_sample(&queries, 2, TEXT + 64, SMALL, 2);
	add_sample(&queries, 3, TEXT + 5 * MIB, SMALL, 9);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	const struct page_segment *segment = pages.segments.items;
	ck_assert_int_eq(segment->advice.cause, SMALL_NOT_ADVISED);
	ck_assert_str_eq(segment->spots.items->function, "second");

	CLEANUP(page_cell_deinit) struct page_cell cell;
	pages_cell(&queries, &pages, segment, (struct address_range){TEXT, TEXT + SMALL}, 0,
		   UNKNOWN, &cell);
	ck_assert_int_eq(cell.advice.cause, SMALL_MAPPING_OPTED_OUT);
	ck_assert_uint_eq(cell.address, TEXT);
	ck_assert_uint_eq(cell.functions.count, 2);
	ck_assert_str_eq(cell.functions.items->name, "second");
	CLEANUP(page_cell_deinit) struct page_cell early;
	pages_cell(&queries, &pages, segment, (struct address_range){TEXT, TEXT + SMALL}, 0, 2,
		   &early);
	ck_assert_uint_eq(early.functions.count, 1);
	ck_assert_str_eq(early.functions.items->name, "first");
}

static void add_random_samples(struct queries *queries, uint64_t *seed, uint64_t from_ns,
			       uint64_t to_ns)
{
	for (uint64_t time_ns = from_ns; time_ns < to_ns; time_ns++) {
		const uint64_t range = UINT64_C(1) << (12 + unit_random(seed) % 15);
		add_sample(queries, time_ns, TEXT + unit_random(seed) % range,
			   unit_random(seed) % 4 ? SMALL : HUGE_PAGE, 1 + unit_random(seed) % 9);
	}
}

START_TEST(a_sliding_window_equals_a_fresh_sum)
{
	uint64_t seed = 1;
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 64 * MIB, PROT_EXEC);
	struct selection selection = selection_all();
	for (uint64_t now_ns = 100; now_ns <= 3000; now_ns += 100) {
		add_random_samples(&queries, &seed, now_ns - 100, now_ns);
		selection.from_ns = now_ns - MIN(now_ns, 700);
		selection.to_ns = now_ns;
		CLEANUP(queries_deinit) struct queries fresh = {.profile = queries.profile};
		AUTO_PAGES slid;
		AUTO_PAGES expected;
		pages_query(&queries, &selection, PAGES_CODE, &slid);
		pages_query(&fresh, &selection, PAGES_CODE, &expected);
		const struct page_segment *segment = slid.segments.items;
		ck_assert_uint_eq(slid.all.samples, MIN(now_ns, 700));
		ck_assert_uint_eq(segment->spots.count, expected.segments.items->spots.count);
		for (size_t index = 0; index < segment->spots.count; index++) {
			const struct spot *spot = &expected.segments.items->spots.items[index];
			ck_assert(segment->spots.items[index].place == spot->place &&
				  segment->spots.items[index].weight.period == spot->weight.period);
		}
	}
}

START_TEST(a_map_shows_every_sample_once_at_any_zoom)
{
	uint64_t seed = 2;
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 64 * MIB, PROT_EXEC);
	add_random_samples(&queries, &seed, 1, 500);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	const struct page_segment *segment = pages.segments.items;
	const uint64_t fitting = page_map_cell_to_fit(&pages, segment, 16, 10);
	for (uint64_t bytes = SMALL; bytes <= 8 * MIB; bytes *= 2) {
		CLEANUP(page_map_deinit) struct page_map map = {.cell_bytes = bytes, .columns = 16};
		page_map_build(&map, segment);
		uint64_t period = 0;
		uint64_t next = 0;
		ARRAY_EACH(row, &map.rows) {
			struct page_heat cells[16];
			page_map_cells(&map, segment, row->start, cells);
			for (size_t column = 0; column < 16; column++)
				period += cells[column].period;
			ck_assert_uint_eq(row->start, next);
			next += row->skipped_bytes ? row->skipped_bytes : 16 * bytes;
		}
		ck_assert_uint_eq(period, segment->weight.period);
		ck_assert_uint_ge(next, 64 * MIB);
		ck_assert(bytes > fitting || (map.rows.count <= 10) == (bytes == fitting));
	}
}

START_TEST(heat_is_on_a_log_scale)
{
	const struct heat_scale wide = {1, 65536};
	ck_assert_int_eq(heat_level(&wide, 0, 4), 0);
	ck_assert_int_eq(heat_level(&wide, 1, 4), 1);
	ck_assert_int_eq(heat_level(&wide, 100, 4), 2);
	ck_assert_int_eq(heat_level(&wide, 1000, 4), 3);
	ck_assert_int_eq(heat_level(&wide, 10000, 4), 4);
	ck_assert_int_eq(heat_level(&(struct heat_scale){95, 105}, 95, 4), 4);
}

START_TEST(a_collapse_shows_over_time)
{
	AUTO_PROFILE queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 8 * MIB, PROT_EXEC);
	for (uint64_t ms = 0; ms < 100; ms++)
		add_sample(&queries, ms * NS_PER_MS + 1, TEXT + ms % 2 * MIB,
			   ms < 60 ? SMALL : HUGE_PAGE, 1);
	AUTO_PAGES pages = all_pages(&queries, PAGES_CODE);
	CLEANUP(page_history_deinit)
	struct page_history history = {.band_bytes =
					       pages_band_to_fit(&pages, pages.segments.items, 2)};
	pages_history(&queries, &pages, pages.segments.items, 0, 11, &history);
	ck_assert_uint_eq(history.bands.count, 2);
	ck_assert_uint_eq(history.step_count, 10);
	for (size_t index = 0; index < 20; index++) {
		ck_assert_uint_eq(history.cells[index].period, 5);
		ck_assert_uint_eq(history.cells[index].page_bytes,
				  index % 10 < 6 ? SMALL : HUGE_PAGE);
	}
}

START_TEST(the_ends_of_the_address_space_are_safe)
{
	AUTO_PROFILE queries = start_profile();
	add_touch(&queries, UINT64_MAX, UINT64_MAX);
	add_touch(&queries, UINT64_C(1) << 63, 3);
	AUTO_PAGES pages = all_pages(&queries, PAGES_DATA);
	const struct page_segment *segment = pages.segments.items;
	CLEANUP(page_map_deinit)
	struct page_map map = {.cell_bytes = page_map_cell_to_fit(&pages, segment, 64, 1),
			       .columns = 64};
	page_map_build(&map, segment);
	ck_assert_uint_eq(map.rows.count, 3);
	ck_assert_uint_ge(pages_band_to_fit(&pages, segment, 1), UINT64_C(1) << 62);
}

UNIT_TESTS(text_that_was_collapsed_gets_no_advice_to_collapse_it,
	   the_first_piece_of_a_heap_is_known_by_its_place, forty_equal_pages,
	   a_huge_page_counts_once_and_periods_weigh, processes_that_run_one_file_add_up,
	   data_is_grouped_by_kind_from_the_event_that_has_addresses,
	   each_kind_of_evidence_gives_its_cause,
	   advice_splits_a_mapping_and_a_cell_has_its_own_cause,
	   a_sliding_window_equals_a_fresh_sum, a_map_shows_every_sample_once_at_any_zoom,
	   heat_is_on_a_log_scale, a_collapse_shows_over_time,
	   the_ends_of_the_address_space_are_safe)
