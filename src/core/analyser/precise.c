#include "core/analyser/precise.h"

enum {
	/* How many calls a thread may make between a sample and its interrupt. */
	MOST_SKID_FRAMES = 4,
	/* And how many returns, with room to spare: frames beyond these are not disturbed. */
	CHECKED_CALLS = 6,
	/* A function that is on the stack again this near recurses within a skid. */
	RECURSION_FRAMES = 3,
	/* Straight code of this size is over before any interrupt comes. */
	BRIEF_FUNCTION_BYTES = 64,
	/* How far past a call its caller may be, for that call to be taken as the sample's. */
	JUST_RETURNED_BYTES = 48,
	/* How far before a call its caller may be, for that call to count as about to happen. */
	UPCOMING_CALL_BYTES = 32,
	/* How much stack the calls of a skid may take. */
	SKID_STACK_BYTES = 512,
	/* How many samples must show a low call rate, to accept an indirect call or a recursion. */
	SAMPLES_TO_TRUST_INDIRECT_CALL = 8,
	SAMPLES_TO_TRUST_RECURSION = 32,
	/* Thresholds for struct register_evidence. */
	FEWEST_MOVES = 4,
	LEAST_CONSISTENT_MOVES_PERCENT = 60,
	DECISIVE_MARGIN = 64,
	/* Stands for callers that are not known. Nothing is mapped there. */
	UNKNOWN_CALLER = 2,
};

/* The precise sample that is being unwound. */
struct precise_sample {
	struct precise *precise;
	const struct unwind_space *space;
	uint64_t ip;
	struct function_bounds function;
	struct x86_instruction instruction;
	struct call_rate *rate;
};

void precise_deinit(struct precise *precise)
{
	call_sites_deinit(&precise->sites);
	call_rates_deinit(&precise->call_rates);
	ARRAY_FREE(&precise->events);
	ARRAY_FREE(&precise->other_frames);
}

/* `interrupt_ip` is where the interrupt came, or 0. */
static struct precise_sample precise_sample_at(struct precise *precise,
					       const struct unwind_space *space, uint64_t ip,
					       uint64_t interrupt_ip)
{
	const struct function_bounds function = call_sites_function(space, ip);
	const struct x86_instruction instruction = call_sites_instruction(space, ip);
	struct call_rate *rate = call_rates_add(&precise->call_rates, function, instruction.kind);
	const bool returns = instruction.kind == X86_RETURN;
	if (!interrupt_ip) {
		rate->returns += returns;
	} else if (!bounds_hold(function, interrupt_ip)) {
		rate->reentries +=
			function.size &&
			call_sites_lies_ahead(space, interrupt_ip, UPCOMING_CALL_BYTES, function);
	} else if (interrupt_ip != ip) {
		rate->returns += returns;
		rate->reentries += returns || interrupt_ip == function.start;
	}
	return (struct precise_sample){precise, space, ip, function, instruction, rate};
}

/* A return address may be the first byte of the next function, so callers are looked up 1 lower. */
static uint64_t lookup_address(const struct frames *frames, size_t index)
{
	return frames->addresses[index] - (index > 0);
}

/* Puts `ip`, and `caller` unless it is 0, in place of the frames up to and with `last`. */
static void replace_top(struct frames *frames, size_t last, uint64_t ip, uint64_t caller)
{
	const size_t added = caller ? 2 : 1;
	const size_t kept = MIN(frames->count - last - 1, frames->capacity - added);
	memmove(frames->addresses + added, frames->addresses + last + 1,
		kept * sizeof *frames->addresses);
	frames->addresses[added - 1] = caller;
	frames->addresses[0] = ip;
	frames->count = added + kept;
}

static enum call_match match(const struct precise_sample *sampled, uint64_t return_address,
			     struct function_bounds callee)
{
	return call_sites_match(&sampled->precise->sites, sampled->space, return_address, callee);
}

/* How many frames there are before the first whose call leads elsewhere. */
static size_t consistent_frames(const struct precise_sample *sampled, const struct frames *frames)
{
	for (size_t index = 0; index + 1 < frames->count && index < CHECKED_CALLS; index++) {
		const enum call_match found = call_sites_match_place(
			&sampled->precise->sites, sampled->space, frames->addresses[index + 1],
			lookup_address(frames, index));
		if (found == CALL_ELSEWHERE)
			return index + 1;
		if (found == CALL_BY_KERNEL)
			break;
	}
	return frames->count;
}

static struct function_shape shape_of(const struct precise_sample *sampled,
				      struct function_bounds function)
{
	return call_sites_shape(&sampled->precise->sites, sampled->space, function);
}

