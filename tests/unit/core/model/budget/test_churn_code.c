/* Real files under the budget, and names that a recording has to give more than once. */
#include <gelf.h>
#include <stdio.h>

#include "core/query/stacks/functions.h"
#include "support/mapping.h"

#define BUDGET (2 * MIB)
#define UNLIMITED (4096 * MIB)
#define CODE_START (UINT64_C(1) << 40)

static struct queries start(uint64_t budget_bytes, bool inline_frames)
{
	return (struct queries){
		.profile = profile_new(&(struct profile_options){
			.memory_budget_bytes = budget_bytes, .inline_frames = inline_frames})};
}

static void end(struct queries *queries)
{
	queries_deinit(queries);
	profile_free(queries->profile);
}

static void add_to(void *profile, const struct record *record)
{
	profile_add(profile, record);
}

/* As the analyser does: a record follows the names that it brought about. */
static void add(struct profile *profile, struct record record)
{
	record.pid = record.tid = 1;
	record.misc = PERF_RECORD_MISC_USER;
	profile_add(profile, &record);
	if (profile->on_symbol && record.kind != RECORD_SYMBOL)
		profile_add(profile->on_symbol_context, &record);
}

static void sample(struct profile *profile, uint64_t offset)
{
	add(profile,
	    (struct record){.kind = RECORD_SAMPLE,
			    .sample = {.ip = CODE_START + offset, .period = 1, .count = 1}});
}

static struct long_path {
	char text[4096];
} own_path(void)
{
	struct long_path path;
	ck_assert_ptr_nonnull(realpath("/proc/self/exe", path.text));
	return path;
}

static GElf_Phdr text_of(struct profile *profile)
{
	Elf *elf = binary_elf(ARRAY_LAST(&profile->code.objects)->binary);
	GElf_Phdr segment = {0};
	for (int index = 0; !(segment.p_flags & PF_X); index++)
		ck_assert(gelf_getphdr(elf, index, &segment));
	return segment;
}

/* Every byte of this program's code, most of which is inlined from somewhere. */
static void sample_all_code(struct profile *profile)
{
	const struct long_path path = own_path();
	add(profile, mapping_of(path.text));
	const GElf_Phdr text = text_of(profile);
	const uint64_t step = text.p_filesz / 100000 + 1;
	for (uint64_t offset = 0; offset < text.p_filesz; offset += step)
		sample(profile, text.p_offset + offset);
}

static uint64_t key_of(const struct profile *profile, const struct function_row *row)
{
	const struct function *function = &profile->code.functions.items[row->function];
	return hash_bytes(function->plain_name, strlen(function->plain_name)) + function->start +
	       function->inlined;
}

START_TEST(inlined_frames_stay_within_the_budget_and_keep_their_samples)
{
	CLEANUP(end) struct queries whole = start(UNLIMITED, true);
	CLEANUP(end) struct queries tight = start(2 * BUDGET, true);
	sample_all_code(whole.profile);
	sample_all_code(tight.profile);
	ck_assert_uint_gt(profile_bytes(whole.profile), 3 * BUDGET);
	ck_assert_uint_le(profile_bytes(tight.profile), 5 * BUDGET / 2);

	const struct selection all = selection_all();
	CLEANUP(function_table_deinit) struct function_table wanted;
	CLEANUP(function_table_deinit) struct function_table got;
	CLEANUP(map_deinit) struct map differences = {0};
	functions_query(&whole, &all, &wanted);
	functions_query(&tight, &all, &got);
	ARRAY_EACH(row, &wanted.rows)
		*map_at(&differences, key_of(whole.profile, row)) += row->self.samples;
	size_t inlined = 0;
	ARRAY_EACH(row, &got.rows) {
		*map_at(&differences, key_of(tight.profile, row)) -= row->self.samples;
		inlined += row->inlined;
	}
	ck_assert_uint_gt(inlined, 100);
	ck_assert(!map_next(&differences, &(size_t){0}, &(struct map_slot){0}));
}

START_TEST(binaries_that_no_longer_run_are_unloaded_and_load_again)
{
	CLEANUP(end) struct queries queries = start(BUDGET, false);
	struct profile *profile = queries.profile;
	struct code *code = &profile->code;
	AUTO_FREE char *split = realpath(unit_workload("split"), NULL);
	ck_assert_ptr_nonnull(split);
	uint64_t sixty = 0;
	/* Each spelling of the path counts as another file. The first comes back at the end. */
	enum {
		COPIES = 200
	};
	for (int copy = 0; copy <= COPIES; copy++) {
		AUTO_FREE char *path = memory_format("%*s%s", copy % COPIES, "", split);
		memset(path, '/', (size_t)(copy % COPIES));
		add(profile, (struct record){.kind = RECORD_COMM, .comm = {"split", true}});
		add(profile, mapping_of(path));
		if (!copy)
			sixty = offset_of(ARRAY_LAST(&code->objects)->binary, "sixty");
		sample(profile, sixty + (copy == COPIES));
		ck_assert_uint_lt(code->loaded.count, COPIES / 5);
	}
	const struct selection all = selection_all();
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(&queries, &all, &table);
	ck_assert_uint_eq(table.rows.count, COPIES);
	ck_assert_uint_eq(table.rows.items->self.samples, 2);
	ck_assert_str_eq(code->functions.items[table.rows.items->function].symbol, "sixty");
}

/* The writer forgets nothing, and the reader has to. */
static void expect_every_name(const char *kind, uint32_t count)
{
	const bool is_jit = !strcmp(kind, "jit");
	CLEANUP(end) struct queries writer = start(UNLIMITED, false);
	CLEANUP(end) struct queries reader = start(BUDGET, false);
	writer.profile->on_symbol = add_to;
	writer.profile->on_symbol_context = reader.profile;
	for (uint32_t turn = 0; turn < 2 * count; turn++) {
		const uint64_t offset = is_jit ? turn % count * UINT64_C(64) : 0;
		AUTO_FREE char *name = memory_format("/nowhere/%s_%u", kind, turn % count);
		if (!is_jit || !turn)
			add(writer.profile,
			    (struct record){.kind = RECORD_MMAP,
					    .mmap = {.start = CODE_START,
						     .length = 64 * MIB,
						     .protection = PROT_EXEC,
						     .path = is_jit ? "//anon" : name}});
		if (turn < count)
			add(writer.profile, (struct record){.kind = RECORD_SYMBOL,
							    .symbol = {.start = CODE_START + offset,
								       .size = 64,
								       .name = name,
								       .named = true}});
		sample(writer.profile, offset);
	}
	const struct selection all = selection_all();
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(&reader, &all, &table);
	ck_assert_uint_eq(table.all.samples, 2 * count);
	ck_assert_uint_lt(table.rows.count, count);
	ARRAY_EACH(row, &table.rows)
		ck_assert_msg(row->named, "%s has %ju samples", row->name,
			      (uintmax_t)row->self.samples);
}

START_TEST(a_reader_with_a_small_budget_is_told_names_again)
{
	expect_every_name("file", 4 * CODE_RECENT_MAPPINGS);
	expect_every_name("jit", 3 * CODE_NAMES_PER_ROUND);
}

UNIT_TESTS(inlined_frames_stay_within_the_budget_and_keep_their_samples,
	   binaries_that_no_longer_run_are_unloaded_and_load_again,
	   a_reader_with_a_small_budget_is_told_names_again)
