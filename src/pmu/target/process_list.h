/* Lists the processes in /proc, and follows their CPU use from one listing to the next. */
#pragma once

#include "core/base/map.h"
#include "core/base/process_table.h"

/* All zeroes is a list that has not been read. */
struct process_list {
	uint64_t read_ns;
	struct map cpu_ns; /* From a pid to its CPU time so far, plus one. */
	struct process_table table;
};

/* Appends every process but this one. The first listing has each one's CPU use over its life. */
void process_list_read(struct process_list *list, struct process_table *table);
void process_list_deinit(struct process_list *list);
