/* Finds the source lines of a function's instructions, as a tree of inlined calls. */
#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/query/annotate/decode.h"
#include "core/symbols/files/source_file.h"

enum {
	DEEPEST_INLINING = 64,
	MOST_FILES = 200,
	/* Lines without code are shown between those with some, unless these lie further apart. */
	WIDEST_GAP_LINES = 60,
	WIDEST_INLINED_GAP_LINES = 2,
};

/* A line, at one place in the tree of inlined calls. */
struct inlined_line {
	uint64_t function; /* 64 bits, since an interned struct may have no padding. */
	const char *file;
	uint32_t number;
	uint32_t parent;
};

struct sibling {
	struct inlined_line site;
	uint32_t group; /* Those of one function and file stay together, in order of appearance. */
	uint32_t id;
};

struct open_file {
	const char *path;
	struct source_file source;
	bool readable;
};

struct line_builder {
	struct profile *profile;
	struct annotation *annotation;
	struct readers readers;
	int64_t built_ns;
	struct intern_table sites;
	ARRAY(struct sibling) siblings; /* By parent, group and number. */
	struct map first_child;
	uint32_t *line_of_site;
	ARRAY(struct open_file) files;
	struct buffer text;
};

static uint32_t site_of(struct line_builder *builder, struct binary *binary, uint64_t offset)
{
	struct source_place places[DEEPEST_INLINING];
	struct code *code = &builder->profile->code;
	const uint32_t host = builder->annotation->function;
	const uint32_t object = code->functions.items[host].object;
	uint32_t parent = NO_ID;
	for (size_t left = binary_places(binary, offset, places, COUNT_OF(places)); left; left--) {
		const struct source_place *place = &places[left - 1];
		const struct inlined_line site = {
			parent == NO_ID ? host : code_inlined_function(code, object, place),
			place->file ? intern_text(&builder->profile->texts, place->file) : NULL,
			place->line, parent};
		parent = intern_value(&builder->sites, &site, sizeof site);
	}
	return parent;
}

static int compare_siblings(const void *left_item, const void *right_item)
{
	const struct sibling *left = left_item;
	const struct sibling *right = right_item;
	return COMPARE(left->site.parent, right->site.parent)
		       ?: COMPARE(left->group, right->group)
		       ?: COMPARE(left->site.number, right->site.number);
}

static void sort_sites(struct line_builder *builder)
{
	struct intern_table groups = {0};
	for (uint32_t id = 0; id < builder->sites.count; id++) {
		const struct inlined_line site =
			((const struct inlined_line *)builder->sites.items)[id];
		const struct inlined_line group = {site.function, site.file, 0, site.parent};
		ARRAY_PUSH(&builder->siblings,
			   (struct sibling){site, intern_value(&groups, &group, sizeof group), id});
	}
	intern_table_deinit(&groups);
	ARRAY_SORT(&builder->siblings, compare_siblings);
	for (size_t index = builder->siblings.count; index; index--)
		*map_at(&builder->first_child, builder->siblings.items[index - 1].site.parent) =
			index;
}

static void warn_of_change(struct line_builder *builder, const char *path, const char *evidence)
{
	annotation_add_notice(builder->profile, builder->annotation, ANNOTATION_SOURCE_CHANGED,
			      "%s %s %s, so its lines may not be the ones that ran.",
			      text_file_name(path), evidence, builder->annotation->object_name);
}

static void read_file(struct line_builder *builder, struct open_file *file, bool is_main)
{
	const char *symfs = builder->profile->options.binaries.symfs;
	AUTO_FREE char *moved = symfs ? memory_format("%s/%s", symfs, file->path) : NULL;
	struct error error;
	/* With --symfs as the root, then with symbolic links free to leave it, then without it. */
	file->readable =
		(moved &&
		 (source_file_read(&file->source, symfs, file->path, &builder->readers, &error) ||
		  source_file_read(&file->source, "", moved, &builder->readers, &error))) ||
		source_file_read(&file->source, "", file->path, &builder->readers, &error);

	if (!file->readable && is_main)
		annotation_add_notice(builder->profile, builder->annotation, ANNOTATION_NO_SOURCE,
				      "No source: %s %s.", file->path, error.message);
	else if (file->readable && file->source.modified_ns > builder->built_ns)
		warn_of_change(builder, file->path, "has changed since the build of");
}

