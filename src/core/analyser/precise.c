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
	RETURNED_BYTES = 48,
	/* How far before a call its caller may be, for that call to be at hand. */
	COMING_BYTES = 32,
	/* How much stack the calls of a skid may take. */
	SKID_STACK_BYTES = 512,
	FEWEST_TO_TRUST_POINTER = 8,
	FEWEST_TO_TRUST_RECURSION = 32,
	FEWEST_MOVES = 4,
	LEAST_SOUND_MOVES_PERCENT = 60,
	DECISIVE_LEAD = 64,
	/* Stands for callers that are not known. Nothing is mapped there. */
	UNKNOWN_CALLER = 2,
};

/* The sample in hand. */
struct subject {
	struct precise *precise;
	const struct unwind_space *space;
	uint64_t ip;
	struct function_bounds function;
	struct x86_instruction instruction;
	struct pace *pace;
};

void precise_deinit(struct precise *precise)
{
	call_sites_deinit(&precise->sites);
	paces_deinit(&precise->paces);
	ARRAY_FREE(&precise->events);
	ARRAY_FREE(&precise->other_frames);
}

/* `interrupted` is where the interrupt came, or 0. */
static struct subject subject_at(struct precise *precise, const struct unwind_space *space,
				 uint64_t ip, uint64_t interrupted)
{
	const struct function_bounds function = call_sites_function(space, ip);
	const struct x86_instruction instruction = call_sites_instruction(space, ip);
	struct pace *pace = paces_add(&precise->paces, function, instruction.kind);
	const bool returns = instruction.kind == X86_RETURN;
	if (!interrupted) {
		pace->returns += returns;
	} else if (!bounds_hold(function, interrupted)) {
		pace->comebacks += function.size && call_sites_lies_ahead(space, interrupted,
									  COMING_BYTES, function);
	} else if (interrupted != ip) {
		pace->returns += returns;
		pace->comebacks += returns || interrupted == function.start;
	}
	return (struct subject){precise, space, ip, function, instruction, pace};
}

static uint64_t place_of(const struct frames *frames, size_t index)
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

static enum call_match match(const struct subject *subject, uint64_t return_address,
			     struct function_bounds callee)
{
	return call_sites_match(&subject->precise->sites, subject->space, return_address, callee);
}

/* How many frames there are before the first whose call leads elsewhere. */
static size_t sound_frames(const struct subject *subject, const struct frames *frames)
{
	for (size_t index = 0; index + 1 < frames->count && index < CHECKED_CALLS; index++) {
		const enum call_match found = call_sites_match_place(
			&subject->precise->sites, subject->space, frames->addresses[index + 1],
			place_of(frames, index));
		if (found == CALL_ELSEWHERE)
			return index + 1;
		if (found == CALL_BY_KERNEL)
			break;
	}
	return frames->count;
}

static struct function_shape shape_of(const struct subject *subject)
{
	return call_sites_shape(&subject->precise->sites, subject->space, subject->function);
}

/* Whether the thread may have left the function and come back, if it was found at `address`. */
static bool may_have_reentered(const struct subject *subject, uint64_t address)
{
	const struct function_shape shape = shape_of(subject);
	const bool went_back = bounds_hold(subject->function, address) && address < subject->ip;
	return !shape.loops &&
	       (went_back || (!shape.calls_out && subject->function.size <= BRIEF_FUNCTION_BYTES));
}

/* Whether the function of the frame at `index` is also one of the next `reach` frames. */
static bool is_repeated(const struct frames *frames, size_t index, struct function_bounds function,
			size_t reach)
{
	for (size_t outer = index + 1; outer < frames->count && outer <= index + reach; outer++)
		if (bounds_hold(function, place_of(frames, outer)))
			return true;
	return false;
}

