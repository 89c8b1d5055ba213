#include "core/base/names/short_names.h"

#include "core/base/names/name_parts.h"
#include "core/base/text.h"

#define ELLIPSIS "…"

enum {
	/* Of a long word, this much is kept before and after the place where it differs. */
	KEPT_BEFORE_BYTES = 10,
	KEPT_AFTER_BYTES = 16,
	MOST_ROUNDS = 6,
	/* In fewer columns than this, the start of a name says more than the word that makes it
	 * unique. */
	LEAST_UNIQUE_COLUMNS = 8,
};

/* Each level of shortening drops more than the one before. */
enum shortening {
	STEP_WHOLE,
	STEP_NO_FILLER,
	STEP_EMPTY_PARAMETERS,
	STEP_EMPTY_ARGUMENTS,
	STEP_NO_FOLDERS,
	STEP_NO_BRACKETS,
	STEP_NO_OBJECT,
};

struct short_name {
	struct buffer whole; /* With control characters escaped. */
	struct buffer text;
	size_t columns;
	struct name_parts parts;
	bool *kept; /* For each byte of `whole`: whether it must stay, to keep the name unique. */
	size_t first_kept; /* In `text`; SIZE_MAX if there is none. */
	bool is_long;
};

static const char *whole_of(const struct short_name *name)
{
	return (const char *)name->whole.items;
}

static bool keeps_any(const struct short_name *name, size_t start, size_t end)
{
	return name->kept && memchr(name->kept + start, true, end - start);
}

static void append_range(struct short_name *name, size_t start, size_t end)
{
	const bool *kept = name->kept ? memchr(name->kept + start, true, end - start) : NULL;
	if (kept && name->first_kept == SIZE_MAX)
		name->first_kept = name->text.count + (size_t)(kept - name->kept) - start;
	buffer_append(&name->text, whole_of(name) + start, end - start);
}

/* Appends the bytes that are kept, with an ellipsis for each run of others. */
static void append_kept(struct short_name *name, size_t start, size_t end)
{
	for (size_t at = start, next = start; at < end; at = next) {
		const bool kept = name->kept && name->kept[at];
		while (next < end && (name->kept && name->kept[next]) == kept)
			next++;
		if (kept)
			append_range(name, at, next);
		else
			buffer_append_text(&name->text, ELLIPSIS);
	}
}

static void append_group(struct short_name *name, const struct name_part *part,
			 enum shortening step)
{
	const size_t inside = part->start + strcspn(whole_of(name) + part->start, "<(") + 1;
	const bool emptied = step >= (part->kind == PART_PARAMETERS ? STEP_EMPTY_PARAMETERS
								    : STEP_EMPTY_ARGUMENTS);
	if (step >= STEP_NO_BRACKETS && !keeps_any(name, part->start, part->end))
		return;
	append_range(name, part->start, inside);
	if (emptied && part->end - inside > strlen("x>"))
		append_kept(name, inside, part->end - 1);
	else
		append_range(name, inside, part->end - 1);
	append_range(name, part->end - 1, part->end);
}

static void append_part(struct short_name *name, const struct name_part *part, enum shortening step)
{
	static const enum shortening GONE_AT[] = {[PART_FILLER] = STEP_NO_FILLER,
						  [PART_FOLDERS] = STEP_NO_FOLDERS,
						  [PART_TRAIT] = STEP_NO_BRACKETS,
						  [PART_OBJECT] = STEP_NO_OBJECT};
	if (part->kind == PART_PARAMETERS || part->kind == PART_ARGUMENTS) {
		append_group(name, part, step);
	} else if (!GONE_AT[part->kind] || step < GONE_AT[part->kind]) {
		append_range(name, part->start, part->end);
	} else if (keeps_any(name, part->start, part->end)) {
		const bool is_trait = text_starts_with(whole_of(name) + part->start, " as ");
		buffer_append_text(&name->text, is_trait ? " as " : "");
		append_kept(name, part->start, part->end);
	}
}

static bool write_text(struct short_name *name, enum shortening step, size_t dropped_scopes)
{
	const struct name_part *parts = name->parts.all.items;
	name->text.count = 0;
	name->first_kept = SIZE_MAX;
	bool has_gap = false;
	for (size_t first = 0, end = 0; first < name->parts.all.count; first = end) {
		while (end < name->parts.all.count && parts[end].scope == parts[first].scope)
			end++;
		if (parts[first].scope < dropped_scopes &&
		    !keeps_any(name, parts[first].start, parts[end - 1].end)) {
			has_gap = name->text.count;
			continue;
		}
		buffer_append_text(&name->text, has_gap ? ELLIPSIS "::" : "");
		has_gap = false;
		for (size_t index = first; index < end; index++)
			append_part(name, &parts[index], step);
	}
	const char *text = buffer_text(&name->text);
	return !text[text_fit(text, name->columns)];
}

