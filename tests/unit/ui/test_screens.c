#include "scene.h"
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

UNIT_TESTS(functions_screens, flame_screens)