/* Whether the depth of a recursion may have changed. The frames start with the sample's. */
static bool may_have_recursed(const struct subject *subject, const struct frames *frames)
{
	subject->pace->nests |= is_repeated(frames, 0, subject->function, MOST_SKID_FRAMES);
	return (shape_of(subject).calls_itself ||
		is_repeated(frames, 0, subject->function, RECURSION_FRAMES)) &&
	       pace_lingering_samples(subject->pace) < FEWEST_TO_TRUST_RECURSION;
}

/* For a function that is found among the callers: whether that may be an outer call of it, and the
 * sampled one has returned. */
static bool may_be_outer_call(const struct subject *subject, uint64_t return_address)
{
	return subject->pace->nests && return_address - subject->ip > RETURNED_BYTES;
}

/* For a function that has returned: whether its caller may have too, into another call of itself.
 */
static bool caller_recurses(const struct subject *subject, const struct frames *frames)
{
	const struct function_bounds caller =
		call_sites_function(subject->space, place_of(frames, 1));
	return is_repeated(frames, 1, caller, 1) ||
	       call_sites_shape(&subject->precise->sites, subject->space, caller).calls_itself;
}

/* A second call leaves no trace in one sample, so the function's other samples have to show it. A
 * caller with a loop most likely made the earlier call too. The frames start with the sample's. */
static bool may_have_changed_caller(const struct subject *subject, const struct frames *frames)
{
	if (frames->count < 2 || !paces_comes_back(&subject->precise->paces, subject->pace))
		return false;
	const struct function_bounds caller =
		call_sites_function(subject->space, place_of(frames, 1));
	return pace_callers_vary(subject->pace, caller.start) &&
	       !call_sites_shape(&subject->precise->sites, subject->space, caller).loops;
}

static bool rewind_frames(const struct subject *subject, struct frames *frames)
{
	const struct function_bounds function = subject->function;
	if (!frames->count || (!function.size && frames->addresses[0] == subject->ip))
		return frames->count;
	for (size_t index = 0; function.size && index < MIN(frames->count, MOST_SKID_FRAMES + 1);
	     index++) {
		const uint64_t address = frames->addresses[index];
		/* A tail call takes the function's frame away, and leaves its return address. */
		if (bounds_hold(function, place_of(frames, index)) ||
		    (index + 1 < frames->count &&
		     match(subject, frames->addresses[index + 1], function) == CALL_LEADS_THERE)) {
			replace_top(frames, index, subject->ip, 0);
			return !(index && may_be_outer_call(subject, address)) &&
			       !may_have_reentered(subject, address) &&
			       !may_have_recursed(subject, frames) &&
			       !may_have_changed_caller(subject, frames);
		}
	}
	/* It has returned. Unless that was just now, only its outer callers are left to see. */
	const uint64_t call = call_sites_find_before(subject->space, frames->addresses[0],
						     RETURNED_BYTES, function);
	replace_top(frames, 0, subject->ip, call ?: UNKNOWN_CALLER);
	return call && !may_have_recursed(subject, frames) && !caller_recurses(subject, frames) &&
	       !may_have_changed_caller(subject, frames);
}

bool precise_rewind(struct precise *precise, const struct unwind_space *space, uint64_t ip,
		    struct frames *frames)
{
	const struct subject subject =
		subject_at(precise, space, ip, frames->count ? frames->addresses[0] : 0);
	return rewind_frames(&subject, frames);
}

bool precise_rewind_chain(struct precise *precise, const struct unwind_space *space, uint64_t ip,
			  struct frames *frames)
{
	const struct subject subject =
		subject_at(precise, space, ip, frames->count ? frames->addresses[0] : 0);
	/* Code without a frame of its own hides its caller. */
	const bool hides_caller = frames->count && unwinder_lacks_frame(precise->unwinder, space,
									frames->addresses[0]);
	if (hides_caller &&
	    (frames->count < 2 || bounds_hold(subject.function, frames->addresses[0]) ||
	     call_sites_find_before(space, frames->addresses[0], RETURNED_BYTES,
				    subject.function))) {
		replace_top(frames, 0, ip, UNKNOWN_CALLER);
		return false;
	}
	if (!rewind_frames(&subject, frames))
		return false;
	/* Past a thread's first frame the kernel may have followed a pointer that was none. */
	const size_t sound = sound_frames(&subject, frames);
	return sound == frames->count ||
	       unwinder_reached_start(precise->unwinder, space, frames->addresses[sound - 1]);
}

