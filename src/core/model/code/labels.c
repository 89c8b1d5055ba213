#include "core/model/code/labels.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/symbols/elf/aliases.h"

enum {
	MOST_PATH_PARTS = 12,
	MOST_EXPORTED_ALIASES = 3,
	HASH_DIGITS = 16,
	HASH_STEP_DIGITS = 4,
};

/* A function with its name so far, and a longer name that is being tried. */
struct draft {
	struct label_subject *subject;
	const char *name;
	char *trial;
	unsigned level; /* Of the detail in `trial`. */
};

/* Something that may tell functions apart. Each level says more than the one before. The text is
 * the whole new name, or NULL if the function has no such thing. */
struct detail {
	char *(*describe)(const struct draft *draft);
	unsigned levels;
};

static char *with_parameters(const struct draft *draft)
{
	const char *symbol = draft->subject->function->symbol;
	return symbol ? symbol_signature(symbol) : NULL;
}

static char *with_variant(const struct draft *draft)
{
	const char *symbol = draft->subject->function->symbol;
	const char *variant = symbol ? symbol_variant(symbol) : NULL;
	return variant ? memory_format("%s[%s]", draft->name, variant) : NULL;
}

/* Rust's older symbols have only a hash for an instance's types. */
static char *with_hash(const struct draft *draft)
{
	const char *symbol = draft->subject->function->symbol;
	const struct symbol_parts parts = symbol_split(symbol ? symbol : "");
	if (!symbol || !parts.rust)
		return NULL;
	const int digits = (int)(draft->level + 1) * HASH_STEP_DIGITS;
	if (text_starts_with(symbol, "_ZN"))
		return memory_format("%s#h%.*s", draft->name, digits,
				     symbol + parts.stem_bytes - 1 - HASH_DIGITS);
	AUTO_FREE char *hash = memory_format("%016" PRIx64, hash_bytes(symbol, parts.stem_bytes));
	return memory_format("%s#%.*s", draft->name, digits, hash);
}

/* An unmangled name has shown its suffix all along. */
static char *with_suffix(const struct draft *draft)
{
	const char *symbol = draft->subject->function->symbol;
	const struct symbol_parts parts = symbol_split(symbol ? symbol : "");
	return symbol && parts.mangled
		       ? memory_format("%s%.*s", draft->name, (int)parts.suffix_bytes,
				       symbol + parts.stem_bytes)
		       : NULL;
}

static char *with_path(const struct draft *draft, const char *path)
{
	const char *tail = text_file_name(path);
	for (unsigned level = draft->level; level && tail > path; level--)
		for (tail--; tail > path && tail[-1] != '/';)
			tail--;
	return memory_format("%s@%s", draft->name, tail);
}

static char *with_source(const struct draft *draft)
{
	const char *source = draft->subject->function->source;
	return source ? with_path(draft, source) : NULL;
}

static char *with_line(const struct draft *draft)
{
	const struct function *function = draft->subject->function;
	if (!function->line || !function->source)
		return NULL;
	const char *file = text_file_name(function->source);
	return text_ends_with(draft->name, file)
		       ? memory_format("%s:%u", draft->name, function->line)
		       : memory_format("%s@%s:%u", draft->name, file, function->line);
}

/* Only code in a file is at the same offset in every run. */
static char *with_offset(const struct draft *draft)
{
	const struct function *function = draft->subject->function;
	return object_traits(draft->subject->object)->in_file && !function->inlined &&
			       *draft->subject->object->path == '/'
		       ? memory_format("%s@0x%" PRIx64, draft->name, function->start)
		       : NULL;
}

static char *with_object(const struct draft *draft)
{
	const struct object *object = draft->subject->object;
	const bool is_file = object_traits(object)->in_file || object_traits(object)->has_line;
	return with_path(draft, is_file ? object->path : object->name);
}

static char *with_folder_or_process(const struct draft *draft)
{
	const struct object *object = draft->subject->object;
	return object_traits(object)->per_process ? memory_format("%s@%d", draft->name, object->pid)
						  : with_object(draft);
}

static const struct detail WITHIN_OBJECT[] = {
	{with_parameters, 1},
	{with_variant, 1},
	{with_hash, HASH_DIGITS / HASH_STEP_DIGITS},
	{with_source, MOST_PATH_PARTS},
	{with_suffix, 1},
	{with_line, 1},
	{with_offset, 1},
	{0},
};
static const struct detail AMONG_OBJECTS[] = {{with_object, MOST_PATH_PARTS}, {0}};
static const struct detail AMONG_NAMESAKE_OBJECTS[] = {{with_folder_or_process, MOST_PATH_PARTS},
						       {0}};

