#include "core/unwind/conventions.h"

#include "core/base/text.h"

enum {
	/* ld.so's and musl's _start, which have no CFI, are shorter than this. */
	ENTRY_CODE_BYTES = 112,
	FUNCTION_ALIGNMENT_BYTES = 64,
};

/* Where goroutines and Go's threads begin. Its scheduler starts afresh from mcall and morestack. */
static const char *const GO_ROOTS[] = {"runtime.goexit", "runtime.mstart",    "runtime.rt0_go",
				       "runtime.mcall",  "runtime.morestack", NULL};
/* These leave the goroutine's stack for the thread's own. */
static const char *const GO_SWITCHES[] = {
	"runtime.systemstack", "runtime.asmcgocall", "runtime.nanotime1",
	"runtime.walltime",    "time.now",           NULL};

/* The C library rarely keeps frame pointers, so a chain of them ends in one of these. */
static const char *const THREAD_STARTERS[] = {"__libc_start_main",      "__libc_start_main_impl",
					      "__libc_start_call_main", "libc_start_main_stage2",
					      "start_thread",           NULL};
/* A stripped glibc does not name those, but it names the function that follows. */
static const char *const AFTER_STARTERS[] = {"__libc_start_main", "pthread_create", NULL};

struct code_window {
	uint8_t bytes[2 * CODE_REACH_BYTES];
};

static const uint8_t *read_around(struct unwind_table *table, uint64_t offset,
				  struct code_window *window)
{
	*window = (struct code_window){0};
	if (table->image && offset >= CODE_REACH_BYTES)
		binary_read(table->binary, offset - CODE_REACH_BYTES, window->bytes,
			    sizeof window->bytes);
	return window->bytes + CODE_REACH_BYTES;
}

static bool is_named(struct unwind_table *table, uint64_t offset, const char *const *names)
{
	struct symbol symbol;
	if (!binary_symbol(table->binary, offset, &symbol) || !symbol.name)
		return false;
	for (; *names; names++) {
		if (!text_starts_with(symbol.name, *names))
			continue;
		const char *rest = symbol.name + strlen(*names);
		if (!*rest || *rest == '@' || !strcmp(rest, ".abi0"))
			return true;
	}
	return false;
}

static bool is_entry_code(struct unwind_table *table, uint64_t offset, uint64_t address)
{
	const uint64_t entry = table->image->entry_address;
	const uint64_t distance = address - entry;
	if (!entry || distance >= ENTRY_CODE_BYTES)
		return false;
	/* If CFI covers the entry point, code without any is something else. */
	AUTO_FREE Dwarf_Frame *row = NULL;
	if (table->eh_frame && !dwarf_cfi_addrframe(table->eh_frame, entry, &row))
		return false;
	struct symbol symbol;
	return !binary_symbol(table->binary, offset, &symbol) || !symbol.name ||
	       symbol.start == offset - distance || !strcmp(symbol.name, "_dl_start_user");
}

struct rule conventions_for_system_call(struct unwind_table *table, uint64_t offset,
					struct rule otherwise)
{
	struct code_window window;
	const struct rule rule = table->machine->recognise(read_around(table, offset, &window));
	return rule.kind == RULE_NONE ? otherwise : rule;
}

static struct rule stub_rule(struct unwind_table *table, const struct stub_section *section,
			     uint64_t offset, uint64_t distance)
{
	const bool after_landing_pad =
		distance == 4 &&
		conventions_for_frameless(table, offset - 4).kind == RULE_FROM_SP &&
		table->machine->link == NO_REGISTER;
	const bool frameless =
		section->is_plt || !distance || after_landing_pad || distance == section->size - 1;
	return frameless ? table->machine->at_entry : table->machine->in_init;
}

struct rule conventions_rule(struct unwind_table *table, uint64_t offset, uint64_t address)
{
	ARRAY_EACH(stubs, &table->stubs)
		if (address - stubs->address < stubs->size)
			return stub_rule(table, stubs, offset, address - stubs->address);
	if (table->is_go ? is_named(table, offset, GO_ROOTS)
			 : is_entry_code(table, offset, address))
		return RULE_OF(RULE_OUTERMOST);
	if (table->is_go && is_named(table, offset, GO_SWITCHES))
		return RULE_OF(RULE_OTHER_STACK);
	return conventions_for_system_call(table, offset, RULE_OF(RULE_NONE));
}

struct rule conventions_for_frameless(struct unwind_table *table, uint64_t offset)
{
	struct code_window window;
	return table->machine->recognise_frameless(read_around(table, offset, &window));
}

bool conventions_call_target(struct unwind_table *table, uint64_t offset, uint64_t *target)
{
	struct code_window window;
	int64_t distance = 0;
	const bool calls =
		table->machine->call_before(read_around(table, offset, &window), &distance);
	*target = offset + (uint64_t)distance;
	return calls;
}

static bool precedes_named_starter(struct unwind_table *table, uint64_t offset)
{
	struct symbol symbol;
	return binary_symbol(table->binary, offset, &symbol) && !symbol.name &&
	       is_named(table, symbol.start + symbol.size + FUNCTION_ALIGNMENT_BYTES,
			AFTER_STARTERS);
}

bool conventions_starts_thread(struct unwind_table *table, uint64_t offset)
{
	enum {
		NO = 1,
		YES
	};
	uint64_t *kept = map_at(&table->starts_thread, offset);
	if (!*kept) {
		const bool starts = is_named(table, offset, THREAD_STARTERS) ||
				    unwind_table_rule(table, offset).kind == RULE_OUTERMOST ||
				    precedes_named_starter(table, offset);
		*kept = starts ? YES : NO;
	}
	return *kept == YES;
}
