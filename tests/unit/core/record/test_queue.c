#include "core/base/memory.h"
#include "core/record/queue.h"
#include "unit.h"

static struct queue queue;

static struct record take(enum record_kind kind)
{
	struct record record;
	ck_assert_int_eq(queue_take(&queue, &record), SOURCE_RECORD);
	ck_assert_int_eq(record.kind, kind);
	return record;
}

static void start(bool keeps_order)
{
	struct error error;
	ck_assert(queue_init(&queue, 0, &error));
	queue.keeps_order = keeps_order;
}

START_TEST(records_come_by_time_or_as_they_went_in)
{
	for (int keeps_order = 0; keeps_order < 2; keeps_order++) {
		start(keeps_order);
		struct record record = record_of(RECORD_SWITCH, 20);
		record.context_switch.preempted = true;
		queue_push(&queue, LANE_SWITCHES, &record);
		record.time_ns = 10;
		queue_push(&queue, LANE_SWITCHES, &record);
		queue_publish(&queue, UINT64_MAX);
		ck_assert_uint_eq(take(RECORD_SWITCH).time_ns, keeps_order ? 20 : 10);
		ck_assert(take(RECORD_SWITCH).context_switch.preempted);
		ck_assert_int_eq(queue_take(&queue, &record), SOURCE_END);
		queue_deinit(&queue);
	}
}

START_TEST(a_record_keeps_no_pointer_of_its_producer)
{
	char text[] = "first";
	struct fallback_step step = {text, text, text};
	struct record event = record_of(RECORD_EVENT, 0);
	event.description =
		(struct event_record){.name = text, .fallbacks = &step, .fallback_count = 1};
	struct record symbol = record_of(RECORD_SYMBOL, 0);
	symbol.symbol = (struct symbol_record){.name = text, .aliases = text};
	start(true);
	queue_push(&queue, LANE_UNBOUNDED, &event);
	queue_push(&queue, LANE_UNBOUNDED, &symbol);
	queue_publish(&queue, 0);
	text[0] = 'X';
	step.remedy = NULL;
	event = take(RECORD_EVENT);
	ck_assert_str_eq(event.description.name, "first");
	ck_assert_str_eq(event.description.fallbacks->remedy, "first");
	symbol = take(RECORD_SYMBOL);
	ck_assert_str_eq(symbol.symbol.aliases, "first");
	ck_assert_ptr_null(symbol.symbol.source);
	queue_deinit(&queue);
}

START_TEST(records_of_any_size_come_whole)
{
	const size_t most = 2 * MIB;
	AUTO_FREE uint8_t *stack = memory_zeroed(most, 1);
	start(true);
	for (uint32_t size = (uint32_t)most; size; size = size * 2 / 3) {
		struct record sample = record_of(RECORD_SAMPLE, 0);
		sample.sample = (struct sample_record){.stack = memset(stack, (uint8_t)size, size),
						       .stack_bytes = size};
		ck_assert(queue_push(&queue, LANE_SAMPLES, &sample));
	}
	queue_publish(&queue, 0);
	for (uint32_t size = (uint32_t)most; size; size = size * 2 / 3) {
		const struct record sample = take(RECORD_SAMPLE);
		ck_assert_uint_eq(sample.sample.stack_bytes, size);
		ck_assert(!memcmp(sample.sample.stack, memset(stack, (uint8_t)size, size), size));
	}
	queue_deinit(&queue);
}

/* Rounds span several blocks, and the end of each has to wait for the next. Many times are equal.
 */
START_TEST(many_rings_are_merged_and_their_room_comes_back)
{
	enum {
		ROUNDS = 20,
		RINGS = 7,
		PER_RING = 2000
	};
	start(false);
	queue.lane_limits[LANE_SWITCHES] = 2 * MIB;
	struct record record = record_of(RECORD_SWITCH, 0);
	struct record last = record;
	int32_t taken = 0;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (uint64_t index = 0; index < (uint64_t)RINGS * PER_RING; index++) {
			const uint64_t step_ns = 1 + index / PER_RING;
			record.time_ns = round * PER_RING + index % PER_RING / step_ns * step_ns;
			record.tid++;
			ck_assert(queue_push(&queue, LANE_SWITCHES, &record));
		}
		const uint64_t complete_ns =
			round + 1 < ROUNDS ? round * PER_RING + PER_RING / 2 : UINT64_MAX;
		queue_publish(&queue, complete_ns);
		for (struct record next; queue_take(&queue, &next) == SOURCE_RECORD; taken++) {
			ck_assert(next.time_ns <= complete_ns &&
				  (next.time_ns == last.time_ns ? next.tid > last.tid
								: next.time_ns > last.time_ns));
			last = next;
		}
	}
	ck_assert_int_eq(taken, record.tid + 1);
	queue_deinit(&queue);
}

UNIT_TESTS(records_come_by_time_or_as_they_went_in, a_record_keeps_no_pointer_of_its_producer,
	   records_of_any_size_come_whole, many_rings_are_merged_and_their_room_comes_back)
