/* The syntax of -e, as perf has it. Parsing looks nothing up, so it works on any machine. */
#pragma once

#include "core/base/array.h"
#include "core/base/units.h"

enum {
	EVENT_NAME_BYTES = 256
};

struct modifiers {
	bool has[128];     /* By letter, for u k h G H I D e. They mean what they do in perf. */
	bool most_precise; /* P */
	uint8_t precision; /* p, pp, ppp */
};

struct event_phrase {
	char text[EVENT_NAME_BYTES];  /* As written, with its own modifiers. */
	char name[EVENT_NAME_BYTES];  /* cycles, r1a8, sched:sched_switch, or what precedes a /. */
	char terms[EVENT_NAME_BYTES]; /* Between the slashes. */
	bool has_terms;
	bool member;                /* In a group, and not its first. */
	struct modifiers modifiers; /* Its group's too. */
};

typedef ARRAY(struct event_phrase) event_phrases;

/* Appends the events of a list. Every failure is a usage error. */
bool syntax_parse(const char *text, event_phrases *phrases, struct error *error);

/* Sets the usage error for a text with a wrong modifier, and returns false. */
bool syntax_unknown_modifier(const char *text, size_t length, struct error *error);

struct event_term {
	char key[EVENT_NAME_BYTES];
	char value[EVENT_NAME_BYTES]; /* "1" if there is none. */
	bool has_value;
};

/* Takes the next of "key=value,flag,...". False at the end. */
bool syntax_next_term(const char **terms, struct event_term *term);

/* Decimal, or hexadecimal after 0x. */
bool syntax_number(const char *text, uint64_t *number);

/* The letters, in an order that parses back; `P` is left out. */
struct label syntax_letters(const struct modifiers *modifiers);
