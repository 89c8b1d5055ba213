/* The kinds of frame, and all that depends on the kind. A frame has the kind of its object. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Recordings hold these numbers: add new ones at the end. */
enum frame_kind {
	FRAME_MARK, /* Marks such as [truncated], and addresses that nothing is mapped at. */
	FRAME_NATIVE,
	FRAME_VDSO,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_FOLDED,      /* A name from folded stacks. */
	FRAME_INTERPRETED, /* A function of a script, at a line of its file. */
	FRAME_KIND_COUNT
};

enum frame_colour {
	FRAME_COLOUR_MARK,
	FRAME_COLOUR_USER,
	FRAME_COLOUR_KERNEL,
	FRAME_COLOUR_RUNTIME,
};

struct frame_traits {
	enum frame_colour colour;
	const char *letter;  /* Tells the colour where there is none, as in "[k]"; or NULL. */
	const char *pool;    /* The object that its cold objects join; NULL if they never do. */
	const char *no_code; /* Why Annotate has no instructions; NULL if a file may have them. */
	const char *no_inlining; /* Why --inline adds nothing, if that is worth saying. */

	/* Where a frame is. Those with no address arrive as struct named_frame. */
	bool has_address;
	bool in_file;   /* At the same offset of an ELF file in every run, maybe with debug info. */
	bool in_kernel; /* In the address space that all processes share. */
	bool per_process; /* Each process has code of its own at the same addresses. */
	bool has_line;    /* Its offset is a line of its object, which is a source file. */

	bool names_change;  /* Code comes and goes, so its offset is the address itself. */
	bool pairs_by_name; /* Nothing else tells whether it is the same function in another run. */
	bool lacks_object;  /* It may be the function of that name in any object. */
	bool linkable;      /* Its name may be a symbol that a linker can order. */
};

static inline const struct frame_traits *frame_traits(enum frame_kind kind)
{
	static const struct frame_traits TRAITS[FRAME_KIND_COUNT] = {
		[FRAME_MARK] = {.colour = FRAME_COLOUR_MARK, .pairs_by_name = true},
		[FRAME_NATIVE] = {.colour = FRAME_COLOUR_USER,
				  .pool = "[pooled binaries]",
				  .has_address = true,
				  .in_file = true,
				  .linkable = true},
		[FRAME_VDSO] = {.colour = FRAME_COLOUR_USER,
				.pool = "[pooled binaries]",
				.has_address = true},
		[FRAME_KERNEL] = {.colour = FRAME_COLOUR_KERNEL,
				  .letter = "[k]",
				  .no_code = "There is no image of this kernel here.",
				  .has_address = true,
				  .in_kernel = true,
				  .names_change = true},
		[FRAME_JIT] = {.colour = FRAME_COLOUR_RUNTIME,
			       .letter = "[j]",
			       .pool = "[pooled JIT code]",
			       .no_code = "Generated code is not recorded.",
			       .has_address = true,
			       .per_process = true,
			       .names_change = true,
			       .pairs_by_name = true},
		[FRAME_FOLDED] = {.colour = FRAME_COLOUR_USER,
				  .no_code = "Folded stacks hold no code.",
				  .no_inlining = "folded stacks do not have them",
				  .pairs_by_name = true,
				  .lacks_object = true,
				  .linkable = true},
		[FRAME_INTERPRETED] = {.colour = FRAME_COLOUR_RUNTIME,
				       .letter = "[s]",
				       .pool = "[pooled scripts]",
				       .no_code = "Interpreted code has no instructions.",
				       .has_line = true},
	};
	return &TRAITS[kind];
}
