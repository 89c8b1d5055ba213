/* The scene's program has no file, so these tests put a fixed listing where the query keeps it. */
#include "core/query/annotate/annotate.h"
#include "support/scene.h"
#include "unit.h"

#define PARSE_ROW UINT64_C(0x555500011000)
#define NEXT_TOKEN UINT64_C(0x555500012000)

enum {
	LINES = 70,
	LOOP_LINE = 30,
	CALL_LINE = 60
};

static struct scene scene;

static void add_line(struct annotation *listing, uint32_t number, uint32_t parent, const char *text)
{
	const bool inlined = parent != NO_ID;
	ARRAY_PUSH(
		&listing->lines,
		(struct annotated_line){.function = inlined ? "mix" : "parse_row",
					.file = inlined ? "/src/hash.h" : "/src/build/../parse.c",
					.text = intern_text(&scene.profile->texts, text),
					.number = number,
					.parent = parent,
					.depth = inlined});
}

static void add_instruction(struct annotation *listing, const char *text, uint32_t jump)
{
	const uint64_t offset = (PARSE_ROW & 0xfffff) + 4 * listing->instructions.count;
	ARRAY_PUSH(&listing->instructions,
		   (struct annotated_instruction){.offset = offset,
						  .address = offset,
						  .text = text,
						  .line = listing->lines.count - 1,
						  .jump = jump,
						  .callee = NO_ID});
}

static void add_samples(uint32_t instruction, uint64_t count, bool in_callee)
{
	const uint64_t own = PARSE_ROW + 4 * instruction;
	const uint64_t chain[] = {PERF_CONTEXT_USER, in_callee ? NEXT_TOKEN : own, own + 4};
	struct record record =
		record_of(RECORD_SAMPLE, scene.profile->run.start_ns + 19 * NS_PER_S);
	record.event = 0;
	record.pid = record.tid = 4121;
	record.misc = PERF_RECORD_MISC_USER;
	record.sample = (struct sample_record){.ip = chain[1],
					       .period = count * 30000000,
					       .count = count,
					       .chain = chain,
					       .chain_length = in_callee ? 3 : 2,
					       .end = STACK_COMPLETE};
	profile_add(scene.profile, &record);
}

static void add_loop(struct annotation *listing)
{
	const uint32_t top = listing->instructions.count;
	add_line(listing, LOOP_LINE, NO_ID, "    while (*next) hash = mix(hash, *next++);");
	add_instruction(listing, "movzbl  (%rdi), %edx", NO_ID);
	listing->instructions.items[top].jumped_to = true;
	add_line(listing, 7, listing->lines.count - 1, "    return (hash ^ byte) * PRIME; \033[2J");
	add_instruction(listing, "xor     %edx, %eax", NO_ID);
	add_instruction(listing, "imul    %ecx, %eax", NO_ID);
	add_instruction(listing, "jnz     0x11074", top);
	add_samples(top + 2, 3000, false);
	add_samples(top + 3, 500, false);
}

static void plant_listing(void)
{
	annotate_free_cache(&scene.queries);
	struct annotation *listing = NEW(struct annotation);
	struct error error;
	const struct selection all = selection_all();
	ck_assert(annotate_find(&scene.queries, &all, "parse_row", 0, &listing->function, &error));
	listing->has_text = true;
	for (uint32_t number = 1; number <= LINES; number++) {
		AUTO_FREE char *text = memory_format("    step_%u();", number);
		if (number == LOOP_LINE) {
			add_loop(listing);
			continue;
		}
		add_line(listing, number, NO_ID, number == CALL_LINE ? "    next_token();" : text);
		if (number == CALL_LINE)
			add_samples(listing->instructions.count, 700, true);
		add_instruction(listing,
				number == CALL_LINE ? "call    0x12000 <next_token>" : "nop",
				NO_ID);
	}
	scene.queries.listing = listing;
}

static void set_up(void)
{
	scene_init(&scene);
	plant_listing();
	scene_open(&scene, (struct ui_options){0}, 80, 24);
	scene_press(&scene, "a");
}

