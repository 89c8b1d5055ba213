/* The header of a perf.data and the sections that it points to. */
#include <inttypes.h>

#include "core/perfdata/facts.h"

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

static bool read_events(struct facts *facts, const struct file_header *header, struct cursor file,
			const struct input *input, struct error *error)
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
		    !facts_add_event(facts, attr, ids))
			return bad_header(input,
					  "cut short (truncated) or damaged in the ids of an event",
					  error);
	}
	return true;
}

static void read_features(struct facts *facts, const struct file_header *header, struct cursor file)
{
	struct cursor table = file;
	cursor_take(&table, header->data.offset + header->data.size);
	for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		struct file_section place;
		cursor_read(&table, &place, sizeof place);
		const struct cursor bytes = section_of(file, place);
		if (table.overrun || bytes.overrun) {
			facts->lacks_features = true;
		} else if (feature == FEATURE_FOLDER) {
			facts_notice(facts,
				     "This is one file of a folder from `perf record --threads`, "
				     "and the samples are in the others. Read them all with `perf "
				     "inject -i FOLDER -o - | ptop -i -`.");
		} else if (feature == FEATURE_SIMPLEPERF_FILES ||
			   feature == FEATURE_SIMPLEPERF_FILES2) {
			simpleperf_load(&facts->simpleperf, bytes,
					feature == FEATURE_SIMPLEPERF_FILES2);
		} else {
			facts_take_feature(facts, feature, bytes);
		}
	}
}

bool facts_read_header(struct facts *facts, struct scanner *scanner, struct error *error)
{
	struct input *input = scanner->input;
	struct file_header header = {0};
	scanner->end_position = UNKNOWN;
	struct cursor start = input_peek(input, STREAM_HEADER_BYTES);
	cursor_read(&start, &header, STREAM_HEADER_BYTES);
	if (header.size == STREAM_HEADER_BYTES) {
		input_skip(input, STREAM_HEADER_BYTES);
		return true;
	}
	if (!start.overrun && header.size < offsetof(struct file_header, features))
		return bad_header(input, "damaged", error);
	start = input_peek(input, sizeof header);
	cursor_read(&start, &header, MIN(header.size, sizeof header));
	if (start.overrun || !header.size)
		return bad_header(input, "cut short (truncated)", error);
	if (header.data.offset < header.size || header.data.offset > INT64_MAX / 2)
		return bad_header(input, "damaged", error);

	/* Names and build-ids come after the data, and are needed before it. */
	facts->unfinished = !header.data.size || header.data.size > INT64_MAX / 2;
	const uint64_t data_end = header.data.offset + header.data.size;
	if (!facts->unfinished &&
	    !input_spool(input, data_end, data_end + LIMIT_FEATURE_BYTES, error))
		return false;
	const struct cursor file = input_peek(input, MIN(header.data.offset, LIMIT_HEADER_BYTES));
	if (!read_events(facts, &header, file, input, error))
		return false;
	if (!facts->unfinished) {
		scanner->end_position = data_end;
		if (input->mapped)
			read_features(facts, &header, file);
		else
			facts->lacks_features = true;
	}
	input_skip(input, header.data.offset);
	return true;
}
