/* The processes that run on this machine, as the picker shows them. */
#pragma once

#include <stdint.h>

#include "core/base/array.h"

struct process_row {
	int32_t pid;
	uint32_t threads;
	double cpu_percent; /* 100 is one core. */
	uint64_t memory_bytes;
	bool allowed; /* This user may profile it. */
	char user[32];
	char name[32];
	char command[256];
};

struct process_table {
	ARRAY(struct process_row) processes;
};
