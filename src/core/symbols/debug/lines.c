#include "core/symbols/debug/lines.h"

#include <dwarf.h>

#include "core/base/intern.h"
#include "core/symbols/debug/inlined_name.h"
#include "core/symbols/spans.h"

enum {
	DEEPEST_SCOPE = 128,
	MOST_RANGES = 1 << 20,
};

/* DIEs by the addresses that they cover. */
struct die_index {
	ARRAY(Dwarf_Die) dies;
	struct spans spans;
};

struct lines {
	struct die_index units;
	struct die_index *functions; /* For each unit. */
	struct text_pool paths;
	struct inlined_names inlined_names;
};

static void index_add(struct die_index *index, Dwarf_Die *die)
{
	const size_t before = index->spans.count;
	Dwarf_Addr base = 0;
	Dwarf_Addr start = 0;
	Dwarf_Addr end = 0;
	ptrdiff_t next = 0;
	for (size_t count = 0;
	     count < MOST_RANGES && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
	     count++)
		if (start > 1 && end > start) /* The linker leaves discarded code at 0 or 1. */
			spans_add(&index->spans, start, end - start, index->dies.count);
	if (index->spans.count > before)
		ARRAY_PUSH(&index->dies, *die);
}

static void index_deinit(struct die_index *index)
{
	ARRAY_FREE(&index->dies);
	ARRAY_FREE(&index->spans);
}

/* .debug_aranges would be quicker, but clang does not write it. */
struct lines *lines_new(Dwarf *dwarf)
{
	struct lines *lines = NEW(struct lines);
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		if (die.addr)
			index_add(&lines->units, &die);
	spans_sort(&lines->units.spans);
	lines->functions = memory_zeroed(lines->units.dies.count + 1, sizeof *lines->functions);
	return lines;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	for (size_t unit = 0; unit < lines->units.dies.count; unit++)
		index_deinit(&lines->functions[unit]);
	index_deinit(&lines->units);
	text_pool_deinit(&lines->paths);
	inlined_names_deinit(&lines->inlined_names);
	free(lines->functions);
	free(lines);
}

static void index_functions(struct die_index *index, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;
	if (depth > DEEPEST_SCOPE || dwarf_child(parent, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			index_add(index, &die);
			index_functions(index, &die, depth + 1);
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_lexical_block:
			index_functions(index, &die, depth + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* Steps from a scope to the inlined call or block in it that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die die;
	if (dwarf_child(scope, &die) != 0)
		return false;
	do {
		if (dwarf_tag(&die) != DW_TAG_subprogram && dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

/* The function at the address, then each call inlined there. Returns how many. */
static size_t find_calls(struct die_index *functions, Dwarf_Die *unit, uint64_t address,
			 Dwarf_Die calls[DEEPEST_SCOPE])
{
	if (!functions->dies.items) {
		ARRAY_RESERVE(&functions->dies, 1);
		index_functions(functions, unit, 0);
		spans_sort(&functions->spans);
	}
	const struct span *span = spans_find(&functions->spans, address);
	if (!span)
		return 0;
	Dwarf_Die scope = functions->dies.items[span->value];
	size_t count = 0;
	calls[count++] = scope;
	while (count < DEEPEST_SCOPE && enter_scope(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	return count;
}

static const char *full_path(struct lines *lines, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (!file || *file == '/' || !folder || *folder != '/')
		return file;
	AUTO_FREE char *path = memory_format("%s/%s", folder, file);
	return intern_text(&lines->paths, path);
}

static struct source_place call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
	struct source_place place = {0};
	Dwarf_Attribute attribute;
	Dwarf_Files *files = NULL;
	Dwarf_Word number = 0;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		place.line = (uint32_t)number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0)
		place.file = dwarf_filesrc(files, number, NULL, NULL);
	return place;
}

size_t lines_find(struct lines *lines, uint64_t address, struct source_place *places,
		  size_t capacity)
{
	const struct span *span = spans_find(&lines->units.spans, address);
	if (!span || !capacity)
		return 0;
	Dwarf_Die *unit = &lines->units.dies.items[span->value];
	struct source_place place = {0};
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number = 0;
	if (line && dwarf_lineno(line, &number) == 0)
		place = (struct source_place){.file = dwarf_linesrc(line, NULL, NULL),
					      .line = (uint32_t)number};
	Dwarf_Die calls[DEEPEST_SCOPE];
	size_t depth = find_calls(&lines->functions[span->value], unit, address, calls);
	size_t count = 0;
	if (!depth && line)
		places[count++] = place;
	while (depth--) {
		if (depth)
			inlined_name(&lines->inlined_names, &calls[depth], &place);
		else
			place.function = inlined_name_of_host(&calls[depth]);
		/* If they do not all fit, the real function still comes last. */
		count -= count == capacity;
		places[count++] = place;
		place = call_site(unit, &calls[depth]);
	}
	for (size_t index = 0; index < count; index++)
		places[index].file = full_path(lines, unit, places[index].file);
	return count;
}
