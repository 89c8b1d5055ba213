/* With screens, one profile looks names up and sends them to another. Both must end up with all. */
#include <stdio.h>

#include "core/model/budget/sweep.h"
#include "support/mapping.h"

#define CODE_START (UINT64_C(1) << 40)

static struct profile *sender;
static struct profile *receiver;

static void receive(void *profile, const struct record *record)
{
	profile_add(profile, record);
}

static void start(void)
{
	struct profile_options options = {.binaries.live = true, .memory_budget_bytes = 4 * MIB};
	receiver = profile_new(&options);
	receiver->code.names_are_sent = true;
	options.names_only = true;
	sender = profile_new(&options);
	sender->on_symbol = receive;
	sender->on_symbol_context = receiver;
}

static void finish(void)
{
	profile_free(sender);
	profile_free(receiver);
}

static void add_to_both(struct record record)
{
	profile_add(sender, &record);
	profile_add(receiver, &record);
}

static struct record sample_at(uint64_t offset)
{
	return (struct record){.kind = RECORD_SAMPLE,
			       .pid = getpid(),
			       .tid = getpid(),
			       .misc = PERF_RECORD_MISC_USER,
			       .sample = {.ip = CODE_START + offset, .period = 1, .count = 1}};
}

static const char *name_of_last_frame(void)
{
	const struct code *code = &receiver->code;
	return code_function_of(code, (uint32_t)code->frames.count - 1)->symbol ?: "";
}

START_TEST(a_jit_name_that_comes_after_a_sweep_is_still_sent)
{
	AUTO_FREE char *path = memory_format("/tmp/perf-%d.map", getpid());
	unlink(path);
	start();
	struct record mapping = mapping_of("//anon");
	mapping.mmap.length = MIB;
	add_to_both(mapping);
	add_to_both(sample_at(8));
	ck_assert_str_eq(name_of_last_frame(), "");
	sweep_code(sender);
	FILE *map = fopen(path, "w");
	fprintf(map, "%jx 40 compiled_late\n", (uintmax_t)CODE_START);
	fclose(map);
	profile_refresh_names(sender);
	unlink(path);
	profile_refresh_names(receiver);
	ck_assert_str_eq(name_of_last_frame(), "compiled_late");
	finish();
}

START_TEST(downloaded_symbols_name_frames_that_the_sender_no_longer_has)
{
	AUTO_FREE char *path = realpath(unit_workload("split"), NULL);
	start();
	add_to_both(mapping_of(path));
	const struct record sample =
		sample_at(offset_of(ARRAY_LAST(&sender->code.objects)->binary, "sixty"));
	profile_add(receiver, &sample);
	ck_assert_str_eq(name_of_last_frame(), "");
	code_note_new_symbols(&receiver->code, (uint32_t)receiver->code.objects.count - 1);
	profile_refresh_names(receiver);
	ck_assert_str_eq(name_of_last_frame(), "sixty");
	finish();
}

START_TEST(a_problem_of_one_build_is_not_put_down_to_another_at_its_path)
{
	start();
	struct record mapping = mapping_of("/nowhere/rebuilt");
	mapping.mmap.length = MIB;
	mapping.mmap.build_id = (struct build_id){.size = 20, .bytes = {1}};
	profile_add(receiver, &mapping);
	mapping.mmap.build_id.bytes[0] = 2;
	profile_add(receiver, &mapping);
	const struct object *newer = ARRAY_LAST(&receiver->code.objects);
	const struct object *older = newer - 1;
	struct record problem = record_of(RECORD_NAME_PROBLEM, 0);
	problem.pid = older->pid;
	problem.name_problem =
		(struct name_problem_record){.path = older->path,
					     .text = "replaced",
					     .build_id = *binary_build_id(older->binary)};
	profile_add(receiver, &problem);
	ck_assert_str_eq(older->path, newer->path);
	ck_assert_pstr_eq(code_problem(&receiver->code, older), "replaced");
	ck_assert_pstr_eq(code_problem(&receiver->code, newer), NULL);
	finish();
}

UNIT_TESTS(a_jit_name_that_comes_after_a_sweep_is_still_sent,
	   downloaded_symbols_name_frames_that_the_sender_no_longer_has,
	   a_problem_of_one_build_is_not_put_down_to_another_at_its_path)