/* Whether the thread may have left the function and come back, if it was found at `address`. */
static bool may_have_reentered(const struct precise_sample *sampled, uint64_t address)
{
	const struct function_shape shape = shape_of(sampled, sampled->function);
	const bool went_back = bounds_hold(sampled->function, address) && address < sampled->ip;
	return !shape.loops &&
	       (went_back || (!shape.calls_out && sampled->function.size <= BRIEF_FUNCTION_BYTES));
}

/* Whether the function of the frame at `index` is also one of the next `reach` frames. */
static bool is_repeated(const struct frames *frames, size_t index, struct function_bounds function,
			size_t reach)
{
	for (size_t outer = index + 1; outer < frames->count && outer <= index + reach; outer++)
		if (bounds_hold(function, lookup_address(frames, outer)))
			return true;
	return false;
}

/* Whether the depth of a recursion may have changed. The frames start with the sample's. */
static bool may_have_recursed(const struct precise_sample *sampled, const struct frames *frames)
{
	sampled->rate->recurses |= is_repeated(frames, 0, sampled->function, MOST_SKID_FRAMES);
	return (shape_of(sampled, sampled->function).calls_itself ||
		is_repeated(frames, 0, sampled->function, RECURSION_FRAMES)) &&
	       !call_rate_is_low(sampled->rate, SAMPLES_TO_TRUST_RECURSION);
}

/* For a function that is found among the callers: whether that may be an outer call of it, and the
 * sampled one has returned. */
static bool may_be_outer_call(const struct precise_sample *sampled, uint64_t return_address)
{
	return sampled->rate->recurses && return_address - sampled->ip > JUST_RETURNED_BYTES;
}

/* For a function that has returned: whether its caller recurses, and so may have returned too. */
static bool caller_recurses(const struct precise_sample *sampled, const struct frames *frames)
{
	const struct function_bounds caller =
		call_sites_function(sampled->space, lookup_address(frames, 1));
	return is_repeated(frames, 1, caller, 1) || shape_of(sampled, caller).calls_itself;
}

/* A second call leaves no trace in one sample, so the function's other samples have to show it. A
 * caller with a loop most likely made the earlier call too. The frames start with the sample's. */
static bool may_have_changed_caller(const struct precise_sample *sampled,
				    const struct frames *frames)
{
	if (frames->count < 2 ||
	    !call_rates_may_reenter(&sampled->precise->call_rates, sampled->rate))
		return false;
	const struct function_bounds caller =
		call_sites_function(sampled->space, lookup_address(frames, 1));
	return call_rate_callers_vary(sampled->rate, caller.start) &&
	       !shape_of(sampled, caller).loops;
}

static bool rewind_frames(const struct precise_sample *sampled, struct frames *frames)
{
	const struct function_bounds function = sampled->function;
	if (!frames->count || (!function.size && frames->addresses[0] == sampled->ip))
		return frames->count;
	for (size_t index = 0; function.size && index < MIN(frames->count, MOST_SKID_FRAMES + 1);
	     index++) {
		const uint64_t address = frames->addresses[index];
		/* A tail call takes the function's frame away, and leaves its return address. */
		if (bounds_hold(function, lookup_address(frames, index)) ||
		    (index + 1 < frames->count &&
		     match(sampled, frames->addresses[index + 1], function) == CALL_LEADS_THERE)) {
			replace_top(frames, index, sampled->ip, 0);
			return !(index && may_be_outer_call(sampled, address)) &&
			       !may_have_reentered(sampled, address) &&
			       !may_have_recursed(sampled, frames) &&
			       !may_have_changed_caller(sampled, frames);
		}
	}
	/* It has returned. Unless that was just now, only its outer callers are left to see. */
	const uint64_t call = call_sites_find_before(sampled->space, frames->addresses[0],
						     JUST_RETURNED_BYTES, function);
	replace_top(frames, 0, sampled->ip, call ?: UNKNOWN_CALLER);
	return call && !may_have_recursed(sampled, frames) && !caller_recurses(sampled, frames) &&
	       !may_have_changed_caller(sampled, frames);
}

bool precise_rewind(struct precise *precise, const struct unwind_space *space, uint64_t ip,
		    struct frames *frames)
{
	const struct precise_sample sampled =
		precise_sample_at(precise, space, ip, frames->count ? frames->addresses[0] : 0);
	return rewind_frames(&sampled, frames);
}

