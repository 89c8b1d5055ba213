#include "core/base/names/short_names.h"
#include "core/base/text.h"
#include "unit.h"

#define VECTOR "std::vector<int, std::allocator<int> >"

START_TEST(long_names_lose_what_matters_least)
{
	static const char METHOD[] = "db::Table<std::pair<int, long> >::insert(Row const&) const";
	static const struct {
		const char *name;
		size_t columns;
		const char *shortened;
	} CASES[] = {
		{METHOD, 80, METHOD},
		{METHOD, 50, "db::Table<std::pair<int, long> >::insert(…) const"},
		{METHOD, 30, "db::Table<…>::insert(…) const"},
		{METHOD, 20, "Table::insert const"},
		{"db::Table<long, long>::insert", 3, "insert"},
		{"(anonymous namespace)::Less::operator()(int, int)", 18, "Less::operator()"},
		{"std::operator<< <char>(std::ostream&, char)", 25, "std::operator<< <char>(…)"},
		{"<alloc::vec::Vec<T> as core::ops::Drop>::drop", 12, "Vec::drop"},
		{"core::ptr::drop_in_place::<alloc::string::String>", 30,
		 "core::ptr::drop_in_place::<…>"},
		{"core::ptr::drop_in_place::<alloc::string::String>", 13, "drop_in_place"},
		{"app::apply::<fn(u8) -> u8>::run", 20, "app::apply::<…>::run"},
		{"<<a::B as c::D>::new::{closure#1} as e::F>::call", 26,
		 "B::new::{closure#1}::call"},
		{"app::server::run::{{closure}}", 10, "run::{{closure}}"},
		{"JS:*render /srv/app/page.js:10", 24, "JS:*render page.js:10"},
		{"py::render:/srv/app/page.py", 10, "render:/srv/app/page.py"},
		{"example.org/app/store.(*DB).Get", 20, "store.(*DB).Get"},
		{"std::operator< <char, std::allocator<char> >", 14, "std::operator<"},
		{"db::ByKey::operator()", 12, "ByKey::operator()"},
		{"db::Row::operator " VECTOR, 24, "operator std::vector"},
		{"sort<&db::Row::operator<, " VECTOR " >::run", 14, "sort<…>::run"},
		{"pick<((1)>(2)), " VECTOR " >", 10, "pick<…>"},
		{"db::name[abi:cxx11]", 10, "db::name"},
		{"表::計算<" VECTOR " >", 11, "表::計算<…>"},
		{"__libc_start_main@@GLIBC_2.34", 20, "__libc_start_main"},
		{"add@Parser.c", 8, "add@Parser.c"},
		{"add@lexer/util.c", 8, "add@lexer/util.c"},
		{"memcpy@plt", 8, "memcpy@plt"},
		{"cc1plus+0x41ba90", 10, "0x41ba90"},
		{"unbalanced<(", 4, "unbalanced<("},
	};
	CLEANUP(buffer_deinit) struct buffer out = {0};
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		names_shorten(CASES[index].name, CASES[index].columns, &out);
		ck_assert_str_eq(buffer_text(&out), CASES[index].shortened);
		ck_assert_msg(names_abbreviates(buffer_text(&out), CASES[index].name), "%s",
			      buffer_text(&out));
	}
}
END_TEST

START_TEST(every_operator_is_kept)
{
	static const char *const SIGNS[] = {
		"+",   "-",  "*",   "/",  "%",  "^",    "&",      "|",       "~",  "!",
		"=",   "< ", ">",   "+=", "-=", "*=",   "/=",     "<< ",     ">>", "<<=",
		">>=", "==", "!=",  "<=", ">=", "&&",   "||",     "++",      "--", ",",
		"<=>", "->", "->*", "()", "[]", " new", " new[]", "\"\" _km"};
	CLEANUP(buffer_deinit) struct buffer out = {0};
	for (size_t index = 0; index < COUNT_OF(SIGNS); index++) {
		AUTO_FREE char *name = memory_format("m::operator%s<" VECTOR " >", SIGNS[index]);
		AUTO_FREE char *wanted = memory_format("m::operator%s<…>", SIGNS[index]);
		names_shorten(name, 24, &out);
		ck_assert_str_eq(buffer_text(&out), wanted);
	}
}
END_TEST

