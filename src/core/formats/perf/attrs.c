#include "core/formats/perf/attrs.h"

#include "config.h"
#include "core/formats/ptop/checksum.h"
#include "core/record/patched_abi.h"
#include "core/record/wire.h"

/* perf refuses an attr that is longer than its own, and nothing beyond this size matters here. */
#define ATTR_BYTES PERF_ATTR_SIZE_VER5
#define ALWAYS_SAMPLED                                                                             \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define KEPT_IF_SAMPLED                                                                            \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CODE_PAGE_SIZE |                   \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT |             \
	 PERF_SAMPLE_DATA_SRC)
#define STACK_COPY (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum {
	/* The features are written again with each commit. */
	SMALL_SECTION_BYTES = 64 << 10,
	STREAM_SECTION_BYTES = LIMIT_HEADER_BYTES / 2,
	FEATURE_RECORD_BYTES = WIRE_RECORD_LIMIT - sizeof(struct perf_event_header) - WIRE_WORD,
	ATTR_ENTRY_BYTES = ATTR_BYTES + sizeof(struct file_section),
};

void attrs_deinit(struct attr_table *attrs)
{
	ARRAY_EACH(event, &attrs->events)
		free(event->name);
	ARRAY_FREE(&attrs->events);
	for (size_t feature = 0; feature < FEATURE_COUNT; feature++)
		buffer_deinit(&attrs->sections[feature].bytes);
	free(attrs->host);
	free(attrs->kernel_release);
}

void attrs_set_run(struct attr_table *attrs, const struct run_record *run)
{
	free(attrs->host);
	free(attrs->kernel_release);
	attrs->host = memory_copy_text(run->host);
	attrs->kernel_release = memory_copy_text(run->kernel_release);
	attrs->architecture = run->architecture;
	attrs->cpu_count = run->cpu_count;
	attrs->switch_events &= run->has_switches;
}

void attrs_add_event(struct attr_table *attrs, const struct event_record *event)
{
	struct perf_event_attr attr = event->attr;
	const bool copies = attrs->keep_stacks && (attr.sample_type & STACK_COPY) == STACK_COPY;
	const bool chains =
		event->call_graph != CALL_GRAPH_NONE || attr.sample_type & PERF_SAMPLE_STACK_USER;
	/* The registers of a stack copy go or stay with it. */
	const uint64_t verbatim_fields =
		event->stored_fields & VERBATIM_FIELDS &
		~(event->stored_fields & PERF_SAMPLE_STACK_USER ? (uint64_t)STACK_COPY : 0);
	attr.size = ATTR_BYTES;
	attr.sample_type = ALWAYS_SAMPLED | (attr.sample_type & KEPT_IF_SAMPLED) | verbatim_fields |
			   (chains ? PERF_SAMPLE_CALLCHAIN : 0) | (copies ? STACK_COPY : 0);
	attr.read_format = 0;
	if (!(verbatim_fields & PERF_SAMPLE_BRANCH_STACK))
		attr.branch_sample_type = 0;
	if (!(verbatim_fields & PERF_SAMPLE_REGS_INTR))
		attr.sample_regs_intr = 0;
	if (!(attr.sample_type & PERF_SAMPLE_REGS_USER))
		attr.sample_regs_user = 0;
	attr.sample_id_all = true;
	attr.write_backward = false;
	attrs->switch_events |= event->stored_switches;
	attr.exclude_callchain_user = copies;
	if (!copies)
		attr.sample_stack_user = 0;
	patched_attr_set(&attr, 0);
	ARRAY_PUSH(&attrs->events, (struct attrs_event){attr, memory_copy_text(event->name)});
	if (attrs->events.count > 1) {
		attrs->events.items[0].attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		ARRAY_LAST(&attrs->events)->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	}
}

bool attrs_add_section(struct attr_table *attrs, const struct verbatim_record *section,
		       bool streams)
{
	const uint32_t feature = section->number;
	const bool has_own_records = feature == FEATURE_TRACING_DATA || feature == FEATURE_BUILD_ID;
	if (streams && (attrs->section_bytes + section->size > STREAM_SECTION_BYTES ||
			feature >= FEATURE_STREAM_LIMIT ||
			(!has_own_records && section->size > FEATURE_RECORD_BYTES)))
		return false;
	struct attrs_section *kept = &attrs->sections[feature];
	if (feature != FEATURE_BUILD_ID)
		kept->bytes.count = 0;
	kept->present = true;
	buffer_append(&kept->bytes, section->bytes, section->size);
	attrs->section_bytes += section->size;
	return true;
}