static bool shorten(struct short_name *name)
{
	for (enum shortening step = STEP_NO_FILLER; step <= STEP_NO_OBJECT; step++)
		if (write_text(name, step, 0))
			return true;
	/* Each scope takes at least a column. */
	const size_t spare = name->parts.spare_scopes;
	for (size_t dropped = spare - MIN(spare, name->columns); dropped <= spare; dropped++)
		if (write_text(name, STEP_NO_OBJECT, dropped))
			return true;
	return false;
}

/* Leaves a start of the text, an ellipsis and `end`, as far as they fit. */
static void cut_before(struct short_name *name, const char *end)
{
	const size_t room = name->columns - MIN(name->columns, text_width(end) + 1);
	name->text.count = text_fit(buffer_text(&name->text), room);
	if (name->columns && !text_ends_with(buffer_text(&name->text), ELLIPSIS))
		buffer_append_text(&name->text, ELLIPSIS);
	buffer_append(&name->text, end, text_fit(end, name->columns - MIN(name->columns, 1)));
}

static void fit(struct short_name *name)
{
	if (!name->is_long || shorten(name))
		return;
	const size_t first_kept = MIN(name->first_kept, name->text.count);
	AUTO_FREE char *head = memory_format("%.*s", (int)first_kept, buffer_text(&name->text));
	CLEANUP(buffer_deinit) struct buffer tail = {0};
	buffer_append_text(&tail, buffer_text(&name->text) + first_kept);
	/* The unique part gets two thirds of the columns, or more if the start needs less. */
	const size_t room = name->columns - MIN(name->columns / 3, text_width(head));
	if (room > 1 && text_width(buffer_text(&tail)) >= room) {
		tail.count = text_fit(buffer_text(&tail), room - 2);
		buffer_append_text(&tail, ELLIPSIS);
	}
	name->text.count = first_kept;
	if (text_width(head) + text_width(buffer_text(&tail)) <= name->columns)
		buffer_append_text(&name->text, buffer_text(&tail));
	else
		cut_before(name, buffer_text(&tail));
}

static void short_name_init(struct short_name *name, const char *whole, size_t columns)
{
	*name = (struct short_name){.columns = columns};
	text_append_safe(&name->whole, whole, false);
	buffer_append_text(&name->text, buffer_text(&name->whole));
	name->is_long = text_width(buffer_text(&name->text)) > columns;
	if (name->is_long)
		name->parts = name_parts_of(whole_of(name));
}

static void short_name_deinit(struct short_name *name)
{
	buffer_deinit(&name->whole);
	buffer_deinit(&name->text);
	ARRAY_FREE(&name->parts.all);
	free(name->kept);
}

void names_shorten(const char *name, size_t columns, struct buffer *out)
{
	CLEANUP(short_name_deinit) struct short_name only;
	short_name_init(&only, name, columns);
	if (only.is_long)
		shorten(&only);
	out->count = 0;
	buffer_append_text(out, buffer_text(&only.text));
}

void short_names_deinit(struct short_names *names)
{
	ARRAY_EACH(name, &names->all) {
		short_name_deinit(*name);
		free(*name);
	}
	ARRAY_FREE(&names->all);
}

void short_names_add(struct short_names *names, const char *name, size_t columns)
{
	ARRAY_PUSH(&names->all, NEW(struct short_name));
	short_name_init(*ARRAY_LAST(&names->all), name, columns);
}

const char *short_names_text(const struct short_names *names, size_t number)
{
	return buffer_text(&names->all.items[number]->text);
}

size_t short_names_width(const struct short_names *names)
{
	size_t width = 0;
	for (size_t number = 0; number < names->all.count; number++)
		width = MAX(width, text_width(short_names_text(names, number)));
	return width;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Marks the word at offset `at` to be kept. With `past_scopes`, that is the last word of a
 * qualified name such as `std::pmr::vector`. */
static void keep_word(struct short_name *name, size_t at, bool past_scopes)
{
	const char *whole = whole_of(name);
	if (!name->is_long)
		return;
	name->kept = name->kept ?: memory_zeroed(name->whole.count + 1, sizeof *name->kept);
	at += strspn(whole + at, ", ");
	for (size_t next = at; past_scopes && whole[next]; next++) {
		if (text_starts_with(whole + next, "::") && name_is_word_byte(whole[next + 2]))
			at = ++next + 1;
		else if (!name_is_word_byte(whole[next]))
			break;
	}
	size_t start = at;
	size_t end = at + (whole[at] != '\0');
	const bool in_word = name_is_word_byte(whole[at]);
	while (start && name_is_word_byte(whole[start - 1]) &&
	       (at - start < MIN(KEPT_BEFORE_BYTES, name->columns / 4) ||
		continues_character(whole[start])))
		start--;
	while (in_word && name_is_word_byte(whole[end]) &&
	       (end - at < KEPT_AFTER_BYTES || continues_character(whole[end])))
		end++;
	memset(name->kept + start, true, end - start);
}

static size_t common_bytes(const struct short_name *first, const struct short_name *second)
{
	size_t count = 0;
	while (whole_of(first)[count] && whole_of(first)[count] == whole_of(second)[count])
		count++;
	return count;
}

/* Takes sorted names that were shortened to the same text. Each keeps the word in which it differs
 * from its more similar neighbour. */
static void keep_differences(struct short_name **group, size_t count, bool past_scopes)
{
	size_t before = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !strcmp(whole_of(group[first]), whole_of(group[end])))
			end++;
		const size_t after = end < count ? common_bytes(group[first], group[end]) : 0;
		for (size_t index = first; index < end; index++)
			keep_word(group[index], MAX(before, after), past_scopes);
		before = after;
	}
}