bool precise_rewind_chain(struct precise *precise, const struct unwind_space *space, uint64_t ip,
			  struct frames *frames)
{
	const struct precise_sample sampled =
		precise_sample_at(precise, space, ip, frames->count ? frames->addresses[0] : 0);
	/* Code without a frame of its own hides its caller. */
	const bool hides_caller = frames->count && unwinder_lacks_frame(precise->unwinder, space,
									frames->addresses[0]);
	if (hides_caller &&
	    (frames->count < 2 || bounds_hold(sampled.function, frames->addresses[0]) ||
	     call_sites_find_before(space, frames->addresses[0], JUST_RETURNED_BYTES,
				    sampled.function))) {
		replace_top(frames, 0, ip, UNKNOWN_CALLER);
		return false;
	}
	if (!rewind_frames(&sampled, frames))
		return false;
	/* Past a thread's first frame the kernel may have followed a pointer that was none. */
	const size_t consistent = consistent_frames(&sampled, frames);
	return consistent == frames->count ||
	       unwinder_reached_start(precise->unwinder, space, frames->addresses[consistent - 1]);
}

/* One assumption about when a sample's registers were taken, and the stack that follows from it. */
struct stack_guess {
	struct sample_record sample;
	uint64_t *pc;
	uint64_t *sp;
	struct frames frames;
	bool consistent; /* It unwinds, and each caller has a call to the frame below. */
};

static struct stack_guess guess_from(const struct precise_sample *sampled,
				     const struct sample_record *sample, uint64_t *registers,
				     struct frames frames)
{
	const struct register_positions at =
		unwinder_positions(sampled->space->architecture, sample->register_mask);
	struct stack_guess guess = {*sample, registers + at.pc, registers + at.sp, frames, false};
	memcpy(registers, sample->registers,
	       (size_t)__builtin_popcountll(sample->register_mask) * sizeof *registers);
	guess.sample.registers = registers;
	return guess;
}

static void pop(struct stack_guess *guess, uint32_t bytes)
{
	bytes = MIN(bytes, guess->sample.stack_bytes);
	*guess->sp += bytes;
	guess->sample.stack += bytes;
	guess->sample.stack_bytes -= bytes;
}

/* A return address that was overwritten with 0 looks like the end of a coroutine's stack. */
static bool ends_early(const struct precise_sample *sampled, const struct stack_guess *guess)
{
	const size_t count = guess->frames.count;
	const uint64_t last = guess->frames.addresses[count - 1];
	return guess->sample.end == STACK_COMPLETE && count <= CHECKED_CALLS &&
	       !unwinder_reached_start(sampled->precise->unwinder, sampled->space, last) &&
	       match(sampled, last, sampled->function) != CALL_BY_KERNEL;
}

static void check_guess(const struct precise_sample *sampled, struct stack_guess *guess)
{
	guess->consistent = guess->sample.end != STACK_BROKEN && guess->frames.count &&
			    consistent_frames(sampled, &guess->frames) == guess->frames.count &&
			    !ends_early(sampled, guess);
}

static void walk(const struct precise_sample *sampled, struct stack_guess *guess)
{
	struct frames *frames = &guess->frames;
	guess->sample.end =
		unwinder_walk(sampled->precise->unwinder, sampled->space, &guess->sample,
			      frames->addresses, frames->capacity, &frames->count);
	check_guess(sampled, guess);
}

/* The unwind rules of an address hold before its instruction, and the registers are from after. */
static void walk_from_after(const struct precise_sample *sampled, struct stack_guess *guess)
{
	if (sampled->instruction.kind == X86_MOVES_STACK)
		*guess->pc += sampled->instruction.length;
	if (x86_is_call(sampled->instruction.kind))
		pop(guess, sizeof *guess->sp);
	walk(sampled, guess);
}

/* For registers from just after the sampled instruction. The stack was copied later, so the
 * caller's next call may have overwritten the return address. */
static bool trust_early(const struct precise_sample *sampled, struct stack_guess *early,
			uint64_t interrupt_ip)
{
	uint64_t *addresses = early->frames.addresses;
	if (!early->consistent && early->frames.count > 1 &&
	    consistent_frames(sampled, &early->frames) == 1) {
		addresses[1] = call_sites_find_before(sampled->space, addresses[1],
						      JUST_RETURNED_BYTES, sampled->function)
				       ?: addresses[1];
		check_guess(sampled, early);
	}
	return early->consistent && !(bounds_hold(sampled->function, interrupt_ip) &&
				      may_have_reentered(sampled, interrupt_ip));
}

