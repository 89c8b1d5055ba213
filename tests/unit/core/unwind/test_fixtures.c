/* Unwinds made-up AArch64 samples against a made-up binary, on any host. */
#include <dwarf.h>
#include <elf.h>
#include <stddef.h>
#include <unistd.h>

#include "core/base/file.h"
#include "support/mappings.h"
#include "unit.h"

/* Offsets in the binary. Each function has 16 instructions. */
enum {
	START = 0x100,
	FRAMED = 0x140, /* Signs its return address and keeps its frame record at the bottom. */
	LEAF = 0x180,
	NO_CFI = 0x1c0,
	TRAMPOLINE = 0x200,
	TEXT_END = 0x240,
	FUNCTION_BYTES = 0x40,
	FRAME_BYTES = 48,
};

#define BASE UINT64_C(0xaaaab0000000)
#define JIT UINT64_C(0xffff80000000)
#define STACK UINT64_C(0xffffe0000000)
#define SIGNED(address) ((address) | UINT64_C(0x002f) << 48)

enum {
	FP = 29,
	LR,
	SP,
	PC
};

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

struct description {
	uint32_t length;
	uint32_t common;
	int32_t code;
	uint32_t code_bytes;
	uint8_t instructions[16]; /* After the length of the augmentation. */
};

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	_Alignas(START) uint32_t text[(TEXT_END - START) / 4];
	uint8_t common[24];
	struct description descriptions[3];
	uint32_t terminator;
	char names[sizeof SECTION_NAMES];
	Elf64_Shdr sections[3];
};

static struct mappings mappings;
static struct unwinder *unwinder;
static char path[] = "/tmp/ptop-aarch64-XXXXXX";
static uint64_t registers[33];
static uint64_t stack[128];
static uint64_t frames[16];
static size_t frame_count;

static void write_image(int descriptor)
{
	const size_t eh_frame = offsetof(struct image, common);
	const size_t names = offsetof(struct image, names);
	struct image image = {
		.header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
			   .e_type = ET_DYN,
			   .e_machine = EM_AARCH64,
			   .e_version = EV_CURRENT,
			   .e_entry = START,
			   .e_phoff = offsetof(struct image, segment),
			   .e_shoff = offsetof(struct image, sections),
			   .e_ehsize = sizeof(Elf64_Ehdr),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = 1,
			   .e_shentsize = sizeof(Elf64_Shdr),
			   .e_shnum = 3,
			   .e_shstrndx = 2},
		.segment = {PT_LOAD, PF_R | PF_X, 0, 0, 0, names, names, 4096},
		.text = {[(TRAMPOLINE - START) / 4] = 0xd2801168, 0xd4000001},
		.common = {20,
			   0,
			   0,
			   0,
			   0,
			   0,
			   0,
			   0,
			   1,
			   'z',
			   'R',
			   0,
			   4,
			   0x78,
			   LR,
			   1,
			   DW_EH_PE_pcrel | DW_EH_PE_sdata4,
			   DW_CFA_def_cfa,
			   SP,
			   0},
		.descriptions = {{.instructions = {0, DW_CFA_undefined, LR}},
				 {.instructions = {0, DW_CFA_advance_loc | 1,
						   DW_CFA_GNU_window_save, DW_CFA_advance_loc | 1,
						   DW_CFA_def_cfa_offset, FRAME_BYTES,
						   DW_CFA_offset | FP, 6, DW_CFA_offset | LR, 5}}},
		.names = SECTION_NAMES,
		.sections = {{0},
			     {1, SHT_PROGBITS, SHF_ALLOC, eh_frame, eh_frame, names - eh_frame, 0,
			      0, 8, 0},
			     {11, SHT_STRTAB, 0, 0, names, sizeof SECTION_NAMES, 0, 0, 1, 0}},
	};
	for (size_t index = 0; index < COUNT_OF(image.descriptions); index++) {
		struct description *description = &image.descriptions[index];
		const size_t at = (size_t)((char *)description - (char *)&image);
		description->length = sizeof *description - 4;
		description->common = at + 4 - eh_frame;
		description->code = (int32_t)(START + index * FUNCTION_BYTES - (at + 8));
		description->code_bytes = FUNCTION_BYTES;
	}
	ck_assert(file_write_all(descriptor, &image, sizeof image));
}

