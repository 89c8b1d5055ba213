#include "core/query/stacks/pairing.h"

#include <ctype.h>

#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/symbols/build_id.h"

struct pair_candidate {
	const struct function *function;
	const struct object *object;
	struct pair_candidate *partner;
	uint64_t key; /* A hash of what the current pass compares. */
	bool is_after;
};

/* What two functions must have in common, besides their name. */
enum pairing_trait {
	SAME_START = 1 << 0,
	SAME_SIZE = 1 << 1,
	SAME_PATH = 1 << 2,
	SAME_OBJECT = 1 << 3,
	SAME_SYMBOL = 1 << 4,
	SAME_SIGNATURE = 1 << 5,
	SAME_KIND_OF_CLONE = 1 << 6,
	SAME_SOURCE = 1 << 7,
	SAME_LINE = 1 << 8,
	IN_ORDER = 1 << 9, /* Equally many on each side pair up by address or line. */
};

/* The strictest match comes first. Each pass pairs only the functions that are still unpaired. */
static const unsigned PASSES[] = {
	SAME_SYMBOL | SAME_SOURCE | SAME_PATH | SAME_LINE | SAME_START,
	SAME_SYMBOL | SAME_SOURCE | SAME_PATH | IN_ORDER,
	SAME_SYMBOL | SAME_SOURCE | SAME_OBJECT | IN_ORDER,
	SAME_SYMBOL | SAME_SOURCE | SAME_OBJECT | SAME_SIZE,
	SAME_SYMBOL | SAME_OBJECT | SAME_START,
	SAME_SIGNATURE | SAME_KIND_OF_CLONE | SAME_SOURCE | SAME_OBJECT,
	SAME_SYMBOL | SAME_SOURCE | IN_ORDER,
	SAME_SIGNATURE | SAME_KIND_OF_CLONE | SAME_SOURCE | SAME_SIZE,
	SAME_SIGNATURE | SAME_KIND_OF_CLONE | SAME_SOURCE,
	SAME_SIGNATURE | SAME_SOURCE,
	SAME_SIGNATURE | SAME_SIZE,
	SAME_SIGNATURE,
	0,
};

static const char *symbol_of(const struct pair_candidate *candidate)
{
	return candidate->function->symbol ?: candidate->function->plain_name;
}

static const char *source_of(const struct pair_candidate *candidate)
{
	return candidate->function->source ? text_file_name(candidate->function->source) : "";
}

static uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

/* Equal for any two functions that some pass could pair. */
static uint64_t hash_base_name(const struct pair_candidate *candidate)
{
	const char *name = candidate->function->plain_name;
	const struct symbol_parts parts = symbol_split(symbol_of(candidate));
	return parts.mangled ? hash_text(name) : hash_bytes(name, symbol_split(name).stem_bytes);
}

static uint64_t hash_similar_symbol(const struct pair_candidate *candidate, unsigned traits)
{
	const char *symbol = symbol_of(candidate);
	const struct symbol_parts parts = symbol_split(symbol);
	const char *suffix = symbol + parts.stem_bytes;
	AUTO_FREE char *stem = memory_format("%.*s", (int)parts.stem_bytes, symbol);
	AUTO_FREE char *name =
		traits & SAME_SIGNATURE ? symbol_signature(stem) : symbol_demangle(stem);
	/* A cold part is never its function's hot one. */
	const bool is_cold = memmem(suffix, parts.suffix_bytes, ".cold", strlen(".cold"));
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_format(&text, "%s\n%s\n%s\n%d", name, suffix + parts.suffix_bytes,
		      symbol_variant(symbol) ?: "", is_cold);
	for (size_t index = 0; traits & SAME_KIND_OF_CLONE && index < parts.suffix_bytes; index++)
		if (!isdigit((uint8_t)suffix[index]))
			buffer_append(&text, suffix + index, 1);
	return hash_text(buffer_text(&text));
}

static uint64_t key_of(const struct pair_candidate *candidate, unsigned traits)
{
	const struct function *function = candidate->function;
	const uint64_t compared[] = {
		traits & SAME_SYMBOL ? hash_text(symbol_of(candidate))
				     : hash_similar_symbol(candidate, traits),
		function->inlined,
		traits & SAME_START ? function->start : 0,
		traits & SAME_SIZE ? function->size : 0,
		traits & SAME_LINE ? function->line : 0,
		traits & SAME_SOURCE ? hash_text(source_of(candidate)) : 0,
		traits & SAME_PATH ? hash_text(candidate->object->path) : 0,
		traits & SAME_OBJECT ? hash_text(candidate->object->name) : 0,
	};
	return hash_bytes(compared, sizeof compared);
}

