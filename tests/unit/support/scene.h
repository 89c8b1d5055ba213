/* One made-up run with something in it for every view, and a way to drive the screens over it.
 *
 * A server runs for 20 s. It parses for the first half and sorts for the second, collects garbage
 * in a burst every 2 s, and loses samples at 16 s. It has JIT, kernel and C++ frames, a helper
 * process, and a second event with data addresses. */
#pragma once

#include "ui/ui.h"

struct scene {
	struct profile *profile;
	struct queries queries;
	struct ui *ui;
	struct buffer text;
};

/* Builds the profile. A test may add records of its own before it opens the screens. */
void scene_init(struct scene *scene);
void scene_deinit(struct scene *scene);

/* Gives the same run to another profile. */
void scene_add_run(struct profile *profile);

/* Starts the screens afresh. Without a worker in `options`, their queries run at once. */
void scene_open(struct scene *scene, struct ui_options options, int width, int height);

/* Sends characters, and keys by their names in the help: "/sort<Enter><Down>f". */
void scene_press(struct scene *scene, const char *keys);
void scene_click(struct scene *scene, int x, int y);

/* Keys, clicks and resizes, each followed by a check of the screen. It never quits. */
void scene_press_at_random(struct scene *scene, uint64_t *seed, int count);

/* Appends the characters, a line a row, without trailing spaces. */
void canvas_text(const struct canvas *canvas, struct buffer *out);

/* The screen's text, until the next call. */
const char *scene_screen(struct scene *scene);

/* The line of the screen that holds `text`, or NULL. It lasts until the next call. */
const char *scene_line(struct scene *scene, const char *text);

#define ASSERT_SHOWS(scene, text)                                                                  \
	ck_assert_msg(scene_line(scene, text), "no \"%s\" on\n%.1800s", text, scene_screen(scene))
#define ASSERT_HIDES(scene, text)                                                                  \
	ck_assert_msg(!scene_line(scene, text), "\"%s\" on\n%.1800s", text, scene_screen(scene))

/* Presses `keys` on fresh screens, small and large, in UTF-8 and ASCII, and compares them with
 * screens/NAME.txt. With PTOP_REFRESH=1 it writes that file instead. */
void scene_expect_screen(struct scene *scene, const char *name, struct ui_options options,
			 const char *keys);

/* The same without the header, the tabs and the footer. */
void scene_expect_view(struct scene *scene, const char *name, const char *keys);

/* Compares a text with a file of the source tree, or writes it under PTOP_REFRESH=1. */
void scene_expect_file(const char *path, const char *text);
void scene_read_file(const char *path, struct buffer *text);
