#include "core/query/annotate/listing_fold.h"

enum {
	CONTEXT_ROWS = 2,
	SHORTEST_FOLD_ROWS = 3,
	UNFOLDED_ROWS = 100,
	/* A listing this short is not folded at all. */
	SHORT_LISTING_ROWS = 16,
	SHORT_LOOP_INSTRUCTIONS = 32,
};

static bool is_unfolded(const struct listing_options *options, uint64_t key)
{
	for (size_t index = 0; index < MIN(options->unfolded_key_count, LISTING_UNFOLDED_KEYS);
	     index++)
		if (options->unfolded_keys[index] == key)
			return true;
	return false;
}

static bool is_label(const struct listing_row *row)
{
	return row->kind == ROW_HEADING || row->kind == ROW_ORIGIN;
}

/* Context is what lies beside a row in the same function, not what is inlined there. */
static void keep_context(const struct listing_builder *builder, size_t index, ptrdiff_t step,
			 bool *kept)
{
	const struct listing_row *rows = builder->all.items;
	size_t left = builder->context_rows;
	for (size_t at = index; left && (at += (size_t)step) < builder->all.count;) {
		if (rows[at].depth < rows[index].depth ||
		    (rows[at].kind == ROW_HEADING && rows[at].depth == rows[index].depth))
			break;
		if (rows[at].depth == rows[index].depth && rows[at].kind == rows[index].kind) {
			kept[at] = true;
			left--;
		}
	}
}

/* A short loop with a hot instruction in it is read as a whole. It ends at this row. */
static void keep_loop(const struct listing_builder *builder, size_t end, bool *kept)
{
	const struct listing_row *rows = builder->all.items;
	const uint32_t target = builder->annotation->instructions.items[rows[end].index].jump;
	if (target > rows[end].index || rows[end].index - target > SHORT_LOOP_INSTRUCTIONS)
		return;
	size_t start = end;
	bool hot = rows[end].hot;
	while (rows[start].kind != ROW_INSTRUCTION || rows[start].index != target)
		hot |= rows[--start].hot;
	if (hot)
		memset(kept + start, true, end + 1 - start);
}

/* A row needs its label, and the line that it was inlined into. */
static void keep_parents(const struct listing_builder *builder, bool *kept)
{
	uint64_t lines_needed = 0; /* A bit for each depth. */
	uint64_t labels_needed = 0;
	for (size_t index = builder->all.count; index--;) {
		const struct listing_row *row = &builder->all.items[index];
		const uint64_t bit = UINT64_C(1) << MIN(row->depth, 63);
		uint64_t *needed = is_label(row) ? &labels_needed : &lines_needed;
		if (row->kind != ROW_INSTRUCTION) {
			kept[index] |= (*needed & bit) != 0;
			*needed &= ~bit;
		}
		if (!kept[index])
			continue;
		lines_needed |= row->kind == ROW_INSTRUCTION ? bit : bit >> 1;
		labels_needed |= is_label(row) ? 0 : bit;
	}
}

static bool *choose_rows(const struct listing_builder *builder, enum listing_mode mode)
{
	const size_t count = builder->all.count;
	const bool keep_all = builder->options->unfolded ||
			      count <= MAX(SHORT_LISTING_ROWS, builder->options->room_rows) ||
			      !builder->annotation->heat.total.period;
	bool *kept = memory_zeroed(count + 1, sizeof *kept);
	size_t open_until = keep_all ? count : 0;
	for (size_t index = 0; index < count; index++) {
		const struct listing_row *row = &builder->all.items[index];

		const bool matches = row->key == builder->options->shown_key ||
				     listing_row_matches(builder->annotation, row, builder->search);
		if (is_unfolded(builder->options, row->key))
			open_until = MAX(open_until, index + UNFOLDED_ROWS);
		kept[index] |= index < open_until || row->hot || matches;
		if (mode == LISTING_INSTRUCTIONS && row->kind == ROW_INSTRUCTION)
			keep_loop(builder, index, kept);
		if (row->spot || matches || (row->hot && !row->depth && row->kind == ROW_LINE)) {
			keep_context(builder, index, -1, kept);
			keep_context(builder, index, 1, kept);
		}
	}
	keep_parents(builder, kept);
	return kept;
}

/* Folds the rows from `first` to `end`, and adds whatever should stand for them. */
static void fold(const struct listing_builder *builder, size_t first, size_t end,
		 struct listing_rows *out)
{
	const struct listing_row *rows = builder->all.items;
	struct listing_row folded = {.kind = ROW_FOLD, .depth = UINT32_MAX, .key = rows[first].key};
	for (size_t index = first; index < end; index++)
		folded.depth = MIN(folded.depth, rows[index].depth);
	/* What is inlined into a line that is shown is in that line's share already. */
	if (rows[first].kind == ROW_HEADING && folded.depth && folded.depth == rows[first].depth)
		return;
	const enum listing_row_kind counted =
		out->mode == LISTING_INSTRUCTIONS ? ROW_INSTRUCTION : ROW_LINE;
	for (size_t index = first; index < end; index++)
		if (rows[index].depth == folded.depth && rows[index].kind == counted) {
			folded.index++;
			code_heat_add(&folded.heat, &rows[index].heat);
		}
	folded.heat.total.period =
		MIN(folded.heat.total.period, builder->annotation->heat.total.period);
	if (folded.index >= SHORTEST_FOLD_ROWS)
		ARRAY_PUSH(&out->rows, folded);
	else
		for (size_t index = first; index < end; index++)
			if (rows[index].depth == folded.depth)
				ARRAY_PUSH(&out->rows, rows[index]);
}

static void fold_all(const struct listing_builder *builder, struct listing_rows *rows)
{
	rows->rows.count = 0;
	AUTO_FREE bool *kept = choose_rows(builder, rows->mode);
	for (size_t first = 0, end = 0; first < builder->all.count; first = end) {
		for (end = first + 1; !kept[first] && end < builder->all.count && !kept[end];)
			end++;
		if (kept[first])
			ARRAY_PUSH(&rows->rows, builder->all.items[first]);
		else
			fold(builder, first, end, rows);
	}
}

void listing_fold(struct listing_builder *builder, struct listing_rows *rows)
{
	const struct listing_options *options = builder->options;
	builder->context_rows = CONTEXT_ROWS;
	fold_all(builder, rows);
	while (rows->rows.count < options->room_rows &&
	       builder->context_rows < options->room_rows) {
		builder->context_rows++;
		fold_all(builder, rows);
	}
	if (builder->context_rows > CONTEXT_ROWS && rows->rows.count > options->room_rows) {
		builder->context_rows--;
		fold_all(builder, rows);
	}
}
