#include <stdio.h>

#include "cli/views.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "support/scene.h"
#include "ui/frame/keys.h"
#include "unit.h"

void scene_open(struct scene *scene, struct ui_options options, int width, int height)
{
	if (scene->ui)
		ui_free(scene->ui);
	options.views = options.views ?: views_screen;
	if (!options.worker && !(options.first_view && options.first_view->is_pane)) {
		options.queries = &scene->queries;
		if (!options.live && !scene->profile->finished)
			profile_finish(scene->profile);
	}
	scene->ui = ui_new(&options);
	ui_resize(scene->ui, width, height);
	ui_step(scene->ui);
}

/* The common bindings and then each view's, for each index from 0; then NULL. */
static const struct binding *binding_at(size_t index)
{
	for (size_t list = 0; !list || views_screen(list - 1); list++)
		for (const struct binding *binding = list ? views_screen(list - 1)->keys
							  : COMMON_KEYS;
		     binding && binding->action; binding++)
			if (!index--)
				return binding;
	return NULL;
}

static uint32_t key_named(const char *name, size_t length)
{
	const struct binding *binding = NULL;
	for (size_t index = 0; (binding = binding_at(index)); index++) {
		for (size_t slot = 0; slot < COUNT_OF(binding->keys) && binding->keys[slot];
		     slot++) {
			const struct label known = keys_name(binding->keys[slot]);
			if (strlen(known.text) == length && memcmp(known.text, name, length) == 0)
				return binding->keys[slot];
		}
	}
	ck_abort_msg("no key is called %.*s", (int)length, name);
	return 0;
}

void scene_press(struct scene *scene, const char *keys)
{
	while (*keys) {
		struct keystroke input = {0};
		const char *end = *keys == '<' ? strchr(keys, '>') : NULL;
		if (end)
			input.key = key_named(keys + 1, (size_t)(end - keys - 1));
		keys = end ? end + 1 : keys + text_decode(keys, &input.key);
		ui_input(scene->ui, input);
		ui_step(scene->ui);
	}
}

void scene_click(struct scene *scene, int x, int y)
{
	ui_draw(scene->ui);
	ui_input(scene->ui, (struct keystroke){.key = INPUT_CLICK, .x = x, .y = y});
	ui_step(scene->ui);
}

static uint32_t random_key(uint64_t *seed)
{
	size_t count = 1;
	while (binding_at(count))
		count++;
	if (unit_random(seed) % 8 == 0)
		return unit_random(seed) % 2 ? INPUT_ENTER : INPUT_CLICK;
	if (unit_random(seed) % 32 == 0)
		return 'r' + (uint32_t)(unit_random(seed) % 2) * 0x89e3;
	const struct binding *binding = binding_at(unit_random(seed) % count);
	const uint32_t key = binding->keys[unit_random(seed) % COUNT_OF(binding->keys)];
	return binding->action == ACTION_QUIT ? INPUT_ESCAPE : key ? key : binding->keys[0];
}

void scene_press_at_random(struct scene *scene, uint64_t *seed, int count)
{
	static const int SIZES[][2] = {{5, 2}, {1, 1}, {80, 24}, {40, 10}, {20, 50}, {200, 4}};
	struct ui *ui = scene->ui;
	for (int turn = 0; turn < count; turn++) {
		const uint64_t dice = unit_random(seed);
		const int *size = SIZES[(dice >> 8) % COUNT_OF(SIZES)];
		if (dice % 16 == 0)
			ui_resize(ui, size[0], size[1]);
		else if (dice % 16 == 1)
			ui_resize(ui, 5 + (int)((dice >> 8) % 150), 2 + (int)((dice >> 24) % 40));
		else if (dice % 16 == 2)
			ui_tick(ui);
		/* Clicks keep off the footer, where one would quit. */
		ui_input(ui,
			 (struct keystroke){.key = random_key(seed),
					    .x = (int)((dice >> 32) % 90),
					    .y = (int)((dice >> 48) %
						       (uint64_t)MAX(ui_draw(ui)->height - 1, 1))});
		ui_step(ui);
		const struct canvas *canvas = ui_draw(ui);
		for (int cell = 0; cell < canvas->width * canvas->height; cell++) {
			const uint32_t character = canvas->cells[cell].character;
			if ((character && character < ' ') || (canvas->ascii && character > '~') ||
			    (canvas->cells[cell].style & STYLE_MASK) >= STYLE_COUNT)
				ck_abort_msg("bad cell at turn %d on\n%.1800s", turn,
					     scene_screen(scene));
		}
		if (ui_status(ui)->quit || ui_take_input(ui, &(struct keystroke){0}))
			ck_abort_msg("turn %d quit, or left a key waiting", turn);
	}
}

