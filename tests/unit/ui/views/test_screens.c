#include "support/scene.h"
#include "ui/panes/panes.h"
#include "ui/views/views.h"
#include "unit.h"

#define SCENE CLEANUP(scene_deinit) struct scene

START_TEST(functions_screens)
{
	SCENE scene;
	scene_init(&scene);
	scene_expect_screen(&scene, "live", (struct ui_options){.live = true}, "");
	scene_expect_screen(&scene, "focus", (struct ui_options){0}, "/parse<Enter>f<Esc>]b");
	scene_expect_view(&scene, "functions-callers", "/memcpy<Enter><Enter><Down>");
	scene_expect_view(&scene, "functions-processes", "g");
	scene_expect_view(&scene, "functions-difference", "]b<Esc>[d");
}
END_TEST

START_TEST(flame_screens)
{
	SCENE scene;
	scene_init(&scene);
	scene_expect_view(&scene, "flame", "2");
	scene_expect_view(&scene, "flame-bottom-up", "2r/memcpy<Enter>n");
	scene_expect_view(&scene, "flame-difference", "2]b<Esc>[d");
}
END_TEST

static void list_processes(void *context, struct process_table *table)
{
	(void)context;
	ARRAY_PUSH(&table->processes,
		   (struct process_row){1, 1, 0, 12 * MIB, false, "root", "init", "/sbin/init"});
	ARRAY_PUSH(&table->processes, (struct process_row){4121, 9, 187, 310 * MIB, true, "web",
							   "server", "server --port 80"});
	ARRAY_PUSH(&table->processes, (struct process_row){977, 4, 12.5, 80 * MIB, true, "web",
							   "node", "node server.js \033[2J"});
}

static bool refuse(void *context, int32_t pid, struct error *error)
{
	(void)context;
	return error_set(error, "cannot attach to %d", pid);
}

START_TEST(picker_screens)
{
	SCENE scene;
	scene_init(&scene);
	const struct picker_subject subject = {.list_processes = list_processes, .attach = refuse};
	const struct ui_options options = {.first_view = &PICKER_VIEW,
					   .subjects = {{&PICKER_VIEW, &subject}}};
	scene_expect_screen(&scene, "picker", options, "");
	scene_press(&scene, "SERVq");
	ASSERT_SHOWS(&scene, "No process matches");
	scene_press(&scene, "<Backspace><Down><Enter>");
	ASSERT_HIDES(&scene, "init");
	ASSERT_SHOWS(&scene, "cannot attach to 977");
	scene_press(&scene, "<Esc>q");
	ck_assert(ui_done(scene.ui));
	scene_open(&scene, options, 80, 24);
	scene_press_at_random(&scene, &(uint64_t){1}, 300);
}
END_TEST

START_TEST(diff_screens)
{
	SCENE scene;
	scene_init(&scene);
	struct function_table halves[2] = {0};
	for (uint64_t half = 0; half < 2; half++) {
		struct selection selection = selection_all();
		selection.from_ns = half * 10 * NS_PER_S;
		selection.to_ns = selection.from_ns + 10 * NS_PER_S;
		functions_query(&scene.queries, &selection, &halves[half]);
	}
	CLEANUP(diff_table_deinit) struct diff_table table = {0};
	diff_query(&halves[0], &halves[1], &table);
	const struct diff_side before = {"old.data", "cycles", 10 * NS_PER_S,
					 0,          7,        .all = halves[0].all};
	const struct diff_side after = {"new.data", "cycles", 10 * NS_PER_S,
					48,         0,        .all = halves[1].all};
	const struct diff_subject comparison = {&table, &before, &after};
	scene_expect_screen(&scene, "diff",
			    (struct ui_options){.first_view = &DIFF_VIEW,
						.subjects = {{&DIFF_VIEW, &comparison}}},
			    "");
	scene_press(&scene, "s/row<Enter>");
	ASSERT_SHOWS(&scene, "in total");
	ASSERT_HIDES(&scene, "memcpy");
	scene_press_at_random(&scene, &(uint64_t){2}, 300);
	function_table_deinit(&halves[0]);
	function_table_deinit(&halves[1]);
}
END_TEST

UNIT_TESTS(functions_screens, flame_screens, picker_screens, diff_screens)