/* One way to read a sample's registers, and the stack that follows from it. */
struct stack_guess {
	struct sample_record sample;
	uint64_t *pc;
	uint64_t *sp;
	struct frames frames;
	bool sound; /* It unwinds, through calls that fit. */
};

static struct stack_guess reading_of(const struct subject *subject,
				     const struct sample_record *sample, uint64_t *registers,
				     struct frames frames)
{
	const struct register_positions at =
		unwinder_positions(subject->space->architecture, sample->register_mask);
	struct stack_guess reading = {*sample, registers + at.pc, registers + at.sp, frames, false};
	memcpy(registers, sample->registers,
	       (size_t)__builtin_popcountll(sample->register_mask) * sizeof *registers);
	reading.sample.registers = registers;
	return reading;
}

static void pop(struct stack_guess *reading, uint32_t bytes)
{
	bytes = MIN(bytes, reading->sample.stack_bytes);
	*reading->sp += bytes;
	reading->sample.stack += bytes;
	reading->sample.stack_bytes -= bytes;
}

/* A return address that was overwritten with 0 looks like the end of a coroutine's stack. */
static bool ends_early(const struct subject *subject, const struct stack_guess *reading)
{
	const size_t count = reading->frames.count;
	const uint64_t last = reading->frames.addresses[count - 1];
	return reading->sample.end == STACK_COMPLETE && count <= CHECKED_CALLS &&
	       !unwinder_reached_start(subject->precise->unwinder, subject->space, last) &&
	       match(subject, last, subject->function) != CALL_BY_KERNEL;
}

static void check(const struct subject *subject, struct stack_guess *reading)
{
	reading->sound = reading->sample.end != STACK_BROKEN && reading->frames.count &&
			 sound_frames(subject, &reading->frames) == reading->frames.count &&
			 !ends_early(subject, reading);
}

static void walk(const struct subject *subject, struct stack_guess *reading)
{
	struct frames *frames = &reading->frames;
	reading->sample.end =
		unwinder_walk(subject->precise->unwinder, subject->space, &reading->sample,
			      frames->addresses, frames->capacity, &frames->count);
	check(subject, reading);
}

/* The unwind rules of an address hold before its instruction, and the registers are from after. */
static void walk_from_after(const struct subject *subject, struct stack_guess *reading)
{
	if (subject->instruction.kind == X86_MOVES_STACK)
		*reading->pc += subject->instruction.length;
	if (x86_is_call(subject->instruction.kind))
		pop(reading, sizeof *reading->sp);
	walk(subject, reading);
}

/* For registers that are the sample's own. The copy is later, and the caller's next call may have
 * taken the place of the return address. */
static bool trust_own(const struct subject *subject, struct stack_guess *own, uint64_t interrupted)
{
	uint64_t *addresses = own->frames.addresses;
	if (!own->sound && own->frames.count > 1 && sound_frames(subject, &own->frames) == 1) {
		addresses[1] = call_sites_find_before(subject->space, addresses[1], RETURNED_BYTES,
						      subject->function)
				       ?: addresses[1];
		check(subject, own);
	}
	return own->sound && !(bounds_hold(subject->function, interrupted) &&
			       may_have_reentered(subject, interrupted));
}

static bool is_called_for_sure(const struct subject *subject, const struct stack_guess *reading)
{
	return reading->sound && reading->frames.count > 1 &&
	       (match(subject, reading->frames.addresses[1], subject->function) != CALL_UNKNOWN ||
		pace_lingering_samples(subject->pace) >= FEWEST_TO_TRUST_POINTER);
}

