/* Quantities as people write and read them. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

/* A count, time or size that was not measured. A double that was not measured is NAN. */
#define UNKNOWN UINT64_MAX

/* Returned by value, so `units_count(n).text` can be an argument. It lasts until the `;`. */
struct label {
	char text[32];
};

PRINTF_LIKE(1) struct label label_of(const char *format, ...);

/* These give ASCII, and "unknown" for UNKNOWN or NAN. */
struct label units_count(uint64_t count);     /* 18,702 */
struct label units_bytes(uint64_t bytes);     /* 5.6 MiB */
struct label units_page_size(uint64_t bytes); /* 4K, 2M, 1G; ? for 0 */
struct label units_duration(uint64_t ns);     /* 3.1 us, 250 ms, 16.2 s */
struct label units_clock(uint64_t ns);        /* 00:42, 1:02:03 */
struct label units_percent(double percent);   /* 21.4 % */

/* For a share where all and none have a meaning of their own, so that nothing else rounds to them:
 * 99.97 is "99.9 %", and 0.02 is "<0.1 %". */
struct label units_part(double percent, int decimals);

/* NAN if `whole` is 0. */
double units_share(uint64_t part, uint64_t whole);

/* value * part / whole, rounded down, with no overflow on the way. 0 if `whole` is 0. */
uint64_t units_scale(uint64_t value, uint64_t part, uint64_t whole);

bool units_parse_count(const char *text, uint64_t *count); /* 4000 */
bool units_parse_bytes(const char *text, uint64_t *bytes); /* 512, 64K, 1.5MiB */
bool units_parse_duration(const char *text, uint64_t *ns); /* 2, 0.5, 500ms, 1m30s */

uint64_t clock_now_ns(void);  /* CLOCK_MONOTONIC, the clock of live records. */
uint64_t clock_date_ns(void); /* Since 1970. */
uint64_t clock_thread_cpu_ns(void);
uint64_t clock_process_cpu_ns(void);
