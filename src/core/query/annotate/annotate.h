/* One function's source lines and instructions, with the samples on each. */
#pragma once

#include "core/query/queries.h"

struct code_heat {
	struct weight self;
	struct weight total; /* With the calls made from here. Recursion counts once. */
};

struct annotated_instruction {
	uint64_t offset;
	uint64_t address; /* As the linker gave it. */
	const char *text; /* NULL if the code cannot be read. */
	uint32_t line;    /* The innermost, or NO_ID. */
	uint32_t jump;    /* The instruction that it jumps to, or NO_ID. */
	uint32_t callee;  /* The sampled function that it called most, or NO_ID. */
	bool jumped_to;
	struct code_heat heat;
};

/* The lines of an inlined function follow the line that called it, one level deeper. */
struct annotated_line {
	const char *function;
	const char *file; /* NULL if unknown. */
	const char *text; /* NULL without the source. */
	uint32_t number;
	uint32_t parent; /* Or NO_ID. */
	uint32_t depth;
	struct code_heat heat; /* With all that is inlined into it. */
	struct weight self_without_inlined;
};

enum annotation_notice_kind {
	ANNOTATION_INLINED,
	ANNOTATION_SOURCE_CHANGED,
	ANNOTATION_NO_CODE,
	ANNOTATION_NO_SOURCE,
	ANNOTATION_SKID,
	ANNOTATION_NOTICE_COUNT,
};

struct annotation {
	uint32_t function; /* If an inlined one was asked for, its busiest host. */
	const char *name;
	const char *object_name;
	const char *inlined_name; /* Of that inlined function, or NULL. */
	const char *event_name;   /* Whose addresses place the samples, or NULL. */
	struct weight all;        /* The whole selection's. */
	struct code_heat heat;
	bool has_text;                                    /* Some line has its source. */
	const char *notices[ANNOTATION_NOTICE_COUNT];     /* Whole sentences, or NULL. */
	ARRAY(struct annotated_instruction) instructions; /* By address. */
	ARRAY(struct annotated_line) lines;
};

void annotate_query(struct queries *queries, const struct selection *selection, uint32_t function,
		    struct annotation *annotation);
void annotation_deinit(struct annotation *annotation);

/* Frees what annotate_query keeps in `queries`. */
void annotate_free_cache(struct queries *queries);

/* The sampled function of this name, which may lack its scopes and parameters, end in @OBJECT, or
 * be shortened as in a text report of `rows_shown` rows. It can be an inlined one. If there are
 * several, the error lists them. */
bool annotate_find(struct queries *queries, const struct selection *selection, const char *name,
		   size_t rows_shown, uint32_t *function, struct error *error);

/* Each distinct source line that has samples, wherever it was inlined; the hottest first. Their
 * `heat` leaves out the self weight of inlined code, and their `parent` is NO_ID. The caller frees
 * them. */
struct annotated_line *annotation_hot_lines(const struct annotation *annotation, size_t *count);

/* Among those of a line and of what is inlined there; NO_ID if it has none. */
uint32_t annotation_hottest_instruction(const struct annotation *annotation, uint32_t line);

/* By self, then total: negative if `left` is hotter. */
int code_heat_compare(const struct code_heat *left, const struct code_heat *right);

static inline void code_heat_add(struct code_heat *sum, const struct code_heat *heat)
{
	weight_add(&sum->self, heat->self);
	weight_add(&sum->total, heat->total);
}

/* The lines that have samples, hottest first, and all instructions. Free them with table_deinit. */
struct table annotation_line_table(const struct annotation *annotation);
struct table annotation_instruction_table(const struct annotation *annotation);
