#include "core/record/order.h"
#include "unit.h"

enum {
	RINGS = 4,
	ROUNDS = 50
};

static uint64_t take_all(struct order *order, uint64_t *last_ns)
{
	uint64_t count = 0;
	for (struct order_item item; order_take(order, &item); count++) {
		ck_assert_uint_ge(item.time_ns, *last_ns);
		ck_assert_uint_eq(*(const uint64_t *)item.bytes, item.time_ns);
		*last_ns = item.time_ns;
	}
	return count;
}

/* The rings go on filling while they are visited, so a round ends unevenly. */
START_TEST(rings_come_out_in_order_of_time)
{
	uint64_t seed = 1;
	struct order order = {0};
	ARRAY(uint64_t) rings[RINGS] = {0};
	uint64_t now_ns = 0;
	uint64_t last_ns = 0;
	uint64_t added = 0;
	uint64_t taken = 0;
	for (size_t visit = 0; visit < RINGS * ROUNDS; visit++) {
		for (uint64_t count = unit_random(&seed) % 20; count; count--) {
			const size_t ring = unit_random(&seed) % RINGS;
			ARRAY_PUSH(&rings[ring], now_ns += unit_random(&seed) % 3);
		}
		ARRAY_EACH(time_ns, &rings[visit % RINGS])
			order_copy(&order, *time_ns, cursor_over(time_ns, sizeof *time_ns));
		added += rings[visit % RINGS].count;
		rings[visit % RINGS].count = 0;
		if (visit % RINGS == RINGS - 1)
			order_end_round(&order);
		taken += take_all(&order, &last_ns);
	}
	ck_assert_uint_gt(taken, added * 9 / 10);
	order.released_ns = UINT64_MAX;
	ck_assert_uint_eq(taken + take_all(&order, &last_ns), added);
	ck_assert_uint_eq(order.owned_bytes, 0);
	order_deinit(&order);
	for (size_t ring = 0; ring < RINGS; ring++)
		ARRAY_FREE(&rings[ring]);
}

START_TEST(equal_times_keep_their_order_and_wait_for_two_rounds)
{
	struct order order = {0};
	struct order_item item;
	static const char records[100];
	for (size_t index = 0; index < sizeof records; index++)
		order_borrow(&order, 7, cursor_over(&records[index], 1));
	order_end_round(&order);
	ck_assert(!order_take(&order, &item));
	order_end_round(&order);
	for (size_t index = 0; index < sizeof records; index++) {
		ck_assert(order_take(&order, &item));
		ck_assert_ptr_eq(item.bytes, &records[index]);
	}
	order_deinit(&order);
}

UNIT_TESTS(rings_come_out_in_order_of_time, equal_times_keep_their_order_and_wait_for_two_rounds)
