/* What to give up after a refused open, in order. */
#include <errno.h>
#include <stdio.h>

#include "pmu/events/negotiate.h"

/* Things that older kernels refuse, newest first. */
static const struct feature {
	const char *remedy;
	struct perf_event_attr bits;
} FEATURES[] = {
	{"do without the lost counter (Linux 6.0)", {.read_format = PERF_FORMAT_LOST}},
	{"do without build-ids (Linux 5.12)", {.build_id = 1}},
	{"do without code page sizes (Linux 5.11)", {.sample_type = PERF_SAMPLE_CODE_PAGE_SIZE}},
	{"do without data page sizes (Linux 5.11)", {.sample_type = PERF_SAMPLE_DATA_PAGE_SIZE}},
	{"do without context switches (Linux 4.3)", {.context_switch = 1}},
};

/* Sets or clears the bits of a feature, and returns whether that changed the attr. */
static bool set_feature(struct perf_event_attr *attr, const struct feature *feature, bool on)
{
	const struct perf_event_attr before = *attr;
	const uint8_t *bits = (const uint8_t *)&feature->bits;
	uint8_t *bytes = (uint8_t *)attr;
	for (size_t at = 0; at < sizeof *attr; at++)
		bytes[at] = (uint8_t)(on ? bytes[at] | bits[at] : bytes[at] & ~bits[at]);
	return memcmp(bytes, (const uint8_t *)&before, sizeof before) != 0;
}

static const char *lower_precision(struct event *event)
{
	if (!event->modifiers.most_precise)
		return NULL;
	if (event->attr.precise_ip) {
		event->attr.precise_ip--;
		return "lower precise_ip";
	}
	/* Precision was not the cause, so restore it before the next step is tried. */
	event->attr.precise_ip = 3;
	return NULL;
}

static const char *drop_feature(const struct kernel *kernel, struct event *event, int cause)
{
	for (size_t index = 0; cause == EINVAL && index < COUNT_OF(FEATURES); index++) {
		struct perf_event_attr without = event->attr;
		struct perf_event_attr alone = kernel_idle_event();
		set_feature(&alone, &FEATURES[index], true);
		/* EINVAL has many causes, so a feature goes only if it is refused alone too. */
		if (set_feature(&without, &FEATURES[index], false) &&
		    !kernel_accepts(kernel, &alone, 0, -1) && errno == EINVAL) {
			event->attr = without;
			return FEATURES[index].remedy;
		}
	}
	return NULL;
}

static const char *lower_rate(const struct kernel *kernel, struct event *event, int cause)
{
	if (cause != EINVAL || !event->attr.freq)
		return NULL;
	const uint64_t limit_hz =
		(uint64_t)kernel_setting(kernel, "perf_event_max_sample_rate", -1);
	if (event->attr.sample_freq <= limit_hz)
		return NULL;
	event->attr.sample_freq = limit_hz;
	return "lower the rate to perf_event_max_sample_rate";
}

static const char *exclude_kernel(struct event *event, int cause)
{
	if ((cause != EACCES && cause != EPERM) || event->attr.exclude_kernel ||
	    event->modifiers.has['k'] || event_waits(event))
		return NULL;
	event->attr.exclude_kernel = event->attr.exclude_hv = 1;
	event->attr.exclude_callchain_kernel = 1;
	return "user space only";
}

/* Apple's PMU cannot count in guests and insists on being told so. AMD's IBS refuses that flag,
 * which is why it is not there from the start. */
static const char *exclude_guests(const struct negotiation *negotiation, struct event *event,
				  int cause)
{
	struct perf_event_attr attr = event_attr(event, 0);
	if (cause != EOPNOTSUPP || attr.exclude_guest || event->modifiers.has['G'])
		return NULL;
	attr.exclude_guest = 1;
	attr.precise_ip = event->modifiers.precision & 3U;
	if (!kernel_accepts(negotiation->kernel, &attr, negotiation->tid,
			    sysfs_first_cpu(&negotiation->cpus, &event->encodings[0].cpus)))
		return NULL;
	event->attr.exclude_guest = 1;
	return "leave out guests";
}

static const char *use_timer(struct event *event, int cause)
{
	const bool unsupported = cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV ||
				 cause == ENXIO || cause == EINVAL || cause == EBUSY;
	if (!unsupported || !event_is_cycles(event) || event->modifiers.precision)
		return NULL;
	event->encodings[0] = encoding_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	event->encoding_count = 1;
	event->modifiers.most_precise = false;
	event->attr.precise_ip = 0;
	if (!event->labelled)
		snprintf(event->name, sizeof event->name, "cpu-clock");
	return "timer in place of cycles";
}

const char *fallback_next(const struct negotiation *negotiation, struct event *event, int cause)
{
	const char *remedy = lower_precision(event);
	remedy = remedy ?: drop_feature(negotiation->kernel, event, cause);
	remedy = remedy ?: lower_rate(negotiation->kernel, event, cause);
	remedy = remedy ?: exclude_kernel(event, cause);
	remedy = remedy ?: exclude_guests(negotiation, event, cause);
	return remedy ?: use_timer(event, cause);
}
