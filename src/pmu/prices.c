#include "pmu/prices.h"

#include "core/base/log.h"
#include "core/base/thread.h"
#include "pmu/calibrate.h"

enum {
	/* ptop's own start can disturb one measurement by half. */
	FIRST_MEASUREMENTS = 3,
	FIRST_PAUSE_MS = 250,
	/* The pause doubles up to half a minute. */
	MOST_DOUBLINGS = 7,
};

void prices_init(struct prices *prices, const struct kernel *kernel, const event_list *events)
{
	*prices = (struct prices){.kernel = kernel};
	ARRAY_EXTEND(&prices->events, events->count);
	for (size_t number = 0; number < events->count; number++) {
		prices->events.items[number].event = events->items[number];
		prices->events.items[number].sample_ns = UNKNOWN;
	}
}

void prices_deinit(struct prices *prices)
{
	prices_wait(prices);
	ARRAY_FREE(&prices->events);
}

/* The mean, without the highest and the lowest if that leaves any. */
static uint64_t steady_ns(const struct price *price)
{
	const size_t count = MIN(price->measured_count, PRICE_MEASUREMENTS);
	uint64_t total_ns = 0;
	uint64_t lowest_ns = UINT64_MAX;
	uint64_t highest_ns = 0;
	for (size_t index = 0; index < count; index++) {
		total_ns += price->measured_ns[index];
		lowest_ns = MIN(lowest_ns, price->measured_ns[index]);
		highest_ns = MAX(highest_ns, price->measured_ns[index]);
	}
	if (count > 2)
		return (total_ns - lowest_ns - highest_ns) / (count - 2);
	return count ? total_ns / count : UNKNOWN;
}

static void measure(const struct kernel *kernel, struct price *price, size_t times)
{
	while (times--) {
		const uint64_t sample_ns = calibrate_sample_ns(kernel, &price->event);
		if (sample_ns != UNKNOWN)
			price->measured_ns[price->measured_count++ % PRICE_MEASUREMENTS] =
				sample_ns;
	}
	price->sample_ns = steady_ns(price);
	log_line("cost: %s: time for one sample: %s", price->event.name,
		 units_duration(price->sample_ns).text);
}

static bool is_tracepoint(const struct price *price)
{
	return price->event.encodings[0].type == PERF_TYPE_TRACEPOINT;
}

static void *measure_all(void *context)
{
	struct prices *prices = context;
	ARRAY_EACH(price, &prices->events) {
		/* They all cost the same, and a wildcard can name hundreds. */
		if (price > prices->events.items && is_tracepoint(price) &&
		    is_tracepoint(price - 1))
			price->sample_ns = price[-1].sample_ns;
		else
			measure(prices->kernel, price,
				price->measured_count ? 1 : FIRST_MEASUREMENTS);
	}
	prices->measuring = false;
	return NULL;
}

void prices_renew(struct prices *prices)
{
	const uint64_t now_ns = clock_now_ns();
	if (now_ns < prices->due_ns || prices->measuring)
		return;
	prices_wait(prices);
	prices->due_ns =
		now_ns + (FIRST_PAUSE_MS * NS_PER_MS << MIN(prices->rounds, MOST_DOUBLINGS));
	prices->rounds++;
	prices->measuring = true;
	struct error ignored;
	prices->has_thread =
		thread_start(&prices->thread, "ptop-calibrate", measure_all, prices, &ignored);
	if (!prices->has_thread)
		prices->measuring = false;
}

void prices_wait(struct prices *prices)
{
	if (prices->has_thread)
		pthread_join(prices->thread, NULL);
	prices->has_thread = false;
}
