#include "core/symbols/disassemble.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "core/base/file.h"
#include "core/base/text.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>
#endif

enum {
	TEXT_BYTES = 256
};

static const struct dialect {
	uint16_t elf_machine;
	const char *name;
	const char *cross_program;
} DIALECTS[] = {
	{EM_X86_64, "i386:x86-64", "x86_64-linux-gnu-objdump"},
	{EM_386, "i386", "x86_64-linux-gnu-objdump"},
	{EM_AARCH64, "aarch64", "aarch64-linux-gnu-objdump"},
};

/* Lines the operands up, whichever decoder wrote them. */
static void emit(struct decoded decoded, decoded_visitor *visit, void *context)
{
	const int mnemonic_length = (int)strcspn(decoded.text, " \t");
	const char *operands = decoded.text + mnemonic_length;
	operands += strspn(operands, " \t");
	char text[TEXT_BYTES];
	snprintf(text, sizeof text, "%-*.*s%s%s", *operands ? 7 : 0, mnemonic_length, decoded.text,
		 *operands ? " " : "", operands);
	decoded.text = text;
	visit(context, &decoded);
}

static uint64_t parse_target(const char *text)
{
	static const char *const BRANCHES[] = {"j",  "call", "bnd ", "loop", "b ",
					       "b.", "bl ",  "cb",   "tb"};
	const char *operand = strrchr(text, ' ');
	for (size_t index = 0; operand && index < COUNT_OF(BRANCHES); index++)
		if (text_starts_with(text, BRANCHES[index]) && text_starts_with(operand, " 0x"))
			return strtoull(operand, NULL, 16);
	return UNKNOWN;
}

/* "  401136:\tmov    %rsp,%rbp   # a comment" */
static bool parse_line(char *line, struct decoded *decoded)
{
	char *text = NULL;
	decoded->address = strtoull(line, &text, 16);
	if (text == line || !text_starts_with(text, ":\t"))
		return false;
	text += 2;
	char *end = strstr(text, "//") ?: strstr(text, " # ") ?: strchrnul(text, '\n');
	while (end > text && strchr(" \t", end[-1]))
		end--;
	*end = '\0';
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	decoded->text = text;
	decoded->target = parse_target(text);
	return true;
}

/* objdump gets bare bytes, so that it never parses a file that the target made. */
static bool run_objdump(const char *program, const struct dialect *dialect, uint64_t address,
			int input, int output)
{
	AUTO_FREE char *place = memory_format("--adjust-vma=%#" PRIx64, address);
	const char *arguments[] = {
		program, "-Dz",        "-b", "binary", "-m", dialect->name, "--no-show-raw-insn",
		place,   "/dev/stdin", NULL};
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	pid_t child = 0;
	const int failure = posix_spawnp(&child, program, &actions, NULL,
					 (char *const *)(void *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	int status = 0;
	return !failure && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && !status;
}

bool disassemble_with_objdump(const struct machine_code *code, decoded_visitor *visit,
			      void *context, struct error *error)
{
	const struct dialect *dialect = DIALECTS;
	while (dialect->elf_machine != code->elf_machine)
		if (++dialect == DIALECTS + COUNT_OF(DIALECTS))
			return error_set(error, "ptop decodes x86 and AArch64 code only.");
	AUTO_CLOSE int input = memfd_create("code", MFD_CLOEXEC);
	AUTO_CLOSE int output = memfd_create("listing", MFD_CLOEXEC);
	if (input < 0 || output < 0 || !file_write_all(input, code->bytes, code->size))
		return error_set(error, "The code cannot be passed to objdump: %s.",
				 strerror(errno));
	CLEANUP(buffer_deinit) struct buffer listing = {0};
	if ((!run_objdump(dialect->cross_program, dialect, code->address, input, output) &&
	     !run_objdump("objdump", dialect, code->address, input, output)) ||
	    !file_read(&listing, "/proc/self/fd/%d", output))
		return error_set(error, "No objdump here decodes %s. Install binutils for it.",
				 dialect->name);
	buffer_text(&listing);
	char *rest = (char *)listing.items;
	struct decoded decoded;
	for (char *line = NULL; (line = strsep(&rest, "\n"));)
		if (parse_line(line, &decoded))
			emit(decoded, visit, context);
	return true;
}

#ifdef HAVE_ZYDIS
static void start_formatter(ZydisFormatter *formatter)
{
	static const ZydisFormatterProperty TURNED_OFF[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t index = 0; index < COUNT_OF(TURNED_OFF); index++)
		ZydisFormatterSetProperty(formatter, TURNED_OFF[index], 0);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
}

static void disassemble_with_zydis(const struct machine_code *code, decoded_visitor *visit,
				   void *context)
{
	const bool wide = code->elf_machine == EM_X86_64;
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisFormatter formatter;
	start_formatter(&formatter);
	for (size_t done = 0; done < code->size;) {
		char text[TEXT_BYTES];
		struct decoded decoded = {code->address + done, "(bad)", UNKNOWN};
		ZydisDecodedInstruction instruction;
		ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
		const bool valid = ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			&decoder, code->bytes + done, code->size - done, &instruction, operands));
		if (valid &&
		    ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
			    &formatter, &instruction, operands, instruction.operand_count_visible,
			    text, sizeof text, decoded.address, NULL)))
			decoded.text = text;
		if (valid && instruction.raw.imm[0].is_relative)
			ZydisCalcAbsoluteAddress(&instruction, operands, decoded.address,
						 &decoded.target);
		emit(decoded, visit, context);
		done += valid ? instruction.length : 1;
	}
}
#endif

bool disassemble(const struct machine_code *code, decoded_visitor *visit, void *context,
		 struct error *error)
{
#ifdef HAVE_ZYDIS
	if (code->elf_machine == EM_X86_64 || code->elf_machine == EM_386) {
		disassemble_with_zydis(code, visit, context);
		return true;
	}
#endif
	return disassemble_with_objdump(code, visit, context, error);
}
