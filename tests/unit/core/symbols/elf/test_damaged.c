/* Binaries that are malformed, huge, too many, or changing while they are read. */
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/resource.h>

#include "core/base/file.h"
#include "support/mapping.h"

static char path[64];
static struct buffer original;
static uint64_t sixty;
static struct binaries *binaries;

static void write_copy(const char *to, const void *bytes, size_t size)
{
	AUTO_CLOSE int descriptor = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	ck_assert(file_write_all(descriptor, bytes, size));
}

static void start(void)
{
	snprintf(path, sizeof path, "/tmp/ptop-test-%d", getpid());
	ck_assert(file_read(&original, "%s", unit_workload("split")));
	write_copy(path, original.items, original.count);
	binaries = live_binaries();
	sixty = offset_of(binary_of(binaries, unit_workload("split")), "sixty");
	ck_assert_uint_ne(sixty, 0);
}

static void finish(void)
{
	binaries_free(binaries);
	buffer_deinit(&original);
	unlink(path);
}

static void expect_no_name(struct binary *binary, const char *reason)
{
	ck_assert_str_eq(name_at(binary, sixty), "");
	ck_assert_ptr_nonnull(strstr(binary_problem(binary), reason));
}

START_TEST(a_file_that_shrinks_is_flagged_and_keeps_what_was_read)
{
	start();
	struct binary *binary = binary_of(binaries, path);
	ck_assert_int_eq(truncate(path, 100), 0);
	expect_no_name(binary, "changed or went away");

	write_copy(path, original.items, original.count);
	binaries_free(binaries);
	binaries = live_binaries();
	binary = binary_of(binaries, path);
	ck_assert_str_eq(name_at(binary, sixty), "sixty");
	ck_assert_int_eq(truncate(path, 0), 0);
	ck_assert_uint_ne(offset_of(binary, "thirty"), 0);
	ck_assert_ptr_null(binary_dwarf(binary));
	finish();
}

START_TEST(a_file_that_is_only_touched_or_deleted_keeps_its_names)
{
	start();
	struct binary *binary = binary_of(binaries, path);
	ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
	ck_assert_int_eq(unlink(path), 0);
	ck_assert_str_eq(name_at(binary, sixty), "sixty");
	ck_assert_ptr_nonnull(binary_dwarf(binary));
	ck_assert_ptr_null(binary_problem(binary));
	finish();
}

START_TEST(a_file_written_after_it_was_mapped_is_not_used)
{
	start();
	struct record record = mapping_of(path);
	record.time_ns = 1; /* At boot. */
	expect_no_name(binaries_for_mmap(binaries, &record), "not the file that ran");
	record.time_ns = clock_now_ns() + NS_PER_S;
	ck_assert_str_eq(name_at(binaries_for_mmap(binaries, &record), sixty), "sixty");
	finish();
}

START_TEST(a_fifo_or_a_link_in_its_place_is_not_read)
{
	start();
	struct record record = mapping_of(path);
	ck_assert_int_eq(unlink(path), 0);
	ck_assert_int_eq(mkfifo(path, 0600), 0);
	expect_no_name(binaries_for_mmap(binaries, &record), "not a readable ELF file");
	/* A link is followed only to what anybody may read, which the build folder may not be. */
	AUTO_FREE char *other = memory_format("%s-other", path);
	write_copy(other, original.items, original.count);
	ck_assert_int_eq(chmod(other, 0644), 0);
	ck_assert_int_eq(unlink(path), 0);
	ck_assert_int_eq(symlink(other, path), 0);
	expect_no_name(binaries_for_mmap(binaries, &record), "not the file that ran");
	unlink(other);
	finish();
}

START_TEST(a_huge_sparse_file_is_named)
{
	start();
	ck_assert_int_eq(truncate(path, (off_t)(200 * KIB * MIB)), 0);
	ck_assert_str_eq(name_at(binary_of(binaries, path), sixty), "sixty");
	finish();
}

START_TEST(sections_that_are_mostly_a_hole_are_not_loaded)
{
	start();
	const Elf64_Ehdr *header = (Elf64_Ehdr *)original.items;
	Elf64_Shdr *sections = (Elf64_Shdr *)(original.items + header->e_shoff);
	for (size_t index = 0; index < header->e_shnum; index++)
		if (!sections[index].sh_addr && index != header->e_shstrndx)
			sections[index].sh_size = 400 * MIB;
	write_copy(path, original.items, original.count);
	ck_assert_int_eq(truncate(path, (off_t)(KIB * MIB)), 0);
	struct binary *binary = binary_of(binaries, path);
	expect_no_name(binary, "stripped");
	ck_assert_ptr_null(binary_dwarf(binary));
	finish();
}

