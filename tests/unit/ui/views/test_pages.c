#include "support/page_samples.h"
#include "support/scene.h"
#include "ui/views/views.h"
#include "unit.h"

#define SCENE CLEANUP(scene_deinit) struct scene
#define JIT (2 * TEXT)

/* The JIT's page becomes huge after 6 of 10 s. */
static void open_pages(struct scene *scene, int width, int height)
{
	*scene = (struct scene){.queries = start_profile()};
	struct queries *queries = &scene->queries;
	scene->profile = queries->profile;
	add_mapping(queries, PID, "/none/app", TEXT + SMALL, 16 * MIB, PROT_EXEC);
	add_mapping(queries, PID, "//anon", JIT, 2 * MIB, PROT_EXEC);
	add_mapping(queries, PID, "[heap]", 3 * TEXT, MIB, PROT_WRITE);
	add_symbol(queries, "parse", TEXT + SMALL + MIB, 256);
	add_symbol(queries, "lex", TEXT + 2 * SMALL + MIB, 256);
	add_symbol(queries, "rare", TEXT + SMALL + 12 * MIB, 256);
	add_symbol(queries, "render", JIT, 256);
	add_touch(queries, 3 * TEXT, SMALL);
	for (uint64_t tick = 0; tick < 1000; tick++) {
		const uint64_t now_ns = (tick + 1) * 10 * NS_PER_MS - 1;
		add_sample(queries, now_ns, TEXT + SMALL + MIB, SMALL, 5);
		add_sample(queries, now_ns, TEXT + 2 * SMALL + MIB, SMALL, 1);
		add_sample(queries, now_ns, TEXT + SMALL + 12 * MIB, SMALL, 1);
		add_sample(queries, now_ns, JIT, tick < 600 ? SMALL : HUGE_PAGE, 3);
	}
	scene_open(scene, (struct ui_options){.first_view = &PAGES_VIEW}, width, height);
}

START_TEST(the_cursor_starts_on_the_hottest_cell_and_says_why_it_is_small)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	ASSERT_SHOWS(&scene, "app   16 MiB   70.0 % of samples   4K");
	ASSERT_SHOWS(&scene, "4K 60.0 %, 2M 40.0 %");
	ASSERT_SHOWS(&scene, "0x40101000 · 4K · 50.0 % ─ parse 50.0 % ─");
	ASSERT_SHOWS(&scene, "11 MiB without samples");
	ASSERT_SHOWS(&scene, "50 % on 1 page, 90 % on 3, 99 % on 3. On 2M pages: 1, 2, 2.");
	ASSERT_SHOWS(&scene, "not aligned to 2 MiB");
	ASSERT_SHOWS(&scene, "-Wl,-z,max-page-size=0x200000");
}

START_TEST(zoom_goes_down_to_single_pages_and_back)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	scene_press(&scene, "------------");
	ASSERT_SHOWS(&scene, "one cell = 256 KiB");
	ASSERT_SHOWS(&scene, "60.0 % ─ parse 50.0 %, lex 10.0 %");
	scene_press(&scene, "++++++++");

	ASSERT_SHOWS(&scene, "0x40101000 · 4K · 50.0 % ─ parse 50.0 % ─");
	scene_press(&scene, "<Right>");
	ASSERT_SHOWS(&scene, "0x40102000 · 4K · 10.0 % ─ lex 10.0 % ─");
	scene_press(&scene, "<Right>");
	ASSERT_SHOWS(&scene, "0x40103000 · no samples");
}

START_TEST(cells_are_visited_from_hot_to_cool)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	scene_press(&scene, "n");
	ASSERT_SHOWS(&scene, "render 30.0 %");
	scene_press(&scene, "n");
	ASSERT_SHOWS(&scene, "lex 10.0 %");
	scene_press(&scene, "n");
	ASSERT_SHOWS(&scene, "rare 10.0 %");
	scene_press(&scene, "NN");
	ASSERT_SHOWS(&scene, "render 30.0 %");
}

START_TEST(enter_goes_to_a_cells_functions)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	scene_press(&scene, "-<Enter>");
	ASSERT_SHOWS(&scene, "16.7 %   10.0 %      1,000  lex");
	ASSERT_HIDES(&scene, "rare");
	scene_press(&scene, "<Down><Enter>");
	ASSERT_SHOWS(&scene, "[1 Functions]");
	ASSERT_SHOWS(&scene, "lex");
	ASSERT_HIDES(&scene, "parse");
}

START_TEST(a_page_size_in_focus_filters_every_view)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	scene_press(&scene, "vn<Left>f");
	ASSERT_HIDES(&scene, "app   16 MiB");
	scene_press(&scene, "1");
	ASSERT_SHOWS(&scene, "render");
	ASSERT_HIDES(&scene, "parse");
}

START_TEST(a_collapse_shows_over_time_without_colour)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	scene_press(&scene, "vn");
	ASSERT_SHOWS(&scene, " all 4K ─");
	ASSERT_SHOWS(&scene, "─2M ─");
}

START_TEST(data_says_that_it_shows_first_touches)
{
	SCENE scene;
	open_pages(&scene, 80, 24);
	scene_press(&scene, "c");
	ASSERT_SHOWS(&scene, "first touches, not use");
	ASSERT_SHOWS(&scene, "[heap]   1 MiB   100.0 % of samples   4K");
}

START_TEST(any_keys_at_any_size_leave_it_usable)
{
	static const char *const KEYS[] = {
		"<Up>", "<Down>", "<Left>", "<Right>", "<PgDn>", "<PgUp>", "<Home>", "<End>",
		"+",    "-",      "n",      "N",       "v",      "c",      "<Esc>",  "H"};
	uint64_t seed = 3;
	SCENE scene;
	open_pages(&scene, 80, 24);
	for (int round = 0; round < 1500; round++) {
		if (round % 25 == 0)
			ui_resize(scene.ui, (int)(unit_random(&seed) % 220),
				  (int)(unit_random(&seed) % 50));
		if (round % 7 == 0)
			scene_click(&scene, (int)(unit_random(&seed) % 100),
				    4 + (int)(unit_random(&seed) % 9));
		scene_press(&scene, KEYS[unit_random(&seed) % COUNT_OF(KEYS)]);
		scene_screen(&scene);
	}
	ui_resize(scene.ui, 80, 24);
	scene_press(&scene, "3c");
	ASSERT_SHOWS(&scene, "Hot set");
}

UNIT_TESTS(the_cursor_starts_on_the_hottest_cell_and_says_why_it_is_small,
	   zoom_goes_down_to_single_pages_and_back, cells_are_visited_from_hot_to_cool,
	   enter_goes_to_a_cells_functions, a_page_size_in_focus_filters_every_view,
	   a_collapse_shows_over_time_without_colour, data_says_that_it_shows_first_touches,
	   any_keys_at_any_size_leave_it_usable)
