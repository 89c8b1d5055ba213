/* What keys do, on the scene. */
#include <fcntl.h>
#include <unistd.h>

#include "cli/views.h"
#include "core/query/findings/findings.h"
#include "support/scene.h"
#include "ui/panes/panes.h"
#include "unit.h"

#define SCENE CLEANUP(scene_deinit) struct scene
#define ASSERT_LINE(scene, anchor, text)                                                           \
	do {                                                                                       \
		ASSERT_SHOWS(scene, anchor);                                                       \
		const char *found = scene_line(scene, anchor);                                     \
		ck_assert_msg(strstr(found, text), "no \"%s\" in \"%s\"", text, found);            \
	} while (0)

static void start(struct scene *scene, bool live, const char *keys)
{
	scene_init(scene);
	scene_open(scene, (struct ui_options){.live = live}, 120, 30);
	scene_press(scene, keys);
}

/* Goes on for a second in which only collect_garbage runs, far more than all the rest. */
static void run_on(struct scene *scene)
{
	struct history *history = &scene->profile->history;
	struct entry entry = history->entries.items[history_find(history, 401 * NS_PER_MS)];
	entry.time_ns = scene->profile->duration_ns += NS_PER_S;
	entry.period *= 5000;
	profile_add_entry(scene->profile, &entry);
	ui_tick(scene->ui);
	ui_step(scene->ui);
}

START_TEST(the_cursor_stays_on_its_item_while_rows_reorder)
{
	SCENE scene;
	start(&scene, true, "<Down>");
	ASSERT_LINE(&scene, "▸", "render");
	run_on(&scene);
	ASSERT_LINE(&scene, "▸", "render");
	scene_press(&scene, "<Home>");
	ASSERT_LINE(&scene, "▸", "collect_garbage");
}
END_TEST

START_TEST(a_pause_holds_every_view_until_it_ends)
{
	SCENE scene;
	start(&scene, true, " ");
	AUTO_FREE char *before = memory_copy_text(strchr(scene_screen(&scene), '\n'));
	ASSERT_SHOWS(&scene, "paused");
	run_on(&scene);
	scene_press(&scene, "21");
	ck_assert(strcmp(strchr(scene_screen(&scene), '\n'), before) == 0);
	scene_press(&scene, " ");
	ASSERT_LINE(&scene, "▸", "collect_garbage");
}
END_TEST

START_TEST(callers_can_be_walked_and_retraced)
{
	SCENE scene;
	start(&scene, false, "/next_token<Enter><Enter>");
	ASSERT_LINE(&scene, "▸", "parse_row");
	scene_press(&scene, "<Enter><Enter>");
	ASSERT_LINE(&scene, "samples: ", "handle_request");
	ASSERT_LINE(&scene, "▸", "main");
	scene_press(&scene, "<Right><Down><Enter>");
	ASSERT_LINE(&scene, "samples: ", "sort_rows");
	scene_press(&scene, "<Esc><Esc><Esc>");
	ASSERT_LINE(&scene, "samples: ", "next_token");
	scene_press(&scene, "<Esc><Esc><Esc><Esc>");
	ASSERT_HIDES(&scene, "found");
	ASSERT_LINE(&scene, "▸", "next_token");
	ck_assert(!ui_done(scene.ui));
}
END_TEST

START_TEST(each_focus_narrows_every_view_and_is_undone_in_turn)
{
	SCENE scene;
	start(&scene, false, "/parse_row<Enter>f<Esc>/memcpy<Enter>o<Esc>");
	ASSERT_SHOWS(&scene, "Focus function parse_row · object libc.so.6");
	ASSERT_SHOWS(&scene, " 100 samples");
	scene_press(&scene, "2");
	ASSERT_HIDES(&scene, "next_token");
	scene_press(&scene, "<Esc>");
	ASSERT_SHOWS(&scene, "next_token");
	ASSERT_HIDES(&scene, "sort_rows");
	scene_press(&scene, "<Esc>1/render<Enter>p<Esc>");
	ASSERT_SHOWS(&scene, "Focus code pages 2M");
	ASSERT_SHOWS(&scene, "vfs_write");
	ASSERT_HIDES(&scene, "memcpy");
}
END_TEST