START_TEST(without_a_section_table_functions_keep_their_bounds)
{
	start();
	((Elf64_Ehdr *)original.items)->e_shoff = UINT64_MAX / 2;
	write_copy(path, original.items, original.count);
	struct binary *binary = binary_of(binaries, path);
	struct symbol symbol;
	ck_assert(binary_symbol(binary, sixty + 5, &symbol));
	ck_assert_uint_eq(symbol.start, sixty);
	expect_no_name(binary, "stripped");
	finish();
}

START_TEST(many_binaries_need_few_descriptors)
{
	enum {
		COPIES = 300
	};
	start();
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}), 0);
	struct binary *deleted = binary_of(binaries, path);
	ck_assert_int_eq(unlink(path), 0);
	struct binary *copies[COPIES];
	char paths[COPIES][80];
	for (int copy = 0; copy < COPIES; copy++) {
		snprintf(paths[copy], sizeof paths[copy], "%s-%d", path, copy);
		write_copy(paths[copy], original.items, original.count);
		copies[copy] = binary_of(binaries, paths[copy]);
	}
	for (int copy = 0; copy < COPIES; copy++) {
		ck_assert_str_eq(name_at(copies[copy], sixty), "sixty");
		unlink(paths[copy]);
	}
	ck_assert_str_eq(name_at(deleted, sixty), "sixty");
	finish();
}

static void damage(uint8_t *bytes, size_t size, uint64_t *seed)
{
	static const uint32_t EXTREMES[] = {0, 1, 0x7f, 0xffff, 0x7fffffff, UINT32_MAX};
	const size_t table_bytes = 40 * sizeof(Elf64_Shdr);
	for (uint64_t edits = 1 + unit_random(seed) % 24; edits; edits--) {
		const uint64_t pick = unit_random(seed);
		const size_t places[] = {pick % 1024, size - 4 - pick % table_bytes,
					 pick % (size - 4)};
		const uint32_t value = unit_random(seed) % 2 ? EXTREMES[pick % COUNT_OF(EXTREMES)]
							     : (uint32_t)unit_random(seed) % 20000;
		memcpy(bytes + places[unit_random(seed) % COUNT_OF(places)], &value, sizeof value);
	}
}

START_TEST(a_damaged_file_gives_answers_that_hold_the_offset)
{
	start();
	const char *wanted = getenv("PTOP_DAMAGED_FILES");
	const uint64_t rounds = wanted ? strtoull(wanted, NULL, 10) : 400;
	uint64_t seed = 3;
	size_t named = 0;
	size_t misplaced = 0;
	for (uint64_t round = 0; round < rounds; round++) {
		AUTO_FREE uint8_t *bytes = memory_copy(original.items, original.count);
		damage(bytes, original.count, &seed);
		write_copy(path, bytes, original.count);
		binaries_free(binaries);
		binaries = live_binaries();
		struct binary *binary = binary_of(binaries, path);
		for (uint64_t offset = sixty & ~0xfffU; offset < sixty + 512; offset += 13) {
			struct symbol symbol;
			struct source_place places[8];
			if (binary_symbol(binary, offset, &symbol)) {
				misplaced += offset - symbol.start >= symbol.size;
				named += symbol.name && strlen(symbol.name);
			}
			binary_places(binary, offset, places, COUNT_OF(places));
			binary_read(binary, offset, bytes, 64);
		}
		binary_elf(binary);
		binary_debug_frame(binary);
		binary_problem(binary);
	}
	ck_assert_uint_eq(misplaced, 0);
	ck_assert_uint_gt(named, rounds);
	finish();
}

UNIT_TESTS(a_file_that_shrinks_is_flagged_and_keeps_what_was_read,
	   a_file_that_is_only_touched_or_deleted_keeps_its_names,
	   a_file_written_after_it_was_mapped_is_not_used,
	   a_fifo_or_a_link_in_its_place_is_not_read, a_huge_sparse_file_is_named,
	   sections_that_are_mostly_a_hole_are_not_loaded,
	   without_a_section_table_functions_keep_their_bounds, many_binaries_need_few_descriptors,
	   a_damaged_file_gives_answers_that_hold_the_offset)
