#include "core/symbols/elf/elf_file.h"

#include "core/base/log.h"
#include "core/base/text.h"
#include "core/symbols/elf/eh_frame.h"

/* Each is done once, on first use. */
enum load_stage {
	LOAD_CACHES = 1 << 0,
	LOAD_DEBUG_FILE = 1 << 1,
	LOAD_SYMBOLS = 1 << 2,
	LOAD_UNWIND_TABLES = 1 << 3,
	LOAD_UNWIND_ENTRIES = 1 << 4,
	LOAD_DEBUG_INFO = 1 << 5,
	LOAD_DEBUG_FRAME = 1 << 6,
	LOAD_EXPORTS = 1 << 7,
};

static struct file_search *search_of(const struct elf_file *file)
{
	return &file->binary.owner->search;
}

static bool first_time(struct elf_file *file, enum load_stage stage)
{
	const bool first = !(file->stages_done & stage);
	file->stages_done |= stage;
	return first;
}

static size_t elf_file_loaded_bytes(const struct binary *binary)
{
	const struct elf_file *file = (const struct elf_file *)binary;
	/* For the tables that libelf, libdw and the unwinder keep for a file in use. */
	const size_t table_bytes = 32 * KIB;
	if (!file->stages_done)
		return 0;
	return table_bytes + (file->image ? file->image->loaded_bytes : 0) +
	       (file->debug_image ? file->debug_image->loaded_bytes : 0) +
	       (file->mini_image ? file->mini_image->size : 0) + symtab_bytes(&file->symtab) +
	       symtab_bytes(&file->go_symtab) + ARRAY_BYTES(&file->unwind_entries) +
	       2 * (file->debug_info.bytes.count + file->shared_debug_info.bytes.count) +
	       file->debug_frame.bytes.count;
}

static void elf_file_unload(struct binary *binary)
{
	struct elf_file *file = (struct elf_file *)binary;
	lines_free(file->lines);
	debug_info_deinit(&file->debug_info);
	debug_info_deinit(&file->shared_debug_info);
	debug_info_deinit(&file->debug_frame);
	plt_deinit(&file->plt);
	map_deinit(&file->exports);
	symtab_deinit(&file->symtab);
	symtab_deinit(&file->go_symtab);
	spans_deinit(&file->unwind_entries);
	image_free(file->mini_image);
	image_free(file->debug_image);
	image_unload(file->image);
	file->lines = NULL;
	file->mini_image = file->debug_image = NULL;
	file->stages_done = 0;
}

static void elf_file_deinit(struct binary *binary)
{
	struct elf_file *file = (struct elf_file *)binary;
	elf_file_unload(binary);
	image_free(file->image);
	free(file->refusal);
}

struct elf_file *elf_file_for(struct binaries *binaries, const struct mmap_record *mapping)
{
	return binaries_intern(binaries, mapping, &ELF_BINARY, sizeof(struct elf_file));
}

/* Also tries perf's cache and debuginfod, once. NULL if the file cannot be had. */
static struct image *elf_file_image(struct elf_file *file)
{
	if ((file->image && !file->image->from_memory) || !first_time(file, LOAD_CACHES))
		return file->image;
	struct image *image = search_by_build_id(search_of(file), &file->binary.build_id);
	if (image) {
		image_free(file->image);
		file->image = image;
		file->result = SEARCH_FOUND;
	}
	return file->image;
}

/* NULL unless the binary is an ELF file and has been found. */
static struct elf_file *elf_file_of(struct binary *binary)
{
	struct elf_file *file = binary->kind == &ELF_BINARY ? (struct elf_file *)binary : NULL;
	return file && elf_file_image(file) ? file : NULL;
}

struct image *binary_image(struct binary *binary)
{
	const struct elf_file *file = elf_file_of(binary);
	return file ? file->image : NULL;
}

const struct stat *binary_status(struct binary *binary)
{
	const struct elf_file *file = elf_file_of(binary);
	return file && file->image->path ? &file->image->status : NULL;
}

bool binary_offset_to_address(struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct elf_file *file = elf_file_of(binary);
	return file && image_offset_to_address(file->image, offset, address);
}

