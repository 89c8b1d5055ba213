#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/formats/perf/verbatim.h"
#include "core/formats/ptop/bundle.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "core/record/wire.h"
#include "unit.h"

#define AT(what, ms)                                                                               \
	.kind = RECORD_##what, .time_ns = NS_PER_S + (ms)*NS_PER_MS, .pid = 42, .tid = 43, .cpu = 1
#define ATTR                                                                                       \
	{                                                                                          \
		.type = PERF_TYPE_SOFTWARE, .sample_period = NS_PER_MS, .sample_id_all = true,     \
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |              \
			       PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |       \
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_CODE_PAGE_SIZE |                     \
			       PERF_SAMPLE_DATA_PAGE_SIZE                                          \
	}
#define SAMPLE(...)                                                                                \
	.misc = PERF_RECORD_MISC_USER, .sample = {.ip = 0x401010,                                  \
						  .period = NS_PER_MS,                             \
						  .code_page_bytes = 4096,                         \
						  .chain = CHAIN,                                  \
						  .chain_length = COUNT_OF(CHAIN),                 \
						  __VA_ARGS__}

static const uint64_t CHAIN[] = {PERF_CONTEXT_USER, 0x401010, 0x402020};
static const struct fallback_step FALLBACKS[] = {{"cycles:ppp", "ENOENT", "lower precise_ip"},
						 {"cycles", "ENOENT", ""}};

/* What each version-*.data holds. Neither this nor they may ever change: every later
 * release has to read the files so. */
static const struct record PINNED[] = {
	{AT(RUN, 0), .run = {.start_ns = NS_PER_S,
			     .architecture = ARCH_AARCH64,
			     .target = "loader 42",
			     .host = "example",
			     .kernel_release = "6.12.0",
			     .page_bytes = 4096,
			     .huge_page_bytes = 2 * MIB,
			     .ring_bytes = MIB,
			     .cpu_count = 2,
			     .timed = true,
			     .counts_loss = true,
			     .has_switches = true}},
	{AT(EVENT, 0), .description = {.name = "cpu-clock",
				       .requested = "cycles:P",
				       .kind = {ROLE_TIMER, UNIT_NS},
				       .attr = ATTR,
				       .call_graph = CALL_GRAPH_DWARF,
				       .fallbacks = FALLBACKS,
				       .fallback_count = COUNT_OF(FALLBACKS)}},
	{AT(EVENT, 0), .event = 1,
	 .description = {.name = "off-cpu",
			 .requested = "off-cpu",
			 .kind = {ROLE_WAIT, UNIT_NS},
			 .attr = ATTR,
			 .call_graph = CALL_GRAPH_FP,
			 .period_from_switches = true}},
	{AT(NOTICE, 0), .notice.text = "Kernel time is hidden."},
	{AT(COMM, 0), .comm = {"loader", true}},
	{AT(THREAD_STATE, 0), .thread_state.runnable = true},
	{AT(MMAP, 0), .misc = PERF_RECORD_MISC_USER,
	 .mmap = {.start = 0x400000,
		  .length = 0x10000,
		  .file_offset = 0x1000,
		  .build_id = {4, {1, 2, 3, 4}},
		  .protection = PROT_READ | PROT_EXEC,
		  .path = "/opt/example/loader"}},
	{AT(SYMBOL, 1), .symbol = {0x401000, 0x100, "parse_row", true, NULL, NULL}},
	{AT(SYMBOL, 1), .symbol = {0x402000, 0x100, "main", true, NULL, NULL}},
	{AT(SYMBOL, 1), .symbol = {0x403000, 0x100, "", false, NULL, NULL}},
	{AT(SAMPLE, 1), SAMPLE(.count = 1, .end = STACK_COMPLETE, .data_address = 0x7000,
			       .data_page_bytes = 2 * MIB)},
	{AT(BACKING, 1), .backing = {.address = 0x401010,
				     .start = 0x400000,
				     .end = 0x410000,
				     .huge_bytes = 8192,
				     .segment_align = 4096,
				     .flags = BACKING_SMAPS | BACKING_ADVISED,
				     .file_system = "ext4",
				     .thp_enabled = "madvise",
				     .thp_defrag = "defer",
				     .thp_shmem = "never"}},
	{AT(SAMPLE, 2), SAMPLE(.count = 100000, .end = STACK_TRUNCATED)},
	{AT(SAMPLE, 3), .event = 1, SAMPLE(.count = 0, .end = STACK_BROKEN)},
	{AT(SAMPLE, 4), .event = 1, SAMPLE(.count = 1, .derived = true)},
	{AT(SWITCH, 5), .misc = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
	 .context_switch = {.out = true, .preempted = true}},
	{AT(SWITCH, 5),
	 .context_switch = {.out = true, .preempted = true, .rebuilt = true, .departures = 3}},
	{AT(THROTTLE, 6), .throttle.stream_id = 9},
	{AT(UNTHROTTLE, 7), .throttle.stream_id = 9},
	{AT(LOSS, 8), .loss = {LOSS_RING, 148, NS_PER_S + 5, NS_PER_S + 6, true}},
	{AT(LOSS, 9), .loss = {LOSS_DROPPED, 3, UNKNOWN, UNKNOWN, false}},
	{AT(READ, 10), .read = {"task-clock", 998, 1000, UNKNOWN, true}},
	{AT(FORK, 11), .task = {41, 40}},
	{AT(EXIT, 12), .task = {41, 40}},
	{AT(COST, 13), .cost = {.from_kernel = true,
				.count = {1, 2, UNKNOWN, UNKNOWN},
				.ns = {4, 5, 6, UNKNOWN},
				.estimated_ns = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
				.others_ns = UNKNOWN}},
	{AT(STATUS, 14), .status = {.target_user_ns = 1,
				    .target_system_ns = 2,
				    .self_ns = 3,
				    .collect_ns = 4,
				    .analyse_ns = 5,
				    .draw_ns = UNKNOWN,
				    .memory_bytes = 7,
				    .memory_budget_bytes = 8,
				    .ring_peak_bytes = 9,
				    .target_exited = true}},
};

