/* pprof's protocol buffer, as pprof.proto has it. */
#include <zlib.h>

#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/model/code/saved_calls.h"
#include "core/query/stacks/stack_list.h"
#include "core/query/summary.h"
#include "core/symbols/build_id.h"
#include "output/export/exports.h"
#include "output/export/pprof.pb-c.h"

enum {
	MOST_PLACES = 64
};

/* pprof has a function for each file that its lines are in. */
struct function_key {
	uint64_t function;
	int64_t file;
};

struct pprof_builder {
	struct profile *profile;
	ARRAY(void *) blocks; /* All that the messages point at. */
	ARRAY(Pprof__Sample *) samples;
	ARRAY(Pprof__Mapping *) mappings;
	ARRAY(Pprof__Location *) locations;
	ARRAY(Pprof__Function *) functions;
	struct text_pool texts;
	struct map text_numbers;
	struct map mapping_of_object;
	struct map location_of_frame;
	struct intern_table function_keys;
};

static void *hold(struct pprof_builder *builder, const void *bytes, size_t size)
{
	return ARRAY_PUSH(&builder->blocks, memory_copy(bytes, size));
}

#define MESSAGE(builder, type, ...) ((type *)hold(builder, &(type)__VA_ARGS__, sizeof(type)))

static int64_t text_number(struct pprof_builder *builder, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, text ? text : "", false);
	uint64_t *number = map_at(&builder->text_numbers,
				  (uintptr_t)intern_text(&builder->texts, buffer_text(&safe)));
	if (!*number)
		*number = builder->texts.texts.count;
	return (int64_t)*number - 1;
}

/* Processes map an object at different addresses. The first place stands for them all. */
static Pprof__Mapping *mapping_of(struct pprof_builder *builder, uint32_t number, uint64_t offset)
{
	uint64_t *known = map_at(&builder->mapping_of_object, number);
	if (*known)
		return builder->mappings.items[*known - 1];
	const struct object *object = &builder->profile->code.objects.items[number];
	Pprof__Mapping *mapping = MESSAGE(builder, Pprof__Mapping, PPROF__MAPPING__INIT);
	ARRAY_PUSH(&builder->mappings, mapping);
	mapping->id = *known = builder->mappings.count;
	mapping->path = text_number(builder, object->path);
	mapping->build_id =
		text_number(builder, build_id_text(binary_build_id(object->binary)).text);
	mapping->has_functions = true;
	mapping->start = mapping->end = mapping->offset = offset;
	for (uint32_t index = (uint32_t)builder->profile->tasks.mappings.count; index--;) {
		const struct mapping *real = tasks_mapping(&builder->profile->tasks, index);
		if (real->object == number) {
			mapping->start = real->start;
			mapping->end = real->end;
			mapping->offset = real->offset;
		}
	}
	return mapping;
}

static void place_in_mapping(Pprof__Location *location, Pprof__Mapping *mapping, uint64_t offset)
{
	location->mapping = mapping->id;
	location->address = offset - mapping->offset + mapping->start;
	if (offset < mapping->offset) {
		mapping->start = location->address;
		mapping->offset = offset;
	}
	mapping->end = MAX(mapping->end, location->address + 1);
}

static Pprof__Line *line_of(struct pprof_builder *builder, uint32_t number,
			    const struct source_place *place)
{
	const struct function_key key = {number, text_number(builder, place->file)};
	Pprof__Line *line = MESSAGE(builder, Pprof__Line, PPROF__LINE__INIT);
	line->line = place->line;
	line->function = intern_value(&builder->function_keys, &key, sizeof key) + UINT64_C(1);
	if (line->function > builder->functions.count) {
		Pprof__Function *function =
			MESSAGE(builder, Pprof__Function, PPROF__FUNCTION__INIT);
		function->id = line->function;
		function->file = key.file;
		ARRAY_PUSH(&builder->functions, function);
	}
	return line;
}

