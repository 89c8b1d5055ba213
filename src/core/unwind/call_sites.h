/* Tests a stack against the code that it runs through: a return address follows a call, and that
 * call leads to the frame below. For x86-64, the one machine with precise samples. */
#pragma once

#include "core/base/map.h"
#include "core/unwind/unwinder.h"
#include "core/unwind/x86_code.h"

/* A function's addresses in the process. The size is 0 if they are not known. */
struct function_bounds {
	uint64_t start;
	uint64_t size;
};

static inline bool bounds_hold(struct function_bounds bounds, uint64_t address)
{
	return address - bounds.start < bounds.size;
}

enum call_match {
	CALL_ELSEWHERE = 1, /* There is no call, or it leads to another function. */
	CALL_UNKNOWN,       /* It goes through a pointer, or the code cannot be read. */
	CALL_LEADS_THERE,   /* Directly, or by tail calls. */
	CALL_BY_KERNEL,     /* A signal or a new coroutine put this address there. */
};

struct function_shape {
	bool calls_itself;
	bool calls_out;
	bool loops;
};

/* Caches the answers. All zeroes is an empty one. */
struct call_sites {
	struct map matches;
	struct map place_matches;
	struct map shapes;
};

void call_sites_deinit(struct call_sites *sites);

struct function_bounds call_sites_function(const struct unwind_space *space, uint64_t address);
struct x86_instruction call_sites_instruction(const struct unwind_space *space, uint64_t address);

/* Whether a call ends at this address. */
bool call_sites_follows_call(struct call_sites *sites, const struct unwind_space *space,
			     uint64_t address);

enum call_match call_sites_match(struct call_sites *sites, const struct unwind_space *space,
				 uint64_t return_address, struct function_bounds callee);

/* The same for the function that holds the address `place`. */
enum call_match call_sites_match_place(struct call_sites *sites, const struct unwind_space *space,
				       uint64_t return_address, uint64_t place);

/* It errs towards finding each trait, since it does not know where instructions begin. */
struct function_shape call_sites_shape(struct call_sites *sites, const struct unwind_space *space,
				       struct function_bounds function);

/* The return address of a direct call to `callee` that ends at most `reach` bytes before `address`,
 * in the same function; or 0. */
uint64_t call_sites_find_before(const struct unwind_space *space, uint64_t address, size_t reach,
				struct function_bounds callee);

/* Whether a direct call to `callee` starts at most `reach` bytes after `address`. */
bool call_sites_lies_ahead(const struct unwind_space *space, uint64_t address, size_t reach,
			   struct function_bounds callee);