bool binary_address_to_offset(struct binary *binary, uint64_t address, uint64_t *offset)
{
	const struct elf_file *file = elf_file_of(binary);
	return file && image_find_address(file->image, address, offset);
}

int binary_descriptor(struct binary *binary)
{
	const struct elf_file *file = elf_file_of(binary);
	return file ? image_descriptor(file->image) : -1;
}

static struct readers elf_file_readers(struct binary *binary)
{
	const struct elf_file *file = elf_file_of(binary);
	if (!file)
		return (struct readers){0};
	struct readers readers =
		users_for_named(&search_of(file)->users, file->binary.path, &file->image->status);
	if (file->debug_image)
		readers_add(&readers, (struct reader){.uid = file->debug_image->status.st_uid});
	return readers;
}

static struct debug_search start_debug_search(struct elf_file *file)
{
	return (struct debug_search){search_of(file), file->pid, elf_file_readers(&file->binary),
				     NULL};
}

static struct image *debug_image(struct elf_file *file)
{
	if (!first_time(file, LOAD_DEBUG_FILE))
		return file->debug_image;
	CLEANUP(debug_search_deinit) struct debug_search debug = start_debug_search(file);
	file->debug_image = search_debug_file(&debug, file->image, file->binary.path);
	if (!file->debug_image && debug.refusal && !file->refusal)
		file->refusal = memory_copy_text(debug.refusal);
	return file->debug_image;
}

static void load_symbols(struct elf_file *file)
{
	struct symtab *symtab = &file->symtab;
	file->stripped = false;
	if (!symtab_add(symtab, file->image, SHT_SYMTAB) &&
	    !symtab_add(symtab, debug_image(file), SHT_SYMTAB)) {
		file->mini_image = debug_info_mini(file->image);
		file->stripped = !symtab_add(symtab, file->mini_image, SHT_SYMTAB);
	}
	symtab_add(symtab, file->image, SHT_DYNSYM);
	symtab_sort(symtab);
	if (file->stripped)
		symtab_add_go(&file->go_symtab, file->image);
	symtab_sort(&file->go_symtab);
	log_line("symbols: %s: %zu symbols%s", file->binary.path, symtab->entries.count,
		 file->stripped ? ", stripped" : "");
}

/* Goes by the symbol tables alone. */
static bool find_symbol(struct elf_file *file, uint64_t address, struct symbol *symbol)
{
	if (first_time(file, LOAD_SYMBOLS))
		load_symbols(file);
	return (file->stripped && symtab_find(&file->go_symtab, address, symbol)) ||
	       symtab_find(&file->symtab, address, symbol);
}

bool binary_find_export(struct binary *binary, const char *name, uint64_t *offset)
{
	struct elf_file *file = elf_file_of(binary);
	if (!file)
		return false;
	if (first_time(file, LOAD_EXPORTS))
		symtab_list_exports(file->image, &file->exports);
	const uint64_t address = map_get(&file->exports, hash_bytes(name, strcspn(name, "@")));
	return address && address != UNKNOWN && image_find_address(file->image, address, offset);
}

static bool find_function(struct elf_file *file, uint64_t address, struct symbol *symbol)
{
	if (find_symbol(file, address, symbol) ||
	    plt_find(&file->plt, file->image, &file->symtab, address, symbol))
		return true;
	if (first_time(file, LOAD_UNWIND_ENTRIES))
		eh_frame_functions(file->image, &file->unwind_entries);
	const struct span *entry = spans_find(&file->unwind_entries, address);
	/* A label has no size, and must not lend its name to the nameless functions behind it. */
	if (symtab_find_label(&file->symtab, address, symbol) &&
	    (entry ? entry->start <= symbol->start : !file->stripped))
		return true;
	if (entry)
		*symbol = (struct symbol){.start = entry->start, .size = entry->size};
	return entry != NULL;
}

static bool elf_file_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol)
{
	struct elf_file *file = (struct elf_file *)binary;
	uint64_t address = 0;
	const bool found =
		elf_file_image(file) && image_offset_to_address(file->image, offset, &address) &&
		find_function(file, address, symbol) && address - symbol->start <= offset;
	if (found)
		symbol->start = offset - (address - symbol->start);
	file->lacked_names |= !found || !symbol->name;
	return found;
}