static enum symbol_presence presence_in(const struct pair_candidate *host,
					const struct pair_candidate *guest)
{
	if (host->function->inlined)
		return PRESENCE_UNKNOWN;
	return binary_has_function(host->object->binary, host->function->start, symbol_of(guest),
				   guest->function->source);
}

/* Two different symbols are one function only if neither build has both of them. */
static bool may_be_same(const struct pair_candidate *before, const struct pair_candidate *after,
			unsigned traits)
{
	const struct function *first = before->function;
	const struct function *second = after->function;
	const struct build_id *id = binary_build_id(before->object->binary);
	if (id->size && build_id_equal(id, binary_build_id(after->object->binary)) &&
	    object_traits(before->object)->in_file)
		return first->start == second->start && first->line == second->line &&
		       !strcmp(symbol_of(before), symbol_of(after));
	const bool moved =
		first->source && second->source && strcmp(source_of(before), source_of(after)) != 0;
	/* No source may mean a global function, or a recording that does not say. */
	if (!moved && !strcmp(symbol_of(before), symbol_of(after)))
		return !first->source == !second->source ||
		       (first->source ? presence_in(before, after) : presence_in(after, before)) !=
			       PRESENT;
	const enum symbol_presence old_in_new = presence_in(after, before);
	const enum symbol_presence new_in_old = presence_in(before, after);
	if (old_in_new == PRESENT || new_in_old == PRESENT)
		return false;
	return (traits & SAME_SIGNATURE && !moved) || old_in_new == ABSENT || new_in_old == ABSENT;
}

static int compare_candidates(const void *first_item, const void *second_item)
{
	const struct pair_candidate *first = *(struct pair_candidate *const *)first_item;
	const struct pair_candidate *second = *(struct pair_candidate *const *)second_item;
	return COMPARE(first->key, second->key)
		       ?: COMPARE(first->is_after, second->is_after)
		       ?: COMPARE(first->function->line, second->function->line)
		       ?: COMPARE(first->function->start, second->function->start);
}

/* Returns how many are left, at the start of the array. */
static size_t pair_by(struct pair_candidate **unpaired, size_t count, unsigned traits)
{
	for (size_t index = 0; index < count; index++)
		unpaired[index]->key = key_of(unpaired[index], traits);
	qsort((void *)unpaired, count, sizeof(struct pair_candidate *), compare_candidates);
	for (size_t first = 0, end = 0; first < count; first = end) {
		size_t half = 0;
		for (; end < count && unpaired[end]->key == unpaired[first]->key; end++)
			half += !unpaired[end]->is_after;
		if (2 * half != end - first || (half > 1 && !(traits & IN_ORDER)))
			continue;
		for (size_t index = first; index < first + half; index++) {
			if (!may_be_same(unpaired[index], unpaired[index + half], traits))
				continue;
			unpaired[index]->partner = unpaired[index + half];
			unpaired[index + half]->partner = unpaired[index];
		}
	}
	size_t left = 0;
	for (size_t index = 0; index < count; index++)
		if (!unpaired[index]->partner)
			unpaired[left++] = unpaired[index];
	return left;
}

/* JIT code has only its names, however often and in however many processes it was compiled. */
static bool has_only_a_name(const struct pair_candidate *candidate)
{
	return object_traits(candidate->object)->pairs_by_name ||
	       (!candidate->function->symbol && !candidate->function->size);
}

/* Drops those whose name the other profile does not have, and returns how many are left. */
static size_t keep_pairable(struct pair_candidate **unpaired, size_t count)
{
	CLEANUP(map_deinit) struct map sides = {0};
	for (size_t index = 0; index < count; index++) {
		unpaired[index]->key = hash_base_name(unpaired[index]);
		*map_at(&sides, unpaired[index]->key) |= 1U << unpaired[index]->is_after;
	}
	size_t left = 0;
	for (size_t index = 0; index < count; index++)
		if (map_get(&sides, unpaired[index]->key) >> !unpaired[index]->is_after & 1)
			unpaired[left++] = unpaired[index];
	return left;
}

