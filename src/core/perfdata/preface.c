#include "core/perfdata/preface.h"

#include "config.h"
#include "core/record/patched_abi.h"
#include "core/record/wire.h"

/* perf refuses an attr that is longer than its own, and nothing beyond this size matters here. */
#define ATTR_BYTES PERF_ATTR_SIZE_VER5
#define ALWAYS_SAMPLED                                                                             \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define KEPT_IF_SAMPLED                                                                            \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CODE_PAGE_SIZE |                   \
	 PERF_SAMPLE_DATA_PAGE_SIZE)
#define STACK_COPY (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* In the order of their bits. */
static const enum file_feature FEATURES[] = {
	FEATURE_HOST,      FEATURE_KERNEL_RELEASE, FEATURE_VERSION,    FEATURE_ARCHITECTURE,
	FEATURE_CPU_COUNT, FEATURE_EVENTS,         FEATURE_COMPRESSED,
};

void preface_deinit(struct preface *preface)
{
	ARRAY_EACH(event, &preface->events)
		free(event->name);
	ARRAY_FREE(&preface->events);
	free(preface->host);
	free(preface->kernel_release);
}

void preface_set_run(struct preface *preface, const struct run_record *run)
{
	free(preface->host);
	free(preface->kernel_release);
	preface->host = memory_copy_text(run->host);
	preface->kernel_release = memory_copy_text(run->kernel_release);
	preface->architecture = run->architecture;
	preface->cpu_count = run->cpu_count;
	preface->switch_events &= run->has_switches;
}

void preface_add_event(struct preface *preface, const struct event_record *event)
{
	struct perf_event_attr attr = event->attr;
	const bool copies = preface->keep_stacks && (attr.sample_type & STACK_COPY) == STACK_COPY;
	const bool chains = event->call_graph != CALL_GRAPH_NONE || attr.sample_type & STACK_COPY;
	attr.size = ATTR_BYTES;
	attr.sample_type = ALWAYS_SAMPLED | (attr.sample_type & KEPT_IF_SAMPLED) |
			   (chains ? PERF_SAMPLE_CALLCHAIN : 0) | (copies ? STACK_COPY : 0);
	attr.read_format = attr.branch_sample_type = attr.sample_regs_intr = 0;
	attr.sample_id_all = true;
	attr.write_backward = false;
	/* With this bit, samply takes a thread to run until a switch says otherwise. */
	attr.context_switch = preface->switch_events;
	attr.exclude_callchain_user = copies;
	if (!copies)
		attr.sample_regs_user = attr.sample_stack_user = 0;
	/* perf refuses a tracepoint without the format of its fields, which ptop does not keep. */
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.type = PERF_TYPE_RAW;
	patched_attr_set(&attr, 0);
	ARRAY_PUSH(&preface->events, (struct preface_event){attr, memory_copy_text(event->name)});
	if (preface->events.count > 1) {
		preface->events.items[0].attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		ARRAY_LAST(&preface->events)->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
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

static void append_events(const struct preface *preface, struct buffer *out)
{
	buffer_u32(out, (uint32_t)preface->events.count);
	buffer_u32(out, ATTR_BYTES);
	for (size_t index = 0; index < preface->events.count; index++) {
		buffer_append(out, &preface->events.items[index].attr, ATTR_BYTES);
		buffer_u32(out, 1);
		append_text(out, preface->events.items[index].name);
		buffer_u64(out, index + 1);
	}
}

/* False if there is nothing to say; what was appended is then to be dropped. */
static bool append_feature(const struct preface *preface, enum file_feature feature,
			   struct buffer *out)
{
	static const char *const MACHINES[] = {[ARCH_X86_64] = "x86_64",
					       [ARCH_AARCH64] = "aarch64",
					       [ARCH_I386] = "i686",
					       [ARCH_ARM] = "armv7l"};
	/* Version, zstd, level, ratio, and the most that one record unpacks to. */
	static const uint32_t COMPRESSION[] = {0, 1, COMPRESSION_LEVEL, 0, COMPRESSION_CHUNK_BYTES};
	switch (feature) {
	case FEATURE_HOST:
		return append_text(out, preface->host);
	case FEATURE_KERNEL_RELEASE:
		return append_text(out, preface->kernel_release);
	case FEATURE_VERSION:
		return append_text(out, "ptop " PTOP_VERSION);
	case FEATURE_ARCHITECTURE:
		return append_text(out, MACHINES[preface->architecture]);
	case FEATURE_CPU_COUNT:
		buffer_u64(out, map_pair(preface->cpu_count, preface->cpu_count));
		return preface->cpu_count;
	case FEATURE_EVENTS:
		append_events(preface, out);
		return true;
	case FEATURE_COMPRESSED:
		buffer_append(out, COMPRESSION, sizeof COMPRESSION);
		return preface->compressed;
	default:
		return false;
	}
}

void preface_append_stream(const struct preface *preface, struct buffer *out)
{
	buffer_append_text(out, FILE_MAGIC);
	buffer_u64(out, STREAM_HEADER_BYTES);
	for (size_t index = 0; index < preface->events.count; index++) {
		const size_t start = wire_begin(out, FILE_RECORD_ATTR, 0);
		buffer_append(out, &preface->events.items[index].attr, ATTR_BYTES);
		buffer_u64(out, index + 1);
		wire_end(out, start);
	}
	for (size_t index = 0; index < COUNT_OF(FEATURES); index++) {
		const size_t start = wire_begin(out, FILE_RECORD_FEATURE, 0);
		buffer_u64(out, FEATURES[index]);
		if (append_feature(preface, FEATURES[index], out))
			wire_end(out, start);
		else
			out->count = start;
	}
}

struct file_header preface_append_file(const struct preface *preface, struct buffer *out)
{
	const size_t count = preface->events.count;
	struct file_header header = {.size = sizeof header,
				     .attr_entry_size = ATTR_BYTES + sizeof(struct file_section)};
	memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
	header.attrs = (struct file_section){sizeof header + count * WIRE_WORD,
					     count * header.attr_entry_size};
	header.data.offset = header.attrs.offset + header.attrs.size;
	buffer_append(out, &header, sizeof header);
	for (size_t index = 0; index < count; index++)
		buffer_u64(out, index + 1);
	for (size_t index = 0; index < count; index++) {
		const struct file_section ids = {sizeof header + index * WIRE_WORD, WIRE_WORD};
		buffer_append(out, &preface->events.items[index].attr, ATTR_BYTES);
		buffer_append(out, &ids, sizeof ids);
	}
	return header;
}

void preface_append_features(const struct preface *preface, struct file_header *header,
			     struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	struct file_section table[COUNT_OF(FEATURES)];
	size_t count = 0;
	for (size_t index = 0; index < COUNT_OF(FEATURES); index++) {
		const size_t start = contents.count;
		if (!append_feature(preface, FEATURES[index], &contents)) {
			contents.count = start;
			continue;
		}
		table[count++] = (struct file_section){start, contents.count - start};
		header->features[0] |= UINT64_C(1) << FEATURES[index];
	}
	for (size_t index = 0; index < count; index++)
		table[index].offset +=
			header->data.offset + header->data.size + count * sizeof *table;
	buffer_append(out, table, count * sizeof *table);
	buffer_append(out, contents.items, contents.count);
}
