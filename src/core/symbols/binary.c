/* Hands each question about a binary to its kind. */
#include "core/symbols/kind.h"

/* The kind's answer, or `otherwise` if it lacks the function. */
#define ASK(binary, function, otherwise, ...)                                                      \
	((binary)->kind->function ? (binary)->kind->function(binary, ##__VA_ARGS__) : (otherwise))

enum frame_kind binary_frame_kind(const struct binary *binary)
{
	return binary->frame_kind;
}

const char *binary_name(const struct binary *binary)
{
	return binary->name;
}

const struct build_id *binary_build_id(const struct binary *binary)
{
	return &binary->build_id;
}

struct binary *binary_for_child(struct binary *parent, int32_t pid)
{
	return ASK(parent, for_child, parent, pid);
}

bool binary_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol)
{
	return ASK(binary, symbol, false, offset, symbol);
}

size_t binary_places(struct binary *binary, uint64_t offset, struct source_place *places,
		     size_t capacity)
{
	return ASK(binary, places, 0, offset, places, capacity);
}

struct readers binary_readers(struct binary *binary)
{
	return ASK(binary, readers, (struct readers){0});
}

bool binary_refresh(struct binary *binary)
{
	const uint32_t before = binary->change_count;
	binary->change_count = ASK(binary, refresh, 0);
	return binary->change_count != before;
}

const char *binary_problem(struct binary *binary)
{
	free(binary->problem);
	binary->problem = ASK(binary, problem, NULL);
	return binary->problem;
}

bool binary_is_doubtful(const struct binary *binary)
{
	return ASK(binary, is_doubtful, false);
}

bool binary_is_running(const struct binary *binary)
{
	return binary->running;
}

size_t binary_loaded_bytes(const struct binary *binary)
{
	return ASK(binary, loaded_bytes, 0);
}

void binary_unload(struct binary *binary)
{
	ASK(binary, unload, (void)0);
}

void binary_keep(struct binary *binary)
{
	for (; binary && !binary->kept; binary = binary->parent)
		binary->kept = true;
}

void binary_free(struct binary *binary)
{
	ASK(binary, deinit, (void)0);
	free(binary->problem);
	free(binary);
}