void attrs_fix(struct attr_table *attrs)
{
	ARRAY_EACH(event, &attrs->events) {
		/* With this bit, samply takes a thread to run until a switch says otherwise. */
		event->attr.context_switch = attrs->switch_events;
		/* perf refuses a tracepoint without the format of its fields. */
		if (event->attr.type == PERF_TYPE_TRACEPOINT &&
		    !attrs->sections[FEATURE_TRACING_DATA].present)
			event->attr.type = PERF_TYPE_RAW;
	}
}

static bool append_text(struct buffer *out, const char *text)
{
	if (!text)
		return false;
	const size_t size = wire_align(strlen(text) + 1);
	buffer_u32(out, (uint32_t)size);
	const size_t end = out->count + size;
	buffer_append_text(out, text);
	ARRAY_EXTEND(out, end);
	return *text;
}

static void append_events(const struct attr_table *attrs, struct buffer *out)
{
	buffer_u32(out, (uint32_t)attrs->events.count);
	buffer_u32(out, ATTR_BYTES);
	for (size_t index = 0; index < attrs->events.count; index++) {
		buffer_append(out, &attrs->events.items[index].attr, ATTR_BYTES);
		buffer_u32(out, 1);
		append_text(out, attrs->events.items[index].name);
		buffer_u64(out, index + 1);
	}
}

/* False if there is nothing to say; what was appended is then to be dropped. */
static bool append_feature(const struct attr_table *attrs, uint32_t feature, bool all,
			   struct buffer *out)
{
	static const char *const MACHINES[] = {[ARCH_X86_64] = "x86_64",
					       [ARCH_AARCH64] = "aarch64",
					       [ARCH_I386] = "i686",
					       [ARCH_ARM] = "armv7l"};
	/* Version, zstd, level, ratio, and the most that one record unpacks to. */
	static const uint32_t COMPRESSION[] = {0, 1, COMPRESSION_LEVEL, 0, COMPRESSION_CHUNK_BYTES};
	const struct attrs_section *section = &attrs->sections[feature];
	if (section->present && (all || section->bytes.count <= SMALL_SECTION_BYTES)) {
		buffer_append(out, section->bytes.items, section->bytes.count);
		return true;
	}
	switch (feature) {
	case FEATURE_HOST:
		return append_text(out, attrs->host);
	case FEATURE_KERNEL_RELEASE:
		return append_text(out, attrs->kernel_release);
	case FEATURE_VERSION:
		return append_text(out, "ptop " PTOP_VERSION);
	case FEATURE_ARCHITECTURE:
		return append_text(out, MACHINES[attrs->architecture]);
	case FEATURE_CPU_COUNT:
		buffer_u64(out, map_pair(attrs->cpu_count, attrs->cpu_count));
		return attrs->cpu_count;
	case FEATURE_EVENTS:
		append_events(attrs, out);
		return true;
	case FEATURE_COMPRESSED:
		buffer_append(out, COMPRESSION, sizeof COMPRESSION);
		return attrs->compressed;
	default:
		return false;
	}
}

/* Their section is made of records that lack only their type. */
static void append_build_id_records(const struct buffer *section, struct buffer *out)
{
	for (struct cursor rest = cursor_over(section->items, section->count); rest.left;) {
		struct perf_event_header header;
		const struct cursor body = wire_take(&rest, &header);
		if (rest.overrun)
			return;
		const size_t start = wire_begin(out, FILE_RECORD_BUILD_ID, header.misc);
		buffer_append(out, body.next, body.left);
		wire_end(out, start);
	}
}

static void append_tracing_record(const struct buffer *section, struct buffer *out)
{
	if (!section->count)
		return;
	const size_t start = wire_begin(out, FILE_RECORD_TRACING_DATA, 0);
	buffer_u32(out, (uint32_t)wire_align(section->count));
	wire_end(out, start);
	const size_t end = out->count + wire_align(section->count);
	buffer_append(out, section->items, section->count);
	ARRAY_EXTEND(out, end);
}