START_TEST(a_process_is_a_level_to_drill_into)
{
	SCENE scene;
	start(&scene, false, "g<Down><Enter>");
	ASSERT_SHOWS(&scene, "Focus process helper 4130");
	ASSERT_LINE(&scene, "memcpy", "100.0 %");
	scene_press(&scene, "<Esc>");
	ASSERT_LINE(&scene, "▸", "helper 4130");
	ASSERT_HIDES(&scene, "Focus");
	scene_press(&scene, "gg<Down>f");
	ASSERT_SHOWS(&scene, "Focus CPU 1");
	ASSERT_HIDES(&scene, "parse_row");
}
END_TEST

START_TEST(ranges_hold_their_own_phase_and_their_own_losses)
{
	SCENE scene;
	start(&scene, false, "]");
	ASSERT_SHOWS(&scene, "0.0–1.0 s");
	ASSERT_LINE(&scene, "▸", "parse_row");
	ASSERT_SHOWS(&scene, " 0 lost");
	scene_press(&scene, "<Esc>[[[[");
	ASSERT_SHOWS(&scene, "16.0–17.0 s");
	ASSERT_LINE(&scene, "▸", "sort_rows");
	ASSERT_SHOWS(&scene, "48 lost");
	scene_press(&scene, "-");
	ASSERT_SHOWS(&scene, "15.5–17.5 s");
	scene_press(&scene, "++");
	ASSERT_SHOWS(&scene, "16.25–16.75 s");
	scene_press(&scene, "t");
	ASSERT_SHOWS(&scene, "2,120 samples");
	scene_press(&scene, "te");
	ASSERT_SHOWS(&scene, "last 10 s");
	ASSERT_SHOWS(&scene, "minor-faults");
	ASSERT_SHOWS(&scene, " 50 samples");
}
END_TEST

START_TEST(a_difference_opens_on_the_largest_change)
{
	static const char *const ROUTES[] = {"]b<End><Esc>[d", "]b<End><Esc>[4d"};
	SCENE scene;
	start(&scene, false, "]b<Esc>[d");
	AUTO_FREE char *largest = memory_copy_text(scene_line(&scene, "▸"));
	for (size_t index = 0; index < COUNT_OF(ROUTES); index++) {
		scene_open(&scene, (struct ui_options){0}, 120, 30);
		scene_press(&scene, ROUTES[index]);
		ASSERT_LINE(&scene, "▸", largest);
	}
}
END_TEST

START_TEST(waits_are_put_down_to_the_callers_that_made_them)
{
	SCENE scene;
	scene_init(&scene);
	scene.profile->events.items[0].description.kind = (struct event_kind){ROLE_WAIT, UNIT_NS};
	scene_open(&scene, (struct ui_options){0}, 80, 24);
	scene_press(&scene, "/vfs_write<Enter>f<Esc>");
	ASSERT_SHOWS(&scene, "Blocked for");
	ASSERT_LINE(&scene, "100.0 %", "handle_request");
	scene_press(&scene, "2");
	ASSERT_SHOWS(&scene, "s blocked");
}
END_TEST

START_TEST(the_flame_shades_frames_that_are_too_narrow)
{
	SCENE scene;
	start(&scene, false, "2r");
	ASSERT_HIDES(&scene, "░");
	scene_open(&scene, (struct ui_options){0}, 4, 24);
	scene_press(&scene, "2r");
	ASSERT_SHOWS(&scene, "░");
}
END_TEST

START_TEST(an_empty_view_says_why)
{
	SCENE scene;
	start(&scene, false, "/nothing like it<Enter>");
	ASSERT_SHOWS(&scene, "No name matches");
	scene_press(&scene, "<Esc>d");
	ASSERT_SHOWS(&scene, "no baseline");
	scene_press(&scene, "/vfs<Enter>fe");
	ASSERT_SHOWS(&scene, "No samples fall within this focus");
}
END_TEST

