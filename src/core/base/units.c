#include "core/base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "core/base/memory.h"

static const struct label NOT_MEASURED = {"unknown"};

struct label label_of(const char *format, ...)
{
	struct label label;
	FORMAT_INTO(label.text, format);
	return label;
}

struct label units_count(uint64_t count)
{
	if (count == UNKNOWN)
		return NOT_MEASURED;
	const struct label digits = label_of("%" PRIu64, count);
	const size_t length = strlen(digits.text);
	struct label grouped = {0};
	for (size_t index = 0, used = 0; index < length; index++) {
		if (index && (length - index) % 3 == 0)
			grouped.text[used++] = ',';
		grouped.text[used++] = digits.text[index];
	}
	return grouped;
}

static const char SIZE_PREFIXES[] = "KMGTPE";

struct label units_bytes(uint64_t bytes)
{
	if (bytes == UNKNOWN)
		return NOT_MEASURED;
	if (bytes < KIB)
		return label_of("%" PRIu64 " B", bytes);
	const int power = (63 - __builtin_clzll(bytes)) / 10;
	const double value = ldexp((double)bytes, -10 * power);
	return label_of("%.*f %ciB", value < 10 && value > floor(value), value,
			SIZE_PREFIXES[power - 1]);
}

struct label units_page_size(uint64_t bytes)
{
	if (bytes < KIB || bytes == UNKNOWN)
		return label_of("?");
	const int power = (63 - __builtin_clzll(bytes)) / 10;
	return label_of("%" PRIu64 "%c", bytes >> (10 * power), SIZE_PREFIXES[power - 1]);
}

struct label units_duration(uint64_t ns)
{
	if (ns == UNKNOWN)
		return NOT_MEASURED;
	if (!ns)
		return label_of("0 ms");
	if (ns < NS_PER_US)
		return label_of("%" PRIu64 " ns", ns);
	if (ns < NS_PER_MS)
		return label_of("%.*f us", ns < 10 * NS_PER_US, (double)ns / NS_PER_US);
	if (ns < NS_PER_S)
		return label_of("%.*f ms", ns < 10 * NS_PER_MS, (double)ns / NS_PER_MS);
	return label_of("%.*f s", ns < 10 * NS_PER_S ? 2 : 1, (double)ns / NS_PER_S);
}

struct label units_clock(uint64_t ns)
{
	if (ns == UNKNOWN)
		return NOT_MEASURED;
	const uint64_t seconds = ns / NS_PER_S;
	if (seconds < 3600)
		return label_of("%02" PRIu64 ":%02" PRIu64, seconds / 60, seconds % 60);
	return label_of("%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, seconds / 3600, seconds / 60 % 60,
			seconds % 60);
}

struct label units_percent(double percent)
{
	return isnan(percent) ? NOT_MEASURED : label_of("%.1f %%", percent);
}

struct label units_part(double percent, int decimals)
{
	const double step = pow(10, -decimals);
	if (isnan(percent))
		return NOT_MEASURED;
	if (percent > 0 && percent < step)
		return label_of("<%.*f %%", decimals, step);
	return label_of("%.*f %%", decimals, percent < 100 ? fmin(percent, 100 - step) : percent);
}

double units_share(uint64_t part, uint64_t whole)
{
	return whole ? 100 * ((double)part / (double)whole) : (double)NAN;
}

uint64_t units_scale(uint64_t value, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((unsigned __int128)value * part / whole) : 0;
}

bool units_parse_count(const char *text, uint64_t *count)
{
	char *end = NULL;
	errno = 0;
	*count = strtoull(text, &end, 10);
	return isdigit((uint8_t)*text) && !*end && !errno;
}

/* Plain decimals only: strtod would also take signs, exponents, hex and "inf". */
static bool take_decimal(const char **text, double *value)
{
	const size_t length = strspn(*text, "0123456789.");
	char *end = NULL;
	*value = strtod(*text, &end);
	const bool plain = length && end == *text + length;
	*text += length;
	return plain;
}

static bool to_whole(double value, uint64_t *whole)
{
	if (value >= 0x1p62)
		return false;
	*whole = (uint64_t)llround(value);
	return true;
}

bool units_parse_bytes(const char *text, uint64_t *bytes)
{
	double value = 0;
	if (!take_decimal(&text, &value))
		return false;
	const char *prefix = *text ? strchr(SIZE_PREFIXES, toupper((uint8_t)*text)) : NULL;
	if (prefix) {
		value = ldexp(value, 10 * (int)(prefix - SIZE_PREFIXES + 1));
		text += 1 + (text[1] == 'i');
	}
	return (!*text || strcasecmp(text, "B") == 0) && to_whole(value, bytes);
}

bool units_parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} UNITS[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6}, {"s", 1e9},
		     {"m", 60e9}, {"h", 3600e9}, {"", 1e9}};
	double total = 0;
	do {
		double value = 0;
		if (!take_decimal(&text, &value))
			return false;
		size_t unit = 0;
		while (strncmp(text, UNITS[unit].name, strlen(UNITS[unit].name)) != 0)
			unit++;
		text += strlen(UNITS[unit].name);
		total += value * UNITS[unit].ns;
	} while (*text);
	return to_whole(total, ns);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time = {0};
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t clock_now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_date_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

uint64_t clock_thread_cpu_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t clock_process_cpu_ns(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}
