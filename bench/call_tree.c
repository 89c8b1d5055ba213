/* call_tree CPU_SECONDS: sixteen functions that call one another along 4,096 paths. */
#include "../tests/workloads/workload.h"

enum {
	DEPTH = 20,
	PATHS = 4096
};

typedef void step_function(uint64_t path, uint32_t depth);
static step_function *const STEPS[16];

#define STEP(name)                                                                                 \
	DISTINCT static void name(uint64_t path, uint32_t depth)                                   \
	{                                                                                          \
		spin(depth ? 20 : 2000);                                                           \
		if (depth)                                                                         \
			STEPS[path >> 60](path << 3, depth - 1);                                   \
	}

/* clang-format off */
STEP(accept_client) STEP(parse_query) STEP(plan_query) STEP(scan_table)
STEP(probe_index) STEP(join_rows) STEP(sort_rows) STEP(hash_key)
STEP(read_page) STEP(write_page) STEP(lock_row) STEP(log_change)
STEP(encode_row) STEP(decode_row) STEP(send_reply) STEP(free_plan)

static step_function *const STEPS[16] = {
	accept_client, parse_query, plan_query, scan_table,
	probe_index, join_rows, sort_rows, hash_key,
	read_page, write_page, lock_row, log_change,
	encode_row, decode_row, send_reply, free_plan,
};
/* clang-format on */

int main(int count, char **arguments)
{
	const double seconds = seconds_argument(count, arguments, 1);
	while (cpu_seconds() < seconds)
		for (uint64_t path = 1; path <= PATHS; path++)
			accept_client(path * 0x9e3779b97f4a7c15, DEPTH);
	return 0;
}
