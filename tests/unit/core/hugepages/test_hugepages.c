#include <math.h>

#include "core/hugepages/plan.h"
#include "core/hugepages/smaps.h"
#include "core/hugepages/verdict.h"
#include "support/page_samples.h"
#include "unit.h"

static char SMAPS[] = "00400000-00600000 r-xp 00000000 fe:00 12 /bin/a hg nh\n"
		      "Anonymous:             0 kB\n"
		      "FilePmdMapped:      2048 kB\n"
		      "VmFlags: rd ex mr\n"
		      "ace00000-ad400000 rw-p 00000000 00:00 0\n"
		      "AnonHugePages:      4096 kB\n"
		      "FilePmdMapped:         0 kB\n"
		      "VmFlags: rd wr mr hg \n";

static struct backing_record read_smaps(uint64_t address)
{
	struct backing_record backing = {.address = address};
	FILE *file = fmemopen(SMAPS, strlen(SMAPS), "r");
	smaps_describe(file, &backing);
	fclose(file);
	return backing;
}

START_TEST(smaps_gives_the_area_that_holds_the_address)
{
	ck_assert_uint_eq(read_smaps(0x400000).flags, BACKING_SMAPS);
	ck_assert_uint_eq(read_smaps(0x400000).huge_bytes, 2 * MIB);
	ck_assert_uint_eq(read_smaps(0x600000).flags, 0);
	ck_assert_uint_eq(read_smaps(0xad400000).end, 0);
	const struct backing_record second = read_smaps(0xad3fffff);
	ck_assert_uint_eq(second.flags, BACKING_SMAPS | BACKING_ADVISED);
	ck_assert_uint_eq(second.start, 0xace00000);
	ck_assert_uint_eq(second.huge_bytes, 4 * MIB);
}

START_TEST(a_plan_has_the_hot_whole_pages_and_says_what_it_leaves)
{
	CLEANUP(end_profile) struct queries queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 9 * MIB, PROT_EXEC);
	add_backing(&queries, TEXT, TEXT + 9 * MIB, "madvise", "ext4", BACKING_FILE_COLLAPSES);
	add_sample(&queries, 1, TEXT, SMALL, 3000);
	add_sample(&queries, 1, TEXT + MIB, SMALL, 3000);
	add_sample(&queries, 1, TEXT + 2 * MIB, SMALL, 1);
	add_sample(&queries, 1, TEXT + 4 * MIB, HUGE_PAGE, 1000);
	add_sample(&queries, 1, TEXT + 7 * MIB, SMALL, 1000);
	add_sample(&queries, 1, TEXT + 8 * MIB, SMALL, 2000);
	CLEANUP(pages_deinit) struct pages pages = all_pages(&queries, PAGES_CODE);
	CLEANUP(plan_deinit) struct plan plan;
	plan_make(queries.profile, &pages, &plan);
	ck_assert_uint_eq(plan.pages.count, 2);
	ck_assert_uint_eq(plan.pages.items[0].address, TEXT);
	ck_assert_uint_eq(plan.pages.items[1].address, TEXT + 6 * MIB);
	ck_assert_uint_eq(plan.huge_period, 1000);
	ck_assert_uint_eq(plan.refused_period, 2000);
	ck_assert_int_eq(plan.refusal.cause, SMALL_EDGE);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	plan_describe(&plan, &text);
	ck_assert_ptr_nonnull(strstr(buffer_text(&text), "4 MiB of app into 2 pages"));
	ck_assert_ptr_nonnull(strstr(buffer_text(&text), "70.0 % of the samples"));
}

START_TEST(a_kernel_that_cannot_collapse_file_text_gets_no_plan)
{
	CLEANUP(end_profile) struct queries queries = start_profile();
	add_mapping(&queries, PID, "/none/app", TEXT, 4 * MIB, PROT_EXEC);
	add_backing(&queries, TEXT, TEXT + 4 * MIB, "always", "ext4", BACKING_FILE_STAYS_SMALL);
	add_sample(&queries, 1, TEXT, SMALL, 1);
	CLEANUP(pages_deinit) struct pages pages = all_pages(&queries, PAGES_CODE);
	CLEANUP(plan_deinit) struct plan plan;
	plan_make(queries.profile, &pages, &plan);
	ck_assert_uint_eq(plan.pages.count, 0);
	ck_assert_ptr_nonnull(strstr(plan.refusal.why, "cannot collapse file text on ext4"));
}

START_TEST(noise_is_the_standard_error_of_what_was_measured)
{
	const struct measure measure = measure_of((double[]){1, NAN, 2, 3, 4, 5}, 6);
	ck_assert_double_eq_tol(measure.mean, 3, 1e-12);
	ck_assert_double_eq_tol(measure.noise, sqrt(0.5), 1e-12);
	ck_assert_double_nan(measure_of((double[]){1, 2}, 2).noise);
	ck_assert_double_nan(measure_of((double[]){NAN}, 1).mean);
}

START_TEST(only_a_clear_difference_is_a_verdict)
{
	static const struct {
		struct measure after;
		const char *start;
	} CASES[] = {
		{{NAN, NAN}, "inconclusive: no PMU"},
		{{1.5, NAN}, "inconclusive: the run was too short"},
		{{1.05, 0.02}, "inconclusive: instructions per cycle changed by +5.0 %"},
		{{1.008, 0.0001}, "inconclusive"},
		{{1.05, 0.002}, "better in this trial"},
		{{0.95, 0.002}, "worse in this trial"},
	};
	const struct measure before = {1, 0.001};
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		CLEANUP(buffer_deinit) struct buffer text = {0};
		const struct measure after = CASES[index].after;
		verdict_describe(true, before, after, &text);
		ck_assert_msg(strstr(buffer_text(&text), CASES[index].start) == buffer_text(&text),
			      "%s", buffer_text(&text));
	}
}

UNIT_TESTS(smaps_gives_the_area_that_holds_the_address,
	   a_plan_has_the_hot_whole_pages_and_says_what_it_leaves,
	   a_kernel_that_cannot_collapse_file_text_gets_no_plan,
	   noise_is_the_standard_error_of_what_was_measured, only_a_clear_difference_is_a_verdict)
