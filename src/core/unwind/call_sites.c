#include "core/unwind/call_sites.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "core/unwind/machine.h"

enum {
	MOST_CACHED = 1 << 16,
	MOST_TAIL_CALLS = 2,
	/* No compiler's function is longer, and a damaged symbol could be. */
	MOST_SCANNED_BYTES = 256 * 1024,
	DIRECT_CALL_BYTES = 5,
	LONGEST_INDIRECT_CALL_BYTES = 7,
	/* A stub or a wrapper that passes a call on through a pointer is no longer. */
	FORWARDER_BYTES = 96,
};

void call_sites_deinit(struct call_sites *sites)
{
	map_deinit(&sites->matches);
	map_deinit(&sites->place_matches);
	map_deinit(&sites->shapes);
}

struct code_location {
	struct binary *binary; /* NULL if nothing is mapped there. */
	uint64_t offset;
};

static struct code_location locate(const struct unwind_space *space, uint64_t address)
{
	struct unwind_code code;
	if (!space->locate(space->context, address, &code))
		return (struct code_location){0};
	return (struct code_location){code.binary, address - code.start + code.offset};
}

/* The same for the same code in any process; 0 if there is none. */
static uint64_t key_of(const struct unwind_space *space, uint64_t address)
{
	const struct code_location code = locate(space, address);
	return code.binary ? hash_number(hash_number((uintptr_t)code.binary) + code.offset) : 0;
}

/* The cache's slot for a key, which holds 0 if the key is new. */
static uint64_t *cached_answer(struct map *answers, uint64_t key)
{
	if (answers->count >= MOST_CACHED)
		map_deinit(answers);
	return map_at(answers, key);
}

/* Zeroes follow the bytes, so that an instruction can be decoded at any of them. */
static bool read_code(const struct unwind_space *space, uint64_t address, size_t size,
		      struct buffer *bytes)
{
	const struct code_location code = locate(space, address);
	ARRAY_EXTEND(bytes, size + X86_LONGEST_BYTES);
	return code.binary && binary_read(code.binary, code.offset, bytes->items, size);
}

struct function_bounds call_sites_function(const struct unwind_space *space, uint64_t address)
{
	const struct code_location code = locate(space, address);
	struct symbol symbol;
	if (!code.binary || !binary_symbol(code.binary, code.offset, &symbol))
		return (struct function_bounds){0};
	return (struct function_bounds){address - code.offset + symbol.start, symbol.size};
}

struct x86_instruction call_sites_instruction(const struct unwind_space *space, uint64_t address)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!read_code(space, address, X86_LONGEST_BYTES, &bytes))
		return (struct x86_instruction){.kind = X86_UNREADABLE};
	return x86_decode(bytes.items);
}

/* For a PLT stub, the function that it names, if the callee's binary or its own has that. */
static uint64_t plt_target(const struct unwind_space *space, uint64_t entry,
			   struct function_bounds callee)
{
	struct code_location code = locate(space, entry);
	struct symbol stub;
	if (!code.binary || !binary_symbol(code.binary, code.offset, &stub) || !stub.name ||
	    !text_ends_with(stub.name, "@plt"))
		return entry;
	const uint64_t places[] = {callee.start, entry};
	for (size_t index = 0; index < COUNT_OF(places); index++) {
		code = locate(space, places[index]);
		uint64_t offset = 0;
		if (code.binary && binary_find_export(code.binary, stub.name, &offset))
			return places[index] - code.offset + offset;
	}
	return entry;
}

/* Whether entering at `entry` can end in `callee` with no new frame. */
static enum call_match match_entry(const struct unwind_space *space, uint64_t entry,
				   struct function_bounds callee, unsigned tail_calls)
{
	if (!bounds_hold(callee, entry))
		entry = plt_target(space, entry, callee);
	if (bounds_hold(callee, entry))
		return CALL_LEADS_THERE;
	const struct function_bounds entered = call_sites_function(space, entry);
	const size_t size = MIN(entered.size, MOST_SCANNED_BYTES);
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!size || !read_code(space, entered.start, size, &bytes))
		return CALL_UNKNOWN;
	enum call_match best = CALL_ELSEWHERE;
	for (size_t at = 0; at < size && best != CALL_LEADS_THERE; at++) {
		if (!x86_may_leave(bytes.items + at) && size > FORWARDER_BYTES)
			continue;
		const struct x86_instruction found = x86_decode(bytes.items + at);
		const uint64_t target = entered.start + at + (uint64_t)found.distance;
		if (found.kind == X86_INDIRECT_JUMP && size <= FORWARDER_BYTES)
			best = CALL_UNKNOWN;
		if (found.kind != X86_JUMP || bounds_hold(entered, target))
			continue;
		/* A jump to a function's cold part may land anywhere in it. */
		if (found.length >= DIRECT_CALL_BYTES ? bounds_hold(callee, target)
						      : target == callee.start) {
			best = CALL_LEADS_THERE;
		} else if (tail_calls > 1 && call_sites_function(space, target).start == target) {
			const enum call_match onward =
				match_entry(space, target, callee, tail_calls - 1);
			best = MAX(best, onward);
		}
	}
	return best;
}

