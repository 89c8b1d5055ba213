/* pprof's protocol buffer. Packed messages that follow one another read as one, so each sample and
 * location is packed as soon as it is made. Samples are most of the bytes, and are not kept: one
 * pass numbers what they refer to, and a second writes them. */
#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/model/code/saved_calls.h"
#include "core/query/stacks/stack_list.h"
#include "core/query/summary.h"
#include "core/symbols/build_id.h"
#include "output/export/exports.h"
#include "output/export/gzip.h"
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
	struct buffer locations; /* Packed. */
	uint32_t location_count;
	ARRAY(uint64_t) stack; /* The locations of the sample in hand. */
	ARRAY(Pprof__Mapping) mappings;
	struct text_pool texts;
	struct map text_numbers;
	struct map mapping_of_object;
	uint32_t *location_of_frame;
	struct intern_table function_keys;
};

/* Starts the initialiser of a message. */
#define MESSAGE(type) PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor)

static void pack(struct buffer *out, const Pprof__Profile *part)
{
	ARRAY_RESERVE(out, out->count + pprof__profile__get_packed_size(part));
	out->count += pprof__profile__pack(part, out->items + out->count);
}

/* Packs one element of a repeated field of the profile. */
#define PACK_ONE(out, field, message)                                                              \
	pack(out, &(Pprof__Profile){MESSAGE(profile), .n_##field = 1,                              \
				    .field = &(__typeof__(message)){message}})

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
	uint64_t *id = map_at(&builder->mapping_of_object, number);
	if (*id)
		return &builder->mappings.items[*id - 1];
	const struct object *object = &builder->profile->code.objects.items[number];
	*id = builder->mappings.count + 1;
	ARRAY_PUSH(&builder->mappings,
		   (Pprof__Mapping){MESSAGE(mapping), .id = *id, .has_functions = true});
	Pprof__Mapping *mapping = ARRAY_LAST(&builder->mappings);
	mapping->path = text_number(builder, object->path);
	mapping->build_id =
		text_number(builder, build_id_text(binary_build_id(object->binary)).text);
	mapping->start = mapping->end = mapping->offset = offset;
	for (uint32_t index = 0; index < builder->profile->tasks.mappings.count; index++) {
		const struct mapping *real = tasks_mapping(&builder->profile->tasks, index);
		if (real->object == number) {
			mapping->start = real->start;
			mapping->end = real->end;
			mapping->offset = real->offset;
			break;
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

static Pprof__Line line_of(struct pprof_builder *builder, uint32_t function,
			   const struct source_place *place)
{
	const struct function_key key = {function, text_number(builder, place->file)};
	const uint64_t index = intern_value(&builder->function_keys, &key, sizeof key);
	return (Pprof__Line){MESSAGE(line), .function = index + 1, .line = place->line};
}

/* Last of all, because each inlined function that turns up may change the names of others. */
static void pack_functions(struct pprof_builder *builder, struct buffer *out)
{
	struct code *code = &builder->profile->code;
	const struct function_key *keys = builder->function_keys.items;
	CLEANUP(text_pool_deinit) struct text_pool names = {0};
	labels_update(code);
	for (size_t index = 0; index < builder->function_keys.count; index++) {
		const struct function *function = &code->functions.items[keys[index].function];
		Pprof__Function message = {MESSAGE(function), .id = index + 1,
					   .file = keys[index].file};
		message.name = text_number(builder, labels_for_export(function, &names));
		message.symbol = text_number(builder, function->symbol);
		PACK_ONE(out, functions, &message);
	}
}

static uint32_t add_location(struct pprof_builder *builder, uint32_t frame)
{
	struct code *code = &builder->profile->code;
	const uint32_t object = code_function_of(code, frame)->object;
	const uint64_t offset = code->frames.items[frame].offset;
	Pprof__Line *lines[MOST_PLACES];
	Pprof__Location location = {MESSAGE(location), .id = ++builder->location_count,
				    .lines = lines};
	struct source_place places[MOST_PLACES] = {{0}};
	size_t count = 0;
	if (code_object_of(code, frame)->binary)
		count = binary_places(code_object_of(code, frame)->binary, offset, places,
				      COUNT_OF(places));
	if (code_traits_of(code, frame)->has_address) {
		Pprof__Mapping *mapping = mapping_of(builder, object, offset);
		place_in_mapping(&location, mapping, offset);
		if (count)
			mapping->has_files = mapping->has_lines = mapping->has_inlined = true;
	}
	/* Without debug info, the recording may still know the inlined calls. */
	const struct saved_calls *saved = code->objects.items[object].saved_calls;
	count = count ?: saved_calls_find(saved, offset, places, COUNT_OF(places) - 1) + 1;
	Pprof__Line messages[MOST_PLACES];
	for (size_t index = 0; index < count; index++) {
		const uint32_t function =
			index + 1 < count ? code_inlined_function(code, object, &places[index])
					  : code->frames.items[frame].function;
		messages[index] = line_of(builder, function, &places[index]);
		lines[location.n_lines++] = &messages[index];
	}
	PACK_ONE(&builder->locations, locations, &location);
	return builder->location_count;
}

static void pack_sample(struct pprof_builder *builder, const struct stack_row *row,
			struct buffer *out)
{
	const struct profile *profile = builder->profile;
	builder->stack.count = 0;
	for (uint32_t stack = row->stack; stack != STACK_ROOT;
	     stack = stacks_parent(&profile->stacks, stack)) {
		const uint32_t frame = stacks_frame(&profile->stacks, stack);
		uint32_t *location = &builder->location_of_frame[frame];
		if (!*location)
			*location = add_location(builder, frame);
		ARRAY_PUSH(&builder->stack, *location);
	}
	Pprof__Label label = {MESSAGE(label), .key = text_number(builder, "thread")};
	label.text = text_number(builder, row->thread_name);
	int64_t values[] = {(int64_t)row->weight.samples, (int64_t)row->weight.period};
	Pprof__Sample sample = {MESSAGE(sample),
				.n_locations = builder->stack.count,
				.locations = builder->stack.items,
				.n_values = COUNT_OF(values),
				.values = values,
				.n_labels = 1,
				.labels = &(Pprof__Label *){&label}};
	PACK_ONE(out, samples, &sample);
}

/* Gives the samples' locations and texts their numbers. Returns the bytes that the samples take. */
static uint64_t survey_samples(struct pprof_builder *builder, const struct stack_list *list)
{
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	uint64_t bytes = 0;
	ARRAY_EACH(row, &list->rows) {
		packed.count = 0;
		pack_sample(builder, row, &packed);
		bytes += packed.count;
	}
	return bytes;
}

static Pprof__Quantity quantity_of(struct pprof_builder *builder, const char *name,
				   const char *unit)
{
	const int64_t name_number = text_number(builder, name);
	return (Pprof__Quantity){MESSAGE(quantity), name_number, text_number(builder, unit)};
}

/* The fields come in the order of their numbers, so the samples go between `head` and `tail`. */
static void pack_around_samples(struct pprof_builder *builder, const struct summary *summary,
				struct buffer *head, struct buffer *tail)
{
	CLEANUP(buffer_deinit) struct buffer functions = {0};
	pack_functions(builder, &functions);
	Pprof__Quantity count = quantity_of(builder, "samples", "count");
	Pprof__Quantity period =
		quantity_of(builder, event_role(summary->kind)->pprof_type ?: summary->event_name,
			    event_unit(summary->kind)->pprof_name);
	PACK_ONE(head, sample_types, &count);
	PACK_ONE(head, sample_types, &period);
	ARRAY_EACH(mapping, &builder->mappings)
		PACK_ONE(tail, mappings, mapping);
	buffer_append(tail, builder->locations.items, builder->locations.count);
	buffer_append(tail, functions.items, functions.count);
	CLEANUP(buffer_deinit) struct buffer ledger = {0};
	summary_append_ledger(&ledger, summary, true);
	int64_t comment = text_number(builder, buffer_text(&ledger));
	const uint64_t date_ns = builder->profile->run.date_ns;
	const Pprof__Profile rest = {
		MESSAGE(profile),
		.n_texts = builder->texts.texts.count,
		.texts = builder->texts.texts.items,
		.date_ns = date_ns ? (int64_t)(date_ns + summary->from_ns) : 0,
		.duration_ns = summary->timed ? (int64_t)(summary->to_ns - summary->from_ns) : 0,
		.period_type = &period,
		.period = (int64_t)(summary->selected.period / MAX(summary->selected.samples, 1)),
		.n_comments = 1,
		.comments = &comment,
	};
	pack(tail, &rest);
}

static bool write_profile(struct pprof_builder *builder, const struct stack_list *list,
			  const struct summary *summary, struct stream *stream, struct error *error)
{
	const uint64_t sample_bytes = survey_samples(builder, list);
	CLEANUP(buffer_deinit) struct buffer head = {0};
	CLEANUP(buffer_deinit) struct buffer tail = {0};
	pack_around_samples(builder, summary, &head, &tail);
	/* The limit of a protocol buffer. */
	if (head.count + sample_bytes + tail.count > INT32_MAX)
		return error_set(
			error,
			"the profile is too large for pprof. Narrow it with --from and --to.");
	struct gzip gzip;
	gzip_start(&gzip, stream);
	struct buffer *out = &gzip.plain.text;
	buffer_append(out, head.items, head.count);
	for (size_t row = 0; row < list->rows.count && stream_flush_if_full(&gzip.plain); row++)
		pack_sample(builder, &list->rows.items[row], out);
	buffer_append(out, tail.items, tail.count);
	gzip_finish(&gzip);
	return true;
}

static void builder_deinit(struct pprof_builder *builder)
{
	ARRAY_FREE(&builder->stack);
	buffer_deinit(&builder->locations);
	ARRAY_FREE(&builder->mappings);
	text_pool_deinit(&builder->texts);
	map_deinit(&builder->text_numbers);
	map_deinit(&builder->mapping_of_object);
	free(builder->location_of_frame);
	intern_table_deinit(&builder->function_keys);
}

bool pprof_write(struct queries *queries, const struct selection *selection, struct stream *stream,
		 struct error *error)
{
	/* pprof lists inlined functions among the lines of their host's location. */
	const bool inlined = queries->profile->options.inline_frames;
	profile_show_inlined(queries->profile, false);
	const struct code *code = &queries->profile->code;
	CLEANUP(builder_deinit)
	struct pprof_builder builder = {
		.profile = queries->profile,
		.location_of_frame = memory_zeroed(code->frames.count, sizeof(uint32_t))};
	text_number(&builder, "");
	/* pprof takes the first mapping for the program, which is the first object mapped. */
	for (uint32_t number = 0; number < code->objects.count && !builder.mappings.count; number++)
		if (object_traits(&code->objects.items[number])->in_file &&
		    code->objects.items[number].has_frames)
			mapping_of(&builder, number, 0);
	CLEANUP(stack_list_deinit) struct stack_list list;
	stack_list_query(queries, selection, &list);
	struct summary summary;
	summary_query(queries, selection, &summary);
	const bool written = write_profile(&builder, &list, &summary, stream, error);
	profile_show_inlined(queries->profile, inlined);
	return written;
}
