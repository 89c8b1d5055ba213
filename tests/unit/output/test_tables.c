/* One description of a table gives its order, its search, and its text, JSON and CSV. */
#include <math.h>

#include "output/csv.h"
#include "output/json.h"
#include "output/text_table.h"
#include "unit.h"

struct trial_row {
	const char *name;
	int32_t pid;
	uint64_t period;
	uint64_t wait_ns;
	struct change change;
};

#define ROW(field) .offset = offsetof(struct trial_row, field)
static const struct column COLUMNS[] = {
	{"name", "Name", COLUMN_TEXT, ROW(name), .searched = true},
	{"pid", "PID", COLUMN_ID, ROW(pid), .searched = true, .csv_appended = true},
	{"wait.percent", "Share", COLUMN_SHARE, ROW(period)},
	{"wait.ns", "Waited", COLUMN_DURATION, ROW(wait_ns)},
	{"points", NULL, COLUMN_POINTS, ROW(change), .only_in = VARIANT(1)},
	{0},
};

static const struct trial_row ROWS[] = {
	{"beta", 1200, 25, UNKNOWN, {.points = 1.5}},
	{"=\"a,\\\033\xff", -1, 50, 3 * NS_PER_MS, {.points = NAN}},
	{"Cé", 7, 25, NS_PER_S, {.points = -2}},
};

static struct table table_of(const struct trial_row *rows)
{
	return table_over(COLUMNS, rows, COUNT_OF(ROWS), sizeof *rows, 100);
}

static void assert_holds(struct stream *stream, const char *expected)
{
	ck_assert_str_eq(buffer_text(&stream->text), expected);
	buffer_deinit(&stream->text);
}

START_TEST(text_is_aligned_and_safe)
{
	struct stream stream = {0};
	text_table_write_with_rest(&stream, table_of(ROWS), (struct text_options){.row_limit = 2});
	assert_holds(&stream, "Name           PID  Share Waited\n"
			      "beta          1200 25.0 %      -\n"
			      "=\"a,\\\\x1b\\xff    - 50.0 % 3.0 ms\n"
			      "and 1 more; --limit 0 lists them all.\n");
}
END_TEST

START_TEST(csv_is_quoted_and_no_formula)
{
	struct stream stream = {0};
	csv_table(&stream, table_variant(table_of(ROWS), 1));
	assert_holds(&stream, "name,wait_percent,wait_ns,points,pid\n"
			      "beta,25,,1.5,1200\n"
			      "\"'=\"\"a,\\\\x1b\\xff\",50,3000000,,\n"
			      "Cé,25,1000000000,-2,7\n");
}
END_TEST

START_TEST(json_nests_dotted_keys_and_escapes)
{
	struct stream stream = {0};
	struct json json = json_start(&stream);
	json_table(&json, "rows", table_over(COLUMNS, &ROWS[1], 1, sizeof *ROWS, 0));
	json_table(&json, "none", table_over(COLUMNS, NULL, 0, sizeof *ROWS, 0));
	json_table(&json, "unknown", (struct table){COLUMNS, .unknown = true});
	json_finish(&json);
	assert_holds(&stream, "{\n"
			      "  \"schema\": 1,\n"
			      "  \"rows\": [\n"
			      "    {\n"
			      "      \"name\": \"=\\\"a,\\\\\\\\x1b\\\\xff\",\n"
			      "      \"pid\": null,\n"
			      "      \"wait\": {\n"
			      "        \"percent\": null,\n"
			      "        \"ns\": 3000000\n"
			      "      }\n"
			      "    }\n"
			      "  ],\n"
			      "  \"none\": [],\n"
			      "  \"unknown\": null\n"
			      "}\n");
}
END_TEST

/* The first byte of each row's name, in the order that a column gives them. */
static struct label order_by(const char *key)
{
	struct trial_row rows[COUNT_OF(ROWS)];
	memcpy(rows, ROWS, sizeof rows);
	struct table table = table_variant(table_of(rows), 1);
	table_sort(&table, table_column(&table, key));
	return (struct label){{*rows[0].name, *rows[1].name, *rows[2].name}};
}

START_TEST(sorting_is_stable_and_puts_the_unknown_last)
{
	const char *const expected[][2] = {{"name", "=bC"},
					   {"pid", "Cb="},
					   {"wait.percent", "=bC"},
					   {"wait.ns", "C=b"},
					   {"points", "Cb="}};
	for (size_t index = 0; index < COUNT_OF(expected); index++) {
		const struct label order = order_by(expected[index][0]);
		ck_assert_str_eq(order.text, expected[index][1]);
	}
}
END_TEST

START_TEST(a_search_reads_only_the_searched_columns)
{
	const struct table table = table_of(ROWS);
	ck_assert(table_row_matches(&table, &ROWS[0], "ETA"));
	ck_assert(table_row_matches(&table, &ROWS[0], "120"));
	ck_assert(!table_row_matches(&table, &ROWS[0], "25"));
	ck_assert(!table_row_matches(&table, &ROWS[1], "-"));
}
END_TEST

static bool fail_the_third_write(void *writes, const void *bytes, size_t size)
{
	ck_assert(bytes && size < 100 * KIB);
	return ++*(int *)writes < 3;
}

START_TEST(rows_leave_in_pieces_and_stop_at_a_failed_write)
{
	int writes = 0;
	struct stream stream = {.write = fail_the_third_write, .context = &writes};
	/* The same row without end. */
	const struct table table = table_over(COLUMNS, ROWS, SIZE_MAX, 0, 100);
	if (_i) {
		csv_table(&stream, table);
	} else {
		struct json json = json_start(&stream);
		json_table(&json, "rows", table);
		json_finish(&json);
	}
	ck_assert(!stream_finish(&stream));
	ck_assert_int_eq(writes, 3);
}
END_TEST

void unit_add_tests(TCase *tests)
{
	tcase_add_test(tests, text_is_aligned_and_safe);
	tcase_add_test(tests, csv_is_quoted_and_no_formula);
	tcase_add_test(tests, json_nests_dotted_keys_and_escapes);
	tcase_add_test(tests, sorting_is_stable_and_puts_the_unknown_last);
	tcase_add_test(tests, a_search_reads_only_the_searched_columns);
	tcase_add_loop_test(tests, rows_leave_in_pieces_and_stop_at_a_failed_write, 0, 2);
}