/* If the function has called another since, its frame begins above the return address. */
static void walk_from_callee(const struct subject *subject, const struct sample_record *sample,
			     struct stack_guess *reading)
{
	uint64_t word = 0;
	for (uint32_t at = 0; at + sizeof word <= MIN(sample->stack_bytes, SKID_STACK_BYTES);
	     at += (uint32_t)sizeof word) {
		memcpy(&word, sample->stack + at, sizeof word);
		if (!bounds_hold(subject->function, word) ||
		    !call_sites_follows_call(&subject->precise->sites, subject->space, word))
			continue;
		*reading = reading_of(subject, sample, subject->precise->registers[0],
				      reading->frames);
		*reading->pc = word;
		pop(reading, at + (uint32_t)sizeof word);
		walk(subject, reading);
		return;
	}
}

/* For the interrupt's registers without its address, as perf records them. A walk is right only if
 * the thread was still in the sampled function, and otherwise may look right by chance. */
static bool trust_mixed(const struct subject *subject, const struct sample_record *sample,
			struct stack_guess *own)
{
	if (!is_called_for_sure(subject, own))
		walk_from_callee(subject, sample, own);
	return is_called_for_sure(subject, own) && !may_have_reentered(subject, 0) &&
	       !may_have_recursed(subject, &own->frames);
}

static bool has_own_registers(const struct register_evidence *evidence, uint64_t interrupted)
{
	if (interrupted)
		return evidence->lead > 0;
	return evidence->moves >= FEWEST_MOVES &&
	       100 * evidence->sound_moves >= LEAST_SOUND_MOVES_PERCENT * evidence->moves;
}

void precise_unwind(struct precise *precise, const struct unwind_space *space,
		    struct record *record, uint64_t interrupted, struct frames *frames)
{
	struct sample_record *sample = &record->sample;
	struct subject subject = subject_at(precise, space, sample->ip, interrupted);
	/* Without the flag, the address is already that of the next instruction. */
	if (!(record->misc & PERF_RECORD_MISC_EXACT_IP))
		subject.instruction.kind = X86_OTHER;
	ARRAY_EXTEND(&precise->events, (size_t)record->event + 1);
	ARRAY_RESERVE(&precise->other_frames, frames->capacity);
	struct register_evidence *evidence = &precise->events.items[record->event];

	/* After a return, the address that it took lies below the copy. */
	const bool tries_own = subject.instruction.kind != X86_RETURN &&
			       (!interrupted || evidence->lead > -DECISIVE_LEAD);
	struct stack_guess own = reading_of(&subject, sample, precise->registers[0], *frames);
	if (tries_own)
		walk_from_after(&subject, &own);
	if (tries_own && x86_moves_stack(subject.instruction.kind)) {
		evidence->moves++;
		evidence->sound_moves += own.sound;
	}
	struct stack_guess later =
		reading_of(&subject, sample, precise->registers[1],
			   (struct frames){precise->other_frames.items, 0, frames->capacity});
	*later.pc = interrupted;
	if (interrupted && evidence->lead < DECISIVE_LEAD) {
		walk(&subject, &later);
		evidence->lead += tries_own ? own.sound - later.sound : 0;
	}

	const bool own_registers = has_own_registers(evidence, interrupted);
	bool trusted = false;
	if (interrupted && !own_registers) {
		*sample = later.sample;
		frames->count = later.frames.count;
		memcpy(frames->addresses, later.frames.addresses,
		       frames->count * sizeof *frames->addresses);
		trusted = rewind_frames(&subject, frames) && (later.sound || evidence->lead < 0);
	} else {
		trusted = own_registers ? trust_own(&subject, &own, interrupted)
					: trust_mixed(&subject, sample, &own);
		trusted = trusted && !may_have_changed_caller(&subject, &own.frames);
		*sample = own.sample;
		frames->count =
			own.sound ? own.frames.count : MAX(sound_frames(&subject, &own.frames), 1);
		frames->addresses[0] = subject.ip;
	}
	if (!trusted)
		sample->end = STACK_BROKEN;
}