static const struct source_file *source_of(struct line_builder *builder, const char *path)
{
	ARRAY_EACH(file, &builder->files)
		if (file->path == path)
			return file->readable ? &file->source : NULL;
	if (!path || builder->files.count == MOST_FILES)
		return NULL;
	ARRAY_PUSH(&builder->files, (struct open_file){.path = path});
	read_file(builder, ARRAY_LAST(&builder->files), builder->files.count == 1);
	return source_of(builder, path);
}

static const char *text_of(struct line_builder *builder, const char *path, uint32_t number)
{
	const struct source_file *source = source_of(builder, path);
	builder->text.count = 0;
	if (!source || !number)
		return NULL;
	if (!source_file_line(source, number, &builder->text)) {
		warn_of_change(builder, path, "is shorter than at the build of");
		return NULL;
	}
	builder->annotation->has_text = true;
	return intern_text(&builder->profile->texts, buffer_text(&builder->text));
}

static void add_lines_without_code(struct line_builder *builder, struct annotated_line line,
				   uint32_t from)
{
	const uint32_t end = line.number;
	if (end - from > (line.depth ? WIDEST_INLINED_GAP_LINES : WIDEST_GAP_LINES))
		return;
	for (line.number = from; line.number < end; line.number++)
		if ((line.text = text_of(builder, line.file, line.number)))
			ARRAY_PUSH(&builder->annotation->lines, line);
}

static void add_children(struct line_builder *builder, uint32_t parent, uint32_t depth)
{
	const size_t first = map_get(&builder->first_child, parent);
	const struct sibling *end = builder->siblings.items + builder->siblings.count;
	const struct sibling *previous = NULL;
	for (const struct sibling *sibling = first ? &builder->siblings.items[first - 1] : end;
	     sibling < end && sibling->site.parent == parent; previous = sibling++) {
		const struct inlined_line *site = &sibling->site;
		const struct annotated_line line = {
			.function = builder->profile->code.functions.items[site->function]
					    .name_in_object,
			.file = site->file,
			.text = text_of(builder, site->file, site->number),
			.number = site->number,
			.parent = depth ? builder->line_of_site[parent] : NO_ID,
			.depth = depth};
		if (previous && previous->group == sibling->group && previous->site.number)
			add_lines_without_code(builder, line, previous->site.number + 1);
		else if (!depth && site->number > 1) /* The signature, above the opening brace. */
			add_lines_without_code(builder, line, site->number - 1);
		builder->line_of_site[sibling->id] = (uint32_t)builder->annotation->lines.count;
		ARRAY_PUSH(&builder->annotation->lines, line);
		add_children(builder, sibling->id, depth + 1);
	}
}

static void line_builder_deinit(struct line_builder *builder)
{
	readers_deinit(&builder->readers);
	intern_table_deinit(&builder->sites);
	ARRAY_FREE(&builder->siblings);
	map_deinit(&builder->first_child);
	free(builder->line_of_site);
	ARRAY_EACH(file, &builder->files)
		source_file_deinit(&file->source);
	ARRAY_FREE(&builder->files);
	buffer_deinit(&builder->text);
}

void annotation_add_lines(struct profile *profile, struct annotation *annotation)
{
	CLEANUP(line_builder_deinit)
	struct line_builder builder = {.profile = profile, .annotation = annotation};
	struct binary *binary = annotation_object(profile, annotation)->binary;
	if (!binary)
		return;
	ARRAY_EACH(instruction, &annotation->instructions)
		instruction->line = site_of(&builder, binary, instruction->offset);
	if (!builder.sites.count) {
		if (!annotation->notices[ANNOTATION_NO_CODE])
			annotation_add_notice(
				profile, annotation, ANNOTATION_NO_SOURCE,
				"No source: %s has no line numbers for it. Build with -g, or "
				"install its debug package.",
				annotation->object_name);
		return;
	}
	const struct stat *status = binary_status(binary);
	builder.built_ns = status ? files_time_ns(status->st_mtim) : INT64_MAX;
	builder.readers = binary_readers(binary);
	labels_update(&profile->code);
	sort_sites(&builder);
	builder.line_of_site = memory_zeroed(builder.sites.count, sizeof *builder.line_of_site);
	add_children(&builder, NO_ID, 0);
	ARRAY_EACH(instruction, &annotation->instructions)
		if (instruction->line != NO_ID)
			instruction->line = builder.line_of_site[instruction->line];
}