void canvas_text(const struct canvas *canvas, struct buffer *out)
{
	for (int y = 0; y < canvas->height; y++) {
		const struct cell *row = &canvas->cells[y * canvas->width];
		int end = canvas->width;
		while (end && row[end - 1].character == ' ')
			end--;
		for (int x = 0; x < end; x++) {
			text_append_character(out, row[x].character);
			text_append_character(out, row[x].combining);
		}
		buffer_append_text(out, "\n");
	}
}

const char *scene_screen(struct scene *scene)
{
	scene->text.count = 0;
	canvas_text(ui_draw(scene->ui), &scene->text);
	return buffer_text(&scene->text);
}

const char *scene_line(struct scene *scene, const char *text)
{
	const char *screen = scene_screen(scene);
	char *line = strstr(screen, text);
	if (!line)
		return NULL;
	*strchrnul(line, '\n') = '\0';
	while (line > screen && line[-1] != '\n')
		line--;
	return line;
}

static char *source_path(const char *path)
{
	const char *source = getenv("PTOP_SOURCE");
	return memory_format("%s/%s", source ? source : ".", path);
}

void scene_read_file(const char *path, struct buffer *text)
{
	AUTO_FREE char *whole = source_path(path);
	ck_assert_msg(file_read(text, "%s", whole), "cannot read %s", whole);
}

void scene_expect_file(const char *path, const char *text)
{
	if (getenv("PTOP_REFRESH")) {
		AUTO_FREE char *whole = source_path(path);
		FILE *file = fopen(whole, "w");
		ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
	}
	CLEANUP(buffer_deinit) struct buffer file = {0};
	scene_read_file(path, &file);
	const char *expected = buffer_text(&file);
	for (int line = 1; *expected || *text; line++) {
		const int length = (int)strcspn(expected, "\n");
		ck_assert_msg(
			strncmp(expected, text, (size_t)length + 1) == 0,
			"%s:%d differs; PTOP_REFRESH=1 rewrites it\nexpected: %.*s\nfound:    %.*s",
			path, line, length, expected, (int)strcspn(text, "\n"), text);
		expected += length + (expected[length] != '\0');
		text += length + (text[length] != '\0');
	}
}

static void append_screen(struct scene *scene, bool whole, struct buffer *out)
{
	const struct area body = ui_body(scene->ui);
	const char *text = scene_screen(scene);
	for (int row = 0; *text; row++) {
		const size_t length = strcspn(text, "\n") + 1;
		if (whole || area_holds(body, 0, row))
			buffer_append(out, text, length);
		text += length;
	}
}

static void expect(struct scene *scene, const char *name, struct ui_options options,
		   const char *keys, bool whole)
{
	static const int SIZES[][2] = {{80, 24}, {140, 36}};
	CLEANUP(buffer_deinit) struct buffer all = {0};
	for (size_t index = 0; index < 2 * COUNT_OF(SIZES); index++) {
		const int *size = SIZES[index % COUNT_OF(SIZES)];
		options.ascii = index >= COUNT_OF(SIZES);
		scene_open(scene, options, size[0], size[1]);
		scene_press(scene, keys);
		buffer_format(&all, "==== %dx%d %s\n", size[0], size[1],
			      options.ascii ? "ASCII" : "UTF-8");
		const size_t start = all.count;
		append_screen(scene, whole, &all);
		for (size_t at = start; options.ascii && at < all.count; at++)
			if (all.items[at] >= 0x80)
				ck_abort_msg("%s is not ASCII", name);
	}
	AUTO_FREE char *path = memory_format("tests/unit/ui/screens/%s.txt", name);
	scene_expect_file(path, buffer_text(&all));
}

void scene_expect_screen(struct scene *scene, const char *name, struct ui_options options,
			 const char *keys)
{
	expect(scene, name, options, keys, true);
}

void scene_expect_view(struct scene *scene, const char *name, const char *keys)
{
	expect(scene, name, (struct ui_options){0}, keys, false);
}