bool binary_may_name(struct binary *binary, uint64_t offset)
{
	struct elf_file *file = elf_file_of(binary);
	struct symbol symbol;
	uint64_t address = 0;
	if (!file || !image_offset_to_address(file->image, offset, &address) ||
	    find_symbol(file, address, &symbol) || !file->stripped)
		return true;
	file->lacked_names = true;
	return false;
}

enum symbol_presence binary_has_function(struct binary *binary, uint64_t offset, const char *name,
					 const char *source)
{
	struct elf_file *file = elf_file_of(binary);
	struct symbol symbol;
	uint64_t address = 0;
	if (!file || !elf_file_symbol(binary, offset, &symbol))
		return PRESENCE_UNKNOWN;
	const bool is_go = image_offset_to_address(file->image, offset, &address) &&
			   symtab_find(&file->go_symtab, address, &symbol);
	if (symtab_has(is_go ? &file->go_symtab : &file->symtab, name, source))
		return PRESENT;
	return file->stripped && !is_go ? PRESENCE_UNKNOWN : ABSENT;
}

size_t binary_read(struct binary *binary, uint64_t offset, void *bytes, size_t size)
{
	struct image *image = binary_image(binary);
	if (!image || image->lacks_code || offset >= image->size)
		return 0;
	const struct cursor loaded = image_load(image, offset, MIN(size, image->size - offset));
	if (loaded.left)
		memcpy(bytes, loaded.next, loaded.left);
	return loaded.left;
}

Elf *binary_elf(struct binary *binary)
{
	struct elf_file *file = elf_file_of(binary);
	uint64_t address = 0;
	if (!file)
		return NULL;
	if (first_time(file, LOAD_UNWIND_TABLES))
		eh_frame_load(file->image, &address);
	return image_elf(file->image);
}

static struct image *image_with(struct elf_file *file, const char *debug_part)
{
	if (debug_info_has(file->image, debug_part))
		return file->image;
	return debug_info_has(debug_image(file), debug_part) ? file->debug_image : NULL;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	struct elf_file *file = elf_file_of(binary);
	if (!file || !first_time(file, LOAD_DEBUG_INFO))
		return file ? file->debug_info.dwarf : NULL;
	struct image *image = image_with(file, "info");
	debug_info_init(&file->debug_info, image, false);
	if (!file->debug_info.dwarf)
		return NULL;
	log_line("symbols: %s: loaded debug info", file->binary.path);
	CLEANUP(debug_search_deinit) struct debug_search debug = start_debug_search(file);
	struct image *shared = search_shared_debug_file(&debug, image);
	debug_info_init(&file->shared_debug_info, shared, false);
	image_free(shared);
	if (file->shared_debug_info.dwarf)
		dwarf_setalt(file->debug_info.dwarf, file->shared_debug_info.dwarf);
	return file->debug_info.dwarf;
}

Dwarf_CFI *binary_debug_frame(struct binary *binary)
{
	struct elf_file *file = elf_file_of(binary);
	if (file && first_time(file, LOAD_DEBUG_FRAME))
		debug_info_init(&file->debug_frame, image_with(file, "frame"), true);
	return file && file->debug_frame.dwarf ? dwarf_getcfi(file->debug_frame.dwarf) : NULL;
}

static size_t elf_file_places(struct binary *binary, uint64_t offset, struct source_place *places,
			      size_t capacity)
{
	struct elf_file *file = (struct elf_file *)binary;
	uint64_t address = 0;
	if (!binary_dwarf(binary) || !image_offset_to_address(file->image, offset, &address))
		return 0;
	if (!file->lines)
		file->lines = lines_new(file->debug_info.dwarf);
	const size_t count = lines_find(file->lines, address, places, capacity);
	for (size_t index = 0; index < count; index++) {
		struct symbol symbol;
		if (places[index].function)
			continue;
		const bool real = index + 1 == count && find_symbol(file, address, &symbol);
		places[index].function = real ? symbol.name : "[unknown]";
	}
	return count;
}