/* Records hold pointers, so they are compared by all that the two encoders see of them. */
static void describe(struct buffer *out, const struct record *record)
{
	const struct perf_event_attr attr = ATTR;
	buffer_u32(out, record->event);
	struct record as_written = *record;
	/* These tell of the file that the record came from. */
	if (record->kind == RECORD_EVENT)
		as_written.description.stored_fields = as_written.description.stored_switches = 0;
	/* The kernel's record has a flag for its build-id, which wire_encode sets on both sides. */
	if (record->kind == RECORD_MMAP)
		as_written.misc = 0;
	ptop_encode(out, PTOP_IN_FILE, &as_written);
	wire_encode(out, &attr, record, NULL);
	if (record->kind == RECORD_SAMPLE)
		buffer_u32(out, record->sample.end);
}

static void expect_record(struct source *source, const struct record *records, size_t index)
{
	struct error error = {0};
	struct record record;
	ck_assert_msg(source->next(source, &record, &error) == SOURCE_RECORD, "record %zu: %s",
		      index, error.message);
	CLEANUP(buffer_deinit) struct buffer got = {0};
	CLEANUP(buffer_deinit) struct buffer wanted = {0};
	describe(&got, &record);
	describe(&wanted, &records[index]);
	ck_assert_msg(got.count == wanted.count && !memcmp(got.items, wanted.items, got.count),
		      "record %zu differs", index);
}

static void expect_result(struct source *source, enum source_result result)
{
	struct record record;
	ck_assert_int_eq(source->next(source, &record, &(struct error){0}), result);
}

static struct source *open_source(const char *path)
{
	struct error error;
	struct source *source = reader_open(path, &error);
	ck_assert_msg(source, "%s", error.message);
	return source;
}

static void expect_file(const char *path, const struct record *records, size_t count)
{
	struct source *source = open_source(path);
	for (size_t index = 0; index < count; index++)
		expect_record(source, records, index);
	expect_result(source, SOURCE_END);
	source->close(source);
}

static void write_file(struct writer_options options, const struct record *records, size_t count)
{
	struct error error;
	struct sink *sink = writer_open(&options, &error);
	ck_assert_msg(sink, "%s", error.message);
	for (size_t index = 0; index < count; index++)
		ck_assert(sink->write(sink, &records[index], &error));
	ck_assert(sink->close(sink, &error));
}

