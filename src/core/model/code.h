/* Objects, their functions, and frames: the places in them that stacks are made of. */
#pragma once

#include "core/base/intern.h"
#include "core/binary/binary.h"

enum object_kind {
	OBJECT_NONE, /* The home of marks, and of addresses that nothing is mapped at. */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_JIT,
};

struct saved_symbols;

struct object {
	enum object_kind kind;
	const char *name; /* libc.so.6, [kernel], [jit] */
	const char *path;
	struct binary *binary; /* NULL for OBJECT_NONE. */
	struct map frames;
	struct saved_symbols *saved; /* Names that came with a recording, or NULL. */
	int32_t pid;                 /* Whose JIT code it is, else KERNEL_PID. */
	uint32_t generation;         /* Grows when its names may have changed. */
};

/* The first functions, and the frames with the same numbers, are marks and not code. */
enum {
	MARK_TRUNCATED,
	MARK_BROKEN,
	MARK_FOLDED,
	MARK_UNKNOWN,
	MARK_COUNT
};
enum {
	NO_OBJECT = 0
};

struct function {
	const char *name;   /* Demangled; made up from the object and offset if it has none. */
	const char *symbol; /* As the linker knows it, or NULL if it has no name. */
	uint64_t start;     /* An offset in the object. The size is 0 if the bounds are unknown. */
	uint64_t size;
	uint32_t object;
	bool inlined; /* It has no code of its own. */
};

struct frame {
	uint64_t offset; /* For a caller, of the call's last byte. */
	uint32_t function;
	bool rounded; /* It stands for all of its function's addresses on its page. */
};

struct code {
	ARRAY(struct object) objects;
	ARRAY(struct function) functions;
	ARRAY(struct frame) frames;
	struct text_pool *texts;
	struct map object_of_binary;
	struct map function_of_key;
	struct map inlined_frames; /* From a frame to the first of the frames inlined at it. */
	struct map rounded_frames;
	struct map host_frames;   /* From an inlined frame to the real one. */
	ARRAY(uint32_t) unnamed;  /* Frames whose names may still come. */
	ARRAY(uint32_t) changing; /* Objects whose names can change. */
	uint64_t generation;      /* Grows with any object's. */
	uint64_t named_generation;
};

void code_init(struct code *code, struct text_pool *texts);
void code_deinit(struct code *code);
size_t code_bytes(const struct code *code);

uint32_t code_object(struct code *code, struct binary *binary, const char *path, int32_t pid);

/* The frame at this place, with the name that it has now. */
uint32_t code_frame(struct code *code, uint32_t object, uint64_t offset);

/* The one rounded frame for a real frame's function and page. */
uint32_t code_rounded_frame(struct code *code, uint32_t frame, uint64_t page_bytes);

/* Takes a name from a recording. Such names win over any file's. */
void code_save_symbol(struct code *code, uint32_t object, const struct symbol *symbol);

/* Looks for new JIT and kernel names. */
void code_refresh(struct code *code);

/* Calls `named` for each frame that had no name and now has. True if there was one. */
bool code_name_late(struct code *code, void (*named)(void *context, uint32_t frame), void *context);

/* The frames inlined at a real one, outermost first, are numbered from *first. Returns how many. */
uint32_t code_inlined_frames(struct code *code, uint32_t frame, uint32_t *first);

static inline const struct function *code_function_of(const struct code *code, uint32_t frame)
{
	return &code->functions.items[code->frames.items[frame].function];
}

static inline const struct object *code_object_of(const struct code *code, uint32_t frame)
{
	return &code->objects.items[code_function_of(code, frame)->object];
}

/* The real frame that holds an inlined one, or the frame itself. */
static inline uint32_t code_host_frame(const struct code *code, uint32_t frame)
{
	return code_function_of(code, frame)->inlined ? (uint32_t)map_get(&code->host_frames, frame)
						      : frame;
}