typedef int draft_order(const void *first, const void *second);

static int by_trial(const void *first, const void *second)
{
	return strcmp(((const struct draft *)first)->trial, ((const struct draft *)second)->trial);
}

static int by_name(const void *first, const void *second)
{
	return strcmp(((const struct draft *)first)->name, ((const struct draft *)second)->name);
}

static const struct label_subject *subject_of(const void *draft)
{
	return ((const struct draft *)draft)->subject;
}

static int by_number(const void *first, const void *second)
{
	return COMPARE(subject_of(first)->number, subject_of(second)->number);
}

static int by_object(const void *first, const void *second)
{
	return COMPARE(subject_of(first)->object_number, subject_of(second)->object_number);
}

static int by_object_name(const void *first, const void *second)
{
	return strcmp(subject_of(first)->object->name, subject_of(second)->object->name);
}

typedef void group_visitor(struct draft *drafts, size_t count, const struct detail *details,
			   struct text_pool *texts);

/* Sorts the drafts, and visits each group of two or more that compare equal. */
static void each_group(struct draft *drafts, size_t count, draft_order *order, group_visitor *visit,
		       const struct detail *details, struct text_pool *texts)
{
	qsort(drafts, count, sizeof *drafts, order);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && order(&drafts[first], &drafts[end]) == 0)
			end++;
		if (end - first > 1)
			visit(drafts + first, end - first, details, texts);
	}
}

/* Returns how many different names that gives. */
static size_t try_detail(struct draft *drafts, size_t count, const struct detail *detail,
			 unsigned level)
{
	bool all_alike = true;
	for (struct draft *draft = drafts; draft < drafts + count; draft++) {
		free(draft->trial);
		draft->level = level;
		draft->trial = detail->describe(draft) ?: memory_copy_text(draft->name);
		all_alike &= by_trial(drafts, draft) == 0;
	}
	if (all_alike)
		return 1;
	qsort(drafts, count, sizeof *drafts, by_trial);
	size_t different = 1;
	for (size_t index = 1; index < count; index++)
		different += by_trial(&drafts[index - 1], &drafts[index]) != 0;
	return different;
}

/* A JIT's name means the same function in each of its processes. */
static bool is_one_jit_function(const struct draft *drafts, const struct detail *end)
{
	return end == &AMONG_OBJECTS[1] && object_traits(drafts->subject->object)->per_process;
}

static void tell_apart(struct draft *drafts, size_t count, const struct detail *details,
		       struct text_pool *texts)
{
	for (; details->describe; details++) {
		const size_t most = try_detail(drafts, count, details, details->levels - 1);
		if (most == 1)
			continue;
		for (unsigned level = 0;
		     details->levels > 1 && try_detail(drafts, count, details, level) < most;)
			level++;
		for (struct draft *draft = drafts; draft < drafts + count; draft++)
			draft->name = intern_text(texts, draft->trial);
		each_group(drafts, count, by_name, tell_apart, details + 1, texts);
		return;
	}
	if (is_one_jit_function(drafts, details))
		return;
	qsort(drafts, count, sizeof *drafts, by_number);
	for (size_t index = 1; index < count; index++) {
		AUTO_FREE char *name = memory_format("%s#%zu", drafts[index].name, index + 1);
		drafts[index].name = intern_text(texts, name);
	}
}

static bool is_in_program(const struct draft *draft)
{
	const struct object *object = draft->subject->object;
	return object_traits(object)->in_file && !strstr(object->name, ".so");
}

/* For functions of one name, each in another object. */
static void name_objects(struct draft *drafts, size_t count, const struct detail *details,
			 struct text_pool *texts)
{
	const char *name = drafts->name;
	size_t programs = 0;
	each_group(drafts, count, by_object_name, tell_apart, AMONG_NAMESAKE_OBJECTS, texts);
	for (struct draft *draft = drafts; draft < drafts + count; draft++) {
		draft->subject->name_in_object = draft->name;
		draft->name = name;
		programs += is_in_program(draft);
	}
	tell_apart(drafts, count, details, texts);
	/* The program's `_start` should not change its name when the loader's gets a sample. */
	for (struct draft *draft = drafts; programs == 1 && draft < drafts + count; draft++)
		if (is_in_program(draft))
			draft->name = name;
}

