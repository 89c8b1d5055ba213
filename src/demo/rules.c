#include <stddef.h>

#include "demo.h"

/* Each rule is tiny and has 4 KiB to itself, as hot code has among the cold code of a large
 * program. */
#define DEFINE_RULE(number)                                                                        \
	__attribute__((aligned(4096))) DISTINCT static uint64_t rule_##number(uint64_t value)      \
	{                                                                                          \
		return churn(value + 0x##number, 400);                                             \
	}
#define LIST_RULE(number) rule_##number,

/* clang-format off */
#define SIXTEEN(each, high) \
	each(high##0) each(high##1) each(high##2) each(high##3) each(high##4) each(high##5) \
	each(high##6) each(high##7) each(high##8) each(high##9) each(high##a) each(high##b) \
	each(high##c) each(high##d) each(high##e) each(high##f)
#define ALL_RULES(each) \
	SIXTEEN(each, 0) SIXTEEN(each, 1) SIXTEEN(each, 2) SIXTEEN(each, 3) SIXTEEN(each, 4) \
	SIXTEEN(each, 5) SIXTEEN(each, 6) SIXTEEN(each, 7) SIXTEEN(each, 8) SIXTEEN(each, 9) \
	SIXTEEN(each, a) SIXTEEN(each, b) SIXTEEN(each, c) SIXTEEN(each, d) SIXTEEN(each, e) \
	SIXTEEN(each, f)
/* clang-format on */

ALL_RULES(DEFINE_RULE)

static uint64_t (*const RULES[])(uint64_t) = {ALL_RULES(LIST_RULE)};

DISTINCT void apply_rules(void)
{
	uint64_t value = 0;
	FOR_CPU_SECONDS(0.036) {
		for (size_t rule = 0; rule < sizeof RULES / sizeof *RULES; rule++) {
			/* Some rules match far more often than others. */
			for (size_t match = rule % 37 < 3 ? 6 : 1; match; match--)
				value = RULES[rule](value);
		}
	}
}
