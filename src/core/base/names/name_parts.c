#include "core/base/names/name_parts.h"

#include <ctype.h>

#include "core/base/text.h"

enum {
	DEEPEST_TRAIT = 4
};

bool name_is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

/* The length of `operator<<` or the like at `text`, or 0. Its brackets open nothing. */
static size_t operator_bytes(const char *name, const char *text)
{
	static const char *const SIGNS[] = {
		"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"};
	const size_t word = strlen("operator");
	if (*text != 'o' || !text_starts_with(text, "operator") || name_is_word_byte(text[word]) ||
	    (text > name && name_is_word_byte(text[-1])))
		return 0;
	for (size_t index = 0; index < COUNT_OF(SIGNS); index++)
		if (text_starts_with(text + word, SIGNS[index]))
			return word + strlen(SIGNS[index]);
	return word + strspn(text + word, "+-*/%^&|~!=,");
}

/* Just past the bracket that closes the one at `text`, or NULL. Within parentheses, `<` and `>`
 * may be comparisons. `trait` gets the place of a ` as ` directly inside. */
static const char *group_end(const char *name, const char *text, const char **trait)
{
	size_t angles = 0;
	size_t parentheses = 0;
	for (; *(text += strcspn(text, "o()<> ")); text++) {
		const size_t skipped = operator_bytes(name, text);
		if (skipped)
			text += skipped - 1;
		else if (*text == '(')
			parentheses++;
		else if (*text == ')' && parentheses)
			parentheses--;
		else if (*text == '<' && !parentheses)
			angles++;
		else if (*text == '>' && !parentheses && text[-1] != '-')
			angles--;
		else if (trait && angles == 1 && !parentheses && text_starts_with(text, " as "))
			*trait = text;
		if (!angles && !parentheses)
			return text + 1;
	}
	return NULL;
}

struct name_parser {
	struct name_parts parts;
	const char *name;
	size_t scopes;
	const char *folders; /* Where a look ahead has found these parts, or NULL. */
	const char *folders_end;
	const char *traits[DEEPEST_TRAIT]; /* For each `<` that starts the name. */
	const char *trait_ends[DEEPEST_TRAIT];
	size_t trait_count;
	bool after_operator;
	bool in_last_scope; /* `operator std::string` and a source file hold no scopes. */
	bool unbalanced;
};

/* A JIT's `JS:*parse /srv/app/main.js:10:3`, or Go's `example.org/app/store.Get`. */
static void find_folders(struct name_parser *parser)
{
	const char *space = strrchr(parser->name, ' ');
	const char *start = space ? space + 1 : parser->name;
	const size_t length = strcspn(start, space ? "@" : "@:[(<");
	const char *slash = memrchr(start, '/', length);
	if (slash && !memmem(start, length, "operator", strlen("operator"))) {
		parser->folders = start;
		parser->folders_end = slash + 1;
	}
}

static void find_traits(struct name_parser *parser)
{
	for (size_t depth = 0; depth < DEEPEST_TRAIT && parser->name[depth] == '<'; depth++) {
		const char *trait = NULL;
		const char *end = group_end(parser->name, parser->name + depth, &trait);
		if (!end)
			return;
		parser->traits[depth] = trait ? trait : end - 1;
		parser->trait_ends[depth] = end;
		parser->trait_count++;
	}
}

static size_t filler_bytes(const char *name, const char *text)
{
	static const char ANONYMOUS[] = "(anonymous namespace)::";
	if (*text == '(' && text_starts_with(text, ANONYMOUS))
		return strlen(ANONYMOUS);
	if (*text == '[' && text_starts_with(text, "[abi:"))
		return strcspn(text, "]") + (strchr(text, ']') != NULL);
	if (*text != '@' || text == name)
		return 0;
	/* `memcpy@GLIBC_2.14` has a version. `memcpy@plt` and `add@Parser.c` are other functions.
	 */
	const size_t length = strspn(text, "@ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
	return !text[length] && isupper((unsigned char)text[1 + (text[1] == '@')]) ? length : 0;
}

/* Rust writes `sum::<u8>`, and C++ puts a space between `operator<` and its template arguments. */
static const char *bracketed_end(struct name_parser *parser, const char *text,
				 enum name_part_kind *kind)
{
	const size_t lead =
		text_starts_with(text, "::<") ? 2 : parser->after_operator && *text == ' ';
	const bool follows =
		lead || parser->after_operator ||
		(text > parser->name && (name_is_word_byte(text[-1]) || strchr(">)]", text[-1])));
	if (parser->unbalanced || !follows || (text[lead] != '<' && (lead || *text != '(')))
		return NULL;
	*kind = *text == '(' ? PART_PARAMETERS : PART_ARGUMENTS;
	const char *end = group_end(parser->name, text + lead, NULL);
	parser->unbalanced = !end;
	return end;
}

static const char *take_part(struct name_parser *parser, const char *text,
			     enum name_part_kind *kind)
{
	const char *name = parser->name;
	*kind = PART_TRAIT;
	for (size_t depth = 0; depth < parser->trait_count; depth++)
		if (text == name + depth || text == parser->traits[depth])
			return text == name + depth ? text + 1 : parser->trait_ends[depth];
	*kind = PART_FOLDERS;
	if (text == parser->folders)
		return parser->folders_end;
	*kind = PART_FILLER;
	const size_t filler = filler_bytes(name, text);
	const char *end = filler ? text + filler : bracketed_end(parser, text, kind);
	const size_t sign = end ? 0 : operator_bytes(name, text);
	parser->after_operator = sign;
	parser->in_last_scope |= *text == '@' || (sign && text[sign - 1] == 'r');
	if (end)
		return end;
	*kind = !parser->in_last_scope && text_starts_with(text, "::") && text[2] ? PART_SCOPE
										  : PART_TEXT;
	if (*kind == PART_SCOPE || sign)
		return text + (sign ?: strlen("::"));
	const char *next = text + 1;
	while (name_is_word_byte(*text) && name_is_word_byte(*next))
		next++;
	return next;
}

struct name_parts name_parts_of(const char *name)
{
	struct name_parser parser = {.name = name};
	find_folders(&parser);
	find_traits(&parser);
	const char *text = name;
	const char *offset = strstr(name, "+0x");
	if (offset) {
		text = offset + 1;
		ARRAY_PUSH(&parser.parts.all,
			   (struct name_part){PART_OBJECT, 0, (size_t)(text - name), 0});
	}
	while (*text) {
		struct name_part part = {.start = (size_t)(text - name), .scope = parser.scopes};
		text = take_part(&parser, text, &part.kind);
		part.end = (size_t)(text - name);
		if (part.kind == PART_TEXT && parser.parts.all.count &&
		    ARRAY_LAST(&parser.parts.all)->kind == PART_TEXT)
			ARRAY_LAST(&parser.parts.all)->end = part.end;
		else
			ARRAY_PUSH(&parser.parts.all, part);
		parser.scopes += part.kind == PART_SCOPE;
		if (part.kind == PART_SCOPE && *text != '{' && !text_starts_with(text, "$_") &&
		    !text_starts_with(text, "operator()"))
			parser.parts.spare_scopes = parser.scopes;
	}
	return parser.parts;
}
