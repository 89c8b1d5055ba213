/* libiberty keeps all its work on the stack, and so refuses names of over 1,024 bytes. Some short
 * ones take it for ever, without a byte of output. Such names get a thread of their own, with a
 * stack to match and a limit on its CPU time. */
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "core/base/text.h"
#include "core/base/thread.h"
#include "core/base/units.h"
#include "core/symbols/demangle/demangle.h"
#include "core/symbols/demangle/demanglers.h"

#define LONGEST_STEM_BYTES MIB
#define LARGEST_STACK_BYTES (1024 * MIB)
#define LONGEST_WORK_NS (200 * NS_PER_MS)

enum {
	SHORT_STEM_BYTES = DEMANGLE_RECURSION_LIMIT / 2,
	/* Components, substitutions, and the parser's frames if each byte nests a level deeper. */
	STACK_BYTES_PER_BYTE = 512,
	/* The printer makes room for each template in each reference's scope, counting both twice.
	 */
	STACK_BYTES_PER_PAIR = 64,
	/* A search for a pack follows each back reference, and each conversion is parsed twice. */
	FEW_BACK_REFERENCES = 36,
	FEW_CONVERSIONS = 8,
	MOST_CUTS = 8,
	DEEPEST_OUTLINE = 96,
};

struct demangle_job {
	const char *stem;
	int options;
	struct buffer *out;
	struct demangle_component *tree;
	void *tree_memory;
	char *rewritten; /* Room for a copy of the stem, and two more bytes. */
	struct demangle_component ellipsis;
	bool done;
};

static int print_whole(void *context, demangle_callbackref append, void *output)
{
	const struct demangle_job *job = context;
	return cplus_demangle_v3_callback(job->stem, job->options, append, output);
}

static int print_tree(void *context, demangle_callbackref append, void *output)
{
	const struct demangle_job *job = context;
	return cplus_demangle_print_callback(DMGL_NO_OPTS, job->tree, append, output);
}

/* Leaves the scopes and the name, with an ellipsis for each list of template arguments. */
static void prune(struct demangle_job *job, struct demangle_component *node, unsigned depth)
{
	for (; node && depth < DEEPEST_OUTLINE; depth++) {
		switch (node->type) {
		case DEMANGLE_COMPONENT_TEMPLATE:
			node->u.s_binary.right = &job->ellipsis;
			break;
		case DEMANGLE_COMPONENT_QUAL_NAME:
		case DEMANGLE_COMPONENT_LOCAL_NAME:
			prune(job, node->u.s_binary.right, depth + DEEPEST_OUTLINE / 3);
			break;
		case DEMANGLE_COMPONENT_TYPED_NAME:
		case DEMANGLE_COMPONENT_CONST_THIS:
			*node = *node->u.s_binary.left;
			continue;
		case DEMANGLE_COMPONENT_TAGGED_NAME:
			break;
		default:
			return;
		}
		node = node->u.s_binary.left;
	}
}

static bool parse(struct demangle_job *job, const char *stem)
{
	free(job->tree_memory);
	job->tree_memory = NULL;
	job->tree = cplus_demangle_v3_components(stem, DMGL_NO_RECURSE_LIMIT, &job->tree_memory);
	return job->tree;
}

/* Since Clang 18 a function's template arguments may hold the declarations of their parameters,
 * and a requires-clause. Returns the length of the code that starts one, or 0. */
static size_t declaration_bytes(const char *text)
{
	return *text == 'T' && text[1] && strchr("nkpyt", text[1]) ? 2 : *text == 'Q';
}

/* Older versions of libiberty know none of these, but an outline needs no arguments. */
static bool parse_without_declarations(struct demangle_job *job)
{
	const size_t length = strlen(job->stem);
	size_t tries = 0;
	/* Where they are the function's own, its name ends with them. */
	for (size_t at = 0; at < length && tries < MOST_CUTS; at++) {
		if (!declaration_bytes(job->stem + at))
			continue;
		tries++;
		memcpy(job->rewritten, job->stem, at);
		memcpy(job->rewritten + at, "EE", sizeof "EE");
		if (parse(job, job->rewritten))
			return true;
	}
	/* Otherwise a declared type can pass for one more argument. */
	char *end = job->rewritten;
	for (size_t at = 0; at <= length; at++) {
		if (declaration_bytes(job->stem + at) == 2)
			*end = job->stem[++at] == 't' ? 'J' : '\0';
		else
			*end = job->stem[at];
		end += *end != '\0';
	}
	return tries && parse(job, job->rewritten);
}

