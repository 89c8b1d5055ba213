#include "pmu/events/syntax.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#define FLAGS "ukhGHIDe"
static const char LETTERS[] = FLAGS "pP";

static void copy_part(char *out, const char *text, size_t length)
{
	snprintf(out, EVENT_NAME_BYTES, "%.*s", (int)MIN(length, EVENT_NAME_BYTES), text);
}

bool syntax_unknown_modifier(const char *text, size_t length, struct error *error)
{
	return error_usage(error,
			   "unknown event modifier in '%.*s'. Use u, k, h, G, H, I, D, e, p, pp, "
			   "ppp or P.",
			   (int)MIN(length, EVENT_NAME_BYTES), text);
}

static bool add_modifiers(struct modifiers *modifiers, const char *letters, size_t length,
			  struct error *error)
{
	if (strspn(letters, LETTERS) < length)
		return syntax_unknown_modifier(letters, length, error);
	for (size_t at = 0; at < length; at++) {
		modifiers->has[(size_t)letters[at]] = true;
		modifiers->most_precise |= letters[at] == 'P';
		if (letters[at] == 'p' && ++modifiers->precision > 3)
			return error_usage(error, "an event's precision goes up to ppp only.");
	}
	return true;
}

/* Commas between slashes separate terms, not events. */
static size_t event_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;
	for (; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}

static bool split_event(struct event_phrase *phrase, struct error *error)
{
	const char *text = phrase->text;
	const char *slash = strchr(text, '/');
	const char *colon = strrchr(text, ':');
	const char *letters = "";
	size_t name_length = strlen(text);
	if (slash) {
		const char *end = strchr(slash + 1, '/');
		if (!end)
			return error_usage(error, "event '%s' lacks its closing /.", text);
		phrase->has_terms = true;
		copy_part(phrase->terms, slash + 1, (size_t)(end - slash - 1));
		name_length = (size_t)(slash - text);
		letters = end + 1 + (end[1] == ':');
	} else if (colon && !colon[1 + strspn(colon + 1, LETTERS)]) {
		name_length = (size_t)(colon - text);
		letters = colon + 1;
	}
	if (!name_length)
		return error_usage(error, "an event has no name. `ptop list` shows the names.");
	copy_part(phrase->name, text, name_length);
	return add_modifiers(&phrase->modifiers, letters, strlen(letters), error);
}

static bool parse_event(const char **text, bool member, event_phrases *phrases, struct error *error)
{
	*text += strspn(*text, " ");
	const char *start = *text;
	size_t length = event_length(start);
	*text += length;
	while (length && start[length - 1] == ' ')
		length--;
	if (length >= EVENT_NAME_BYTES)
		return error_usage(error, "event '%.40s...' is too long.", start);
	struct event_phrase phrase = {.member = member};
	copy_part(phrase.text, start, length);
	if (!split_event(&phrase, error))
		return false;
	ARRAY_PUSH(phrases, phrase);
	return true;
}

static bool parse_group(const char **text, event_phrases *phrases, struct error *error)
{
	const size_t first = phrases->count;
	do {
		++*text;
		if (!parse_event(text, phrases->count > first, phrases, error))
			return false;
	} while (**text == ',');
	if (**text != '}')
		return error_usage(error, "a group of events needs one { and one }, as in "
					  "'{cycles,instructions}'.");
	if (*++*text != ':')
		return true;
	const size_t length = strcspn(++*text, ",");
	for (size_t index = first; index < phrases->count; index++)
		if (!add_modifiers(&phrases->items[index].modifiers, *text, length, error))
			return false;
	*text += length;
	return true;
}

bool syntax_parse(const char *text, event_phrases *phrases, struct error *error)
{
	do {
		text += strspn(text, " ");
		if (!(*text == '{' ? parse_group(&text, phrases, error)
				   : parse_event(&text, false, phrases, error)))
			return false;
		if (*text && *text != ',')
			return error_usage(error, "unexpected '%.40s' in the list of events.",
					   text);
	} while (*text++);
	return true;
}

bool syntax_next_term(const char **terms, struct event_term *term)
{
	const char *text = *terms + strspn(*terms, ", \n");
	const size_t length = strcspn(text, ",\n");
	const size_t key_length = strcspn(text, "=,\n");
	copy_part(term->key, text, key_length);
	term->has_value = key_length < length;
	if (term->has_value)
		copy_part(term->value, text + key_length + 1, length - key_length - 1);
	else
		copy_part(term->value, "1", 1);
	*terms = text + length;
	return length > 0;
}

bool syntax_number(const char *text, uint64_t *number)
{
	char *end = NULL;
	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

struct label syntax_letters(const struct modifiers *modifiers)
{
	struct label letters = {0};
	size_t length = 0;
	for (const char *flag = FLAGS; *flag; flag++)
		if (modifiers->has[(size_t)*flag])
			letters.text[length++] = *flag;
	memset(letters.text + length, 'p', modifiers->precision);
	return letters;
}
