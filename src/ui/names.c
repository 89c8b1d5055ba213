#include "ui/names.h"

#include <ctype.h>

#include "core/base/text.h"

static const char ANONYMOUS[] = "(anonymous namespace)::";

/* The brackets of `operator<<` and `operator()` open nothing. */
static size_t operator_length(const char *text)
{
	const size_t word = strlen("operator");
	if (!text_starts_with(text, "operator"))
		return 0;
	return word + (text_starts_with(text + word, "()") ? 2 : strspn(text + word, "<>=-"));
}

/* Just past the bracket that closes the one at `text`, or NULL. */
static const char *group_end(const char *text, char close)
{
	const char open = *text;
	for (int depth = 0; *text; text++) {
		if (*text == open)
			depth++;
		else if (*text == close && !(close == '>' && text[-1] == '-') && !--depth)
			return text + 1;
	}
	return NULL;
}

/* Leaves out each bracketed group that follows a word. Rust's `<T as Trait>` follows none. */
static void drop_groups(struct buffer *name, char open, char close, const char *instead)
{
	struct buffer out = {0};
	for (const char *text = buffer_text(name); *text;) {
		const uint8_t last = out.count ? *ARRAY_LAST(&out) : 0;
		/* A space parts `operator<` from its template arguments. */
		const bool follows_operator =
			last == ' ' && out.count > 1 && out.items[out.count - 2] == '<';
		const bool follows_word =
			isalnum(last) || (last && strchr("_>)]=", last)) || follows_operator;
		const char *end = *text == open && follows_word ? group_end(text, close) : NULL;
		if (text_starts_with(text, ANONYMOUS)) {
			text += strlen(ANONYMOUS);
		} else if (end) {
			out.count -= follows_operator && !*instead;
			buffer_append_text(&out, instead);
			text = end + (open == '(' && text_starts_with(end, " const") ? 6 : 0);
		} else {
			const size_t length = MAX(operator_length(text), 1);
			buffer_append(&out, text, length);
			text += length;
		}
	}
	buffer_deinit(name);
	*name = out;
}

/* `<a::Type as b::Trait>::method` becomes `a::Type::method`. */
static void drop_trait(struct buffer *name)
{
	const char *text = buffer_text(name);
	const char *end = *text == '<' ? group_end(text, '>') : NULL;
	if (!end)
		return;
	const char *trait = strstr(text, " as ");
	const char *type_end = trait && trait < end ? trait : end - 1;
	struct buffer out = {0};
	buffer_append(&out, text + 1, (size_t)(type_end - text - 1));
	buffer_append_text(&out, end);
	buffer_deinit(name);
	*name = out;
}

/* A JIT names a function with its source file: `JS:*parse /srv/app/lib/main.js:10:3`. */
static void drop_folders(struct buffer *name)
{
	char *space = strrchr(buffer_text(name), ' ');
	const char *slash = space ? strrchr(space, '/') : NULL;
	if (!slash)
		return;
	const size_t length = strlen(slash + 1);
	memmove(space + 1, slash + 1, length);
	name->count = (size_t)(space + 1 - (char *)name->items) + length;
}

/* `memcpy@@GLIBC_2.14` loses its version. `memcpy@plt` is another function. */
static void drop_version(struct buffer *name)
{
	const char *text = buffer_text(name);
	const char *at = strchr(text, '@');
	if (at && at > text && isupper((uint8_t)at[1 + (at[1] == '@')]) && !strpbrk(at, " /:"))
		name->count = (size_t)(at - text);
}

static void keep_from(struct buffer *name, const char *rest)
{
	name->count = strlen(rest);
	memmove(name->items, rest, name->count);
}

static bool fits(struct buffer *name, size_t columns)
{
	return text_width(buffer_text(name)) <= columns;
}

void names_shorten(const char *name, size_t columns, struct buffer *out)
{
	out->count = 0;
	text_append_safe(out, name, false);
	if (!fits(out, columns))
		drop_version(out);
	if (!fits(out, columns))
		drop_groups(out, '(', ')', "");
	if (!fits(out, columns))
		drop_groups(out, '<', '>', "<…>");
	if (!fits(out, columns))
		drop_folders(out);
	if (!fits(out, columns)) {
		drop_groups(out, '<', '>', "");
		drop_trait(out);
	}
	const char *offset = strstr(buffer_text(out), "+0x");
	if (offset && !fits(out, columns))
		keep_from(out, offset + 1);
	while (!fits(out, columns)) {
		const char *text = buffer_text(out);
		const char *scope = strstr(text, "::");
		/* A closure or an operator says nothing without what it belongs to. */
		if (!scope || !scope[2] || scope[2] == '{' ||
		    text_starts_with(scope, "::operator()"))
			return;
		keep_from(out, scope + 2);
	}
}