static void tear_down(void)
{
	scene_deinit(&scene);
}

#define ASSERT_CURSOR(text)                                                                        \
	ck_assert_msg(strstr(scene_line(&scene, "▸"), text), "not on \"%s\":\n%.1800s", text,      \
		      scene_screen(&scene))

START_TEST(it_draws_source_instructions_and_bare_addresses)
{
	scene_expect_view(&scene, "annotate-source", "a");
	scene_expect_view(&scene, "annotate-instructions", "a<Enter>n<Down><Up>");
	scene_expect_view(&scene, "annotate-no-code", "<Down>a");
}
END_TEST

START_TEST(it_opens_on_the_hottest_line_and_steps_to_colder_ones)
{
	ASSERT_CURSOR("* PRIME; \\x1b[2J");
	scene_press(&scene, "n");
	ASSERT_CURSOR("step_5();");
	scene_press(&scene, "NN");
	ASSERT_CURSOR("step_4();");
	scene_press(&scene, "N");
	ASSERT_CURSOR("next_token();");
}
END_TEST

START_TEST(cold_code_is_folded_until_it_is_opened_or_found)
{
	ASSERT_HIDES(&scene, "step_68");
	scene_press(&scene, "<End>");
	ASSERT_CURSOR("... 8 lines");
	scene_press(&scene, "<Enter>");
	ASSERT_CURSOR("step_63");
	scene_press(&scene, "/step_45<Enter>");
	ASSERT_CURSOR("step_45");
	scene_press(&scene, "<Esc>u<Home><PgDn>");
	ASSERT_HIDES(&scene, "...");
}
END_TEST

START_TEST(enter_follows_jumps_and_calls_and_esc_comes_back)
{
	scene_press(&scene, "<Enter>");
	ASSERT_CURSOR("imul");
	scene_press(&scene, "<Down><Enter>");
	ASSERT_CURSOR("movzbl");
	scene_press(&scene, "/call<Enter><Esc><Enter>");
	ASSERT_SHOWS(&scene, "next_token  server");
	scene_press(&scene, "<Esc>");
	ASSERT_SHOWS(&scene, "parse_row  server");
	scene_press(&scene, "<Esc>");
	ASSERT_HIDES(&scene, "[Annotate]");
}
END_TEST

START_TEST(a_change_of_view_keeps_the_place)
{
	scene_press(&scene, "/step_45<Enter><Esc>v");
	ASSERT_HIDES(&scene, "imul");
	scene_press(&scene, "/step_45<Enter>vv");
	ASSERT_CURSOR("step_45");
}
END_TEST

START_TEST(it_survives_any_keys_at_any_size)
{
	static const char *const KEYS[] = {
		"n",      "N",     "v",      "u",       "j",         "k",        "h", "l", "<PgDn>",
		"<PgUp>", "<End>", "<Home>", "<Enter>", "/o<Enter>", "/<Enter>", "[", "]", "t"};
	uint64_t seed = 3;
	for (int step = 0; step < 1500; step++) {
		if (step % 50 == 0) {
			plant_listing();
			scene_open(&scene, (struct ui_options){0},
				   5 + (int)(unit_random(&seed) % 140),
				   2 + (int)(unit_random(&seed) % 60));
			scene_press(&scene, "a");
		}
		scene_press(&scene, KEYS[unit_random(&seed) % COUNT_OF(KEYS)]);
		scene_screen(&scene);
	}
	ui_resize(scene.ui, 80, 24);
	ASSERT_SHOWS(&scene, "[Annotate]");
}
END_TEST

void unit_add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, it_draws_source_instructions_and_bare_addresses);
	tcase_add_test(tests, it_opens_on_the_hottest_line_and_steps_to_colder_ones);
	tcase_add_test(tests, cold_code_is_folded_until_it_is_opened_or_found);
	tcase_add_test(tests, enter_follows_jumps_and_calls_and_esc_comes_back);
	tcase_add_test(tests, a_change_of_view_keeps_the_place);
	tcase_add_test(tests, it_survives_any_keys_at_any_size);
}