static enum call_match match_call(const struct unwind_space *space, uint64_t return_address,
				  struct function_bounds callee)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	const size_t before = (size_t)2 * CODE_REACH_BYTES;
	if (!read_code(space, return_address - before, before + CODE_REACH_BYTES, &bytes))
		return CALL_UNKNOWN;
	const uint8_t *end = bytes.items + before;
	/* The unwinder gives such frames as their address plus 1, and the kernel as they are. */
	for (const uint8_t *last = end - 2; last < end; last++) {
		const enum rule_kind kind = MACHINE_X86_64.recognise(last).kind;
		if (kind == RULE_SIGNAL_RETURN || kind == RULE_COROUTINE_END)
			return CALL_BY_KERNEL;
	}
	const struct x86_instruction direct = x86_decode(end - DIRECT_CALL_BYTES);
	const uint64_t target = return_address - DIRECT_CALL_BYTES + (uint64_t)direct.distance;
	if (direct.kind == X86_CALL && direct.length == DIRECT_CALL_BYTES &&
	    locate(space, target).binary)
		return callee.size ? match_entry(space, target, callee, MOST_TAIL_CALLS)
				   : CALL_UNKNOWN;
	for (int length = 2; length <= LONGEST_INDIRECT_CALL_BYTES; length++) {
		const struct x86_instruction found = x86_decode(end - length);
		if (found.kind == X86_INDIRECT_CALL && found.length == length)
			return CALL_UNKNOWN;
	}
	return CALL_ELSEWHERE;
}

enum call_match call_sites_match(struct call_sites *sites, const struct unwind_space *space,
				 uint64_t return_address, struct function_bounds callee)
{
	const uint64_t call = key_of(space, return_address);
	if (!call)
		return CALL_ELSEWHERE;
	uint64_t *kept =
		cached_answer(&sites->matches, hash_number(call) + key_of(space, callee.start));
	if (!*kept)
		*kept = match_call(space, return_address, callee);
	return (enum call_match)(*kept);
}

enum call_match call_sites_match_place(struct call_sites *sites, const struct unwind_space *space,
				       uint64_t return_address, uint64_t place)
{
	uint64_t *kept =
		cached_answer(&sites->place_matches,
			      hash_number(key_of(space, return_address)) + key_of(space, place));
	if (!*kept)
		*kept = call_sites_match(sites, space, return_address,
					 call_sites_function(space, place));
	return (enum call_match)(*kept);
}

bool call_sites_follows_call(struct call_sites *sites, const struct unwind_space *space,
			     uint64_t address)
{
	return call_sites_match(sites, space, address, (struct function_bounds){0}) == CALL_UNKNOWN;
}

static struct function_shape find_shape(const struct unwind_space *space,
					struct function_bounds function)
{
	struct function_shape shape = {0};
	const size_t size = MIN(function.size, MOST_SCANNED_BYTES);
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!read_code(space, function.start, size, &bytes))
		return (struct function_shape){.calls_out = true, .loops = true};
	for (size_t at = 0; at < size; at++) {
		/* Once it is known to loop, only a direct call to itself can add anything. */
		if (shape.loops && bytes.items[at] != X86_CALL_OPCODE)
			continue;
		const struct x86_instruction found = x86_decode(bytes.items + at);
		const int64_t target = (int64_t)at + found.distance;
		shape.calls_itself |= found.kind == X86_CALL && !target;
		shape.calls_out |= x86_is_call(found.kind);
		shape.loops |= found.kind == X86_JUMP && found.distance < 0 && target >= 0;
	}
	return shape;
}

struct function_shape call_sites_shape(struct call_sites *sites, const struct unwind_space *space,
				       struct function_bounds function)
{
	uint64_t *kept = cached_answer(&sites->shapes, key_of(space, function.start));
	if (!*kept) {
		const struct function_shape shape = find_shape(space, function);
		/* The highest bit tells a cached answer from none. */
		*kept = 8U | (unsigned)shape.calls_itself << 2 | (unsigned)shape.calls_out << 1 |
			shape.loops;
	}
	return (struct function_shape){*kept & 4, *kept & 2, *kept & 1};
}

/* `code` is the instruction at `address`. */
static bool calls(const uint8_t *code, uint64_t address, struct function_bounds callee)
{
	return *code == X86_CALL_OPCODE &&
	       address + (uint64_t)x86_decode(code).distance == callee.start;
}

uint64_t call_sites_find_before(const struct unwind_space *space, uint64_t address, size_t reach,
				struct function_bounds callee)
{
	const struct function_bounds caller = call_sites_function(space, address - 1);
	const size_t size = MIN(reach + DIRECT_CALL_BYTES, address - caller.start);
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!caller.size || !read_code(space, address - size, size, &bytes))
		return 0;
	for (size_t back = DIRECT_CALL_BYTES; back <= size; back++)
		if (calls(bytes.items + size - back, address - back, callee))
			return address - back + DIRECT_CALL_BYTES;
	return 0;
}

bool call_sites_lies_ahead(const struct unwind_space *space, uint64_t address, size_t reach,
			   struct function_bounds callee)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	if (!read_code(space, address, reach + DIRECT_CALL_BYTES, &bytes))
		return false;
	for (size_t at = 0; at <= reach; at++)
		if (calls(bytes.items + at, address + at, callee))
			return true;
	return false;
}
