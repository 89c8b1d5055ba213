/* Reads the header of a perf.data and the sections that it points to. */
#include <inttypes.h>

#include "core/formats/perf/attrs.h"
#include "core/formats/perf/features.h"

#define CHECKED_START_BYTES (sizeof(struct file_header) + sizeof(struct checksum_record))

static struct cursor section_of(struct cursor file, struct file_section section)
{
	cursor_take(&file, section.offset);
	return cursor_part(&file, section.size);
}

static bool bad_header(const struct input *input, const char *fault, struct error *error)
{
	return error_set(error,
			 "cannot read %s: its perf.data header is %s. %s%sCopy or record it again.",
			 input->name, fault, input->problem ? input->problem : "",
			 input->problem ? " " : "");
}

static bool read_events(struct perf_features *features, const struct file_header *header,
			struct cursor file, const struct input *input, struct error *error)
{
	const uint64_t entry_size = header->attr_entry_size;
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    header->attrs.size < entry_size)
		return bad_header(input, "damaged, and describes no event", error);
	if (header->attrs.size / entry_size > LIMIT_EVENTS)
		return error_set(error,
				 "cannot read %s: it claims %" PRIu64
				 " events, and the limit is %d. It is probably damaged.",
				 input->name, header->attrs.size / entry_size, LIMIT_EVENTS);
	struct cursor entries = section_of(file, header->attrs);
	if (entries.overrun)
		return bad_header(input,
				  "cut short (truncated) or damaged before the list of events ends",
				  error);
	uint64_t id_bytes = 0;
	while (entries.left >= entry_size) {
		const struct cursor attr =
			cursor_part(&entries, entry_size - sizeof(struct file_section));
		struct file_section place;
		cursor_read(&entries, &place, sizeof place);
		const struct cursor ids = section_of(file, place);
		id_bytes += ids.left;
		if ((ids.overrun && place.size) || id_bytes / WIRE_WORD > LIMIT_IDS ||
		    !features_add_event(features, attr, ids))
			return bad_header(input,
					  "cut short (truncated) or damaged in the ids of an event",
					  error);
	}
	return true;
}

static void read_features(struct perf_features *features, const struct file_header *header,
			  struct cursor file)
{
	struct cursor table = cursor_from(file, header->data.offset + header->data.size);
	for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		struct file_section place;
		cursor_read(&table, &place, sizeof place);
		const struct cursor bytes = section_of(file, place);
		if (table.overrun || bytes.overrun)
			features->lacks_features = true;
		else
			features_take_feature(features, feature, bytes, true);
	}
}

bool features_starts_with_checksum(struct input *input)
{
	const struct cursor start = input_peek(input, CHECKED_START_BYTES);
	const struct cursor magic = cursor_from(start, offsetof(struct checksum_record, magic));
	return (cursor_starts_with(cursor_from(magic, STREAM_HEADER_BYTES), CHECKSUM_MAGIC) ||
		cursor_starts_with(cursor_from(magic, sizeof(struct file_header)),
				   CHECKSUM_MAGIC)) &&
	       memchr(start.next, '\0', MIN(start.left, CHECKED_START_BYTES));
}

/* Whether the block at `offset` is as the checksum record at `checksum_offset` says. */
static bool verify_part(struct verifier *verifier, struct cursor file, uint64_t checksum_offset,
			uint64_t offset)
{
	struct checksum_record checksum;
	if (!verifier_read_checksum(verifier, cursor_from(file, checksum_offset), checksum_offset,
				    &checksum))
		return false;
	const struct cursor block = section_of(file, (struct file_section){offset, checksum.size});
	return !block.overrun && verifier_check(verifier, block, offset, checksum.block_sum);
}

/* The table of features is followed by its checksum record, and the features follow theirs. */
static bool verify_features(struct perf_features *features, struct verifier *verifier,
			    const struct file_header *header, struct cursor file)
{
	const uint64_t table = header->data.offset + header->data.size;
	uint64_t table_checksum = table;
	for (size_t word = 0; word < COUNT_OF(header->features); word++)
		table_checksum += (size_t)__builtin_popcountll(header->features[word]) *
				  sizeof(struct file_section);
	const uint64_t contents_checksum = table_checksum + sizeof(struct checksum_record);
	const uint64_t contents = contents_checksum + sizeof(struct checksum_record);
	if (table_checksum == table)
		return false;
	const bool valid_table = verify_part(verifier, file, table_checksum, table);
	if (valid_table && verify_part(verifier, file, contents_checksum, contents))
		return true;
	struct file_section last = {contents, 0};
	struct cursor entry = cursor_from(file, table_checksum - sizeof last);
	if (valid_table)
		cursor_read(&entry, &last, sizeof last);
	features->lacks_features = section_of(file, last).overrun;
	features->damaged_features = !features->lacks_features;
	return false;
}

