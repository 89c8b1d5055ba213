#include "support/made_up.h"

#include <stdio.h>
#include <sys/mman.h>

#include "unit.h"

enum {
	PID = 7,
	CODE_START = 0x100000,
	FUNCTION_BYTES = 64
};

static struct record ptop_record(enum record_kind kind, uint64_t time_ns)
{
	struct record record = record_of(kind, time_ns);
	record.pid = record.tid = PID;
	record.event = 0;
	record.misc = PERF_RECORD_MISC_USER;
	return record;
}

void made_up_init(struct made_up *made_up, uint32_t function_count, uint64_t budget_bytes)
{
	struct profile *profile =
		profile_new(&(struct profile_options){.memory_budget_bytes = budget_bytes});
	*made_up = (struct made_up){.queries.profile = profile,
				    .function_count = function_count,
				    .sites = 2,
				    .step_ns = NS_PER_MS,
				    .seed = 1};
	struct record record = ptop_record(RECORD_RUN, 0);
	record.run =
		(struct run_record){.timed = true, .target = "", .host = "", .kernel_release = ""};
	profile_add(profile, &record);
	record = ptop_record(RECORD_MMAP, 0);
	record.mmap = (struct mmap_record){.start = CODE_START,
					   .length = (uint64_t)function_count * FUNCTION_BYTES,
					   .protection = PROT_EXEC,
					   .path = "[made up]"};
	profile_add(profile, &record);
	for (uint32_t function = 0; function < function_count; function++) {
		char name[16];
		snprintf(name, sizeof name, "f%u", function);
		record = ptop_record(RECORD_SYMBOL, 0);
		record.symbol = (struct symbol_record){CODE_START + function * FUNCTION_BYTES,
						       FUNCTION_BYTES, name, .named = true};
		profile_add(profile, &record);
	}
}

void made_up_deinit(struct made_up *made_up)
{
	queries_deinit(&made_up->queries);
	profile_free(made_up->queries.profile);
	ARRAY_FREE(&made_up->samples);
}

void made_up_add(struct made_up *made_up, size_t count)
{
	for (uint64_t *seed = &made_up->seed; count; count--) {
		struct plain_sample plain = {.time_ns = made_up->samples.count * made_up->step_ns};
		plain.depth = 2 + unit_random(seed) % (MADE_UP_DEPTH - 1);
		plain.period = 1 + unit_random(seed) % 1000;
		plain.cpu = (int32_t)(unit_random(seed) % 2);
		uint64_t chain[MADE_UP_DEPTH + 1] = {(uint64_t)PERF_CONTEXT_USER};
		/* Every stack starts at one place in f0. */
		for (uint32_t level = 0; level < plain.depth; level++) {
			plain.functions[level] =
				level ? unit_random(seed) % made_up->function_count : 0;
			chain[plain.depth - level] =
				CODE_START + plain.functions[level] * FUNCTION_BYTES + 8 +
				(level ? unit_random(seed) % made_up->sites : 0);
		}
		struct record record = ptop_record(RECORD_SAMPLE, plain.time_ns);
		record.cpu = plain.cpu;
		record.tid += made_up->exited_threads;
		record.sample = (struct sample_record){.ip = chain[1],
						       .period = plain.period,
						       .count = 1,
						       .chain = chain,
						       .chain_length = plain.depth + 1,
						       .end = STACK_COMPLETE};
		profile_add(made_up->queries.profile, &record);
		ARRAY_PUSH(&made_up->samples, plain);
	}
}

void made_up_replace_thread(struct made_up *made_up)
{
	struct record record = ptop_record(RECORD_EXIT, made_up->samples.count * made_up->step_ns);
	record.tid += made_up->exited_threads++;
	profile_add(made_up->queries.profile, &record);
}

uint32_t made_up_number(const char *name)
{
	return name[0] == 'f' ? (uint32_t)strtoul(name + 1, NULL, 10) : NO_ID;
}
