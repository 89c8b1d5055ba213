#include "core/formats/perf/features.h"

#include "core/base/text.h"
#include "core/record/patched_abi.h"

/* In a build-id record's `misc`: the id's size follows it. Otherwise it is padded with zeroes. */
#define MISC_BUILD_ID_SIZE (1U << 15)

enum {
	TEXT_BYTES = 1024,
	TEXT_POOL_BYTES = 16 << 20
};

void features_init(struct perf_features *features)
{
	*features = (struct perf_features){.run = {.start_ns = UNKNOWN,
						   .target = "",
						   .host = "",
						   .kernel_release = "",
						   .counts_loss = true}};
}

void features_deinit(struct perf_features *features)
{
	wire_format_deinit(&features->format);
	simpleperf_deinit(&features->simpleperf);
	text_pool_deinit(&features->texts);
	ARRAY_FREE(&features->event_names);
	ARRAY_FREE(&features->build_ids);
	text_pool_deinit(&features->notices);
	map_deinit(&features->build_id_of_path);
	map_deinit(&features->pmu_of_type);
	verbatim_deinit(&features->verbatim);
}

void features_notice(struct perf_features *features, const char *format, ...)
{
	char text[TEXT_BYTES];
	FORMAT_INTO(text, format);
	intern_text(&features->notices, text);
}

/* The text in `bytes`, which need not end in NUL. */
static const char *keep_text(struct perf_features *features, struct cursor bytes)
{
	char text[TEXT_BYTES] = "";
	if (features->texts.bytes < TEXT_POOL_BYTES)
		cursor_read(&bytes, text, MIN(bytes.left, sizeof text - 1));
	return intern_text(&features->texts, text);
}

static const char *take_text(struct perf_features *features, struct cursor *bytes)
{
	return keep_text(features, cursor_part(bytes, cursor_u32(bytes)));
}

static void add_id(struct perf_features *features, uint64_t id, uint64_t event)
{
	if (event < features->format.attrs.count && features->format.event_of_id.count < LIMIT_IDS)
		wire_add_id(&features->format, id, (uint32_t)event);
}

bool features_add_event(struct perf_features *features, struct cursor attr_bytes, struct cursor ids)
{
	if (attr_bytes.left < PERF_ATTR_SIZE_VER0 || features->format.attrs.count >= LIMIT_EVENTS)
		return false;
	struct perf_event_attr attr = {0};
	cursor_read(&attr_bytes, &attr, MIN(attr_bytes.left, sizeof attr));
	attr.size = sizeof attr;
	patched_attr_set(&attr, 0);
	const uint32_t event = wire_add_event(&features->format, &attr);
	while (ids.left >= WIRE_WORD)
		add_id(features, cursor_u64(&ids), event);
	return true;
}

static void name_event(struct perf_features *features, size_t event, const char *name)
{
	if (event >= LIMIT_EVENTS || !*name)
		return;
	ARRAY_EXTEND(&features->event_names, event + 1);
	if (features->event_names.items[event] != name)
		features->emitted_events = MIN(features->emitted_events, event);
	features->event_names.items[event] = name;
}

static void take_event_names(struct perf_features *features, struct cursor bytes)
{
	const uint32_t count = cursor_u32(&bytes);
	const uint32_t attr_size = cursor_u32(&bytes);
	for (uint32_t event = 0; event < MIN(count, LIMIT_EVENTS) && !bytes.overrun; event++) {
		cursor_take(&bytes, attr_size);
		const uint32_t id_count = cursor_u32(&bytes);
		name_event(features, event, take_text(features, &bytes));
		cursor_take_items(&bytes, id_count, WIRE_WORD);
	}
}

static void take_pmus(struct perf_features *features, struct cursor bytes)
{
	for (uint32_t left = cursor_u32(&bytes);
	     left && !bytes.overrun && features->pmu_of_type.count < LIMIT_EVENTS; left--) {
		const uint32_t type = cursor_u32(&bytes);
		*map_at(&features->pmu_of_type, type) = (uintptr_t)take_text(features, &bytes);
	}
}

static uint64_t path_key(const char *path)
{
	/* The kernel's MMAP adds a symbol to the name that its build-id is listed under. */
	return hash_bytes(path,
			  text_starts_with(path, KERNEL_NAME) ? strlen(KERNEL_NAME) : strlen(path));
}