/* Last of all, because each inlined function that turns up may change the names of others. */
static void name_functions(struct pprof_builder *builder)
{
	struct code *code = &builder->profile->code;
	const struct function_key *keys = builder->function_keys.items;
	CLEANUP(text_pool_deinit) struct text_pool names = {0};
	labels_update(code);
	for (size_t index = 0; index < builder->functions.count; index++) {
		const struct function *function = &code->functions.items[keys[index].function];
		builder->functions.items[index]->name =
			text_number(builder, labels_for_export(function, &names));
		builder->functions.items[index]->symbol = text_number(builder, function->symbol);
	}
}

static uint64_t add_location(struct pprof_builder *builder, uint32_t frame)
{
	struct code *code = &builder->profile->code;
	const uint32_t object = code_function_of(code, frame)->object;
	const uint64_t offset = code->frames.items[frame].offset;
	Pprof__Location *location = MESSAGE(builder, Pprof__Location, PPROF__LOCATION__INIT);
	struct source_place places[MOST_PLACES] = {{0}};
	size_t count = 0;
	if (code_object_of(code, frame)->binary)
		count = binary_places(code_object_of(code, frame)->binary, offset, places,
				      COUNT_OF(places));
	if (code_traits_of(code, frame)->has_address) {
		Pprof__Mapping *mapping = mapping_of(builder, object, offset);
		place_in_mapping(location, mapping, offset);
		if (count)
			mapping->has_files = mapping->has_lines = mapping->has_inlined = true;
	}
	/* Without debug info, the recording may still know the inlined calls. */
	const struct saved_calls *saved = code->objects.items[object].saved_calls;
	count = count ?: saved_calls_find(saved, offset, places, COUNT_OF(places) - 1) + 1;
	location->n_lines = count;
	Pprof__Line *lines[MOST_PLACES];
	for (size_t index = 0; index < location->n_lines; index++)
		lines[index] = line_of(builder,
				       index + 1 < count
					       ? code_inlined_function(code, object, &places[index])
					       : code->frames.items[frame].function,
				       &places[index]);
	location->lines = hold(builder, lines, location->n_lines * sizeof(Pprof__Line *));
	ARRAY_PUSH(&builder->locations, location);
	return location->id = builder->locations.count;
}

static void add_sample(struct pprof_builder *builder, const struct stack_row *row)
{
	const struct profile *profile = builder->profile;
	ARRAY(uint64_t) locations = {0};
	for (uint32_t stack = row->stack; stack != STACK_ROOT;
	     stack = stacks_parent(&profile->stacks, stack)) {
		const uint32_t frame = stacks_frame(&profile->stacks, stack);
		uint64_t *location = map_at(&builder->location_of_frame, frame);
		if (!*location)
			*location = add_location(builder, frame);
		ARRAY_PUSH(&locations, *location);
	}
	ARRAY_PUSH(&builder->blocks, locations.items);
	Pprof__Label *label = MESSAGE(builder, Pprof__Label, PPROF__LABEL__INIT);
	label->key = text_number(builder, "thread");
	label->text = text_number(builder, row->thread_name);
	const int64_t values[] = {(int64_t)row->weight.samples, (int64_t)row->weight.period};
	Pprof__Sample *sample = MESSAGE(builder, Pprof__Sample, PPROF__SAMPLE__INIT);
	sample->n_locations = locations.count;
	sample->locations = locations.items;
	sample->n_values = COUNT_OF(values);
	sample->values = hold(builder, values, sizeof values);
	sample->n_labels = 1;
	sample->labels = hold(builder, &label, sizeof(Pprof__Label *));
	ARRAY_PUSH(&builder->samples, sample);
}

static Pprof__Quantity *quantity_of(struct pprof_builder *builder, const char *name,
				    const char *unit)
{
	Pprof__Quantity *quantity = MESSAGE(builder, Pprof__Quantity, PPROF__QUANTITY__INIT);
	quantity->name = text_number(builder, name);
	quantity->unit = text_number(builder, unit);
	return quantity;
}

