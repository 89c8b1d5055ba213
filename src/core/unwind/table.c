#include "core/unwind/table.h"

#include <dwarf.h>

#include "core/base/text.h"
#include "core/unwind/conventions.h"

/* This many fit in 2 MiB. Without a limit, a compiler would add new addresses for hours. */
enum {
	MOST_RULES = 160000
};

static void read_sections(struct unwind_table *table)
{
	for (struct section section = {0}; image_next_section(table->image, &section);) {
		const char *name = section.name;
		const bool is_plt = text_starts_with(name, ".plt") || !strcmp(name, ".iplt");
		if (is_plt || !strcmp(name, ".init") || !strcmp(name, ".fini"))
			ARRAY_PUSH(&table->stubs,
				   (struct stub_section){section.header.sh_addr,
							 section.header.sh_size, is_plt});
		table->is_go |=
			text_ends_with(name, ".gopclntab") || !strcmp(name, ".go.buildinfo");
	}
}

struct unwind_table *unwind_table_new(struct binary *binary, const struct machine *machine)
{
	struct unwind_table *table = NEW(struct unwind_table);
	table->binary = binary;
	table->machine = machine;
	Elf *elf = binary_elf(binary);
	if (elf && binary_image(binary)->machine == machine->elf_machine) {
		table->image = binary_image(binary);
		table->eh_frame = dwarf_getcfi_elf(elf);
		read_sections(table);
	}
	return table;
}

void unwind_table_free(struct unwind_table *table)
{
	if (table->eh_frame)
		dwarf_cfi_end(table->eh_frame);
	intern_table_deinit(&table->distinct_rules);
	small_map_deinit(&table->rules);
	map_free_all(&table->rows);
	map_deinit(&table->starts_thread);
	free(table->fde_index);
	ARRAY_FREE(&table->stubs);
	free(table);
}

static Dwarf_Frame *find_row(Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Frame *row = NULL;
	return cfi && !dwarf_cfi_addrframe(cfi, address, &row) ? row : NULL;
}

enum register_location {
	REGISTER_UNCHANGED,
	REGISTER_UNDEFINED,
	REGISTER_SAVED,
	REGISTER_ELSEWHERE
};

static enum register_location location_of(Dwarf_Frame *row, int number, int64_t *offset)
{
	Dwarf_Op space[3];
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	if (dwarf_frame_register(row, number, space, &operations, &count))
		return REGISTER_ELSEWHERE;
	if (!count)
		return operations ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
	if (count != 2 || operations[0].atom != DW_OP_call_frame_cfa ||
	    operations[1].atom != DW_OP_plus_uconst || !operations[1].number)
		return REGISTER_ELSEWHERE;
	*offset = (int64_t)operations[1].number;
	return REGISTER_SAVED;
}

static struct rule reduce(const struct machine *machine, Dwarf_Frame *row)
{
	bool signal = false;
	const int return_column = dwarf_frame_info(row, NULL, NULL, &signal);
	int64_t return_offset = 0;
	const enum register_location return_location =
		location_of(row, return_column, &return_offset);
	if (return_location == REGISTER_UNDEFINED)
		return RULE_OF(RULE_OUTERMOST);

	int64_t fp_offset = 0;
	Dwarf_Op *cfa = NULL;
	size_t count = 0;
	if (signal || return_location == REGISTER_ELSEWHERE ||
	    (return_location == REGISTER_UNCHANGED && return_column != machine->link) ||
	    location_of(row, machine->fp, &fp_offset) == REGISTER_ELSEWHERE ||
	    dwarf_frame_cfa(row, &cfa, &count) || count != 1 || cfa->atom != DW_OP_bregx ||
	    (cfa->number != machine->sp && cfa->number != machine->fp))
		return RULE_OF(RULE_ROW);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion" /* What does not fit is caught below. */
	const struct rule rule = {.kind = cfa->number == machine->sp ? RULE_FROM_SP : RULE_FROM_FP,
				  .cfa_offset = (int)cfa->number2,
				  .return_offset = (int)return_offset,
				  .fp_offset = (int)fp_offset};
#pragma GCC diagnostic pop
	const bool fits = rule.cfa_offset == (int64_t)cfa->number2 &&
			  rule.return_offset == return_offset && rule.fp_offset == fp_offset;
	return fits ? rule : RULE_OF(RULE_ROW);
}

/* Whether libdw found CFI and could not parse it. Only its message says so. */
static bool failed_on_contents(void)
{
	const int failure = dwarf_errno();
	return failure && strstr(dwarf_errmsg(failure), "CFI");
}

static struct rule compute_rule(struct unwind_table *table, uint64_t offset)
{
	uint64_t address = 0;
	if (!table->image || !image_offset_to_address(table->image, offset, &address))
		return RULE_FRAME_RECORD(RULE_FRAME_POINTER);

	AUTO_FREE Dwarf_Frame *row = find_row(table->eh_frame, address);
	if (row) {
		const struct rule rule = reduce(table->machine, row);
		const bool has_no_frame = rule.kind == RULE_FROM_SP && !rule.cfa_offset;
		return has_no_frame ? conventions_for_system_call(table, offset, rule) : rule;
	}
	const bool unreadable = table->eh_frame && failed_on_contents();
	const struct rule known = conventions_rule(table, offset, address);
	if (known.kind != RULE_NONE)
		return known;
	/* Loading .debug_frame can mean a search for the debug file, so it is tried last. */
	row = find_row(binary_debug_frame(table->binary), address);
	if (row)
		return reduce(table->machine, row);
	return unreadable ? RULE_OF(RULE_UNREADABLE) : RULE_FRAME_RECORD(RULE_FRAME_POINTER);
}

struct rule unwind_table_rule(struct unwind_table *table, uint64_t offset)
{
	if (offset > UINT32_MAX)
		return compute_rule(table, offset);
	const uint32_t known = small_map_get(&table->rules, (uint32_t)offset);
	if (known)
		return ((const struct rule *)table->distinct_rules.items)[known - 1];
	if (table->rules.count == MOST_RULES)
		small_map_deinit(&table->rules);
	const struct rule rule = compute_rule(table, offset);
	small_map_add(&table->rules, (uint32_t)offset,
		      intern_value(&table->distinct_rules, &rule, sizeof rule) + 1);
	return rule;
}

Dwarf_Frame *unwind_table_row(struct unwind_table *table, uint64_t offset)
{
	uint64_t *kept = map_at(&table->rows, offset);
	uint64_t address = 0;
	if (!*kept && table->image && image_offset_to_address(table->image, offset, &address))
		*kept = (uintptr_t)(find_row(table->eh_frame, address)
					    ?: find_row(binary_debug_frame(table->binary),
							address));
	return map_pointer(*kept);
}
