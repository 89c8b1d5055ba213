/* An annotation as the rows of a listing, with what matters little folded away. */
#pragma once

#include "core/base/buffer.h"
#include "core/query/annotate/annotate.h"

enum listing_mode {
	LISTING_MIXED, /* Source, with the hot instructions under their lines. */
	LISTING_SOURCE,
	LISTING_INSTRUCTIONS, /* By address, under the lines that they came from. */
	LISTING_MODE_COUNT,
};

enum listing_row_kind {
	ROW_LINE,
	ROW_INSTRUCTION,
	ROW_HEADING, /* Names the function and file of the lines that follow. */
	ROW_ORIGIN,  /* The line that the next instructions came from. */
	ROW_FOLD,
};

struct listing_row {
	enum listing_row_kind kind;
	uint32_t index; /* Of its line or instruction. For a fold, how many of those it hides. */
	uint32_t depth;
	uint64_t key; /* Stays the same as samples come in. A fold has its first row's. */
	struct code_heat heat;
	bool hot;  /* Its share is large enough to be shown. */
	bool spot; /* It is hot, and not only through the rows under it. */
};

enum {
	LISTING_UNFOLDED_KEYS = 32
};

/* Plain data. All zeroes is the usual listing. */
struct listing_options {
	enum listing_mode mode;
	bool unfolded;
	size_t room_rows; /* More context is shown while the listing stays within this. */
	/* The folds that the user opened last. */
	uint64_t unfolded_keys[LISTING_UNFOLDED_KEYS];
	size_t unfolded_key_count;
	uint64_t shown_key; /* A row to show however cold it is, or 0. */
};

struct listing_rows {
	enum listing_mode mode; /* Instructions, whatever was asked for, if there is no source. */
	int number_columns;
	ARRAY(struct listing_row) rows;
};

/* Rows that hold `search`, unless that is "", are not folded. */
void listing_rows_build(const struct annotation *annotation, const struct listing_options *options,
			const char *search, struct listing_rows *rows);

void listing_unfold(struct listing_options *options, uint64_t key);

/* The keys of their rows. */
uint64_t listing_line_key(uint32_t line);
uint64_t listing_instruction_key(const struct annotation *annotation, uint32_t instruction);

bool listing_row_matches(const struct annotation *annotation, const struct listing_row *row,
			 const char *search);

/* Appends what stands beside the row's number and indentation. It is not made safe. */
void listing_row_text(const struct annotation *annotation, const struct listing_rows *rows,
		      const struct listing_row *row, struct buffer *out);

/* Appends "parse.c:12  return 0;". */
void listing_line_with_place(const struct annotated_line *line, struct buffer *out);

/* A row's heat without the self weight of what is inlined there. */
struct code_heat listing_heat_without_inlined(const struct annotation *annotation,
					      const struct listing_row *row);