static void pack(struct pprof_builder *builder, const struct summary *summary,
		 struct buffer *packed)
{
	Pprof__Quantity *types[] = {
		quantity_of(builder, "samples", "count"),
		quantity_of(builder, event_role(summary->kind)->pprof_type ?: summary->event_name,
			    event_unit(summary->kind)->pprof_name),
	};
	Pprof__Profile message = PPROF__PROFILE__INIT;
	message.n_sample_types = COUNT_OF(types);
	message.sample_types = types;
	message.period_type = types[1];
	message.period = (int64_t)(summary->selected.period / MAX(summary->selected.samples, 1));
	message.duration_ns = summary->timed ? (int64_t)(summary->to_ns - summary->from_ns) : 0;
	const uint64_t date_ns = builder->profile->run.date_ns;
	message.date_ns = date_ns ? (int64_t)(date_ns + summary->from_ns) : 0;
	CLEANUP(buffer_deinit) struct buffer ledger = {0};
	summary_append_ledger(&ledger, summary, true);
	int64_t comment = text_number(builder, buffer_text(&ledger));
	message.n_comments = 1;
	message.comments = &comment;
	message.n_samples = builder->samples.count;
	message.samples = builder->samples.items;
	message.n_mappings = builder->mappings.count;
	message.mappings = builder->mappings.items;
	message.n_locations = builder->locations.count;
	message.locations = builder->locations.items;
	message.n_functions = builder->functions.count;
	message.functions = builder->functions.items;
	message.n_texts = builder->texts.texts.count;
	message.texts = builder->texts.texts.items;
	ARRAY_EXTEND(packed, pprof__profile__get_packed_size(&message));
	pprof__profile__pack(&message, packed->items);
}

static bool gzip(struct buffer *plain, struct buffer *out, struct error *error)
{
	enum {
		GZIP_WINDOW = MAX_WBITS + 16
	};
	z_stream stream = {.next_in = plain->items, .avail_in = (uInt)plain->count};
	if (plain->count > INT32_MAX)
		return error_set(
			error,
			"the profile is too large for pprof. Narrow it with --from and --to.");
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	stream.avail_out = (uInt)deflateBound(&stream, plain->count);
	ARRAY_RESERVE(out, out->count + stream.avail_out);
	stream.next_out = out->items + out->count;
	const bool done = deflate(&stream, Z_FINISH) == Z_STREAM_END;
	out->count += stream.total_out;
	deflateEnd(&stream);
	return done || error_set(error, "zlib could not compress the profile.");
}

static void builder_deinit(struct pprof_builder *builder)
{
	ARRAY_EACH(block, &builder->blocks)
		free(*block);
	ARRAY_FREE(&builder->blocks);
	ARRAY_FREE(&builder->samples);
	ARRAY_FREE(&builder->mappings);
	ARRAY_FREE(&builder->locations);
	ARRAY_FREE(&builder->functions);
	text_pool_deinit(&builder->texts);
	map_deinit(&builder->text_numbers);
	map_deinit(&builder->mapping_of_object);
	map_deinit(&builder->location_of_frame);
	intern_table_deinit(&builder->function_keys);
}

bool pprof_write(struct queries *queries, const struct selection *selection, struct stream *stream,
		 struct error *error)
{
	/* pprof lists inlined functions among the lines of their host's location. */
	const bool inlined = queries->profile->options.inline_frames;
	profile_show_inlined(queries->profile, false);
	CLEANUP(builder_deinit) struct pprof_builder builder = {.profile = queries->profile};
	text_number(&builder, "");
	/* pprof takes the first mapping for the program, which is the first object mapped. */
	for (uint32_t number = 0;
	     number < queries->profile->code.objects.count && !builder.mappings.count; number++)
		if (object_traits(&queries->profile->code.objects.items[number])->in_file &&
		    queries->profile->code.objects.items[number].has_frames)
			mapping_of(&builder, number, 0);
	CLEANUP(stack_list_deinit) struct stack_list list;
	stack_list_query(queries, selection, &list);
	ARRAY_EACH(row, &list.rows)
		add_sample(&builder, row);
	name_functions(&builder);
	struct summary summary;
	summary_query(queries, selection, &summary);
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	pack(&builder, &summary, &packed);
	profile_show_inlined(queries->profile, inlined);
	return gzip(&packed, &stream->text, error);
}