static void set_up(void)
{
	memset(path + strlen(path) - 6, 'X', 6);
	AUTO_CLOSE int descriptor = mkstemp(path);
	write_image(descriptor);
	mappings_init(&mappings, ARCH_AARCH64, false);
	mappings_add(&mappings, 1,
		     (struct mmap_record){.start = BASE, .length = 4096, .path = path});
	mappings_add(&mappings, 1,
		     (struct mmap_record){
			     .start = JIT, .length = 4096, .file_offset = JIT, .path = "//anon"});
	unwinder = unwinder_new(UNWINDER_FAST);
	memset(registers, 0, sizeof registers);
	memset(stack, 0, sizeof stack);
	registers[SP] = STACK;
}

static void tear_down(void)
{
	unwinder_free(unwinder);
	mappings_deinit(&mappings);
	unlink(path);
}

static enum stack_end unwind(size_t stack_words, size_t capacity)
{
	AUTO_FREE uint8_t *copy = memory_copy(stack, stack_words * sizeof *stack);
	const struct sample_record sample = {.register_abi = PERF_SAMPLE_REGS_ABI_64,
					     .register_mask = 0x1ffffffff,
					     .registers = registers,
					     .stack = copy,
					     .stack_bytes = stack_words * sizeof *stack};
	return unwinder_walk(unwinder, &mappings.space, &sample, frames, capacity, &frame_count);
}

#define EXPECT(end, stack_words, ...)                                                              \
	do {                                                                                       \
		const uint64_t expected[] = {__VA_ARGS__};                                         \
		ck_assert_int_eq(unwind(stack_words, COUNT_OF(frames)), end);                      \
		ck_assert_uint_eq(frame_count, COUNT_OF(expected));                                \
		ck_assert_mem_eq(frames, expected, sizeof expected);                               \
	} while (0)

/* LEAF, called by FRAMED, called by FRAMED, called by START. */
static void lay_out_calls(size_t word)
{
	registers[PC] = BASE + LEAF + 8;
	registers[LR] = BASE + FRAMED + 20;
	registers[FP] = STACK + word * 8;
	stack[word] = STACK + word * 8 + FRAME_BYTES;
	stack[word + 1] = SIGNED(BASE + FRAMED + 32);
	stack[word + 7] = SIGNED(BASE + START + 12);
}

#define CALLS BASE + FRAMED + 20, BASE + FRAMED + 32, BASE + START + 12

START_TEST(signed_return_addresses_are_stripped)
{
	lay_out_calls(0);
	EXPECT(STACK_COMPLETE, 12, BASE + LEAF + 8, CALLS);
	registers[PC] = BASE + FRAMED + 4;
	registers[LR] = SIGNED(BASE + START + 12);
	EXPECT(STACK_COMPLETE, 0, BASE + FRAMED + 4, BASE + START + 12);
}
END_TEST

START_TEST(a_call_at_the_end_of_a_function_belongs_to_it)
{
	lay_out_calls(0);
	registers[LR] = BASE + LEAF;
	EXPECT(STACK_COMPLETE, 12, BASE + LEAF + 8, BASE + LEAF, BASE + FRAMED + 32,
	       BASE + START + 12);
}
END_TEST

START_TEST(frame_pointers_bridge_code_without_cfi)
{
	lay_out_calls(10);
	registers[PC] = JIT + 4;
	registers[FP] = STACK + 16;
	stack[2] = STACK + 32;
	stack[3] = BASE + NO_CFI + 8;
	/* This frame goes on above its record, so the next one's place is not known from it. */
	stack[4] = STACK + 80;
	stack[5] = BASE + FRAMED + 20;
	EXPECT(STACK_COMPLETE, 22, JIT + 4, BASE + NO_CFI + 8, CALLS);
}
END_TEST

START_TEST(a_leaf_without_cfi_or_frame_keeps_its_caller)
{
	lay_out_calls(0);
	mappings_add(&mappings, 1,
		     (struct mmap_record){
			     .start = JIT + 4096, .length = 4096, .path = "/no/such/library"});
	registers[PC] = JIT + 4096 + 64;
	EXPECT(STACK_COMPLETE, 12, JIT + 4096 + 64, CALLS);
}
END_TEST

START_TEST(a_signal_frame_restores_the_interrupted_registers)
{
	lay_out_calls(100);
	registers[SP] = STACK + 800;
	memcpy(&stack[39], registers, sizeof registers);
	registers[PC] = BASE + LEAF;
	registers[LR] = BASE + TRAMPOLINE;
	registers[SP] = STACK;
	EXPECT(STACK_COMPLETE, 112, BASE + LEAF, BASE + TRAMPOLINE + 1, BASE + LEAF + 8 + 1, CALLS);
}
END_TEST