static void expect_pair(const char *first, const char *second, size_t columns, const char *wanted)
{
	CLEANUP(short_names_deinit) struct short_names names = {0};
	short_names_add(&names, first, columns);
	short_names_add(&names, second, columns);
	short_names_fit(&names);
	AUTO_FREE char *both =
		memory_format("%s  %s", short_names_text(&names, 0), short_names_text(&names, 1));
	ck_assert_str_eq(both, wanted);
}

START_TEST(names_keep_what_tells_them_apart)
{
	expect_pair("std::vector<db::Row, std::allocator<db::Row> >::push_back",
		    "std::vector<db::Key, std::allocator<db::Key> >::push_back", 32,
		    "std::vector<…Row…>::push_back  std::vector<…Key…>::push_back");
	expect_pair("work(int)", "work(" VECTOR " const&)", 20, "work(int)  work(…vector…)");
	expect_pair("front::lexer::detail::run", "back::lexer::detail::run", 14,
		    "front::…::run  back::…::run");
	expect_pair("<app::Matrix as core::fmt::Debug>::fmt",
		    "<app::Matrix as core::fmt::Display>::fmt", 26,
		    "Matrix as …Debug…::fmt  Matrix as …Display…::fmt");
	expect_pair("a_very_long_function_name", "a_very_long_function_name.cold", 16,
		    "a_very_long…name  a_very…name.cold");
	expect_pair("db::Table<" VECTOR " >::insert", "db::Table<" VECTOR " >::insert", 24,
		    "db::Table<…>::insert  db::Table<…>::insert");
}
END_TEST

static void append_random_name(struct buffer *name, uint64_t *seed)
{
	static const char *const PIECES[] = {
		"std::",    "vector", "<",        ">",  "(",     ")",
		", ",       "int",    "operator", "::", " as ",  "{",
		"計算",     "/",      " ",        "@",  "+0x",   "long_identifier_",
		"-",        "\x1b",   ".cold",    "…",  "[abi:", "\xff",
		"push_back"};
	for (uint64_t left = 1 + unit_random(seed) % 12; left; left--)
		buffer_append_text(name, PIECES[unit_random(seed) % COUNT_OF(PIECES)]);
}

START_TEST(different_names_fit_and_never_look_alike)
{
	enum {
		COUNT = 12
	};
	uint64_t seed = 12;
	for (size_t round = 0; round < 2000; round++) {
		const size_t columns = 8 + unit_random(&seed) % 30;
		struct buffer whole[COUNT] = {0};
		CLEANUP(short_names_deinit) struct short_names names = {0};
		const uint64_t shared = unit_random(&seed);
		for (size_t index = 0; index < COUNT; index++) {
			uint64_t same = shared;
			append_random_name(&whole[index], &same);
			append_random_name(&whole[index], &seed);
			append_random_name(&whole[index], &same);
			short_names_add(&names, buffer_text(&whole[index]), columns);
		}
		short_names_fit(&names);
		for (size_t index = 0; index < COUNT; index++) {
			const char *text = short_names_text(&names, index);
			CLEANUP(buffer_deinit) struct buffer safe = {0};
			text_append_safe(&safe, text, false);
			if (text_width(text) > columns || strcmp(buffer_text(&safe), text) != 0)
				ck_abort_msg("%s is unsafe, or wider than %zu", text, columns);
			for (size_t other = 0; other < index; other++)
				if (!strcmp(text, short_names_text(&names, other)) &&
				    strcmp(buffer_text(&whole[index]),
					   buffer_text(&whole[other])) != 0)
					ck_abort_msg("%s and %s are both %s", whole[index].items,
						     whole[other].items, text);
		}
		for (size_t index = 0; index < COUNT; index++)
			buffer_deinit(&whole[index]);
	}
}
END_TEST

UNIT_TESTS(long_names_lose_what_matters_least, every_operator_is_kept,
	   names_keep_what_tells_them_apart, different_names_fit_and_never_look_alike)
