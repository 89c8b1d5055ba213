#include "core/base/cursor.h"
#include "core/base/intern.h"
#include "core/base/small_map.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "unit.h"

START_TEST(a_map_agrees_with_a_plain_array)
{
	enum {
		KEYS = 500
	};
	uint64_t plain[KEYS] = {0};
	struct map map = {0};
	uint64_t seed = 1;
	for (int step = 0; step < 20000; step++) {
		const uint64_t key = unit_random(&seed) % KEYS;
		if (unit_random(&seed) % 3) {
			++*map_at(&map, key);
			plain[key]++;
		} else {
			map_remove(&map, key);
			plain[key] = 0;
		}
	}
	uint64_t sum = 0;
	for (uint64_t key = 0; key < KEYS; key++) {
		ck_assert_uint_eq(map_get(&map, key), plain[key]);
		sum += plain[key];
	}
	struct map_slot entry;
	for (size_t position = 0; map_next(&map, &position, &entry);)
		sum -= entry.value;
	ck_assert_uint_eq(sum, 0);
	map_deinit(&map);
}
END_TEST

static uint32_t scattered_key(uint32_t number)
{
	return number % 2 ? number : number << 18;
}

START_TEST(a_small_map_grows_and_shrinks_and_keeps_its_values)
{
	enum {
		KEYS = 5000
	};
	struct small_map map = {0};
	for (uint32_t number = 0; number < KEYS; number++) {
		ck_assert_uint_eq(small_map_get(&map, scattered_key(number)), 0);
		small_map_add(&map, scattered_key(number), number + 1);
	}
	const size_t full_bytes = small_map_bytes(&map);
	for (uint32_t index = 0; index < map.capacity; index++)
		map.slots[index].value *= map.slots[index].value % 7 == 1;
	small_map_rebuild(&map);
	ck_assert_uint_le(small_map_bytes(&map), full_bytes / 4);
	for (uint32_t number = 0; number < KEYS; number++)
		ck_assert_uint_eq(small_map_get(&map, scattered_key(number)),
				  number % 7 ? 0 : number + 1);
	small_map_deinit(&map);
}
END_TEST

START_TEST(equal_texts_are_kept_once)
{
	struct text_pool pool = {0};
	const char *first = intern_text(&pool, "main");
	ck_assert_ptr_ne(intern_text(&pool, "mainly"), first);
	ck_assert_ptr_eq(intern_text(&pool, "main"), first);
	text_pool_deinit(&pool);
}
END_TEST

START_TEST(a_cursor_stays_overrun)
{
	struct cursor cursor = cursor_over("abcdef", 6);
	ck_assert_ptr_null(cursor_take_items(&cursor, UINT64_C(1) << 61, 8));
	ck_assert_uint_eq(cursor_u8(&cursor), 0);
	ck_assert(cursor.overrun);
	cursor = cursor_over("abcdef", 6);
	ck_assert_str_eq(cursor_text(&cursor), "");
	ck_assert(cursor.overrun);
}
END_TEST

START_TEST(safe_text_obeys_nothing)
{
	struct buffer out = {0};
	text_append_safe(&out, "a\033[2J\xc2\x9b\xff\xc0\xaf日本", false);
	ck_assert_str_eq(buffer_text(&out), "a\\x1b[2J\\u009b\\xff\\xc0\\xaf日本");
	ck_assert_uint_eq(text_width("a日本"), 5);
	ck_assert_uint_eq(text_fit("a日本", 4), 4);
	out.count = 0;
	text_append_wrapped(&out, "one two three unbreakable", 2, 10);
	ck_assert_str_eq(buffer_text(&out), "one two\n  three\n  unbreakable");
	buffer_deinit(&out);
}
END_TEST

START_TEST(the_nearest_word_is_suggested)
{
	struct suggestion suggestion = {.typed = "cylces"};
	suggestion_offer(&suggestion, "branches");
	ck_assert_ptr_null(suggestion.nearest);
	suggestion_offer(&suggestion, "cycles");
	ck_assert_str_eq(suggestion.nearest, "cycles");
}
END_TEST

START_TEST(quantities_are_read_and_written)
{
	uint64_t value = 0;
	ck_assert(units_parse_duration("1m30s", &value) && value == 90 * NS_PER_S);
	ck_assert(units_parse_duration("0.5", &value) && value == 500 * NS_PER_MS);
	ck_assert(units_parse_bytes("1.5MiB", &value) && value == 1536 * KIB);
	const char *const wrong[] = {"",   "-1",  "1e3",  "1..2",
				     "5x", "inf", "0x10", "99999999999999999999"};
	for (size_t index = 0; index < COUNT_OF(wrong); index++) {
		ck_assert_msg(!units_parse_duration(wrong[index], &value), "%s", wrong[index]);
		ck_assert_msg(!units_parse_bytes(wrong[index], &value), "%s", wrong[index]);
		ck_assert_msg(!units_parse_count(wrong[index], &value), "%s", wrong[index]);
	}
	const struct label labels[] = {units_count(1234567), units_bytes(5872026),
				       units_page_size(2 * MIB), units_count(UNKNOWN)};
	const char *const texts[] = {"1,234,567", "5.6 MiB", "2M", "unknown"};
	for (size_t index = 0; index < COUNT_OF(texts); index++)
		ck_assert_str_eq(labels[index].text, texts[index]);
}
END_TEST

UNIT_TESTS(a_map_agrees_with_a_plain_array, a_small_map_grows_and_shrinks_and_keeps_its_values,
	   equal_texts_are_kept_once, a_cursor_stays_overrun, safe_text_obeys_nothing,
	   the_nearest_word_is_suggested, quantities_are_read_and_written)