static void expect_round_trip(struct writer_options options, const struct record *records,
			      size_t count)
{
	char path[] = "/tmp/ptop-test-XXXXXX";
	close(mkstemp(path));
	options.path = path;
	write_file(options, records, count);
	expect_file(path, records, count);
	unlink(path);
}

START_TEST(a_file_of_each_version_still_opens)
{
	const char *source = getenv("PTOP_SOURCE");
	static const char *const VERSIONS[] = {"2", "2-sealed"};
	for (size_t index = 0; index < COUNT_OF(VERSIONS); index++) {
		AUTO_FREE char *path = memory_format("%s/tests/unit/core/formats/version-%s.data",
						     source ? source : ".", VERSIONS[index]);
		expect_file(path, PINNED, COUNT_OF(PINNED));
	}
}

START_TEST(every_kind_of_record_survives_a_file)
{
	expect_round_trip((struct writer_options){0}, PINNED, COUNT_OF(PINNED));
	expect_round_trip((struct writer_options){.compress = true}, PINNED, COUNT_OF(PINNED));
	expect_round_trip((struct writer_options){.switch_events = true}, PINNED, COUNT_OF(PINNED));
}

/* Enough for many bundles, with times that jump both ways and stacks that need several. */
START_TEST(records_keep_their_order_times_and_whole_stacks)
{
	enum {
		COUNT = 12000,
		INTRODUCTIONS = 3,
		DEEPEST = 20000
	};
	static uint64_t chain[DEEPEST] = {PERF_CONTEXT_USER};
	uint64_t seed = 11;
	for (size_t index = 1; index < DEEPEST; index++)
		chain[index] = index % 50 ? unit_random(&seed) % 7 : unit_random(&seed) >> 1;
	AUTO_FREE struct record *records = memory_zeroed(COUNT, sizeof *records);
	memcpy(records, PINNED, INTRODUCTIONS * sizeof *records);
	uint64_t time_ns = NS_PER_S;
	for (size_t index = INTRODUCTIONS; index < COUNT; index++) {
		struct record *record = &records[index];
		*record = PINNED[INTRODUCTIONS +
				 unit_random(&seed) % (COUNT_OF(PINNED) - INTRODUCTIONS)];
		const uint64_t odd_times[] = {0, UINT64_MAX, time_ns - 5, unit_random(&seed)};
		const uint64_t choice = unit_random(&seed) % 200;
		time_ns += unit_random(&seed) % 5 * 500;
		record->time_ns = choice < COUNT_OF(odd_times) ? odd_times[choice] : time_ns;
		if (record->kind == RECORD_SAMPLE && choice % 20 == 0) {
			record->sample.chain = chain;
			record->sample.chain_length =
				choice ? 1 + unit_random(&seed) % 600 : DEEPEST;
		}
	}
	struct writer_tally tally = {0};
	expect_round_trip((struct writer_options){.tally = &tally}, records, COUNT);
	ck_assert_uint_gt(tally.shortened_stacks, 0);
	expect_round_trip((struct writer_options){.compress = true}, records, COUNT);
}

START_TEST(a_stream_is_read_as_it_is_written)
{
	for (int compress = false; compress <= true; compress++) {
		int ends[2];
		ck_assert_int_eq(pipe(ends), 0);
		AUTO_FREE char *in = memory_format("/dev/fd/%d", ends[0]);
		AUTO_FREE char *out = memory_format("/dev/fd/%d", ends[1]);
		struct error error;
		struct sink *sink = writer_open(
			&(struct writer_options){.path = out, .compress = compress}, &error);
		close(ends[1]);
		struct source *source = NULL;
		for (size_t written = 0, taken = 0; written < COUNT_OF(PINNED);) {
			ck_assert(sink->write(sink, &PINNED[written++], &error));
			if (PINNED[written - 1].kind == RECORD_RUN ||
			    PINNED[written - 1].kind == RECORD_EVENT)
				continue;
			ck_assert(sink->flush(sink, &error));
			source = source ? source : open_source(in);
			while (taken < written)
				expect_record(source, PINNED, taken++);
			expect_result(source, SOURCE_IDLE);
		}
		ck_assert(sink->close(sink, &error));
		expect_result(source, SOURCE_END);
		source->close(source);
		close(ends[0]);
	}
}