static bool is_called_for_sure(const struct precise_sample *sampled,
			       const struct stack_guess *guess)
{
	return guess->consistent && guess->frames.count > 1 &&
	       (match(sampled, guess->frames.addresses[1], sampled->function) != CALL_UNKNOWN ||
		call_rate_is_low(sampled->rate, SAMPLES_TO_TRUST_INDIRECT_CALL));
}

/* If the function has called another since, its frame begins above the return address. */
static void walk_from_callee(const struct precise_sample *sampled,
			     const struct sample_record *sample, struct stack_guess *guess)
{
	uint64_t word = 0;
	for (uint32_t at = 0; at + sizeof word <= MIN(sample->stack_bytes, SKID_STACK_BYTES);
	     at += (uint32_t)sizeof word) {
		memcpy(&word, sample->stack + at, sizeof word);
		if (!bounds_hold(sampled->function, word) ||
		    !call_sites_follows_call(&sampled->precise->sites, sampled->space, word))
			continue;
		*guess = guess_from(sampled, sample, sampled->precise->registers[0], guess->frames);
		*guess->pc = word;
		pop(guess, at + (uint32_t)sizeof word);
		walk(sampled, guess);
		return;
	}
}

/* For the interrupt's registers with the sampled address in place of its own, as perf records them.
 * A walk is right only if the thread was still in the sampled function, and otherwise may look
 * right by chance. */
static bool trust_mixed(const struct precise_sample *sampled, const struct sample_record *sample,
			struct stack_guess *early)
{
	if (!is_called_for_sure(sampled, early))
		walk_from_callee(sampled, sample, early);
	return is_called_for_sure(sampled, early) && !may_have_reentered(sampled, 0) &&
	       !may_have_recursed(sampled, &early->frames);
}

static bool registers_are_early(const struct register_evidence *evidence, uint64_t interrupt_ip)
{
	if (interrupt_ip)
		return evidence->early_margin > 0;
	return evidence->moves >= FEWEST_MOVES &&
	       100 * evidence->consistent_moves >= LEAST_CONSISTENT_MOVES_PERCENT * evidence->moves;
}

void precise_unwind(struct precise *precise, const struct unwind_space *space,
		    struct record *record, uint64_t interrupt_ip, struct frames *frames)
{
	struct sample_record *sample = &record->sample;
	struct precise_sample sampled = precise_sample_at(precise, space, sample->ip, interrupt_ip);
	/* Without the flag, the address is already that of the next instruction. */
	if (!(record->misc & PERF_RECORD_MISC_EXACT_IP))
		sampled.instruction.kind = X86_OTHER;
	ARRAY_EXTEND(&precise->events, (size_t)record->event + 1);
	ARRAY_RESERVE(&precise->other_frames, frames->capacity);
	struct register_evidence *evidence = &precise->events.items[record->event];

	/* After a return, the address that it took lies below the copy. */
	const bool tries_early = sampled.instruction.kind != X86_RETURN &&
				 (!interrupt_ip || evidence->early_margin > -DECISIVE_MARGIN);
	struct stack_guess early = guess_from(&sampled, sample, precise->registers[0], *frames);
	if (tries_early)
		walk_from_after(&sampled, &early);
	if (tries_early && x86_moves_stack(sampled.instruction.kind)) {
		evidence->moves++;
		evidence->consistent_moves += early.consistent;
	}
	struct stack_guess late =
		guess_from(&sampled, sample, precise->registers[1],
			   (struct frames){precise->other_frames.items, 0, frames->capacity});
	*late.pc = interrupt_ip;
	if (interrupt_ip && evidence->early_margin < DECISIVE_MARGIN) {
		walk(&sampled, &late);
		evidence->early_margin += tries_early ? early.consistent - late.consistent : 0;
	}

	const bool has_early_registers = registers_are_early(evidence, interrupt_ip);
	bool trusted = false;
	if (interrupt_ip && !has_early_registers) {
		*sample = late.sample;
		frames->count = late.frames.count;
		memcpy(frames->addresses, late.frames.addresses,
		       frames->count * sizeof *frames->addresses);
		trusted = rewind_frames(&sampled, frames) &&
			  (late.consistent || evidence->early_margin < 0);
	} else {
		trusted = has_early_registers ? trust_early(&sampled, &early, interrupt_ip)
					      : trust_mixed(&sampled, sample, &early);
		trusted = trusted && !may_have_changed_caller(&sampled, &early.frames);
		*sample = early.sample;
		frames->count = early.consistent
					? early.frames.count
					: MAX(consistent_frames(&sampled, &early.frames), 1);
		frames->addresses[0] = sampled.ip;
	}
	if (!trusted)
		sample->end = STACK_BROKEN;
}