START_TEST(the_flame_zooms_by_key_and_by_click)
{
	SCENE scene;
	start(&scene, false, "2/parse<Enter>");
	ASSERT_SHOWS(&scene, "matched 31.1 %");
	scene_press(&scene, "n<Enter><Esc>");
	ASSERT_HIDES(&scene, "sort_rows");
	scene_press(&scene, "<Esc><Right>");
	ASSERT_SHOWS(&scene, "25.5 %  sort_rows");
	scene_click(&scene, 100, 4);
	ASSERT_SHOWS(&scene, "25.5 %  worker_loop");
	ASSERT_HIDES(&scene, "zoomed");
	scene_click(&scene, 100, 4);
	ASSERT_SHOWS(&scene, "page.js:10:3 [j]");
	ASSERT_HIDES(&scene, "main");
	scene_press(&scene, "<Esc><Left><Left>");
	ASSERT_SHOWS(&scene, "2.8 %  [truncated]");
	scene_click(&scene, 5, 2);
	ASSERT_SHOWS(&scene, "[1 Functions]");
}
END_TEST

START_TEST(the_flame_can_show_what_vanished_since_the_baseline)
{
	SCENE scene;
	start(&scene, false, "2]b]d");
	ASSERT_HIDES(&scene, "collect_gar");
	scene_press(&scene, "v/collect<Enter>n");
	ASSERT_LINE(&scene, "collect_garbage", "-10.7");
}
END_TEST

START_TEST(panes_open_over_a_view_and_close_again)
{
	SCENE scene;
	scene_init(&scene);
	int ends[2];
	ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
	scene_open(&scene, (struct ui_options){.subjects = {{&OUTPUT_VIEW, &ends[0]}}}, 80, 24);
	const char written[] = "\033[31mred\033[0m\tx\n10 %\r20 %\n\033]0;title\a\n";
	ck_assert_int_gt(write(ends[1], written, strlen(written)), 0);
	ck_assert(ui_receive(scene.ui));
	ASSERT_SHOWS(&scene, "O output");
	scene_press(&scene, "2O");
	ASSERT_SHOWS(&scene, " red     x\n 20 %\n \\x1b]0;title\\x07");
	scene_press(&scene, "?");
	ASSERT_LINE(&scene, "Ctrl-C", "Quit");
	scene_press(&scene, "m");
	ASSERT_SHOWS(&scene, "[Manual]\n KEYS\n");
	scene_press(&scene, "/exit status<Enter>");
	ASSERT_HIDES(&scene, "[Manual]\n KEYS\n");
	scene_press(&scene, "<Esc><Esc><Esc><Esc>");
	ASSERT_SHOWS(&scene, "[2 Flame]");
}
END_TEST

static struct view any_tab;

static const struct view *tab_and_manual(size_t index)
{
	return index == 0 ? &any_tab : index == 1 ? &MANUAL_VIEW : NULL;
}

static void expect_section(struct scene *scene, const char *section)
{
	any_tab.manual_section = section;
	scene_press(scene, "<Esc>m");
	const char *first = strstr(scene_screen(scene), "[Manual]\n") + strlen("[Manual]\n");
	first += strspn(first, " ");
	ck_assert_msg(strncasecmp(first, section, strlen(section)) == 0, "no section %s", section);
}

START_TEST(the_manual_has_a_section_for_every_view_and_finding)
{
	SCENE scene;
	scene_init(&scene);
	any_tab = *views_screen(0);
	scene_open(&scene, (struct ui_options){.views = tab_and_manual}, 120, 30);
	const struct view *view = NULL;
	for (size_t index = 0; (view = views_screen(index)); index++)
		if (view != &MANUAL_VIEW)
			expect_section(&scene, view->manual_section ?: view->name);
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
		expect_section(&scene, FINDING_KINDS[kind].manual_section);
}
END_TEST

