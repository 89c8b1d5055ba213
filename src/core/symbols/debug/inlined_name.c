#include "core/symbols/debug/inlined_name.h"

#include <dwarf.h>

#include "core/base/text.h"

enum {
	MOST_REFERENCES = 16,
	DEEPEST_SCOPE = 64,
};

void inlined_names_deinit(struct inlined_names *names)
{
	map_deinit(&names->known);
	ARRAY_FREE(&names->places);
	text_pool_deinit(&names->texts);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *linkage_name(Dwarf_Die *die)
{
	return text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name);
}

const char *inlined_name_of_host(Dwarf_Die *function)
{
	return linkage_name(function) ?: text_of(function, DW_AT_name);
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	for (size_t step = 0; step < MOST_REFERENCES; step++) {
		Dwarf_Die next;
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &next))
			break;
		die = next;
	}
	return die;
}

/* Units reach one header by different ways, such as `src/../include`. */
static const char *plain_path(struct inlined_names *names, const char *folder, const char *file)
{
	AUTO_FREE char *path = memory_format("%s/%s", folder && *file != '/' ? folder : "", file);
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	char *rest = NULL;
	for (const char *part = strtok_r(path, "/", &rest); part;
	     part = strtok_r(NULL, "/", &rest)) {
		if (!strcmp(part, ".."))
			while (plain.count && plain.items[--plain.count] != '/')
				continue;
		else if (strcmp(part, ".") != 0)
			buffer_format(&plain, "/%s", part);
	}
	return intern_text(&names->texts, buffer_text(&plain));
}

/* dwarf_decl_file takes file 0 for none, which it no longer is in DWARF 5. */
static void find_declaration(struct inlined_names *names, Dwarf_Die *die,
			     struct source_place *place)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;
	Dwarf_Files *files = NULL;
	Dwarf_Die unit;
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return;
	const char *file = dwarf_filesrc(files, number, NULL, NULL);
	int line = 0;
	dwarf_decl_line(die, &line);
	place->declared_in = file ? plain_path(names, text_of(&unit, DW_AT_comp_dir), file) : NULL;
	place->declared_at = (uint32_t)line;
}

/* Steps from a scope to the child that is `inner` or holds it. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Die *inner)
{
	const Dwarf_Off wanted = dwarf_dieoffset(inner);
	if (dwarf_child(scope, scope) != 0)
		return false;
	for (Dwarf_Die next;
	     dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= wanted;)
		*scope = next;
	return dwarf_dieoffset(scope) < wanted;
}

static void append_scope(struct buffer *name, Dwarf_Die *scope, bool is_call_operator)
{
	const int tag = dwarf_tag(scope);
	const char *own = text_of(scope, DW_AT_name);
	int line = 0;
	if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
		return;
	if (own)
		buffer_format(name, "%s::", own);
	else if (tag == DW_TAG_namespace)
		buffer_append_text(name, "(anonymous namespace)::");
	else if (dwarf_decl_line(scope, &line) == 0)
		buffer_format(name, "{%s:%d}::", is_call_operator ? "lambda" : "unnamed", line);
}

static bool has_scopes(Dwarf_Die *unit)
{
	const int language = dwarf_srclang(unit);
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static const char *scoped_name(struct inlined_names *names, Dwarf_Die *declaration,
			       const char *last_name)
{
	Dwarf_Die scope;
	if (!dwarf_diecu(declaration, &scope, NULL, NULL) || !has_scopes(&scope))
		return last_name;
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (size_t depth = 0; depth < DEEPEST_SCOPE && step_towards(&scope, declaration); depth++)
		append_scope(&name, &scope, text_starts_with(last_name, "operator()"));
	buffer_append_text(&name, last_name);
	return intern_text(&names->texts, buffer_text(&name));
}

static struct source_place describe(struct inlined_names *names, Dwarf_Die *call,
				    Dwarf_Die *declaration)
{
	struct source_place place = {.function = linkage_name(call)};
	const char *last_name = text_of(call, DW_AT_name);
	const bool has_symbol = place.function != NULL;
	const bool is_private = !dwarf_hasattr_integrate(call, DW_AT_external);
	if (!has_symbol && last_name)
		place.function =
			is_private ? scoped_name(names, declaration, last_name) : last_name;
	if (!place.function || !is_private || symbol_split(place.function).rust)
		return place;
	find_declaration(names, call, &place);
	if (!has_symbol && (strstr(place.function, "<lambda") || strstr(place.function, "{lambda")))
		place.instance = dwarf_dieoffset(declaration);
	return place;
}

void inlined_name(struct inlined_names *names, Dwarf_Die *call, struct source_place *place)
{
	Dwarf_Die declaration = declaration_of(*call);
	/* The variants of a constructor share a declaration, and differ in their symbols. */
	const uint64_t key =
		hash_number((uintptr_t)declaration.addr) ^ (uintptr_t)linkage_name(call);
	struct source_place named =
		*MAP_ITEM(&names->known, key, &names->places, describe(names, call, &declaration));
	named.file = place->file;
	named.line = place->line;
	*place = named;
}