void attrs_append_stream(const struct attr_table *attrs, struct buffer *out)
{
	buffer_append_text(out, FILE_MAGIC);
	buffer_u64(out, STREAM_HEADER_BYTES);
	const size_t checksum = out->count;
	ARRAY_EXTEND(out, checksum + sizeof(struct checksum_record));
	for (size_t index = 0; index < attrs->events.count; index++) {
		const size_t start = wire_begin(out, FILE_RECORD_ATTR, 0);
		buffer_append(out, &attrs->events.items[index].attr, ATTR_BYTES);
		buffer_u64(out, index + 1);
		wire_end(out, start);
	}
	for (uint32_t feature = FEATURE_HOST; feature < FEATURE_STREAM_LIMIT; feature++) {
		const size_t start = wire_begin(out, FILE_RECORD_FEATURE, 0);
		buffer_u64(out, feature);
		if (append_feature(attrs, feature, true, out))
			wire_end(out, start);
		else
			out->count = start;
	}
	append_tracing_record(&attrs->sections[FEATURE_TRACING_DATA].bytes, out);
	append_build_id_records(&attrs->sections[FEATURE_BUILD_ID].bytes, out);
	checksum_rest((struct checksum_record){.flags = BLOCK_OF_RECORDS | BLOCK_STANDS_ALONE}, out,
		      checksum);
}

struct file_header attrs_file_header(uint64_t event_bytes)
{
	const uint64_t count = event_bytes / (WIRE_WORD + ATTR_ENTRY_BYTES);
	struct file_header header = {.size = sizeof header, .attr_entry_size = ATTR_ENTRY_BYTES};
	memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
	header.attrs = (struct file_section){sizeof header + sizeof(struct checksum_record) +
						     count * WIRE_WORD,
					     count * ATTR_ENTRY_BYTES};
	header.data.offset = header.attrs.offset + header.attrs.size;
	header.event_types.offset = checksum_of_header(header);
	return header;
}

struct file_header attrs_append_file(const struct attr_table *attrs, struct buffer *out)
{
	const size_t count = attrs->events.count;
	const struct file_header header = attrs_file_header(count * (WIRE_WORD + ATTR_ENTRY_BYTES));
	buffer_append(out, &header, sizeof header);
	ARRAY_EXTEND(out, sizeof header + sizeof(struct checksum_record));
	const size_t first_id = out->count;
	for (size_t index = 0; index < count; index++)
		buffer_u64(out, index + 1);
	for (size_t index = 0; index < count; index++) {
		const struct file_section ids = {first_id + index * WIRE_WORD, WIRE_WORD};
		buffer_append(out, &attrs->events.items[index].attr, ATTR_BYTES);
		buffer_append(out, &ids, sizeof ids);
	}
	checksum_rest((struct checksum_record){0}, out, sizeof header);
	return header;
}

void attrs_append_features(const struct attr_table *attrs, struct file_header *header, bool last,
			   struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	struct file_section table[FEATURE_COUNT];
	size_t count = 0;
	for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++) {
		const size_t start = contents.count;
		if (!append_feature(attrs, feature, last, &contents)) {
			contents.count = start;
			continue;
		}
		table[count++] = (struct file_section){start, contents.count - start};
		header->features[feature / 64] |= UINT64_C(1) << feature % 64;
	}
	/* perf expects the table straight after the data, so its checksum record follows it. */
	const size_t table_bytes = count * sizeof *table;
	for (size_t index = 0; index < count; index++)
		table[index].offset += header->data.offset + header->data.size + table_bytes +
				       2 * sizeof(struct checksum_record);
	buffer_append(out, table, table_bytes);
	const size_t checksums = out->count;
	ARRAY_EXTEND(out, checksums + 2 * sizeof(struct checksum_record));
	checksum_record_write((struct checksum_record){0}, cursor_over(table, table_bytes),
			      out->items + checksums);
	buffer_append(out, contents.items, contents.count);
	checksum_rest((struct checksum_record){0}, out, checksums + sizeof(struct checksum_record));
}
