#include "pmu/cost/prices.h"

#include "core/base/log.h"
#include "core/base/thread.h"
#include "pmu/cost/calibrate.h"

enum {
	/* ptop's own start can disturb one measurement by half. */
	FIRST_MEASUREMENTS = 3,
	FIRST_PAUSE_MS = 250,
	/* The pause doubles up to half a minute. */
	MOST_DOUBLINGS = 7,
};

void prices_init(struct prices *prices, const struct kernel *kernel, bool patched,
		 const event_list *events)
{
	*prices = (struct prices){.kernel = kernel, .patched = patched};
	ARRAY_EXTEND(&prices->events, events->count);
	for (size_t number = 0; number < events->count; number++) {
		prices->events.items[number].event = events->items[number];
		prices->events.items[number].price.ns = UNKNOWN;
		prices->events.items[number].untimed.ns = UNKNOWN;
	}
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
		prices->operations[operation].ns = UNKNOWN;
}

void prices_deinit(struct prices *prices)
{
	prices_wait(prices);
	ARRAY_FREE(&prices->events);
	ARRAY_FREE(&prices->target.columns);
}

bool prices_add_operations(struct prices *prices, const struct attachment *tracking,
			   const struct attachment *sampling, const struct perf_event_attr *guard)
{
	if (prices->measuring)
		return false;
	ARRAY_EACH(column, &tracking->columns)
		ARRAY_PUSH(&prices->target.columns, *column);
	ARRAY_EACH(column, &sampling->columns)
		ARRAY_PUSH(&prices->target.columns, *column);
	prices->target.guard = *guard;
	prices->due_ns = prices->rounds = 0;
	return true;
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

static void add_measurement(struct price *price, uint64_t ns)
{
	if (ns != UNKNOWN)
		price->measured_ns[price->measured_count++ % PRICE_MEASUREMENTS] = ns;
}

static void measure_sample(const struct prices *prices, struct sample_price *sample)
{
	struct price *price = &sample->price;
	for (size_t times = price->measured_count ? 1 : FIRST_MEASUREMENTS; times--;) {
		const struct sample_cost cost =
			calibrate_sample(prices->kernel, &sample->event, prices->patched);
		add_measurement(price, cost.whole_ns);
		add_measurement(&sample->untimed, cost.untimed_ns);
	}
	sample->untimed.ns = steady_ns(&sample->untimed);
	price->ns = steady_ns(price);
	log_line("cost: %s: time for one sample: %s", sample->event.name,
		 units_duration(price->ns).text);
}

static void measure_operations(struct prices *prices)
{
	static const char *const NAMES[OPERATION_COUNT] = {"switch", "handover", "birth",
							   "mapping"};
	for (size_t times = prices->operations->measured_count ? 1 : FIRST_MEASUREMENTS; times--;) {
		uint64_t ns[OPERATION_COUNT];
		calibrate_tasks(prices->kernel, &prices->target, ns);
		for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
			add_measurement(&prices->operations[operation], ns[operation]);
	}
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++) {
		struct price *price = &prices->operations[operation];
		price->ns = steady_ns(price);
		log_line("cost: time for one %s with %zu events: %s", NAMES[operation],
			 prices->target.columns.count, units_duration(price->ns).text);
	}
}

static bool is_tracepoint(const struct sample_price *sample)
{
	return sample->event.encodings[0].type == PERF_TYPE_TRACEPOINT;
}

static void *measure_all(void *context)
{
	struct prices *prices = context;
	ARRAY_EACH(sample, &prices->events) {
		/* They all cost the same, and a wildcard can name hundreds. */
		if (sample > prices->events.items && is_tracepoint(sample) &&
		    is_tracepoint(sample - 1)) {
			sample->untimed.ns = sample[-1].untimed.ns;
			sample->price.ns = sample[-1].price.ns;
		} else {
			measure_sample(prices, sample);
		}
	}
	if (prices->target.columns.count)
		measure_operations(prices);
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
