/* The code that a profile has seen. An object is a binary, a process's JIT code or a script. It
 * holds functions, and a frame is one place in a function. Stacks are made of frames. */
#pragma once

#include "core/base/intern.h"
#include "core/base/small_map.h"
#include "core/model/numbering.h"
#include "core/record/named_frames.h"
#include "core/symbols/binary.h"

/* The offset of an object's "[pooled in ...]" function, which replaces those that the memory budget
 * has pooled. No file is this long, and no 32-bit process can map this page. */
#define POOLED_OFFSET UINT64_C(0xfffff000)

enum {
	/* The memory of an object and of its binary, with no symbols loaded. */
	CODE_BYTES_PER_OBJECT = 2560,
	/* To announce a name is to write it to a recording. A reader may have swept older names, so
	 * a file's are announced again if it is mapped after this many other mappings of code, and
	 * a JIT's after each round of this many names. */
	CODE_RECENT_MAPPINGS = 1024,
	CODE_NAMES_PER_ROUND = 16384,
};

/* Return addresses make up most of a stack, but there are far fewer distinct ones than sampled
 * addresses. With a table of their own, they stay in the CPU's cache. */
enum address_use {
	ADDRESS_SAMPLED,
	ADDRESS_CALL,
	ADDRESS_USE_COUNT
};

struct saved_calls;
struct saved_symbols;

struct object {
	enum frame_kind kind;
	const char *name; /* libc.so.6, [kernel], [jit] */
	const char *path;
	struct binary *binary; /* NULL for the objects of marks. */
	/* All by offset. The `fixed_` maps hold the first 4 GiB of an object whose names cannot
	 * change, and `other_frames` holds the rest. */
	struct small_map fixed_frames[ADDRESS_USE_COUNT];
	struct small_map fixed_functions;
	struct map other_frames;
	struct saved_symbols *saved;     /* Names that came with a recording, or NULL. */
	struct saved_calls *saved_calls; /* The same for inlined calls. */
	int32_t pid;                     /* Whose JIT code it is, else KERNEL_PID. */
	uint32_t generation;             /* Grows when its names may have changed. */
	uint64_t mapped_at;              /* The code's mapping_count when it was last mapped. */
	uint32_t announce_round;         /* Grows when its names have to be announced again. */
	uint32_t announced_count;
	char *problem; /* The last that code_set_problem was given, or NULL. */
	bool is_doubtful;
	bool has_frames;
	bool was_missing;     /* Frames were left without names for lack of its file. */
	bool has_new_symbols; /* Functions that had only bounds may now have names. */
	bool mapped_repeatedly;
	bool loaded;      /* In the code's `loaded`. */
	bool in_changing; /* In the code's `changing`. */
};

/* Marks stand in a stack for what is missing. They are the first functions, and the frames with the
 * same numbers. */
enum {
	MARK_TRUNCATED, /* These two are the roots of incomplete stacks. */
	MARK_BROKEN,
	MARK_FOLDED,    /* Callers that the memory budget dropped. */
	MARK_UNKNOWN,   /* Addresses at which nothing is mapped. */
	MARK_UNSAMPLED, /* Time that no sample covered. */
	MARK_COUNT
};
enum {
	NO_OBJECT,
	UNSAMPLED_OBJECT, /* Keeps that time apart when rows are grouped by object. */
};

struct function {
	/* Demangled; made up from the object and offset if it has none. */
	const char *plain_name;
	const char *name;           /* Unique in the profile. See labels.h. */
	const char *name_in_object; /* Unique together with the object's name. */
	const char *symbol;         /* As the linker knows it, or NULL if it has no name. */
	const char *source;         /* These two are as in struct symbol. */
	const char *aliases;
	/* An offset in the object. The size is 0 if the bounds are unknown. An inlined function has
	 * no size, and starts at its source_place's instance. A script's starts at its first line.
	 */
	uint64_t start;
	uint64_t size;
	uint32_t object;
	uint32_t line;   /* Of the declaration in `source`, or 0. */
	bool inlined;    /* It has no code of its own. */
	bool unlabelled; /* labels_update has yet to make its names unique. */
};

struct frame {
	uint64_t offset; /* For a caller, of the call's last byte. For a named frame, its line. */
	uint32_t function;
	bool rounded;      /* It stands for all of its function's addresses on its page. */
	bool names_thread; /* As in struct named_frame. */
};