static void pair_all(struct pair_candidate *candidates, size_t count)
{
	AUTO_FREE struct pair_candidate **unpaired =
		memory_zeroed(count, sizeof(struct pair_candidate *));
	size_t left = 0;
	for (size_t index = 0; index < count; index++)
		if (!has_only_a_name(&candidates[index]))
			unpaired[left++] = &candidates[index];
	for (size_t pass = 0; pass < COUNT_OF(PASSES); pass++)
		left = pair_by(unpaired, keep_pairable(unpaired, left), PASSES[pass]);
}

/* A function that only the old build has gets a name unlike those in the matching new object. */
static void label(const struct pair_candidate *candidates, size_t count, struct paired_name *names,
		  struct text_pool *texts)
{
	CLEANUP(map_deinit) struct map successors = {0}; /* By an object, and by its name. */
	for (const struct pair_candidate *each = candidates; each < candidates + count; each++) {
		if (!each->is_after)
			continue;
		*map_at(&successors, hash_text(each->object->name)) = (uintptr_t)each;
		if (each->partner)
			*map_at(&successors, (uintptr_t)each->partner->object) = (uintptr_t)each;
	}
	ARRAY(struct label_subject) subjects = {0};
	for (uint32_t index = 0; index < count; index++) {
		const struct pair_candidate *each = &candidates[index];
		names[index] = (struct paired_name){each->function->plain_name, each->object->name};
		if (has_only_a_name(each) || (each->partner && !each->is_after))
			continue;
		const struct pair_candidate *home = each;
		if (!each->is_after)
			home = map_pointer(
				map_get(&successors, (uintptr_t)each->object)
					?: map_get(&successors, hash_text(each->object->name)));
		ARRAY_PUSH(&subjects,
			   (struct label_subject){.function = each->function,
						  .object = home ? home->object : each->object,
						  .object_number = home ? home->function->object
									: ~each->function->object,
						  .number = index});
	}
	labels_assign(subjects.items, subjects.count, texts);
	ARRAY_EACH(subject, &subjects) {
		const struct pair_candidate *partner = candidates[subject->number].partner;
		names[subject->number].name = subject->name_in_object;
		if (partner)
			names[partner - candidates] = names[subject->number];
	}
	ARRAY_FREE(&subjects);
}

static bool is_folded(const struct pair_candidate *candidate)
{
	return object_traits(candidate->object)->lacks_object;
}

/* Folded stacks have ptop's names, maybe with aliases after them, or another tool's plain ones. */
static void name_as_folded(const struct pair_candidate *candidates, size_t count,
			   struct paired_name *names, struct text_pool *texts)
{
	CLEANUP(map_deinit) struct map folded = {0};
	for (const struct pair_candidate *each = candidates; each < candidates + count; each++)
		if (is_folded(each))
			*map_at(&folded, (uintptr_t)intern_text(texts, each->function->name)) =
				true;
	for (size_t index = 0; index < count; index++) {
		const struct function *function = candidates[index].function;
		const char *exported = labels_for_export(function, texts);
		const char *name = function->name_in_object;
		if (map_get(&folded, (uintptr_t)exported))
			name = exported;
		else if (map_get(&folded, (uintptr_t)intern_text(texts, function->plain_name)))
			name = function->plain_name;
		names[index] = (struct paired_name){name, candidates[index].object->name};
	}
}

struct paired_name *pairing_name_rows(const struct function_table *before,
				      const struct function_table *after, struct text_pool *texts)
{
	const size_t count = before->rows.count + after->rows.count;
	AUTO_FREE struct pair_candidate *candidates = memory_zeroed(count, sizeof *candidates);
	struct paired_name *names = memory_zeroed(count, sizeof *names);
	bool any_folded = false;
	for (size_t index = 0; index < count; index++) {
		const bool is_after = index >= before->rows.count;
		const struct function_table *table = is_after ? after : before;
		const struct function_row *row =
			&table->rows.items[is_after ? index - before->rows.count : index];
		candidates[index] = (struct pair_candidate){
			.function = &table->code->functions.items[row->function],
			.object = &table->code->objects.items[row->object],
			.is_after = is_after};
		any_folded |= is_folded(&candidates[index]);
	}
	if (any_folded) {
		name_as_folded(candidates, count, names, texts);
	} else {
		pair_all(candidates, count);
		label(candidates, count, names, texts);
	}
	return names;
}