static void flip(int descriptor, off_t offset, uint8_t bits)
{
	uint8_t byte = 0;
	ck_assert_int_eq(pread(descriptor, &byte, 1, offset), 1);
	byte ^= bits;
	ck_assert_int_eq(pwrite(descriptor, &byte, 1, offset), 1);
}

static void expect_repair(const char *path, off_t offset)
{
	struct source *source = open_source(path);
	for (size_t index = 0; index < COUNT_OF(PINNED); index++)
		expect_record(source, PINNED, index);
	struct record record;
	ck_assert_msg(source->next(source, &record, &(struct error){0}) == SOURCE_RECORD &&
			      record.kind == RECORD_NOTICE &&
			      strstr(record.notice.text, "damaged in 1 small place"),
		      "no word of byte %lld", (long long)offset);
	expect_result(source, SOURCE_END);
	source->close(source);
}

START_TEST(damage_to_any_byte_is_told_and_repaired)
{
	uint64_t seed = 12;
	for (int kind = 0; kind < 4; kind++) {
		char path[] = "/tmp/ptop-test-XXXXXX";
		const int created = mkstemp(path);
		AUTO_FREE char *stream = memory_format("/dev/fd/%d", created);
		write_file((struct writer_options){.path = kind & 1 ? stream : path,
						   .compress = kind & 2},
			   PINNED, COUNT_OF(PINNED));
		close(created);
		const int descriptor = open(path, O_RDWR | O_CLOEXEC);
		for (off_t offset = lseek(descriptor, 0, SEEK_END); offset--;) {
			const uint64_t choice = unit_random(&seed);
			const uint8_t bits =
				(uint8_t)(choice & 8 ? 1U << choice % 8 : choice >> 8 | 1);
			flip(descriptor, offset, bits);
			expect_repair(path, offset);
			flip(descriptor, offset, bits);
		}
		close(descriptor);
		unlink(path);
	}
}

START_TEST(what_a_later_release_adds_is_skipped)
{
	static const uint8_t ITEMS[] = {
		99,          2,   0xaa, 0xbb,    /* An unknown kind. */
		7,           11,                 /* A loss: */
		60 << 1,     5,                  /* an unknown number, */
		61 << 1 | 1, 3,   1,    2,    3, /* unknown bytes, */
		8 << 1,      100,                /* an unknown cause, */
		9 << 1,      17,                 /* and its count. */
		0,           0,   0,
	};
	CLEANUP(bundle_reader_deinit)
	struct bundle_reader reader = {.items = cursor_over(ITEMS, sizeof ITEMS)};
	struct record record;
	ck_assert(bundle_next(&reader, &record));
	ck_assert(record.kind == RECORD_LOSS && record.loss.count == 17 &&
		  record.loss.cause == LOSS_RING);
	ck_assert(record.loss.from_ns == UNKNOWN && record.cpu == NO_CPU && record.event == NO_ID);
	ck_assert(!bundle_next(&reader, &record));
}

/* The second time, it adds nothing to a queue that is empty again. */
START_TEST(a_section_over_the_limit_is_named_once)
{
	CLEANUP(verbatim_deinit) struct verbatim_queue queue = {0};
	AUTO_FREE void *section = memory_zeroed(LIMIT_HEADER_BYTES, 1);
	unsigned named = 0;
	for (int time = 0; time < 2; time++) {
		verbatim_add_feature(&queue, FEATURE_TRACING_DATA,
				     cursor_over(section, LIMIT_HEADER_BYTES), false);
		for (struct record record; verbatim_next(&queue, &record); named++)
			ck_assert_int_eq(record.verbatim.kind, VERBATIM_LEFT_OUT);
	}
	ck_assert_uint_eq(named, 1);
}

UNIT_TESTS(a_file_of_each_version_still_opens, every_kind_of_record_survives_a_file,
	   records_keep_their_order_times_and_whole_stacks, a_stream_is_read_as_it_is_written,
	   damage_to_any_byte_is_told_and_repaired, what_a_later_release_adds_is_skipped,
	   a_section_over_the_limit_is_named_once)
