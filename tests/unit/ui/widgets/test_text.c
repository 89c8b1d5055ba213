/* The canvas, names, the manuals' macros and the keyboard. */
#include <glob.h>

#include "cli/views.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "support/scene.h"
#include "ui/frame/keys.h"
#include "ui/terminal/keyboard.h"
#include "ui/widgets/roff.h"
#include "unit.h"

#define BUFFER CLEANUP(buffer_deinit) struct buffer

static void expect_canvas(const struct canvas *canvas, const char *expected)
{
	BUFFER text = {0};
	canvas_text(canvas, &text);
	ck_assert_str_eq(buffer_text(&text), expected);
}

static void expect_drawn(const char *text, int width, bool ascii, const char *expected)
{
	CLEANUP(canvas_deinit) struct canvas canvas = {.ascii = ascii};
	struct area line = canvas_start(&canvas, width, 1);
	draw_text(&line, STYLE_PLAIN, text);
	expect_canvas(&canvas, expected);
}

START_TEST(texts_are_made_safe_and_cut_by_columns)
{
	expect_drawn("a\033]0;x\a\xff", 40, false, "a\\x1b]0;x\\x07\\xff\n");
	expect_drawn("abcdef", 6, false, "abcdef\n");
	expect_drawn("abcdefg", 6, false, "abcde…\n");
	expect_drawn("解析解析", 6, false, "解析…\n");
	expect_drawn("e\xcc\x81x", 2, false, "e\xcc\x81x\n");
	expect_drawn("█─é", 20, true, "#-\\u00e9\n");
	expect_drawn("abcdefg", 3, true, "ab~\n");
}
END_TEST

START_TEST(half_a_wide_character_is_never_left)
{
	CLEANUP(canvas_deinit) struct canvas canvas = {0};
	const struct area all = canvas_start(&canvas, 6, 1);
	struct area line = all;
	draw_text(&line, STYLE_PLAIN, "解析解");
	line = all;
	area_take_left(&line, 1);
	draw_text(&line, STYLE_PLAIN, "xy");
	expect_canvas(&canvas, " xy 解\n");
}
END_TEST

START_TEST(wrapping_keeps_words_and_marks_what_is_left_out)
{
	CLEANUP(canvas_deinit) struct canvas canvas = {0};
	const char *text = "lost is 21 % of\nall unbreakable_word end";
	struct area area = canvas_start(&canvas, 10, 4);
	ck_assert_int_eq(wrapped_rows(area, text), 5);
	draw_wrapped(&area, STYLE_PLAIN, text);
	expect_canvas(&canvas, "lost is\n21 % of\nall\nunbreakab…\n");
}
END_TEST

START_TEST(macros_are_set_as_man_would)
{
	CLEANUP(roff_page_deinit) struct roff_page page = {0};
	roff_format(
		&page,
		".TH A 1\n.SH \"SEE ALSO\"\n.\\\" comment\nOne two\n.BR three (3),\nfour five.\n"
		".TP\n.B \\-v\nLogs.\n.TP\n.BI \\-\\-long \" X\"\nBelow.\n"
		".PP\n.RS\n.EX\na   b\n.EE\n.RE\n.IP \\(bu 2\nItem.\n",
		24);
	BUFFER text = {0};
	for (size_t line = 0; line < page.lines.count; line++) {
		const char *set = roff_line_text(&page, line);
		buffer_format(&text, "%*s", *set ? page.lines.items[line].indent : 0, "");
		for (; *set; set++)
			buffer_append(&text, set, (uint8_t)*set > FONT_ITALIC);
		buffer_append_text(&text, "\n");
	}
	ck_assert_str_eq(buffer_text(&text),
			 "A(1)\nSEE ALSO\n    One two three(3),\n    four five.\n\n"
			 "    -v    Logs.\n\n    --long X\n          Below.\n\n"
			 "        a   b\n\n    • Item.\n");
	ck_assert_uint_eq(page.unknown, 0);
}
END_TEST

START_TEST(the_manuals_use_only_what_can_be_set)
{
	const char *source = getenv("PTOP_SOURCE");
	AUTO_FREE char *pattern = memory_format("%s/man/*.[1-9]", source ? source : ".");
	glob_t found;
	ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
	for (size_t index = 0; index < found.gl_pathc; index++) {
		CLEANUP(roff_page_deinit) struct roff_page page = {0};
		BUFFER text = {0};
		ck_assert(file_read(&text, "%s", found.gl_pathv[index]));
		roff_format(&page, buffer_text(&text), 78);
		ck_assert_msg(!page.unknown,
			      "%s has a macro or escape that ui/widgets/roff.c lacks",
			      found.gl_pathv[index]);
	}
	globfree(&found);
}
END_TEST