static char *explain_absence(const struct elf_file *file)
{
	static const char *const REASONS[] = {
		[SEARCH_MISSING] = "was not found",
		[SEARCH_NOT_ELF] = "is not a readable ELF file",
		[SEARCH_DIFFERENT] = "is not the file that ran",
		[SEARCH_UNPROVEN] = "ran on another machine and has no recorded build-id",
		[SEARCH_REFUSED] = "is closed to the user who owns the target or the recording",
		[SEARCH_DENIED] = "may not be read by this user",
		[SEARCH_EXHAUSTED] = "could not be opened for lack of descriptors",
	};
	const char *remedy = "Put the file that ran under a folder, and name that with --symfs.";
	if (file->result == SEARCH_EXHAUSTED)
		remedy = "Raise the limit with ulimit -n.";
	else if (file->result == SEARCH_DENIED)
		remedy = "Run ptop as root.";
	else if (search_of(file)->live && file->result != SEARCH_NOT_ELF)
		remedy = "Attach as root while it runs, or name a folder with a copy with --symfs.";
	if (!file->binary.build_id.size)
		return memory_format("%s %s, so its functions have no names. %s", file->binary.path,
				     REASONS[file->result], remedy);
	return memory_format(
		"%s (build-id %s) %s, so its functions have no names. %s %s", file->binary.path,
		build_id_text(&file->binary.build_id).text, REASONS[file->result], remedy,
		search_of(file)->debuginfod ? debuginfod_advice(search_of(file)->debuginfod) : "");
}

static char *explain(struct elf_file *file)
{
	if (!elf_file_image(file))
		return explain_absence(file);
	if (file->image->lost)
		return memory_format("%s changed or went away while ptop read it, so some of its "
				     "functions have no names. Profile it again.",
				     file->binary.path);
	if (file->result == SEARCH_ASSUMED)
		return memory_format(
			"The names in %s could not be checked: the recording has no "
			"build-id for it. They are right only if it is the file that ran.",
			file->binary.path);
	if (!file->stripped || !file->lacked_names)
		return NULL;
	if (file->refusal)
		return memory_format("%s is stripped, so some of its functions have no names. %s",
				     file->binary.path, file->refusal);
	if (file->image->from_memory)
		return memory_format(
			"%s has no path that this user can open, and the target's memory "
			"names only the functions that it exports. Attach as root, or "
			"name a folder with a copy with --symfs.",
			file->binary.path);
	/* The vdso has no debug file short of the kernel's, which is not worth a warning. */
	if (!file->image->path)
		return NULL;
	return memory_format(
		"%s is stripped, so some of its functions have no names. Install its "
		"debug symbols (a -dbgsym or -debuginfo package), or build it with -g "
		"and do not strip it. %s",
		file->binary.path,
		file->image->build_id.size ? debuginfod_advice(search_of(file)->debuginfod) : "");
}

static char *elf_file_problem(struct binary *binary)
{
	struct elf_file *file = (struct elf_file *)binary;
	if (file->missing_message && !elf_file_image(file))
		return memory_copy_text(file->missing_message);
	char *problem = file->missing_message || *binary->path == '/' ? explain(file) : NULL;
	if (problem && text_ends_with(problem, " "))
		problem[strlen(problem) - 1] = '\0';
	return problem;
}

bool binary_is_missing(struct binary *binary)
{
	struct elf_file *file = (struct elf_file *)binary;
	return binary->kind == &ELF_BINARY && !elf_file_image(file) && !file->missing_message;
}

static bool elf_file_is_doubtful(const struct binary *binary)
{
	return ((const struct elf_file *)binary)->result == SEARCH_ASSUMED;
}

const struct binary_kind ELF_BINARY = {
	.frame_kind = FRAME_NATIVE,
	.complete_mmap = elf_complete_mmap,
	.for_mmap = elf_for_mmap,
	.symbol = elf_file_symbol,
	.places = elf_file_places,
	.readers = elf_file_readers,
	.problem = elf_file_problem,
	.is_doubtful = elf_file_is_doubtful,
	.loaded_bytes = elf_file_loaded_bytes,
	.unload = elf_file_unload,
	.deinit = elf_file_deinit,
};
