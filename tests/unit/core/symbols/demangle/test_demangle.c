#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/symbols/demangle/demangle.h"
#include "unit.h"

#define BUFFER CLEANUP(buffer_deinit) struct buffer

static void expect_name(const char *symbol, const char *wanted)
{
	AUTO_FREE char *name = symbol_demangle(symbol);
	ck_assert_msg(!strcmp(name, wanted), "%.200s is not %.200s", name, wanted);
}

static void repeat(struct buffer *out, const char *text, size_t count)
{
	while (count--)
		buffer_append_text(out, text);
}

START_TEST(names_in_any_script_and_with_any_suffix)
{
	static const char *const CASES[][2] = {
		{"_ZN3表6計算Ei", "表::計算"},
		{"_ZN3app14_$u8a08$$u7b9717h0123456789abcdefE", "app::計$u7b97"},
		{"_ZN3app15_$u8a08$$u7b97$17h0123456789abcdefE.llvm.81", "app::計算"},
		{"_ZN47_$LT$app..Gr$uf6$$udf$e$u20$as$u20$app..Sum$GT$3sum17h0123456789abcdefE",
		 "<app::Größe as app::Sum>::sum"},
		{"_ZN22fn$LP$$RP$$u20$.$GT$u82go17h0123456789abcdefE", "fn() ->u8::go"},
		{"_ZN3app9_$u20000$17h0123456789abcdefE", "app::𠀀"},
		{"_RNvCs1_3appu8gdel_5qa.llvm.81", "app::gödel"},
		{"_RNvCs1_3appu9_80aaaon3h", "app::задача"},
		{"_Z4worki.llvm.81", "work"},
		{"_Z4worki.__uniq.123.cold.1", "work"},
		{"_ZN1AC2IiTnNSt9enable_ifILb1EvE4typeELi0EEEOT_", "A::A<…>"},
		{"_Z3sumITkSt8integraliEvT_", "sum<…>"},
		{"_ZN2ns3sumIiQ5SmallIT_EEEvS2_", "ns::sum<…>"},
		{"_ZZ3sumITnPvLS0_0EEvvENKUlvE_clEv", "sum<…>::{lambda()#1}::operator()"},
	};
	for (size_t index = 0; index < COUNT_OF(CASES); index++)
		expect_name(CASES[index][0], CASES[index][1]);
}
END_TEST

START_TEST(long_names_are_whole_as_far_as_libiberty_follows)
{
	static const size_t COUNTS[] = {100, 900, 50000};
	for (size_t index = 0; index < COUNT_OF(COUNTS); index++) {
		BUFFER symbol = {0};
		BUFFER wanted = {0};
		buffer_append_text(&symbol, "_ZN6engineI");
		repeat(&symbol, "11long_option", COUNTS[index]);
		buffer_append_text(&symbol, "E6crunchEv");
		buffer_append_text(&wanted, "engine<");
		if (COUNTS[index] < 1000)
			repeat(&wanted, "long_option, ", COUNTS[index] - 1);
		buffer_format(&wanted, "%s>::crunch", COUNTS[index] < 1000 ? "long_option" : "…");
		expect_name(buffer_text(&symbol), buffer_text(&wanted));
	}
}
END_TEST

START_TEST(deep_names_do_not_exhaust_the_stack)
{
	BUFFER nested = {0};
	buffer_append_text(&nested, "_ZN1aI");
	repeat(&nested, "1bI", 100000);
	repeat(&nested, "i", 1);
	repeat(&nested, "E", 100001);
	buffer_append_text(&nested, "3runEv");
	expect_name(buffer_text(&nested), "a<…>::run");

	static const char *const ENDLESS[][2] = {{"_Z1fI", "P"}, {"_Z1fI", "J"},      {"_Z", "Z"},
						 {"_Z1fI", "F"}, {"_Z1fIX", "ng"},    {"_R", "N"},
						 {"_RI", "I"},   {"_Z1fI", "1aIRT_E"}};
	for (size_t index = 0; index < COUNT_OF(ENDLESS); index++) {
		BUFFER symbol = {0};
		buffer_append_text(&symbol, ENDLESS[index][0]);
		repeat(&symbol, ENDLESS[index][1], 100000);
		expect_name(buffer_text(&symbol), buffer_text(&symbol));
	}
}
END_TEST

/* libiberty looks for a pack through a type that doubles at each step, and prints nothing. */
START_TEST(a_name_that_would_take_for_ever_is_given_up)
{
	BUFFER symbol = {0};
	buffer_append_text(&symbol, "_Z1fIDpFv1pIiiE");
	for (const char *step = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++)
		buffer_format(&symbol, "S0_IS%c_S%c_S%c_E", *step, *step, *step);
	buffer_append_text(&symbol, "EEvv");
	expect_name(buffer_text(&symbol), buffer_text(&symbol));
}
END_TEST

UNIT_TESTS(names_in_any_script_and_with_any_suffix,
	   long_names_are_whole_as_far_as_libiberty_follows, deep_names_do_not_exhaust_the_stack,
	   a_name_that_would_take_for_ever_is_given_up)
