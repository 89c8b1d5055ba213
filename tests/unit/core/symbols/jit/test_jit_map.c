#include <fcntl.h>
#include <stdio.h>

#include "core/base/file.h"
#include "core/symbols/jit/jit_table.h"
#include "support/mapping.h"

static void add(struct jit_table *table, uint64_t start, uint64_t size, uint32_t number)
{
	char line[64];
	const int length = snprintf(line, sizeof line, "%jx %jx %u", start, size, number);
	jit_table_add_line(table, cursor_over(line, (size_t)length));
}

static uint32_t number_at(struct jit_table *table, uint64_t address)
{
	struct symbol symbol;
	return jit_table_find(table, address, &symbol) ? strtoul(symbol.name, NULL, 10) : 0;
}

START_TEST(the_newest_entry_wins_at_every_address)
{
	enum {
		SPACE = 60000,
		LARGEST = 64
	};
	static uint32_t expected[SPACE + LARGEST];
	struct jit_table table = {0};
	uint64_t seed = 7;
	for (uint32_t number = 1; number <= 8000; number++) {
		const uint64_t start = unit_random(&seed) % SPACE;
		const uint64_t size = 1 + unit_random(&seed) % LARGEST;
		add(&table, start, size, number);
		for (uint64_t address = start; address < start + size; address++)
			expected[address] = number;
		if (unit_random(&seed) % 400)
			continue;
		ck_assert(jit_table_commit(&table));
		size_t wrong = 0;
		for (uint64_t address = 0; address < COUNT_OF(expected); address++)
			wrong += number_at(&table, address) != expected[address];
		ck_assert_uint_eq(wrong, 0);
	}
	jit_table_deinit(&table);
}

START_TEST(replaced_entries_do_not_fill_the_table)
{
	const uint32_t count = 1100000;
	struct jit_table table = {0};
	add(&table, 1, 1, 5);
	for (uint32_t number = 0; number < count; number++)
		add(&table, 16 + number % 10000, 1, number);
	jit_table_commit(&table);
	ck_assert(!table.dropped_entries);
	ck_assert_uint_lt(table.entries.count, count / 10);
	ck_assert_uint_eq(number_at(&table, 1), 5);
	ck_assert_uint_eq(number_at(&table, 16 + 9999), count - 1);
	jit_table_deinit(&table);
}

START_TEST(a_full_table_keeps_the_newest_entries_and_those_in_use)
{
	const uint32_t count = 400000;
	struct jit_table table = {.limit_bytes = 8 * MIB};
	for (uint32_t number = 1; number <= count; number++) {
		add(&table, number, 1, number);
		if (number % 10000)
			continue;
		jit_table_commit(&table);
		ck_assert_uint_eq(number_at(&table, 7), 7);
		ck_assert_uint_le(jit_table_bytes(&table), table.limit_bytes + KIB);
	}
	ck_assert(table.dropped_entries);
	ck_assert_uint_eq(number_at(&table, 8), 0);
	ck_assert_uint_eq(number_at(&table, count), count);
	jit_table_deinit(&table);
}

/* The tests below play a JIT themselves, each in a process of its own. */
static char map_path[64];
static char other_path[64];
static struct binaries *binaries;

static struct binary *start(void)
{
	snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
	snprintf(other_path, sizeof other_path, "/tmp/ptop-test-%d", getpid());
	unlink(map_path);
	binaries = live_binaries();
	return binary_of(binaries, "//anon");
}

static void finish(void)
{
	binaries_free(binaries);
	unlink(map_path);
	unlink(other_path);
}

static void write_to(const char *path, int mode, const char *text)
{
	AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | mode, 0600);
	ck_assert(file_write_all(descriptor, text, strlen(text)));
}