/* Takes the header of a recording of ptop's own, repaired or made anew. False for any other. */
static bool take_checked_header(struct verifier *verifier, struct file_header *header)
{
	struct cursor start = input_peek(verifier->input, sizeof *header);
	struct checksum_record checksum;
	if (verifier_read_checksum(verifier, cursor_from(start, STREAM_HEADER_BYTES),
				   STREAM_HEADER_BYTES, &checksum)) {
		*header = (struct file_header){.size = STREAM_HEADER_BYTES};
		memcpy(header->magic, FILE_MAGIC, sizeof header->magic);
		if (memcmp(start.next, header, STREAM_HEADER_BYTES) != 0)
			verifier_note_repair(verifier, 0);
		return true;
	}
	struct file_header found;
	cursor_read(&start, &found, sizeof found);
	if (found.size == STREAM_HEADER_BYTES)
		return false;
	const uint64_t sum = found.event_types.offset;
	found.event_types.offset = 0;
	if (sum && verifier_check(verifier, cursor_over(&found, sizeof found), 0, sum)) {
		*header = found;
		return true;
	}
	start = input_peek(verifier->input, CHECKED_START_BYTES);
	if (!verifier_read_checksum(verifier, cursor_from(start, sizeof found), sizeof found,
				    &checksum))
		return false;
	*header = attrs_file_header(checksum.size);
	verifier_note_repair(verifier, 0);
	return true;
}

static bool take_plain_header(struct input *input, struct file_header *header, struct error *error)
{
	struct cursor start = input_peek(input, STREAM_HEADER_BYTES);
	cursor_read(&start, header, STREAM_HEADER_BYTES);
	if (header->size == STREAM_HEADER_BYTES)
		return true;
	if (!start.overrun && header->size < offsetof(struct file_header, features))
		return bad_header(input, "damaged", error);
	start = input_peek(input, sizeof *header);
	cursor_read(&start, header, MIN(header->size, sizeof *header));
	return (!start.overrun && header->size) ||
	       bad_header(input, "cut short (truncated)", error);
}

bool features_read_header(struct perf_features *features, struct scanner *scanner,
			  struct error *error)
{
	struct input *input = scanner->input;
	struct verifier *verifier = &scanner->verifier;
	struct file_header header = {0};
	scanner->end_position = UNKNOWN;
	verifier->has_checksums = take_checked_header(verifier, &header);
	if (!verifier->has_checksums && !take_plain_header(input, &header, error))
		return false;
	if (header.size == STREAM_HEADER_BYTES) {
		input_skip(input, STREAM_HEADER_BYTES);
		return true;
	}
	if (header.data.offset < header.size || header.data.offset > INT64_MAX / 2)
		return bad_header(input, "damaged", error);

	/* Names and build-ids come after the data, and are needed before it. */
	const bool has_end = header.data.size && header.data.size <= INT64_MAX / 2;
	features->unfinished = !has_end && !verifier->has_checksums;
	const uint64_t data_end = header.data.offset + header.data.size;
	if (has_end && !input_spool(input, data_end, data_end + LIMIT_FEATURE_BYTES, error))
		return false;
	const struct cursor file = input_peek(input, MIN(header.data.offset, LIMIT_HEADER_BYTES));
	if (verifier->has_checksums &&
	    !verify_part(verifier, file, sizeof header, CHECKED_START_BYTES))
		return bad_header(input,
				  "cut short (truncated) or damaged in the list of events, without "
				  "which no sample can be read",
				  error);
	if (!read_events(features, &header, file, input, error))
		return false;
	if (has_end) {
		scanner->end_position = data_end;
		if (!input->mapped)
			features->lacks_features = true;
		else if (!verifier->has_checksums ||
			 verify_features(features, verifier, &header, file))
			read_features(features, &header, file);
	}
	input_skip(input, header.data.offset);
	return true;
}
