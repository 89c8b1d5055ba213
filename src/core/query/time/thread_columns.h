/* The columns of the tables of threads, processes and CPUs. */
#pragma once

#include "core/query/time/threads.h"

/* Its variant is the level. */
struct table threads_table(const struct thread_table *threads);