static void number_apart(struct short_name **group, size_t count, size_t *number)
{
	for (size_t index = 0; index < count; index++) {
		*number +=
			!index || strcmp(whole_of(group[index - 1]), whole_of(group[index])) != 0;
		AUTO_FREE char *mark = memory_format("%zu", *number);
		if (group[index]->is_long)
			cut_before(group[index], mark);
	}
}

static int compare_texts(const void *first_name, const void *second_name)
{
	const struct short_name *first = *(struct short_name *const *)first_name;
	const struct short_name *second = *(struct short_name *const *)second_name;
	return strcmp((const char *)first->text.items, (const char *)second->text.items)
		       ?: strcmp(whole_of(first), whole_of(second));
}

/* Returns whether any different names were shortened to the same text. */
static bool separate(struct short_name **names, size_t count, unsigned round)
{
	bool alike = false;
	size_t number = 0;
	for (size_t index = 0; index < count; index++)
		buffer_text(&names[index]->text); /* Adds the NUL that strcmp needs. */
	qsort((void *)names, count, sizeof(struct short_name *), compare_texts);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count &&
		       !strcmp(buffer_text(&names[first]->text), buffer_text(&names[end]->text)))
			end++;
		if (!strcmp(whole_of(names[first]), whole_of(names[end - 1])))
			continue;
		alike = true;
		if (round == MOST_ROUNDS) {
			number_apart(names + first, end - first, &number);
			continue;
		}
		keep_differences(names + first, end - first, round == 0);
		for (size_t index = first; round && index < end; index++)
			fit(names[index]);
	}
	return alike;
}

void short_names_fit(struct short_names *names)
{
	bool any_long = false;
	ARRAY_EACH(name, &names->all)
		any_long |= (*name)->is_long;
	if (!any_long)
		return;
	size_t count = 0;
	AUTO_FREE struct short_name **sorted =
		memory_zeroed(names->all.count, sizeof(struct short_name *));
	ARRAY_EACH(name, &names->all)
		if (!(*name)->is_long || (*name)->columns >= LEAST_UNIQUE_COLUMNS)
			sorted[count++] = *name;
	/* First, instances and overloads of one function, even if some of them fit. */
	ARRAY_EACH(name, &names->all) {
		if (!(*name)->is_long && !strpbrk(whole_of(*name), "<([@/"))
			continue;
		if (!(*name)->is_long)
			(*name)->parts = name_parts_of(whole_of(*name));
		write_text(*name, STEP_NO_BRACKETS, 0);
	}
	separate(sorted, count, 0);
	ARRAY_EACH(name, &names->all) {
		(*name)->text.count = 0;
		buffer_append_text(&(*name)->text, (*name)->is_long ? "" : whole_of(*name));
		fit(*name);
	}
	for (unsigned round = 1; round <= MOST_ROUNDS && separate(sorted, count, round);)
		round++;
}

static size_t ellipsis_bytes(const char *text)
{
	/* Both are three bytes long. */
	if (text_starts_with(text, ELLIPSIS) || text_starts_with(text, "..."))
		return strlen("...");
	return 0;
}

/* The end of the first place from `from` on that has this word, or NULL. */
static const char *find_word(const char *name, const char *from, const char *word, size_t length,
			     bool open_start, bool open_end)
{
	for (const char *at = from; (at = memmem(at, strlen(at), word, length)); at++)
		if ((open_start || at == name || !name_is_word_byte(at[-1])) &&
		    (open_end || !name_is_word_byte(at[length])))
			return at + length;
	return NULL;
}

static bool has_words_in_order(const char *typed, const char *name)
{
	const char *reached = name;
	bool open_start = false;
	while (*typed && reached) {
		size_t length = 0;
		while (name_is_word_byte(typed[length]) && !ellipsis_bytes(typed + length))
			length++;
		const size_t gap = ellipsis_bytes(typed + length);
		if (length)
			reached = find_word(name, reached, typed, length, open_start, gap);
		else if (!gap && *typed != ' ')
			reached = find_word(name, reached, typed, 1, true, true);
		open_start = gap;
		typed += MAX(length + gap, 1);
	}
	return reached;
}

bool names_abbreviates(const char *typed, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer typed_end = {0};
	CLEANUP(buffer_deinit) struct buffer name_end = {0};
	names_shorten(typed, 0, &typed_end);
	names_shorten(name, 0, &name_end);
	const char *end = buffer_text(&typed_end);
	const bool is_cut = strstr(end, ELLIPSIS) || strstr(end, "...");
	return (is_cut || !strcmp(end, buffer_text(&name_end))) && has_words_in_order(typed, name);
}