static bool note_save(void *context, const char *path, struct sentence *note, struct error *error)
{
	(void)note;
	buffer_format(context, "%s;", path);
	return path[0] != '/' || error_set(error, "the disk is full");
}

static void wait_for_save(struct scene *scene)
{
	poll_list watched = {0};
	ui_watch(scene->ui, &watched);
	if (watched.count)
		poll(watched.items, watched.count, -1);
	ARRAY_FREE(&watched);
	ui_step(scene->ui);
}

START_TEST(saving_asks_before_it_replaces)
{
	SCENE scene;
	CLEANUP(buffer_deinit) struct buffer saved = {0};
	scene_init(&scene);
	scene_open(&scene, (struct ui_options){.context = &saved, .save = note_save}, 80, 24);
	scene_press(&scene, "wquiet.datx<Backspace>a<Enter>");
	wait_for_save(&scene);
	ASSERT_SHOWS(&scene, "Saved to quiet.data");
	scene_press(&scene, "wother<Esc>w/dev/null<Enter>");
	ASSERT_SHOWS(&scene, "Replace /dev/null?");
	scene_press(&scene, "nw/dev/null<Enter>y");
	wait_for_save(&scene);
	ASSERT_SHOWS(&scene, "the disk is full");
	ck_assert_str_eq(buffer_text(&saved), "quiet.data;/dev/null;");
}
END_TEST

START_TEST(saving_spares_the_recording_under_any_name)
{
	SCENE scene;
	CLEANUP(buffer_deinit) struct buffer saved = {0};
	scene_init(&scene);
	const struct ui_options options = {
		.recording = "/dev/null", .context = &saved, .save = note_save};
	scene_open(&scene, options, 80, 24);
	scene_press(&scene, "w/dev/./null<Enter>");
	ASSERT_SHOWS(&scene, "already being recorded");
}
END_TEST

START_TEST(a_click_on_a_tab_is_not_typed_into_a_prompt)
{
	SCENE scene;
	start(&scene, false, "/parse");
	scene_click(&scene, 20, 2);
	ASSERT_SHOWS(&scene, "[2 Flame]");
	scene_press(&scene, "1");
	ASSERT_SHOWS(&scene, "/parse ");
}
END_TEST

START_TEST(thousands_of_keys_and_resizes_leave_it_alive)
{
	uint64_t seed = 2024;
	const size_t tabs = view_tab_count(views_screen);
	const int output = open("/dev/null", O_RDONLY);
	for (size_t view = 0; view < 4 * tabs; view++) {
		SCENE scene;
		scene_init(&scene);
		const size_t round = view / tabs;
		if (round == 3) {
			profile_free(scene.profile);
			scene.queries.profile = scene.profile =
				profile_new(&(struct profile_options){.inline_frames = false});
		}
		scene_open(&scene,
			   (struct ui_options){.first_view = views_screen(view % tabs),
					       .live = round == 1,
					       .ascii = round == 2,
					       .subjects = {{&OUTPUT_VIEW, &output}}},
			   80, 24);
		scene_press_at_random(&scene, &seed, 250);
	}
}
END_TEST

UNIT_TESTS(the_flame_shades_frames_that_are_too_narrow,
	   waits_are_put_down_to_the_callers_that_made_them,
	   the_cursor_stays_on_its_item_while_rows_reorder, a_pause_holds_every_view_until_it_ends,
	   callers_can_be_walked_and_retraced, each_focus_narrows_every_view_and_is_undone_in_turn,
	   a_process_is_a_level_to_drill_into, ranges_hold_their_own_phase_and_their_own_losses,
	   a_difference_opens_on_the_largest_change, an_empty_view_says_why,
	   the_flame_zooms_by_key_and_by_click, the_flame_can_show_what_vanished_since_the_baseline,
	   panes_open_over_a_view_and_close_again,
	   the_manual_has_a_section_for_every_view_and_finding, saving_asks_before_it_replaces,
	   saving_spares_the_recording_under_any_name, a_click_on_a_tab_is_not_typed_into_a_prompt,
	   thousands_of_keys_and_resizes_leave_it_alive)
