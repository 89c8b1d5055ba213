/* Hands each question about a binary to its supplement, and then to its kind. */
#include "core/symbols/kind.h"

/* The kind's answer, or `otherwise` if there is no binary or its kind lacks the function. */
#define ASK(binary, function, otherwise, ...)                                                      \
	((binary) && (binary)->kind->function ? (binary)->kind->function(binary, ##__VA_ARGS__)    \
					      : (otherwise))

static struct binary *supplement_of(struct binary *binary)
{
	if (!binary->supplement_sought && !binary_is_missing(binary)) {
		binary->supplement_sought = true;
		binary->supplement = binaries_find_supplement(binary);
	}
	return binary->supplement;
}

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
	struct binary *supplement = supplement_of(binary);
	return ASK(supplement, symbol, false, offset, symbol) ||
	       ASK(binary, symbol, false, offset, symbol);
}

enum symbol_presence binary_has_function(struct binary *binary, uint64_t offset, const char *name,
					 const char *source)
{
	struct binary *namer = supplement_of(binary);
	struct symbol known;
	if (!ASK(namer, symbol, false, offset, &known))
		namer = binary;
	return namer->kind->has_function && namer->kind->symbol(namer, offset, &known)
		       ? namer->kind->has_function(namer, name, source)
		       : PRESENCE_UNKNOWN;
}

size_t binary_places(struct binary *binary, uint64_t offset, struct source_place *places,
		     size_t capacity)
{
	struct binary *supplement = supplement_of(binary);
	return ASK(supplement, places, 0, offset, places, capacity)
		       ?: ASK(binary, places, 0, offset, places, capacity);
}

/* The unwinder reads code too, and must not wait for the symbols that decide on a supplement. */
size_t binary_read(struct binary *binary, uint64_t offset, void *bytes, size_t size)
{
	return ASK(binary->supplement, read, 0, offset, bytes, size)
		       ?: ASK(binary, read, 0, offset, bytes, size);
}

struct readers binary_readers(struct binary *binary)
{
	return ASK(binary, readers, (struct readers){0});
}

bool binary_refresh(struct binary *binary)
{
	const uint32_t before = binary->change_count;
	binary->supplement_sought &= binary->supplement != NULL;
	struct binary *supplement = supplement_of(binary);
	binary->change_count = ASK(binary, refresh, 0) + ASK(supplement, refresh, 0);
	return binary->change_count != before;
}

const char *binary_problem(struct binary *binary)
{
	free(binary->problem);
	binary->problem = ASK(binary->supplement, problem, NULL) ?: ASK(binary, problem, NULL);
	return binary->problem;
}

bool binary_is_missing(struct binary *binary)
{
	return ASK(binary, is_missing, false);
}

bool binary_is_doubtful(const struct binary *binary)
{
	return ASK(binary->supplement, is_doubtful, false) || ASK(binary, is_doubtful, false);
}

bool binary_is_running(const struct binary *binary)
{
	return binary->running;
}

size_t binary_loaded_bytes(const struct binary *binary)
{
	return ASK(binary->supplement, loaded_bytes, 0) + ASK(binary, loaded_bytes, 0);
}

void binary_unload(struct binary *binary)
{
	binary_free(binary->supplement);
	binary->supplement = NULL;
	binary->supplement_sought = false;
	ASK(binary, unload, (void)0);
}

void binary_keep(struct binary *binary)
{
	for (; binary && !binary->kept; binary = binary->parent)
		binary->kept = true;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	binary_free(binary->supplement);
	ASK(binary, deinit, (void)0);
	free(binary->problem);
	free(binary);
}