static bool is_guest(uint16_t misc)
{
	const uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

static void take_build_id(struct perf_features *features, uint16_t misc, struct cursor body)
{
	static const uint8_t PADDING[4];
	struct build_id id = {.size = BUILD_ID_BYTES};
	cursor_u32(&body);
	cursor_read(&body, id.bytes, sizeof id.bytes);
	const uint8_t size = (uint8_t)cursor_u32(&body);
	const char *path = cursor_text(&body);
	if (misc & MISC_BUILD_ID_SIZE)
		id.size = MIN(size, BUILD_ID_BYTES);
	else
		while (id.size &&
		       !memcmp(id.bytes + id.size - sizeof PADDING, PADDING, sizeof PADDING))
			id.size = (uint8_t)(id.size - sizeof PADDING);
	if (body.overrun || is_guest(misc) || features->build_ids.count >= LIMIT_BUILD_IDS)
		return;
	/* A path that was rebuilt during the run has two ids, and no telling which is when. */
	MAP_ITEM(&features->build_id_of_path, path_key(path), &features->build_ids, id);
}

static void take_build_ids(struct perf_features *features, struct cursor bytes)
{
	while (bytes.left) {
		struct perf_event_header header;
		const struct cursor body = wire_take(&bytes, &header);
		take_build_id(features, header.misc, body);
	}
}

static enum architecture architecture_of(const char *machine)
{
	if (!strcmp(machine, "x86_64"))
		return ARCH_X86_64;
	if (!strcmp(machine, "aarch64") || !strcmp(machine, "arm64"))
		return ARCH_AARCH64;
	if (text_starts_with(machine, "arm"))
		return ARCH_ARM;
	return text_ends_with(machine, "86") ? ARCH_I386 : ARCH_UNKNOWN;
}

/* `perf record -g ./program -a`: what follows the program is the program's. */
static void take_command_line(struct perf_features *features, struct cursor bytes)
{
	const uint32_t count = cursor_u32(&bytes);
	bool in_options = false;
	bool value_due = false;
	for (uint32_t index = 0; index < count && !bytes.overrun; index++) {
		const char *word = take_text(features, &bytes);
		if (!strcmp(word, "--")) {
			features->run.target = text_file_name(take_text(features, &bytes));
			return;
		}
		if (*word != '-') {
			if (in_options && !value_due)
				return;
			in_options |= !strcmp(word, "record");
			value_due = false;
			continue;
		}
		/* Short options that take no value may be run together. */
		const size_t flags = 1 + strspn(word + 1, "abBdginNPqRsTvW");
		if (memchr(word, 'a', flags) || !strcmp(word, "--all-cpus")) {
			features->run.system_wide = true;
			features->run.target = "all CPUs";
			return;
		}
		value_due = word[1] == '-' ? !strchr(word, '=') : strlen(word) == flags + 1;
	}
}

/* Pairs of texts. Events are listed as lines of "name,type,config". */
static void take_simpleperf_meta_info(struct perf_features *features, struct cursor bytes)
{
	while (bytes.left) {
		const char *key = cursor_text(&bytes);
		const char *value = cursor_text(&bytes);
		if (!strcmp(key, "app_package_name"))
			features->run.target =
				keep_text(features, cursor_over(value, strlen(value)));
		if (strcmp(key, "event_type_info") != 0)
			continue;
		for (size_t event = 0; *value && event < LIMIT_EVENTS; event++) {
			name_event(features, event,
				   keep_text(features, cursor_over(value, strcspn(value, ",\n"))));
			value += strcspn(value, "\n");
			value += *value != '\0';
		}
	}
}

void features_take_feature(struct perf_features *features, uint64_t feature, struct cursor bytes,
			   bool is_mapped)
{
	verbatim_add_feature(&features->verbatim, feature, bytes, is_mapped);
	switch (feature) {
	case FEATURE_BUILD_ID:
		take_build_ids(features, bytes);
		break;
	case FEATURE_HOST:
		features->run.host = take_text(features, &bytes);
		break;
	case FEATURE_KERNEL_RELEASE:
		features->run.kernel_release = take_text(features, &bytes);
		break;
	case FEATURE_ARCHITECTURE:
		features->run.architecture = architecture_of(take_text(features, &bytes));
		break;
	case FEATURE_CPU_COUNT: {
		const uint32_t count = cursor_u32(&bytes);
		features->run.cpu_count = count <= LIMIT_CPUS ? count : 0;
		break;
	}
	case FEATURE_COMMAND_LINE:
		take_command_line(features, bytes);
		break;
	case FEATURE_EVENTS:
		take_event_names(features, bytes);
		break;
	case FEATURE_PMUS:
		take_pmus(features, bytes);
		break;
	case FEATURE_SIMPLEPERF_META_INFO:
		take_simpleperf_meta_info(features, bytes);
		break;
	case FEATURE_SIMPLEPERF_FILES:
	case FEATURE_SIMPLEPERF_FILES2:
		if (is_mapped)
			simpleperf_load(&features->simpleperf, bytes,
					feature == FEATURE_SIMPLEPERF_FILES2);
		break;
	case FEATURE_FOLDER:
		if (is_mapped)
			features_notice(
				features,
				"This is one file of a folder from `perf record --threads`, "
				"and the samples are in the others. Read them all with `perf "
				"inject -i FOLDER -o - | ptop -i -`.");
		break;
	default:
		break;
	}
}

static void take_attr(struct perf_features *features, struct cursor body)
{
	struct cursor size_field = cursor_from(body, offsetof(struct perf_event_attr, size));
	const uint32_t size = cursor_u32(&size_field);
	const struct cursor attr = cursor_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
	if (!features_add_event(features, attr, body))
		features_notice(
			features,
			"An event's description is damaged, or there are more than %d events. "
			"Its samples are left out.",
			LIMIT_EVENTS);
}

static void take_event_update(struct perf_features *features, struct cursor body)
{
	const uint64_t kind = cursor_u64(&body);
	const uint32_t event = wire_event_of_id(&features->format, cursor_u64(&body));
	if (kind == EVENT_UPDATE_NAME)
		name_event(features, event, keep_text(features, body));
}

static void take_simpleperf_ids(struct perf_features *features, struct cursor body)
{
	cursor_u64(&body);
	while (body.left >= 2 * (size_t)WIRE_WORD) {
		const uint64_t event = cursor_u64(&body);
		add_id(features, cursor_u64(&body), event);
	}
}

static void notice_trace(struct perf_features *features, uint32_t kind)
{
	static const char *const KINDS[] = {"hardware", "Intel PT", "Intel BTS", "CoreSight ETM",
					    "Arm SPE"};
	features_notice(
		features,
		"The recording holds %s trace data, which ptop skips. `perf inject --itrace` "
		"turns it into samples.",
		KINDS[kind < COUNT_OF(KINDS) ? kind : 0]);
}

void features_take_record(struct perf_features *features, const struct raw_record *raw)
{
	struct verbatim_queue *verbatim = &features->verbatim;
	struct cursor body = raw_body(raw);
	switch (raw->header.type) {
	case FILE_RECORD_ATTR:
		take_attr(features, body);
		break;
	case FILE_RECORD_BUILD_ID:
		take_build_id(features, raw->header.misc, body);
		verbatim_add_feature(verbatim, FEATURE_BUILD_ID,
				     cursor_over(raw->bytes, raw->header.size), false);
		break;
	case FILE_RECORD_TRACING_DATA:
		verbatim_add_feature(verbatim, FEATURE_TRACING_DATA, raw->payload, false);
		break;
	case FILE_RECORD_THREAD_MAP:
	case FILE_RECORD_CPU_MAP:
	case FILE_RECORD_TIME_CONV:
		verbatim_add_record(verbatim, raw->header.type, body);
		break;
	case FILE_RECORD_EVENT_UPDATE:
		take_event_update(features, body);
		break;
	case FILE_RECORD_FEATURE: {
		const uint64_t feature = cursor_u64(&body);
		features_take_feature(features, feature, body, false);
		break;
	}
	case FILE_RECORD_AUXTRACE_INFO:
		notice_trace(features, cursor_u32(&body));
		verbatim_leave_out(verbatim, "the hardware trace");
		break;
	case FILE_RECORD_STAT:
		features_notice(features,
				"The recording holds the counts of `perf stat record`, which "
				"ptop skips. `perf stat report` shows them.");
		verbatim_leave_out(verbatim, "the counts of `perf stat record`");
		break;
	case SIMPLEPERF_RECORD_EVENT_ID:
		take_simpleperf_ids(features, body);
		break;
	default:
		/* The others up to here describe events and their ids, which a copy does anew. */
		if (raw->header.type > FILE_RECORD_COMPRESSED2)
			verbatim_leave_out(verbatim, "records of a kind that ptop does not know");
	}
}

bool features_complete_mmap(struct perf_features *features, struct record *record)
{
	struct mmap_record *mmap = &record->mmap;
	mmap->length = MIN(mmap->length, UINT64_MAX - mmap->start);
	const uint64_t known = map_get(&features->build_id_of_path, path_key(mmap->path));
	if (known && !mmap->build_id.size)
		mmap->build_id = features->build_ids.items[known - 1];
	/* Old perf started the kernel at its per-CPU symbols, near 0. The offset is the true start.
	 */
	const uint64_t excess = mmap->file_offset - mmap->start;
	if (text_starts_with(mmap->path, KERNEL_NAME) && excess < mmap->length) {
		mmap->start += excess;
		mmap->length -= excess;
	}
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		record->pid = KERNEL_PID;
	if (is_guest(record->misc))
		verbatim_leave_out(&features->verbatim, "the mappings of virtual machines");
	return mmap->length && !is_guest(record->misc);
}
