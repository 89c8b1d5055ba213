/* Turns a sample's registers and stack copy into return addresses. */
#pragma once

#include "core/symbols/binary.h"

enum unwinder_kind {
	UNWINDER_FAST,
	UNWINDER_LIBUNWIND
};

/* An executable mapping. The byte at `start` is at `offset` in the binary. */
struct unwind_code {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct binary *binary;
};

/* The sampled process, as it was mapped at the sample's time. */
struct unwind_space {
	enum architecture architecture;
	bool (*locate)(void *context, uint64_t address, struct unwind_code *code);
	void *context;
	uint64_t version; /* Differs between processes, and after any change to the mappings. */
};

struct unwinder;

struct unwinder *unwinder_new(enum unwinder_kind kind);
void unwinder_free(struct unwinder *unwinder);

/* Frees the rules of a binary that is about to be unloaded. */
void unwinder_forget(struct unwinder *unwinder, const struct binary *binary);

/* Writes the user frames, leaf first: an exact address, then return addresses. A frame that a
 * signal interrupted is given as its address plus 1, so that every caller is looked up 1 lower. */
enum stack_end unwinder_walk(struct unwinder *unwinder, const struct unwind_space *space,
			     const struct sample_record *sample, uint64_t *addresses,
			     size_t capacity, size_t *count);

/* Where the frames of the last walk ended. The address is 0 unless the stack was complete. */
struct stack_top unwinder_last_top(const struct unwinder *unwinder);

/* How much of the stack the last walk needed. UNKNOWN if it ran off the end of the copy. */
uint64_t unwinder_last_use_bytes(const struct unwinder *unwinder);

/* Among the registers of a sample; -1 if it lacks one. */
struct register_positions {
	int pc;
	int sp;
};

struct register_positions unwinder_positions(enum architecture architecture,
					     uint64_t register_mask);

/* Whether the frame pointer is known not to point at the frame of the code at this address. */
bool unwinder_lacks_frame(struct unwinder *unwinder, const struct unwind_space *space,
			  uint64_t address);

/* Whether a stack that the kernel walked by frame pointers, given by its outermost return
 * address, got as far as the code that starts a thread. */
bool unwinder_reached_start(struct unwinder *unwinder, const struct unwind_space *space,
			    uint64_t outermost);
