#include <stdlib.h>

#include "demo.h"

enum {
	ROW_BYTES = 1 << 12,
	KEYS = 2048
};

static volatile uint8_t row[ROW_BYTES];
static uint64_t keys[KEYS];

INLINED uint64_t mix_byte(uint64_t hash, uint8_t byte)
{
	const uint64_t modulus = 1000003 + byte;
	return (hash + 1) % modulus * 33 % modulus * 35 % modulus * 37 % modulus;
}

DISTINCT static uint64_t parse_row(uint64_t seed)
{
	uint64_t hash = seed;
	for (size_t index = 0; index < ROW_BYTES; index++)
		hash = mix_byte(hash, row[index]);
	return hash;
}

DISTINCT static void read_table(void)
{
	FOR_CPU_SECONDS(0.012)
		keys[0] = parse_row(keys[0] + 1);
}

DISTINCT static void replay_log(void)
{
	FOR_CPU_SECONDS(0.004)
		keys[1] = parse_row(keys[1] + 1);
}

DISTINCT static int compare_keys(const void *first, const void *second)
{
	const uint64_t left = *(const uint64_t *)first;
	const uint64_t right = *(const uint64_t *)second;
	return (left > right) - (left < right);
}

DISTINCT static void sort_rows(void)
{
	FOR_CPU_SECONDS(0.003) {
		for (size_t index = 0; index < KEYS; index++)
			keys[index] = (keys[index] + index) * 0x9e3779b97f4a7c15;
		qsort(keys, KEYS, sizeof *keys, compare_keys);
	}
}

DISTINCT static void build_index(void)
{
	FOR_CPU_SECONDS(0.005)
		keys[2] = churn(keys[2], 50000);
}

DISTINCT static void compress_block(void)
{
	FOR_CPU_SECONDS(0.005)
		keys[3] = churn(keys[3], 60000);
}

DISTINCT void load_batch(bool compressing)
{
	read_table();
	replay_log();
	sort_rows();
	if (compressing)
		compress_block();
	else
		build_index();
}
