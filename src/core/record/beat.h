/* A live run's threads hand their work on at each whole second of the clock, and the screens
 * refresh just after that. Waking with cold caches costs a thread as much as a few hundred samples,
 * and in this way each can wake once a second and the screens still show the latest. */
#pragma once

#include "core/base/units.h"

#define BEAT_NS NS_PER_S
/* A run is this old before it keeps to the beat. */
#define BEAT_SETTLING_NS (2 * NS_PER_S)
/* What the threads are given to pass a beat's records along. */
#define BEAT_RELAY_NS (40 * NS_PER_MS)

/* The first multiple of the interval after a time. */
static inline uint64_t beat_after(uint64_t time_ns, uint64_t interval_ns)
{
	return time_ns - time_ns % interval_ns + interval_ns;
}