/* For a name that is too long to print, or that nests or lists more than libiberty follows. */
static bool print_outline(struct demangle_job *job)
{
	if (!parse(job, job->stem) && !parse_without_declarations(job))
		return false;
	cplus_demangle_fill_name(&job->ellipsis, "…", (int)strlen("…"));
	prune(job, job->tree, 0);
	return demangle_print(print_tree, job, job->out);
}

static void run_job(struct demangle_job *job)
{
	job->done = demangle_print(print_whole, job, job->out) ||
		    (!(job->options & DMGL_PARAMS) && print_outline(job));
}

static void *run_job_until_cancelled(void *job)
{
	/* It is cancelled only in an endless loop of libiberty's, which holds no lock. */
	/* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous) */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	run_job(job);
	return NULL;
}

static bool has_worked_too_long(pthread_t thread)
{
	clockid_t clock = 0;
	struct timespec used;
	return pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
	       (used.tv_sec || (uint64_t)used.tv_nsec > LONGEST_WORK_NS);
}

static void run_job_on_thread(struct demangle_job *job, size_t stack_bytes)
{
	pthread_t thread;
	struct error error;
	ARRAY_RESERVE(job->out, DEMANGLED_LIMIT_BYTES); /* So that printing never allocates. */
	if (!thread_start_with_stack(&thread, "ptop-demangle", stack_bytes, run_job_until_cancelled,
				     job, &error))
		return;
	for (;;) {
		const uint64_t until_ns = clock_date_ns() + LONGEST_WORK_NS / 4;
		const struct timespec until = {(time_t)(until_ns / NS_PER_S),
					       (long)(until_ns % NS_PER_S)};
		if (pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT)
			return;
		if (has_worked_too_long(thread))
			pthread_cancel(thread);
	}
}

/* Upper bounds: these letters are counted within identifiers too. */
struct demangle_census {
	size_t bytes;
	size_t templates;
	size_t references;
	size_t back_references;
	size_t conversions;
	bool expands_packs;
};

static struct demangle_census take_census(const char *stem)
{
	struct demangle_census census = {0};
	for (const char *next = stem; *next; next++, census.bytes++) {
		census.templates += *next == 'I';
		census.references +=
			(*next == 'R' || *next == 'O') && (next[1] == 'T' || next[1] == 'S');
		census.back_references += *next == 'S';
		census.conversions += *next == 'c' && next[1] == 'v';
		census.expands_packs |= (*next == 'D' && next[1] == 'p') ||
					(*next == 's' && next[1] && strchr("pPZ", next[1]));
	}
	return census;
}

bool demangle_cxx(const char *stem, bool with_parameters, struct buffer *out)
{
	const struct demangle_census census = take_census(stem);
	if (census.bytes > LONGEST_STEM_BYTES)
		return false;
	const size_t linear_bytes = 4 * MIB + census.bytes * STACK_BYTES_PER_BYTE;
	const uint64_t paired_bytes =
		(uint64_t)census.templates * census.references * STACK_BYTES_PER_PAIR;
	AUTO_FREE char *rewritten = memory_resize(NULL, census.bytes + sizeof "EE", 1);
	struct demangle_job job = {.stem = stem,
				   .rewritten = rewritten,
				   .options = DMGL_NO_RECURSE_LIMIT |
					      (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0),
				   .out = out};
	if (census.bytes <= SHORT_STEM_BYTES && paired_bytes < MIB &&
	    census.conversions <= FEW_CONVERSIONS &&
	    (!census.expands_packs || census.back_references <= FEW_BACK_REFERENCES))
		run_job(&job);
	else if (linear_bytes + paired_bytes <= LARGEST_STACK_BYTES)
		run_job_on_thread(&job, linear_bytes + paired_bytes);
	free(job.tree_memory);
	return job.done || (with_parameters && demangle_cxx(stem, false, out));
}

const char *symbol_variant(const char *symbol)
{
	const struct symbol_parts parts = symbol_split(symbol);
	/* These two parse on the caller's stack. */
	if (!parts.mangled || parts.rust || parts.stem_bytes > SHORT_STEM_BYTES ||
	    take_census(symbol).conversions > FEW_CONVERSIONS)
		return NULL;
	const enum gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(symbol);
	const enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(symbol);
	if (constructor == gnu_v3_complete_object_ctor || destructor == gnu_v3_complete_object_dtor)
		return "complete";
	if (constructor == gnu_v3_base_object_ctor || destructor == gnu_v3_base_object_dtor)
		return "base";
	if (constructor == gnu_v3_complete_object_allocating_ctor)
		return "allocating";
	return destructor == gnu_v3_deleting_dtor ? "deleting" : NULL;
}