struct code {
	ARRAY(struct object) objects;
	ARRAY(struct function) functions;
	ARRAY(struct frame) frames;
	/* A swept object or function leaves a vacant number, with no name and no frames. */
	struct numbering object_numbers;
	struct numbering function_numbers;
	struct text_pool *texts;
	struct map object_of_binary;
	struct map function_of_key;
	struct map inlined_frames; /* From a frame to the first of the frames inlined at it. */
	struct map named_frames;   /* By their keys. */
	struct map announced;      /* From a place to the function that was announced there. */
	struct map rounded_frames;
	struct map host_frames;  /* From an inlined frame to the real one. */
	ARRAY(uint32_t) unnamed; /* Frames whose names may still come. */
	number_list changing;    /* Objects whose names can change. */
	uint64_t generation;     /* Grows with any object's. */
	uint64_t named_generation;
	uint64_t mapping_count;
	number_list loaded; /* Objects whose binaries may hold symbols and the like. */
	size_t loaded_at_check;
	size_t bytes_after_unloading;
	/* Another profile looks these up and sends them as records, so binaries are not asked. */
	bool names_are_sent;
	bool calls_are_sent;
	bool has_unlabelled;
	bool has_found_names; /* For an object that was missing, or that has new symbols. */
	bool has_found_calls; /* Frames in use may have inlined ones that their stacks lack. */
};

void code_init(struct code *code, struct text_pool *texts);
void code_deinit(struct code *code);
size_t code_bytes(const struct code *code);

/* With its names, and what the queries keep for it. */
size_t code_function_bytes(const struct code *code, uint32_t number);

/* For code_sweep.c. */
void code_object_deinit(struct object *object);
void code_index_functions(struct code *code);

uint32_t code_object(struct code *code, struct binary *binary, const char *path, int32_t pid);

/* The frame at this place, with its present name. Sets *added if that may need announcing. */
uint32_t code_frame(struct code *code, uint32_t object, uint64_t offset, enum address_use use,
		    bool *added);

/* For a named frame that code_known_named_frame does not have. */
uint32_t code_add_named_frame(struct code *code, struct binaries *binaries,
			      const struct named_frame *named);

/* Call it for each mapping of an object. With `announces`, its names may be announced again. */
void code_note_mapping(struct code *code, uint32_t number, bool announces);

/* What an inlined frame becomes if its host becomes `host`, or NO_ID if it goes. */
uint32_t code_counterpart(const struct code *code, uint32_t inlined, uint32_t host);

/* The one rounded frame for a real frame's function, inlined functions and page. */
uint32_t code_rounded_frame(struct code *code, uint32_t frame, uint64_t page_bytes);

/* Takes a name from a recording. Such names win over any file's. */
void code_save_symbol(struct code *code, uint32_t object, const struct symbol *symbol);

void code_save_call(struct code *code, uint32_t object, uint64_t offset,
		    const struct inlined_record *call);

/* The function of any place from binary_places but the last. */
uint32_t code_inlined_function(struct code *code, uint32_t object, const struct source_place *call);

/* As binary_problem and binary_is_doubtful, from whichever profile looked the names up. */
const char *code_problem(const struct code *code, const struct object *object);
bool code_is_doubtful(const struct code *code, const struct object *object);

/* Keeps a copy. False if the object had it already. */
bool code_set_problem(struct object *object, const struct name_problem_record *problem);

/* Says that an object's debug file has turned up. */
void code_note_new_symbols(struct code *code, uint32_t object);

/* Forgets that a frame was found to have no inlined ones. */
void code_retry_inlined(struct code *code, uint32_t frame);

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

static inline const struct frame_traits *object_traits(const struct object *object)
{
	return frame_traits(object->kind);
}

static inline const struct frame_traits *code_traits_of(const struct code *code, uint32_t frame)
{
	return object_traits(code_object_of(code, frame));
}

/* The real frame that holds an inlined one, or the frame itself. */
static inline uint32_t code_host_frame(const struct code *code, uint32_t frame)
{
	return code_function_of(code, frame)->inlined ? (uint32_t)map_get(&code->host_frames, frame)
						      : frame;
}

/* The fast path of code_frame. If it gives 0, call that. */
static inline uint32_t code_known_frame(const struct object *object, uint64_t offset,
					enum address_use use)
{
	return offset <= UINT32_MAX ? small_map_get(&object->fixed_frames[use], (uint32_t)offset)
				    : 0;
}

/* 0 if no frame has this key. */
static inline uint32_t code_known_named_frame(const struct code *code, uint64_t key)
{
	return (uint32_t)map_get(&code->named_frames, key);
}

static inline bool code_is_pooled(const struct code *code, uint32_t frame)
{
	return code->frames.items[frame].offset == POOLED_OFFSET;
}

static inline bool code_is_recent(const struct code *code, const struct object *object)
{
	return code->mapping_count - object->mapped_at <= CODE_RECENT_MAPPINGS;
}
