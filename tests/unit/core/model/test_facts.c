/* Weights and data sources reach the model, and their totals outlast merging and copying. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/analyser/analyser.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "unit.h"

/* The sums over the samples of one of the history's entries. */
static struct sample_weights history_weights(const struct history *history,
					     const struct entry *entry)
{
	return history->weights.count ? history->weights.items[entry - history->entries.items]
				      : (struct sample_weights){0};
}

enum {
	CODE = 0x10000,
	SITES = 4,
	SOURCES = 6,
	SAMPLES = 200000,
	BUDGET_BYTES = 512 << 10,
};

struct totals {
	uint64_t samples;
	struct sample_weights weights;
};

/* Of the entries with this data source, at this address unless that is 0. */
static struct totals totals_of(const struct profile *profile, uint64_t data_source,
			       uint64_t address)
{
	const struct history *history = &profile->history;
	struct totals totals = {0};
	ARRAY_EACH(entry, &history->entries) {
		if (history_context(history, entry)->facts.data_source != data_source ||
		    (address && profile_address_of(profile, entry) != address))
			continue;
		totals.samples += entry_samples(entry);
		sample_weights_add(&totals.weights, history_weights(history, entry));
	}
	return totals;
}

static void expect_totals(struct totals got, struct totals wanted)
{
	ck_assert_uint_eq(got.samples, wanted.samples);
	for (int part = 0; part < WEIGHT_PART_COUNT; part++)
		ck_assert_uint_eq(got.weights.parts[part], wanted.weights.parts[part]);
}

static struct profile *new_profile(struct profile_options options)
{
	struct profile *profile = profile_new(&options);
	struct record record = record_of(RECORD_MMAP, 0);
	record.pid = record.tid = 1;
	record.mmap = (struct mmap_record){
		.start = CODE, .length = 0x1000, .protection = PROT_EXEC, .path = "/made/up"};
	profile_add(profile, &record);
	return profile;
}

/* Every sample has a latency of its own, but for the first thousand, which have none. */
static void add_access(struct profile *profile, uint64_t number, uint64_t address,
		       uint64_t data_source, struct totals *totals)
{
	struct record record = record_of(RECORD_SAMPLE, (number + 1) * 50 * NS_PER_US);
	record.event = 0;
	record.pid = record.tid = 1;
	record.misc = PERF_RECORD_MISC_USER;
	record.sample = (struct sample_record){
		.ip = address, .period = 7, .count = 1, .facts.data_source = data_source};
	if (number >= 1000)
		record.sample.weights = (struct sample_weights){{number * 9973, number % 60000, 3}};
	profile_add(profile, &record);
	totals->samples++;
	sample_weights_add(&totals->weights, record.sample.weights);
}

static void expect_exact_totals(struct profile_options options)
{
	struct profile *profile = new_profile(options);
	struct totals wanted[SOURCES][SITES] = {0};
	uint64_t seed = 1;
	for (uint64_t number = 0; number < SAMPLES; number++) {
		const uint64_t source = unit_random(&seed) % SOURCES;
		const uint64_t site = unit_random(&seed) % SITES;
		add_access(profile, number, CODE + site, source, &wanted[source][site]);
	}
	ck_assert_uint_lt(profile->history.entries.count, SAMPLES / 4);
	ck_assert_uint_le(profile_bytes(profile), options.memory_budget_bytes * 5 / 4);
	ck_assert_uint_eq(profile->history.contexts.count, SOURCES);
	for (uint64_t source = 0; source < SOURCES; source++)
		for (uint64_t site = 0; site < SITES; site++)
			expect_totals(totals_of(profile, source, CODE + site),
				      wanted[source][site]);
	profile_free(profile);
}

START_TEST(merged_samples_keep_their_total_weights)
{
	expect_exact_totals((struct profile_options){.memory_budget_bytes = BUDGET_BYTES});
}
END_TEST

START_TEST(a_digest_keeps_the_total_weights)
{
	expect_exact_totals((struct profile_options){
		.memory_budget_bytes = 64 * MIB,
		.digest = {.wanted = true, .from_ns = NS_PER_S, .to_ns = 3 * NS_PER_S}});
}
END_TEST

