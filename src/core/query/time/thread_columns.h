/* The columns of the tables of threads, processes and CPUs. */
#pragma once

#include "core/query/time/gaps.h"
#include "core/query/time/threads.h"

/* "worker 4122", or a CPU's number. */
struct sentence thread_row_name(const struct thread_row *row);

/* Its variant is the level. */
struct table threads_table(const struct thread_table *threads);