static void write_bindings(view_list *views, const struct binding *binding, struct buffer *out)
{
	for (; binding->action; binding++) {
		if (!binding->help)
			continue;
		const struct label keys = keys_name_all(views, binding);
		buffer_append_text(out, ".TP 16\n.B ");
		for (const char *byte = keys.text; *byte; byte++)
			buffer_format(out, "%s%c", *byte == '-' ? "\\" : "", *byte);
		const int length = (int)strcspn(binding->help, "\n");
		buffer_format(out, "\n%.*s.%s%s\n", length, binding->help, binding->help + length,
			      binding->help[length] ? "." : "");
	}
}

/* The body of the KEYS section, in man(7) macros. */
static void write_keys(view_list *views, struct buffer *out)
{
	write_bindings(views, COMMON_KEYS, out);
	for (size_t index = 0; views(index); index++) {
		if (!views(index)->keys)
			continue;
		buffer_format(out, ".SS Keys in %s\n", views(index)->name);
		write_bindings(views, views(index)->keys, out);
	}
}

START_TEST(the_manual_lists_the_action_table)
{
	BUFFER manual = {0};
	BUFFER expected = {0};
	scene_read_file("man/ptop.1", &manual);
	const char *text = buffer_text(&manual);
	const char *section = strstr(text, "\n.SH KEYS\n");
	ck_assert_ptr_nonnull(section);
	buffer_append(&expected, text, (size_t)(strstr(section, "\n.TP") + 1 - text));
	write_keys(views_screen, &expected);
	buffer_append_text(&expected, strstr(section + 1, "\n.SH") + 1);
	scene_expect_file("man/ptop.1", buffer_text(&expected));
}
END_TEST

START_TEST(every_tab_has_a_key_and_every_name_is_in_the_manual)
{
	BUFFER manual = {0};
	scene_read_file("man/ptop.1", &manual);
	const char *option = strstr(buffer_text(&manual), "\n.BI \\-\\-view");
	ck_assert_ptr_nonnull(option);
	for (const char *const *name = views_names(); *name; name++) {
		const char *found = strstr(option, *name);
		ck_assert_msg(found && found < strstr(option, "\n.TP"), "--view lacks %s", *name);
	}
	for (size_t index = 0; views_screen(index); index++) {
		const uint32_t key = keys_for_tab(views_screen, views_screen(index));
		ck_assert_uint_eq(keys_action(views_screen(index), key),
				  views_screen(index)->is_pane ? ACTION_NONE : ACTION_VIEW);
	}
}
END_TEST

static void expect_actions(const struct view *view, const struct binding *binding)
{
	for (; binding && binding->action; binding++)
		for (size_t slot = 0; slot < COUNT_OF(binding->keys) && binding->keys[slot]; slot++)
			ck_assert_uint_eq(keys_action(view, binding->keys[slot]), binding->action);
}

START_TEST(no_key_has_two_meanings_in_one_view)
{
	expect_actions(&(struct view){0}, COMMON_KEYS);
	for (size_t index = 0; views_screen(index); index++)
		expect_actions(views_screen(index), views_screen(index)->keys);
}
END_TEST

START_TEST(typed_bytes_become_characters)
{
	struct keyboard keyboard = {0};
	struct keystroke input;
	BUFFER typed = {0};
	for (const char *byte = "a\xe8\xa7\xa3\xff\x80\xe8z\r"; *byte; byte++)
		if (keyboard_feed(&keyboard, (uint8_t)*byte, &input))
			text_append_character(&typed, input.key);
	ck_assert_str_eq(buffer_text(&typed), "a解z\n");
}
END_TEST

START_TEST(without_colours_the_theme_uses_none)
{
	for (unsigned style = 0; style < STYLE_COUNT; style++) {
		ck_assert_int_eq(theme_attributes(style, 0).foreground, COLOUR_DEFAULT);
		ck_assert_int_eq(theme_attributes(style, 0).background, COLOUR_DEFAULT);
		ck_assert_int_lt(theme_attributes(style, 8).foreground, 8);
		ck_assert_int_lt(theme_attributes(style, 8).background, 8);
	}
	ck_assert(theme_attributes(STYLE_CURSOR, 0).reverse);
}
END_TEST

UNIT_TESTS(every_tab_has_a_key_and_every_name_is_in_the_manual,
	   texts_are_made_safe_and_cut_by_columns, half_a_wide_character_is_never_left,
	   wrapping_keeps_words_and_marks_what_is_left_out, macros_are_set_as_man_would,
	   the_manuals_use_only_what_can_be_set, the_manual_lists_the_action_table,
	   no_key_has_two_meanings_in_one_view, typed_bytes_become_characters,
	   without_colours_the_theme_uses_none)
