/* Symbols of the kernel, by address. All zeroes is an empty list. */
#pragma once

#include <sys/mman.h>

#include "core/base/buffer.h"
#include "core/symbols/spans.h"

struct symbol_list {
	/* A span starts this far above `base`. Its value is the offset of its name; its size is 1
	 * for code and 0 for data. */
	struct spans spans;
	struct buffer names;
	uint64_t base;
	void *mapped; /* A file that both lie in, or NULL. */
	size_t mapped_bytes;
};

static inline const char *symbol_list_name(const struct symbol_list *list, const struct span *span)
{
	return span->value < list->names.count ? (const char *)list->names.items + span->value : "";
}

static inline void symbol_list_deinit(struct symbol_list *list)
{
	if (list->mapped) {
		munmap(list->mapped, list->mapped_bytes);
	} else {
		spans_deinit(&list->spans);
		buffer_deinit(&list->names);
	}
	*list = (struct symbol_list){0};
}
