#include <elf.h>

#include "core/base/buffer.h"
#include "core/symbols/disassemble.h"
#include "unit.h"

/* Leaves "address mnemonic target" for each instruction. */
static void describe(void *context, const struct decoded *decoded)
{
	buffer_format(context, "%lx %.3s", decoded->address, decoded->text);
	buffer_format(context, decoded->target == UNKNOWN ? "; " : " %lx; ", decoded->target);
}

#ifdef __aarch64__
static const uint32_t BYTES[] = {0xd503201f, 0x54ffffe1, 0x94000040, 0xd63f0000, 0xd65f03c0};
static const struct machine_code CODE = {EM_AARCH64, 0x1000, (const uint8_t *)BYTES, sizeof BYTES};
static const char EXPECTED[] = "1000 nop; 1004 b.n 1000; 1008 bl  1108; 100c blr; 1010 ret; ";
#else
/* An AVX-512 load, a jump back, two calls, a byte that is no instruction, and a return. */
static const uint8_t BYTES[] = {0x62, 0xe1, 0xfe, 0x48, 0x6f, 0x06, 0xeb, 0xf8, 0xe8, 0x00, 0x01,
				0x00, 0x00, 0xff, 0x15, 0x10, 0x00, 0x00, 0x00, 0x06, 0xc3};
static const struct machine_code CODE = {EM_X86_64, 0x1000, BYTES, sizeof BYTES};
static const char EXPECTED[] =
	"1000 vmo; 1006 jmp 1000; 1008 cal 110d; 100d cal; 1013 (ba; 1014 ret; ";
#endif

START_TEST(both_decoders_find_the_same_instructions_and_targets)
{
	struct error error;
	CLEANUP(buffer_deinit) struct buffer usual = {0};
	CLEANUP(buffer_deinit) struct buffer objdump = {0};
	ck_assert(disassemble(&CODE, describe, &usual, &error));
	ck_assert(disassemble_with_objdump(&CODE, describe, &objdump, &error));
	ck_assert_str_eq(buffer_text(&usual), EXPECTED);
	ck_assert_str_eq(buffer_text(&objdump), EXPECTED);
}
END_TEST

START_TEST(without_objdump_it_says_what_to_install)
{
	struct error error;
	setenv("PATH", "/no/such/folder", 1);
	ck_assert(!disassemble_with_objdump(&CODE, describe, NULL, &error));
	ck_assert_ptr_nonnull(strstr(error.message, "Install binutils"));
}
END_TEST

UNIT_TESTS(both_decoders_find_the_same_instructions_and_targets,
	   without_objdump_it_says_what_to_install)
