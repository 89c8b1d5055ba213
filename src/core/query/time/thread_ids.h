/* Which row of a thread table a thread or a sample belongs to. Private to the table and its strips.
 */
#pragma once

#include "core/query/time/threads.h"

static inline uint32_t id_of_thread(const struct profile *profile, enum threads_level level,
				    uint32_t thread)
{
	return level == LEVEL_THREADS ? thread : profile->tasks.threads.items[thread].process;
}

static inline uint32_t id_of_entry(const struct profile *profile, enum threads_level level,
				   const struct entry *entry)
{
	const struct sample_context *context = history_context(&profile->history, entry);
	return level == LEVEL_CPUS ? (uint32_t)context->cpu
				   : id_of_thread(profile, level, context->thread);
}
