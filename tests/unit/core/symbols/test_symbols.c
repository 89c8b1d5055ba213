#include <sys/utsname.h>

#include "core/base/buffer.h"
#include "core/symbols/spans.h"
#include "support/mapping.h"

START_TEST(spans_sort_by_start_and_keep_the_order_of_equals)
{
	uint64_t seed = 1;
	for (unsigned bits = 1; bits <= 64; bits += 7) {
		struct spans spans = {0};
		for (size_t index = 0; index < 3000; index++)
			spans_add(&spans, unit_random(&seed) >> (64 - bits), 1, index);
		spans_sort(&spans);
		size_t misplaced = 0;
		for (const struct span *span = spans.items; span < ARRAY_LAST(&spans); span++)
			misplaced += span->start > span[1].start ||
				     (span->start == span[1].start && span->value >= span[1].value);
		ck_assert_uint_eq(misplaced, 0);
		ARRAY_FREE(&spans);
	}
}

START_TEST(an_index_does_not_change_the_rank_of_an_address)
{
	uint64_t seed = 1;
	for (unsigned bits = 1; bits <= 64; bits += 7) {
		struct spans spans = {0};
		/* Most lie close together, and a few far off. */
		for (size_t index = 0; index < 700; index++)
			spans_add(&spans,
				  5 + (unit_random(&seed) >> (64 - bits) >>
				       (index % 50 ? bits / 2 : 0)),
				  1, 0);
		spans_sort(&spans);
		const struct spans plain = spans;
		spans_index(&spans);
		ck_assert(spans.ranks.count);
		ARRAY_EACH(span, &spans)
			for (uint64_t address = span->start - 1; address != span->start + 2;
			     address++)
				ck_assert_uint_eq(spans_rank(&spans, address),
						  spans_rank(&plain, address));
		ck_assert_uint_eq(spans_rank(&spans, 0), spans_rank(&plain, 0));
		ck_assert_uint_eq(spans_rank(&spans, UINT64_MAX), spans.count);
		spans_deinit(&spans);
	}
}
END_TEST

START_TEST(names_are_demangled_without_parameters)
{
	static const char *const CASES[][2] = {
		{"_ZN6shapes6Circle4areaEd", "shapes::Circle::area"},
		{"_ZNSt6vectorIiSaIiEE9push_backERKi",
		 "std::vector<int, std::allocator<int> >::push_back"},
		{"_Z4workv.cold", "work"},
		{"_Znwm@plt", "operator new@plt"},
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"memcpy@GLIBC_2.2.5", "memcpy@GLIBC_2.2.5"},
		{"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
		{"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
		{"_RNvNtCs1234_7mycrate6parser4next", "mycrate::parser::next"},
		{"f", "f"},
		{"_Z", "_Z"},
		{"_Runtime", "_Runtime"},
		{"main.(*T).Run", "main.(*T).Run"},
	};
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		AUTO_FREE char *name = symbol_demangle(CASES[index][0]);
		ck_assert_str_eq(name, CASES[index][1]);
	}
}

START_TEST(a_name_that_doubles_at_each_step_loses_its_arguments)
{
	CLEANUP(buffer_deinit) struct buffer mangled = {0};
	buffer_append_text(&mangled, "_Z1fI1pIiiE");
	for (const char *step = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++)
		buffer_format(&mangled, "S0_IS%c_S%c_E", *step, *step);
	buffer_append_text(&mangled, "Evv");
	AUTO_FREE char *name = symbol_demangle(buffer_text(&mangled));
	ck_assert_str_eq(name, "f<…>");
}

START_TEST(lines_list_the_inlined_calls_innermost_first)
{
	struct binaries *binaries = live_binaries();
	struct binary *binary = binary_of(binaries, unit_workload("split"));
	struct symbol symbol;
	ck_assert(binary_symbol(binary, offset_of(binary, "sixty"), &symbol));
	size_t in_spin = 0;
	for (uint64_t offset = symbol.start; offset < symbol.start + symbol.size; offset++) {
		struct source_place places[4];
		const size_t count = binary_places(binary, offset, places, COUNT_OF(places));
		ck_assert_uint_ge(count, 1);
		ck_assert_str_eq(places[count - 1].function, "sixty");
		if (strcmp(places[0].function, "spin") != 0)
			continue;
		in_spin++;
		ck_assert_uint_eq(count, 3);
		ck_assert_str_eq(places[1].function, "burn");
		ck_assert_str_eq(strrchr(places[1].file, '/'), "/workload.h");
		ck_assert_str_eq(strrchr(places[2].file, '/'), "/split.c");
		ck_assert_int_eq(access(places[2].file, R_OK), 0);
		ck_assert_uint_eq(binary_places(binary, offset, places, 2), 2);
		ck_assert_str_eq(places[1].function, "sixty");
	}
	ck_assert_uint_gt(in_spin, 0);
	binaries_free(binaries);
}

static bool vdso_has_names(bool live, const char *release)
{
	struct binaries *binaries = binaries_new(&(struct binaries_options){.live = live});
	binaries_describe_run(binaries,
			      &(struct run_record){.host = "", .kernel_release = release});
	struct binary *binary = binary_of(binaries, "[vdso]");
	const bool named = offset_of(binary, "__vdso_clock_gettime") ||
			   offset_of(binary, "__kernel_clock_gettime");
	ck_assert(named == !binary_problem(binary));
	binaries_free(binaries);
	return named;
}

START_TEST(the_vdso_is_named_only_for_this_kernel)
{
	struct utsname here;
	uname(&here);
	ck_assert(vdso_has_names(true, ""));
	ck_assert(vdso_has_names(false, here.release));
	ck_assert(!vdso_has_names(false, "2.6.32"));
}

UNIT_TESTS(spans_sort_by_start_and_keep_the_order_of_equals,
	   an_index_does_not_change_the_rank_of_an_address, names_are_demangled_without_parameters,
	   a_name_that_doubles_at_each_step_loses_its_arguments,
	   lines_list_the_inlined_calls_innermost_first, the_vdso_is_named_only_for_this_kernel)