START_TEST(countless_data_sources_stay_within_the_budget)
{
	struct profile *profile =
		new_profile((struct profile_options){.memory_budget_bytes = BUDGET_BYTES});
	struct totals common = {0};
	struct totals rare = {0};
	for (uint64_t number = 0; number < SAMPLES; number += 2) {
		add_access(profile, number, CODE, 1, &common);
		add_access(profile, number + 1, CODE + 1, number + 2, &rare);
		if (profile_bytes(profile) > BUDGET_BYTES * 5 / 4)
			ck_abort_msg("%zu bytes", profile_bytes(profile));
	}
	expect_totals(totals_of(profile, 1, 0), common);
	struct sample_weights all = {0};
	ARRAY_EACH(entry, &profile->history.entries)
		sample_weights_add(&all, history_weights(&profile->history, entry));
	sample_weights_add(&rare.weights, common.weights);
	ck_assert_mem_eq(&all, &rare.weights, sizeof all);
	ck_assert(strstr(*ARRAY_LAST(&profile->notices), "data sources"));
	profile_free(profile);
}
END_TEST

START_TEST(samples_without_weights_take_no_room_for_them)
{
	struct profile *profile = new_profile((struct profile_options){0});
	add_access(profile, 0, CODE, 0, &(struct totals){0});
	ck_assert_uint_eq(history_bytes(&profile->history), sizeof(struct entry));
	profile_free(profile);
}
END_TEST

/* The sums of `perf script -F data_src,weight,ins_lat`. */
static void expect_load_latencies(const char *path, struct sink *copy)
{
	static const struct {
		uint64_t data_source;
		struct totals totals;
	} LOADS[] = {
		{0x10268100142, {2, {{71 + 168}}}},
		{0x1026a100142, {2, {{92 + 81}}}},
		{0x10468100442, {1, {{77}}}},
		{0x10650100842, {1, {{240}}}},
		{0x10668100842, {3, {{70 + 117 + 80}}}},
		{0x11868100242, {5, {{225 + 96 + 70 + 89 + 249}}}},
	};
	struct error error;
	struct source *source = reader_open(path, &error);
	ck_assert_msg(source, "%s", error.message);
	struct analyser *analyser = analyser_new(source, copy, &(struct analyser_options){0});
	while (analyser_step(analyser, &error) == SOURCE_RECORD)
		continue;
	const struct profile *profile = analyser_profile(analyser);
	ck_assert_uint_eq(profile->samples, 14);
	for (size_t index = 0; index < COUNT_OF(LOADS); index++)
		expect_totals(totals_of(profile, LOADS[index].data_source, 0), LOADS[index].totals);
	analyser_free(analyser);
	source->close(source);
}

static char *public_recording(void)
{
	const char *const name = "pebs-load-latency-weight-struct-5.17.data";
	const char *folder = getenv("PTOP_RECORDINGS");
	return folder ? memory_format("%s/%s", folder, name)
		      : memory_format("%s/../shared/recordings/%s", getenv("PTOP_SOURCE"), name);
}

START_TEST(load_latencies_are_those_of_perf_and_survive_a_copy)
{
	AUTO_FREE char *original = public_recording();
	const int file = memfd_create("copy", 0);
	AUTO_FREE char *copy = memory_format("/proc/self/fd/%d", file);
	struct error error;
	struct sink *sink = writer_open(&(struct writer_options){.path = copy}, &error);
	ck_assert_msg(sink, "%s", error.message);
	expect_load_latencies(original, sink);
	ck_assert(sink->close(sink, &error));
	expect_load_latencies(copy, NULL);
	close(file);
}
END_TEST

void unit_add_tests(TCase *tests)
{
	tcase_add_test(tests, merged_samples_keep_their_total_weights);
	tcase_add_test(tests, a_digest_keeps_the_total_weights);
	tcase_add_test(tests, countless_data_sources_stay_within_the_budget);
	tcase_add_test(tests, samples_without_weights_take_no_room_for_them);
	AUTO_FREE char *recording = public_recording();
	if (!access(recording, R_OK))
		tcase_add_test(tests, load_latencies_are_those_of_perf_and_survive_a_copy);
	else
		printf("Skipped the load latencies: %s is absent.\n", recording);
}
