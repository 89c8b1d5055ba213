#include "core/formats/folded/names.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/text.h"

enum {
	/* The kernel cuts a thread's name to this. */
	THREAD_NAME_BYTES = 15
};

static const char IDENTIFIER[] = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Each list ends in NULL. */
static bool matches_any(const char *name, const char *const *patterns,
			bool (*matches)(const char *text, const char *pattern))
{
	while (*patterns && !matches(name, *patterns))
		patterns++;
	return *patterns;
}

static bool contains(const char *text, const char *part)
{
	return strstr(text, part);
}

/* Perhaps with a version or a place after it. */
static bool is_named(const char *text, const char *function)
{
	if (!text_starts_with(text, function))
		return false;
	const char *rest = text + strlen(function);
	return !*rest || *rest == '@' || text_starts_with(rest, " (") ||
	       text_starts_with(rest, " -");
}

bool folded_is_root(const char *name)
{
	static const char *const ROOTS[] = {"main",
					    "_start",
					    "start",
					    "start_thread",
					    "thread_start",
					    "clone",
					    "clone3",
					    "__clone",
					    "__clone3",
					    "__libc_start_main",
					    "__libc_start_call_main",
					    "RtlUserThreadStart",
					    "ret_from_fork",
					    "ret_from_fork_asm",
					    "fork_exit",
					    "runtime.goexit",
					    "<module>",
					    "<main>",
					    "{main}",
					    "(root)",
					    NULL};
	/* Java's and Go's. */
	return matches_any(name, ROOTS, is_named) || text_ends_with(name, "Thread.run") ||
	       text_ends_with(name, ".main");
}

/* `Main()`, `run(int) const` and Go's `http.(*conn).serve`, but not `Thread-1 (worker)`. */
static bool has_parameters(const char *name)
{
	const char *open = strchr(name, '(');
	return open && open > name && open[-1] != ' ' && strchr(open, ')');
}

/* `Class.method` or `package.function`, but not `python3.11`, `setup.py` or `a.out`. */
static bool is_qualified(const char *name)
{
	static const char *const FILES[] = {".exe", ".bin", ".out", ".dll",  ".so",   ".py", ".sh",
					    ".js",  ".rb",  ".pl",  ".test", ".real", NULL};
	static const char *const GO[] = {"runtime.", "main.", "testing.", NULL};
	const char *member = strrchr(name, '.');
	if (!member || isdigit((unsigned char)member[1]) || strchr(name, ' ') ||
	    matches_any(name, FILES, text_ends_with))
		return false;
	for (const char *letter = name; *letter; letter++)
		if (isupper((unsigned char)*letter))
			return true;
	return strchr(name, '/') || matches_any(name, GO, text_starts_with);
}

/* The kernel's and the C library's entry points. */
static bool is_c_function(const char *name)
{
	const size_t length = strspn(name, IDENTIFIER);
	return !name[length] && (*name == '_' || (length > THREAD_NAME_BYTES && strchr(name, '_')));
}

/* In snake case or camel case, or with a module as Erlang's `lists:sort/1`. */
static bool is_styled_as_function(const char *name)
{
	static const char *const COMMON[] = {"run", "loop", "(anonymous)", "[unknown]", NULL};
	const size_t length = strspn(name, IDENTIFIER);
	if (name[length] == ':')
		return islower((unsigned char)name[length + 1]) && strchr(name, '/');
	const char *joint = strpbrk(name, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	return matches_any(name, COMMON, is_named) ||
	       (!name[length] && islower((unsigned char)*name) && joint &&
		isalpha((unsigned char)joint[1]));
}

enum folded_look folded_look_of(const char *name)
{
	/* py-spy's, then those of async-profiler. */
	static const char *const THREAD_STARTS[] = {"process ", "thread (", "[tid=", NULL};
	/* Scopes in C++, Rust and PHP; DTrace's library`function; an offset; the marks of
	 * async-profiler; and the places that profilers of scripts add. */
	static const char *const CODE[] = {
		"::",    "->",    "`",    "+0x",  "_[j]",  "_[i]",  "_[k]",
		"_[0]",  "_[1]",  ".py:", ".py)", ".rb:",  ".js:",  ".ts:",
		".lua:", ".php:", ".go:", ".jl:", ".dll!", ".exe!", NULL};
	static const char *const CODE_STARTS[] = {"_ZN", "0x", "-[", "+[", NULL};
	if (matches_any(name, THREAD_STARTS, text_starts_with) || strstr(name, " tid="))
		return FOLDED_LOOKS_THREAD;
	if (folded_is_root(name) || matches_any(name, CODE, contains) ||
	    matches_any(name, CODE_STARTS, text_starts_with))
		return FOLDED_LOOKS_CODE;
	/* Windows writes module!function, and Ruby Class#method. */
	const char *joint = strpbrk(name, "!#");
	const bool joined = joint && joint > name && isalpha((unsigned char)joint[1]);
	if (joined || has_parameters(name) || is_qualified(name) || is_c_function(name))
		return FOLDED_LOOKS_LIKELY_CODE;
	return is_styled_as_function(name) ? FOLDED_LOOKS_PLAIN_CODE : FOLDED_LOOKS_UNCLEAR;
}

/* As Python's `<built-in method time.sleep>`, and unlike the `[INFO] pid` of a log. */
static bool is_bracketed(const char *name)
{
	const char *last = name + strlen(name) - 1;
	return (*name == '<' && *last == '>') || (*name == '{' && *last == '}') ||
	       (strchr(name, '(') && *last == ')');
}

bool folded_is_prose(const char *name)
{
	const char *space = strchr(name, ' ');
	const size_t first_word = strcspn(name, " ");
	const bool is_sum =
		first_word == strlen("total") && !strncasecmp(name, "total", first_word);
	const bool is_log = *name == '[' && space && space[-1] == ']' && !text_ends_with(name, "]");
	const bool labels = is_log || text_ends_with(name, ":") || text_ends_with(name, " =") ||
			    strstr(name, ": ");
	const enum folded_look look = folded_look_of(name);
	if (look == FOLDED_LOOKS_THREAD || look == FOLDED_LOOKS_CODE)
		return false;
	return is_sum || labels ||
	       (look == FOLDED_LOOKS_UNCLEAR && !is_bracketed(name) && space &&
		strchr(space + 1, ' '));
}
