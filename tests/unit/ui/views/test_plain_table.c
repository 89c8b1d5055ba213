/* A view that is only a query and columns, registered as a new one would be. */
#include "cli/views.h"
#include "core/query/stacks/functions.h"
#include "support/scene.h"
#include "unit.h"

#define SCENE CLEANUP(scene_deinit) struct scene

#define ROW(field) .offset = offsetof(struct function_row, field)
static const struct column COLUMNS[] = {
	{"percent", "Share", COLUMN_SHARE, ROW(self.period), .screen.bar_width = 6},
	{"stacks", "Stacks", COLUMN_COUNT, ROW(total.samples)},
	{"name", "Leaf", COLUMN_SYMBOL, ROW(name)},
	{"object", "File", COLUMN_TEXT, ROW(object_name)},
	{0},
};

static void leaves_query(struct queries *queries, const struct selection *selection,
			 struct table *table)
{
	struct function_table functions;
	functions_query(queries, selection, &functions);
	*table = TABLE_OF(COLUMNS, &functions.rows, functions.all.period);
}

static const struct view_entry LEAVES = PLAIN_TABLE("leaves", "Leaves", leaves_query);

/* It is the second tab, however many others there are. */
static const struct view *screens(size_t index)
{
	return index == 1 ? LEAVES.screen : views_screen(index - (index > 1));
}

static const struct report_section *sections(size_t index)
{
	return index ? views_section(index - 1) : LEAVES.section;
}

static void start(struct scene *scene, int height, const char *keys)
{
	scene_init(scene);
	scene_open(scene, (struct ui_options){.views = screens}, 100, height);
	scene_press(scene, keys);
}

#define ASSERT_CURSOR(scene, text)                                                                 \
	ck_assert_msg(strstr(scene_line(scene, "▸") ?: "", text), "%.1800s", scene_screen(scene))

START_TEST(it_has_a_tab_and_draws_its_columns)
{
	SCENE scene;
	start(&scene, 24, "2");
	ASSERT_SHOWS(&scene, "1 Functions [2 Leaves] 3 Flame");
	ASSERT_SHOWS(&scene, "/ search  s sort");
	ASSERT_SHOWS(&scene, "    Share           Stacks  Leaf");
	ASSERT_CURSOR(&scene, " % ██████       ");
	ui_resize(scene.ui, 80, 24);
	ASSERT_SHOWS(&scene, "[2 Leaves] 3 Flame  4 Pages  5 Time");
	scene_press(&scene, "<Tab><Shift-Tab>?");
	ASSERT_SHOWS(&scene, "2 Leaves › [Keys]");
}
END_TEST

START_TEST(it_scrolls_sorts_and_searches)
{
	SCENE scene;
	start(&scene, 10, "2");
	ASSERT_CURSOR(&scene, "sort_rows");
	scene_press(&scene, "<End>");
	ASSERT_HIDES(&scene, "sort_rows");
	scene_press(&scene, "ss");
	ASSERT_SHOWS(&scene, "▾ Stacks");
	ASSERT_CURSOR(&scene, "_start");
	scene_press(&scene, "ss");
	ASSERT_SHOWS(&scene, "File ▴");
	scene_press(&scene, "s/LIBC<Enter>");
	ASSERT_HIDES(&scene, "▴");
	ASSERT_CURSOR(&scene, "memcpy");
	ASSERT_HIDES(&scene, "sort_rows");
	scene_press(&scene, "/no such<Enter>");
	ASSERT_SHOWS(&scene, "Nothing matches");
}
END_TEST

START_TEST(it_follows_the_range_and_keeps_its_cursor)
{
	SCENE scene;
	start(&scene, 24, "2/memcpy<Enter><Home><Esc>]");
	ASSERT_CURSOR(&scene, " 16  memcpy");
	scene_press_at_random(&scene, &(uint64_t){3}, 200);
}
END_TEST

static void expect_report(struct scene *scene, enum report_format format,
			  const struct report_section *view, const char *text)
{
	const struct report report = {.sections = sections,
				      .queries = &scene->queries,
				      .selection = selection_all(),
				      .format = format,
				      .view = view,
				      .row_limit = 3,
				      .columns = 100};
	struct stream stream = {0};
	ck_assert(report_write(&report, &stream, &(struct error){0}));
	CLEANUP(buffer_deinit) struct buffer out = stream.text;
	ck_assert_msg(strstr(buffer_text(&out), text), "no %s in %.1800s", text, buffer_text(&out));
}

START_TEST(it_prints_as_text_json_and_csv)
{
	SCENE scene;
	start(&scene, 24, "");
	expect_report(&scene, REPORT_TEXT, LEAVES.section, "Stacks  Leaf");
	expect_report(&scene, REPORT_TEXT, LEAVES.section, "600  sort_rows");
	expect_report(&scene, REPORT_CSV, LEAVES.section, "percent,stacks,name,object\n");
	expect_report(&scene, REPORT_CSV, LEAVES.section, ",600,sort_rows,server\n");
	expect_report(&scene, REPORT_JSON, LEAVES.section, "\"stacks\": 600");
	expect_report(&scene, REPORT_JSON, NULL, "\"leaves\": [");
}
END_TEST

UNIT_TESTS(it_has_a_tab_and_draws_its_columns, it_scrolls_sorts_and_searches,
	   it_follows_the_range_and_keeps_its_cursor, it_prints_as_text_json_and_csv)