START_TEST(a_short_copy_is_truncated_and_nonsense_is_broken)
{
	lay_out_calls(0);
	EXPECT(STACK_TRUNCATED, 7, BASE + LEAF + 8, BASE + FRAMED + 20, BASE + FRAMED + 32);
	ck_assert_int_eq(unwind(12, 3), STACK_TRUNCATED);
	ck_assert_uint_eq(frame_count, 3);
	stack[7] = 0x1234;
	EXPECT(STACK_BROKEN, 12, BASE + LEAF + 8, BASE + FRAMED + 20, BASE + FRAMED + 32);
	registers[PC] = JIT;
	registers[FP] = 0;
	EXPECT(STACK_BROKEN, 12, JIT);
	registers[FP] = stack[0] = STACK;
	stack[1] = JIT + 8;
	EXPECT(STACK_BROKEN, 12, JIT, JIT + 8);
}
END_TEST

START_TEST(a_thread_within_exec_has_no_user_frames)
{
	registers[PC] = 0x400000;
	ck_assert_int_eq(unwind(0, COUNT_OF(frames)), STACK_COMPLETE);
	ck_assert_uint_eq(frame_count, 0);
	EXPECT(STACK_BROKEN, 12, 0x400000);
}
END_TEST

START_TEST(rules_do_not_outlive_their_mapping)
{
	lay_out_calls(0);
	EXPECT(STACK_COMPLETE, 12, BASE + LEAF + 8, CALLS);
	mappings.codes.items[0].offset = FUNCTION_BYTES * 8;
	for (int change = 0; change < 20000; change++) {
		mappings.space.version++;
		if (unwind(12, COUNT_OF(frames)) == STACK_COMPLETE)
			ck_abort_msg("an old rule was used after %d changes", change);
	}
}
END_TEST

START_TEST(rules_that_were_guessed_end_when_the_file_arrives)
{
	lay_out_calls(0);
	mappings_add(&mappings, 1,
		     (struct mmap_record){
			     .start = JIT + 4096, .length = 4096, .path = "/no/such/library"});
	struct unwind_code *code = &mappings.codes.items[0];
	struct binary *found = code->binary;
	code->binary = ARRAY_LAST(&mappings.codes)->binary;
	ck_assert_int_eq(unwind(12, COUNT_OF(frames)), STACK_BROKEN);
	unwinder_forget(unwinder, code->binary);
	code->binary = found;
	EXPECT(STACK_COMPLETE, 12, BASE + LEAF + 8, CALLS);
}
END_TEST

START_TEST(any_stack_ends_within_its_bounds)
{
	uint64_t seed = 7;
	size_t deepest = 0;
	for (int round = 0; round < 20000; round++) {
		for (size_t index = 0; index < COUNT_OF(stack); index++) {
			const uint64_t number = unit_random(&seed);
			const uint64_t choices[] = {BASE + FRAMED + number % 64 * 4, JIT + 8,
						    STACK + number % 128 * 8, number};
			stack[index] = choices[number >> 62];
		}
		memcpy(&registers[FP], &stack[100], 4 * sizeof *stack);
		registers[SP] = round % 16 ? STACK : registers[SP];
		unwind(unit_random(&seed) % COUNT_OF(stack), COUNT_OF(frames));
		deepest = MAX(deepest, frame_count);
	}
	ck_assert_uint_gt(deepest, 3);
	ck_assert_uint_le(deepest, COUNT_OF(frames));
}
END_TEST

void unit_add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, signed_return_addresses_are_stripped);
	tcase_add_test(tests, a_call_at_the_end_of_a_function_belongs_to_it);
	tcase_add_test(tests, frame_pointers_bridge_code_without_cfi);
	tcase_add_test(tests, a_leaf_without_cfi_or_frame_keeps_its_caller);
	tcase_add_test(tests, a_signal_frame_restores_the_interrupted_registers);
	tcase_add_test(tests, a_short_copy_is_truncated_and_nonsense_is_broken);
	tcase_add_test(tests, a_thread_within_exec_has_no_user_frames);
	tcase_add_test(tests, rules_do_not_outlive_their_mapping);
	tcase_add_test(tests, rules_that_were_guessed_end_when_the_file_arrives);
	tcase_add_test(tests, any_stack_ends_within_its_bounds);
}