START_TEST(a_map_is_followed_as_it_grows_shrinks_and_is_rewritten)
{
	struct binary *jit = start();
	ck_assert_str_eq(name_at(jit, 0x1000), "");
	ck_assert_ptr_nonnull(strstr(binary_problem(jit), "--perf-basic-prof"));
	write_to(map_path, O_APPEND, "1000 10 JS:*first a.js:1\n2000 10 sec");
	ck_assert(binary_refresh(jit));
	ck_assert_str_eq(name_at(jit, 0x100f), "JS:*first a.js:1");
	ck_assert_str_eq(name_at(jit, 0x2000), "");
	write_to(map_path, O_APPEND, "ond\n");
	ck_assert(binary_refresh(jit));
	ck_assert(!binary_refresh(jit));
	ck_assert_str_eq(name_at(jit, 0x2000), "second");
	write_to(map_path, O_TRUNC, "0x1000 0x10 short\n");
	ck_assert(binary_refresh(jit));
	ck_assert_str_eq(name_at(jit, 0x1000), "short");
	write_to(map_path, O_TRUNC, "0x1000 0x10 longer than before\r\n3000 1 unended");
	ck_assert(binary_refresh(jit));
	ck_assert_str_eq(name_at(jit, 0x1000), "longer than before");
	ck_assert(binary_refresh(jit));
	ck_assert_str_eq(name_at(jit, 0x3000), "unended");
	ck_assert_ptr_null(binary_problem(jit));
	finish();
}

START_TEST(nonsense_long_lines_and_holes_are_passed_over)
{
	struct binary *jit = start();
	static char long_line[200000] = "3000 10 ";
	memset(long_line + 8, 'a', sizeof long_line - 9);
	write_to(
		map_path, O_APPEND,
		"1000 10 first\n\nwords\n1000\n1000 10\n1000 0 empty\n-1 10 negative\n"
		"ffffffffffffff00 1000 wraps\n0 ffffffffffffffff all\n11000000000001000 10 wide\n");
	write_to(map_path, O_APPEND, long_line);
	ck_assert_int_eq(truncate(map_path, (off_t)(200 * KIB * MIB)), 0);
	write_to(map_path, O_APPEND, "\n2000 10 last\n");
	ck_assert_str_eq(name_at(jit, 0x1000), "first");
	ck_assert_str_eq(name_at(jit, 0x2000), "last");
	ck_assert_uint_eq(strspn(name_at(jit, 0x3000), "a"), 1024);
	ck_assert_str_eq(name_at(jit, 0), "");
	ck_assert_str_eq(name_at(jit, UINT64_MAX), "");
	finish();
}

static void expect_refusal(struct binary *jit, const char *reason)
{
	binary_refresh(jit);
	ck_assert_str_eq(name_at(jit, 0x1000), "");
	ck_assert_ptr_nonnull(strstr(binary_problem(jit), reason));
	ck_assert_int_eq(unlink(map_path), 0);
}

START_TEST(only_a_plain_file_of_this_process_is_read)
{
	struct binary *jit = start();
	write_to(other_path, O_TRUNC, "1000 10 secret\n");
	ck_assert_int_eq(symlink(other_path, map_path), 0);
	expect_refusal(jit, "a link or a special file");
	ck_assert_int_eq(link(other_path, map_path), 0);
	expect_refusal(jit, "a link or a special file");
	ck_assert_int_eq(mkfifo(map_path, 0600), 0);
	expect_refusal(jit, "a link or a special file");
	write_to(map_path, O_TRUNC, "1000 10 stale\n");
	ck_assert_int_eq(utimensat(AT_FDCWD, map_path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
	expect_refusal(jit, "earlier process");
	write_to(map_path, O_TRUNC, "1000 10 planted\n");
	if (geteuid() == 0 && chown(map_path, 65534, 65534) == 0)
		expect_refusal(jit, "another user");
	finish();
}

START_TEST(the_next_process_with_a_pid_has_its_own_names)
{
	struct binary *first = start();
	write_to(map_path, O_TRUNC, "1000 10 first\n");
	ck_assert_str_eq(name_at(first, 0x1000), "first");
	write_to(map_path, O_APPEND, "2000 10 at exit\n");
	binaries_end_process(binaries, getpid());
	write_to(map_path, O_TRUNC, "1000 10 second\n");
	struct binary *second = binary_of(binaries, "//anon");
	ck_assert(binary_refresh(first));
	ck_assert_str_eq(name_at(first, 0x1000), "first");
	ck_assert_str_eq(name_at(first, 0x2000), "at exit");
	ck_assert_str_eq(name_at(second, 0x1000), "second");
	ck_assert_str_eq(name_at(second, 0x2000), "");
	finish();
}

UNIT_TESTS(the_newest_entry_wins_at_every_address, replaced_entries_do_not_fill_the_table,
	   a_full_table_keeps_the_newest_entries_and_those_in_use,
	   a_map_is_followed_as_it_grows_shrinks_and_is_rewritten,
	   nonsense_long_lines_and_holes_are_passed_over, only_a_plain_file_of_this_process_is_read,
	   the_next_process_with_a_pid_has_its_own_names)
