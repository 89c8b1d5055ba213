#include "core/query/findings/findings.h"
#include "support/scene.h"
#include "unit.h"

static void start(struct scene *scene, const char *keys)
{
	scene_open(scene, (struct ui_options){.ascii = false}, 80, 24);
	scene_press(scene, keys);
}

START_TEST(the_views_look_as_they_did)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	scene_expect_view(&scene, "timeline", "4n");
	scene_expect_view(&scene, "timeline-ranges",
			  "4fb<End><Left><Left><Left><Left><Enter><Right><Right>");
	scene_expect_view(&scene, "processes", "5");
	scene_expect_view(&scene, "threads", "5<Enter><Down>");
	scene_expect_view(&scene, "overhead", "6");
	scene_expect_view(&scene, "findings", "7");
}
END_TEST

START_TEST(every_view_follows_a_range_and_the_difference_names_both_phases)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	start(&scene, "4<Right><Enter><Right><Right><Up>");
	ASSERT_SHOWS(&scene, "Marking 1.0 s to 3.0 s");
	scene_press(&scene, "<Enter>6");
	ASSERT_SHOWS(&scene, "lost 0");
	scene_press(&scene, "1b");
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "▸"), "parse_row"));
	scene_press(&scene, "4<End><Left><Left><Left>f");
	ASSERT_SHOWS(&scene, "16.0–17.0 s");
	ASSERT_SHOWS(&scene, "on CPU 1: 48 lost. Try -m");
	scene_press(&scene, "d");
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "sort_rows"), "+"));
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "parse_row"), "-"));
}
END_TEST

START_TEST(the_timeline_takes_clicks_zooms_and_cancels)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	start(&scene, "4nn");
	ASSERT_SHOWS(&scene, "2.40 s to 2.50 s");
	ASSERT_SHOWS(&scene, "collect_garbage");
	scene_press(&scene, "+");
	ASSERT_SHOWS(&scene, "one cell = 50 ms");
	scene_press(&scene, "-<Enter><Right><Esc>");
	ASSERT_HIDES(&scene, "Marking");
	scene_click(&scene, 12, 4);
	ASSERT_SHOWS(&scene, "1.00 s to 1.10 s");
	scene_click(&scene, 12, 4);
	scene_click(&scene, 15, 13);
	ASSERT_SHOWS(&scene, "1.0–3.0 s");
}
END_TEST

START_TEST(processes_open_into_threads_and_threads_into_functions)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	start(&scene, "5");
	ASSERT_SHOWS(&scene, "helper");
	ASSERT_HIDES(&scene, "4122");
	scene_press(&scene, "<Enter><Down><Enter>");
	ASSERT_SHOWS(&scene, "thread worker 4122");
	ASSERT_SHOWS(&scene, "collect_garbage");
	ASSERT_HIDES(&scene, "parse_row");
	scene_press(&scene, "<Esc><Esc>5");
	ASSERT_SHOWS(&scene, "helper");
	scene_press(&scene, "g<Down>f");
	ASSERT_SHOWS(&scene, "Focus CPU 1");
	scene_press(&scene, "<Esc>gsss");
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "▸"), "helper"));
	scene_press(&scene, "/work<Enter>");
	ASSERT_HIDES(&scene, "helper");
}
END_TEST

START_TEST(threads_that_tie_go_by_age)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	/* The helper has more samples in memcpy than the worker. Neither was ever preempted. */
	start(&scene, "/memcpy<Enter>f<Esc>5gg<Down>");
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "▸"), "helper"));
	scene_press(&scene, "ss<Down>");
	ASSERT_SHOWS(&scene, "▾Preempt");
	ck_assert_ptr_nonnull(strstr(scene_line(&scene, "▸"), "worker"));
}
END_TEST

START_TEST(a_number_that_is_cut_keeps_apart_from_the_one_before)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	scene_open(&scene, (struct ui_options){0}, 30, 9);
	scene_press(&scene, "5");
	ASSERT_SHOWS(&scene, "4121  …");
}
END_TEST

START_TEST(of_many_gaps_the_worst_is_shown_first)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	for (uint64_t second = 1; second <= 4; second++) {
		struct record record =
			record_of(RECORD_LOSS, scene.profile->run.start_ns + second * NS_PER_S);
		record.loss = (struct loss_record){LOSS_DROPPED, second, record.time_ns,
						   record.time_ns, true};
		profile_add(scene.profile, &record);
	}
	start(&scene, "6");
	ASSERT_SHOWS(&scene, "lost 48   dropped by ptop 10");
	ASSERT_SHOWS(&scene, "Worst of 5 gaps: 16.20 s to 16.50 s on CPU 1: 48 lost. Try -m 8M.");
	scene_press(&scene, "<End>");
	ASSERT_SHOWS(&scene, "4 dropped by ptop. Try a lower rate");
}
END_TEST

START_TEST(findings_lead_to_their_evidence_and_to_the_manual)
{
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene);
	start(&scene, "7m");
	ASSERT_SHOWS(&scene, "Reported when 0.1 % or more are missing");
	scene_press(&scene, "<Esc><Enter>");
	ASSERT_SHOWS(&scene, "[6 Overhead]");

	CLEANUP(buffer_deinit) struct buffer manual = {0};
	scene_read_file("man/ptop-analysis.7", &manual);
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		const struct sentence heading =
			sentence_of("\n.SS %s\n", FINDING_KINDS[kind].manual_section);
		ck_assert_msg(strstr(buffer_text(&manual), heading.text), "no%s", heading.text);
	}
}
END_TEST

UNIT_TESTS(the_views_look_as_they_did,
	   every_view_follows_a_range_and_the_difference_names_both_phases,
	   the_timeline_takes_clicks_zooms_and_cancels,
	   processes_open_into_threads_and_threads_into_functions, threads_that_tie_go_by_age,
	   a_number_that_is_cut_keeps_apart_from_the_one_before,
	   of_many_gaps_the_worst_is_shown_first, findings_lead_to_their_evidence_and_to_the_manual)
