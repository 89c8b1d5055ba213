#include "core/symbols/elf/symtab.h"

#include "core/symbols/elf/aliases.h"

static size_t symbol_bytes(const struct symbol_section *table)
{
	return table->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static bool symbol_section_init(struct symbol_section *table, const struct image *image,
				struct cursor symbols, struct cursor names)
{
	*table = (struct symbol_section){.symbols = symbols, .names = names, .wide = image->wide};
	table->count = symbols.left / symbol_bytes(table);
	/* The name table must end in NUL, so that no name needs a check of its own. */
	return names.left && !names.next[names.left - 1];
}

bool symbol_section_load(struct symbol_section *table, struct image *image,
			 const struct section *section)
{
	struct section names;
	return image_section_at(image, section->header.sh_link, &names) &&
	       !((section->header.sh_flags | names.header.sh_flags) & SHF_COMPRESSED) &&
	       symbol_section_init(table, image, image_section_bytes(image, section),
				   image_section_bytes(image, &names));
}

/* The first section of a type. */
static bool symbol_section_find(struct symbol_section *table, struct image *image, uint32_t type)
{
	if (type == SHT_DYNSYM && image->dynamic_names.left)
		return symbol_section_init(table, image, image->dynamic_symbols,
					   image->dynamic_names);
	for (struct section section = {0}; image_next_section(image, &section);)
		if (section.header.sh_type == type)
			return symbol_section_load(table, image, &section);
	return false;
}

const char *symbol_section_get(const struct symbol_section *table, size_t index, GElf_Sym *symbol)
{
	struct cursor cursor = table->symbols;
	cursor_take_items(&cursor, index, symbol_bytes(table));
	if (table->wide) {
		cursor_read(&cursor, symbol, sizeof *symbol);
	} else {
		Elf32_Sym narrow;
		cursor_read(&cursor, &narrow, sizeof narrow);
		*symbol = (GElf_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
				     narrow.st_shndx, narrow.st_value, narrow.st_size};
	}
	if (!symbol->st_name || symbol->st_name >= table->names.left)
		return NULL;
	return (const char *)table->names.next + symbol->st_name;
}

void symtab_list_exports(struct image *image, struct map *exports)
{
	struct symbol_section table;
	if (!symbol_section_find(&table, image, SHT_DYNSYM))
		return;
	for (size_t index = 1; index < table.count; index++) {
		GElf_Sym symbol;
		const char *name = symbol_section_get(&table, index, &symbol);
		if (!name || symbol.st_shndx == SHN_UNDEF)
			continue;
		uint64_t *address = map_at(exports, hash_bytes(name, strlen(name)));
		const bool certain = GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
				     (!*address || *address == symbol.st_value);
		*address = certain ? symbol.st_value : UNKNOWN;
	}
}

static bool names_code(const GElf_Sym *symbol, const char *name)
{
	const unsigned type = GELF_ST_TYPE(symbol->st_info);
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
	/* Arm's $x and $d mark kinds of bytes, and hidden labels are the tools' own. */
	return *name && *name != '$' && *name != '.' &&
	       GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN;
}

/* Where each section ends, by its index; 0 for those without code. */
typedef ARRAY(uint64_t) section_ends;

static section_ends list_section_ends(struct image *image)
{
	section_ends ends = {0};
	ARRAY_PUSH(&ends, 0);
	for (struct section section = {0}; image_next_section(image, &section);) {
		const GElf_Shdr *header = &section.header;
		const bool has_code = header->sh_flags & SHF_EXECINSTR;
		ARRAY_PUSH(&ends, has_code ? header->sh_addr + header->sh_size : 0);
	}
	return ends;
}

/* The end of the code that holds a symbol, or 0. An image from memory has only segments. */
static uint64_t code_end(const struct image *image, const section_ends *ends,
			 const GElf_Sym *symbol)
{
	if (!image->dynamic_names.left)
		return symbol->st_shndx < ends->count ? ends->items[symbol->st_shndx] : 0;
	const bool is_defined = symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE;
	const GElf_Phdr *segment = is_defined ? image_code_segment(image, symbol->st_value) : NULL;
	return segment ? segment->p_vaddr + segment->p_memsz : 0;
}

static uint32_t add_source(struct symtab *symtab, const char *name)
{
	if (!name || !*name)
		return 0;
	ARRAY_PUSH(&symtab->sources, name);
	return (uint32_t)symtab->sources.count;
}

bool symtab_add(struct symtab *symtab, struct image *image, uint32_t type)
{
	struct symbol_section table;
	if (!image || !symbol_section_find(&table, image, type))
		return false;
	AUTO_FREE section_ends ends = list_section_ends(image);
	const size_t before = symtab->entries.count;
	ARRAY_RESERVE(&symtab->entries, before + table.count);
	ARRAY_RESERVE(&symtab->sized, before + table.count);
	uint32_t source = 0;
	for (size_t index = 1; index < table.count; index++) {
		GElf_Sym symbol;
		const char *name = symbol_section_get(&table, index, &symbol);
		/* A file's name comes before its static symbols. */
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			source = add_source(symtab, name);
		const uint64_t end = code_end(image, &ends, &symbol);
		if (!name || symbol.st_value >= end || !names_code(&symbol, name))
			continue;
		/* The lowest bit marks Thumb code. */
		const uint64_t start =
			symbol.st_value - (image->machine == EM_ARM ? symbol.st_value % 2 : 0);
		if (symbol.st_size)
			spans_add(&symtab->sized, start, MIN(symbol.st_size, end - start),
				  symtab->entries.count);
		else
			spans_add(&symtab->labels, start, end - start, symtab->entries.count);
		const bool is_static = GELF_ST_BIND(symbol.st_info) == STB_LOCAL &&
				       GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
		ARRAY_PUSH(&symtab->entries,
			   (struct symtab_entry){.name = name,
						 .source = is_static ? source : 0,
						 .binding = GELF_ST_BIND(symbol.st_info),
						 .indirect = GELF_ST_TYPE(symbol.st_info) ==
							     STT_GNU_IFUNC});
	}
	return symtab->entries.count > before;
}

void symtab_sort(struct symtab *symtab)
{
	spans_sort(&symtab->sized);
	spans_index(&symtab->sized);
	spans_sort(&symtab->labels);
}

void symtab_deinit(struct symtab *symtab)
{
	map_free_all(&symtab->aliases);
	map_deinit(&symtab->hashes);
	ARRAY_FREE(&symtab->sources);
	ARRAY_FREE(&symtab->entries);
	spans_deinit(&symtab->sized);
	spans_deinit(&symtab->labels);
}

size_t symtab_bytes(const struct symtab *symtab)
{
	return ARRAY_BYTES(&symtab->entries) + ARRAY_BYTES(&symtab->sized);
}

/* perf's order, so that both tools call a function the same: strong before weak, global before
 * local, then fewer leading underscores, then the longer name. */
static uint64_t alias_score(const struct symtab_entry *entry)
{
	AUTO_FREE char *name = symbol_demangle(entry->name);
	/* The default version is not shown, but it counts towards the length. */
	const char *version = strstr(entry->name, "@@");
	const size_t length = strlen(name) + (version && !strstr(name, "@@") ? strlen(version) : 0);
	const uint64_t binding =
		entry->binding == STB_WEAK ? 0 : 1 + (entry->binding == STB_GLOBAL);
	const uint64_t few_underscores = UINT8_MAX - MIN(strspn(name, "_"), UINT8_MAX);
	return binding << 48 | few_underscores << 32 | length;
}

static void note_aliases(struct symtab *symtab, const struct span *first, const struct span *last)
{
	struct symtab_entry *chosen = &symtab->entries.items[last->value];
	AUTO_FREE struct alias *others =
		memory_resize(NULL, (size_t)(last - first), sizeof *others);
	for (const struct span *other = first; other < last; other++) {
		const struct symtab_entry *entry = &symtab->entries.items[other->value];
		others[other - first] = (struct alias){entry->name, entry->binding == STB_WEAK};
	}
	char *text = aliases_list(chosen->name, others, (size_t)(last - first));
	chosen->shares_code = text != NULL;
	if (text)
		*map_at(&symtab->aliases, last->value) = (uintptr_t)text;
}

static struct symbol symbol_of(const struct symtab *symtab, uint32_t number, uint64_t start,
			       uint64_t size)
{
	const struct symtab_entry *entry = &symtab->entries.items[number];
	return (struct symbol){start, size, entry->name,
			       entry->source ? symtab->sources.items[entry->source - 1] : NULL,
			       entry->shares_code ? map_pointer(map_get(&symtab->aliases, number))
						  : NULL};
}

/* Moves the best of the aliases that end with `last` there. Few functions are ever looked up, so
 * this waits until one is. */
static uint32_t choose_alias(struct symtab *symtab, const struct spans *spans, struct span *last)
{
	struct symtab_entry *entries = symtab->entries.items;
	struct span *first = last;
	while (!entries[last->value].chosen && first > spans->items &&
	       first[-1].start == last->start)
		first--;
	struct span *best = last;
	uint64_t best_score = 0;
	for (struct span *alias = first; first < last && alias <= last; alias++) {
		const uint64_t score = alias_score(&entries[alias->value]);
		if (score > best_score) {
			best_score = score;
			best = alias;
		}
	}
	const uint32_t winner = best->value;
	best->value = last->value;
	last->value = winner;
	entries[winner].chosen = true;
	if (first < last && spans == &symtab->sized)
		note_aliases(symtab, first, last);
	return winner;
}

static uint64_t hash_of(const char *name, const char *source)
{
	return hash_number(hash_bytes(name, strlen(name))) ^
	       (source ? hash_bytes(source, strlen(source)) : 0);
}

bool symtab_has(struct symtab *symtab, const char *name, const char *source)
{
	const size_t unhashed = symtab->hashes.count ? 0 : symtab->entries.count;
	for (uint32_t number = 0; number < unhashed; number++) {
		const struct symbol symbol = symbol_of(symtab, number, 0, 0);
		*map_at(&symtab->hashes, hash_of(symbol.name, symbol.source)) = true;
	}
	return map_get(&symtab->hashes, hash_of(name, source));
}

const char *symtab_indirect_name(const struct symtab *symtab, uint64_t address)
{
	const char *best = NULL;
	for (size_t rank = spans_rank(&symtab->sized, address);
	     rank-- && symtab->sized.items[rank].start == address;) {
		const struct symtab_entry *entry =
			&symtab->entries.items[symtab->sized.items[rank].value];
		if (entry->indirect && (!best || strspn(entry->name, "_") <= strspn(best, "_")))
			best = entry->name;
	}
	return best;
}

bool symtab_find(struct symtab *symtab, uint64_t address, struct symbol *symbol)
{
	struct span *span = spans_find(&symtab->sized, address);
	if (!span)
		return false;
	struct span *last = span;
	if (span < ARRAY_LAST(&symtab->sized) && span[1].start == span->start)
		last = &symtab->sized.items[spans_rank(&symtab->sized, span->start) - 1];
	*symbol = symbol_of(symtab, choose_alias(symtab, &symtab->sized, last), span->start,
			    span->size);
	return *symbol->name;
}

static uint64_t next_start(const struct spans *spans, uint64_t address)
{
	const size_t rank = spans_rank(spans, address);
	return rank < spans->count ? spans->items[rank].start : UINT64_MAX;
}

bool symtab_find_label(struct symtab *symtab, uint64_t address, struct symbol *symbol)
{
	const size_t rank = spans_rank(&symtab->labels, address);
	if (!rank)
		return false;
	struct span *label = &symtab->labels.items[rank - 1];
	const uint64_t end = MIN(next_start(&symtab->labels, label->start),
				 next_start(&symtab->sized, label->start));
	const uint64_t size = MIN(label->size, end - label->start);
	if (address - label->start >= size || spans_find(&symtab->sized, label->start))
		return false;
	*symbol =
		symbol_of(symtab, choose_alias(symtab, &symtab->labels, label), label->start, size);
	return *symbol->name;
}