static void label_namesakes(struct draft *drafts, size_t count, const struct detail *details,
			    struct text_pool *texts)
{
	each_group(drafts, count, by_object, tell_apart, details, texts);
	for (struct draft *draft = drafts; draft < drafts + count; draft++)
		draft->subject->name_in_object = draft->name;
	each_group(drafts, count, by_name, name_objects, AMONG_OBJECTS, texts);
}

/* Equal for a function's own code and for the places where it is inlined. */
static uint64_t key_of(const struct label_subject *subject)
{
	const struct function *function = subject->function;
	const char *symbol = function->symbol ? function->symbol : "";
	const char *file = function->source ? text_file_name(function->source) : "";
	return hash_number(hash_bytes(symbol, strlen(symbol)) + subject->object_number) ^
	       hash_bytes(file, strlen(file));
}

void labels_assign(struct label_subject *subjects, size_t count, struct text_pool *texts)
{
	CLEANUP(map_deinit) struct map real = {0};
	CLEANUP(map_deinit) struct map inlined_counts = {0};
	for (struct label_subject *subject = subjects; subject < subjects + count; subject++)
		if (subject->function->inlined)
			++*map_at(&inlined_counts, key_of(subject));
	for (struct label_subject *subject = subjects; subject < subjects + count; subject++)
		if (inlined_counts.count && !subject->function->inlined &&
		    map_get(&inlined_counts, key_of(subject)) == 1)
			*map_at(&real, key_of(subject)) = (uintptr_t)subject;

	ARRAY(struct draft) drafts = {0};
	ARRAY_RESERVE(&drafts, count);
	for (struct label_subject *subject = subjects; subject < subjects + count; subject++) {
		subject->name = subject->name_in_object = subject->function->plain_name;
		/* What no symbol or unwind table covers is no function. */
		const bool is_function = subject->function->symbol || subject->function->size;
		if (is_function && !(subject->function->inlined && map_get(&real, key_of(subject))))
			ARRAY_PUSH(&drafts, (struct draft){subject, .name = subject->name});
	}
	each_group(drafts.items, drafts.count, by_name, label_namesakes, WITHIN_OBJECT, texts);
	ARRAY_EACH(draft, &drafts) {
		draft->subject->name = draft->name;
		free(draft->trial);
	}
	ARRAY_FREE(&drafts);

	for (struct label_subject *subject = subjects; subject < subjects + count; subject++) {
		const struct label_subject *same =
			subject->function->inlined
				? (const struct label_subject *)map_get(&real, key_of(subject))
				: NULL;
		if (same) {
			subject->name = same->name;
			subject->name_in_object = same->name_in_object;
		}
	}
}

void labels_update(struct code *code)
{
	if (!code->has_unlabelled)
		return;
	code->has_unlabelled = false;
	/* By the address of a plain name that a new function has: 1, plus how many have it. */
	CLEANUP(map_deinit) struct map counts = {0};
	ARRAY_EACH(function, &code->functions)
		if (function->unlabelled)
			*map_at(&counts, (uintptr_t)function->plain_name) = 1;
	ARRAY_EACH(function, &code->functions) {
		function->unlabelled = false;
		if (map_get(&counts, (uintptr_t)function->plain_name))
			++*map_at(&counts, (uintptr_t)function->plain_name);
	}
	ARRAY(struct label_subject) subjects = {0};
	for (uint32_t number = MARK_COUNT; number < code->functions.count; number++) {
		const struct function *function = &code->functions.items[number];
		if (map_get(&counts, (uintptr_t)function->plain_name) > 1 + 1)
			ARRAY_PUSH(&subjects,
				   (struct label_subject){
					   .function = function,
					   .object = &code->objects.items[function->object],
					   .object_number = function->object,
					   .number = number});
	}
	if (subjects.count)
		labels_assign(subjects.items, subjects.count, code->texts);
	ARRAY_EACH(subject, &subjects) {
		code->functions.items[subject->number].name = subject->name;
		code->functions.items[subject->number].name_in_object = subject->name_in_object;
	}
	ARRAY_FREE(&subjects);
}

const char *labels_for_export(const struct function *function, struct text_pool *texts)
{
	CLEANUP(alias_names_deinit)
	struct alias_names aliases = alias_names_of(function->aliases, function->symbol);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_append_text(&text, function->name);
	const size_t shown = MIN(aliases.names.count, MOST_EXPORTED_ALIASES);
	for (size_t index = 0; index < shown; index++)
		buffer_format(&text, "|%s", aliases.names.items[index]);
	if (aliases.names.count - shown + aliases.unlisted)
		buffer_format(&text, "|+%zu", aliases.names.count - shown + aliases.unlisted);
	return intern_text(texts, buffer_text(&text));
}
