/* Any text as the argument of -e. */
#include "fuzz.h"
#include "pmu/events/syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = memory_zeroed(size + 1, 1);
	if (size)
		memcpy(text, bytes, size);
	event_phrases phrases = {0};
	struct error error = {0};
	REQUIRE(syntax_parse(text, &phrases, &error) || (error.usage && *error.message));
	ARRAY_EACH(phrase, &phrases) {
		REQUIRE(memchr(phrase->text, 0, sizeof phrase->text) &&
			memchr(phrase->name, 0, sizeof phrase->name));
		const struct label letters = syntax_letters(&phrase->modifiers);
		REQUIRE(memchr(letters.text, 0, sizeof letters.text));
		struct event_term term;
		uint64_t number;
		for (const char *terms = phrase->terms; syntax_next_term(&terms, &term);)
			syntax_number(term.value, &number);
	}
	ARRAY_FREE(&phrases);
	return 0;
}
