/* The sampled functions as a linker's symbol-ordering file: one name a line, hottest first. */
#include "core/base/text.h"
#include "core/query/pages/pages.h"
#include "core/query/stacks/functions.h"
#include "output/export/exports.h"

/* The format has no quoting, and # starts a comment. */
static bool is_linkable(const char *symbol)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, symbol, false);
	return *symbol && *symbol != '@' && !strpbrk(symbol, " #") &&
	       !strcmp(symbol, buffer_text(&safe)) && !text_ends_with(symbol, "@plt");
}

static void write_symbols(const struct code *code, const struct function_table *table,
			  bool system_libraries, struct buffer *out)
{
	CLEANUP(text_pool_deinit) struct text_pool written = {0};
	ARRAY_EACH(row, &table->rows) {
		const struct function *function = &code->functions.items[row->function];
		if (!frame_traits(row->object_kind)->linkable || function->inlined ||
		    !function->symbol ||
		    path_is_system_library(code->objects.items[row->object].path) !=
			    system_libraries ||
		    !is_linkable(function->symbol))
			continue;
		AUTO_FREE char *name = memory_format("%.*s", (int)strcspn(function->symbol, "@"),
						     function->symbol);
		const size_t before = written.texts.count;
		intern_text(&written, name);
		if (written.texts.count > before)
			buffer_format(out, "%s\n", name);
	}
}

bool order_write(struct queries *queries, const struct selection *selection, struct stream *stream,
		 struct error *error)
{
	/* Only real functions can be moved, and they need the samples of what they inline. */
	struct profile *profile = queries->profile;
	if (profile->options.inline_frames)
		profile_show_inlined(profile, false);
	CLEANUP(function_table_deinit) struct function_table table = {0};
	functions_query(queries, selection, &table);
	/* The user relinks their own program, and the linker warns of each name not in it. */
	write_symbols(&profile->code, &table, false, &stream->text);
	if (!stream->text.count)
		write_symbols(&profile->code, &table, true, &stream->text);
	return stream->text.count ||
	       error_set(error,
			 "No sampled function has a symbol that a linker could order. Profile a "
			 "build that is not stripped.");
}
