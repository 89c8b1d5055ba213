/* Which of a process's hot code a collapse would put on huge pages, and why not the rest. */
#pragma once

#include "core/base/buffer.h"
#include "core/query/pages/pages.h"

/* The addresses of one future huge page. */
struct plan_page {
	uint64_t address;
	uint64_t period;
	const char *name; /* Of its object. */
	bool file;
};

struct plan {
	uint64_t huge_bytes;
	uint64_t period;      /* Of all the process's samples. */
	uint64_t huge_period; /* Of those outside the kernel that are on huge pages. */
	uint64_t planned_period;
	ARRAY(struct plan_page) pages; /* Object by object. */
	/* The object with the most samples that have to stay on small pages. The name may be NULL.
	 */
	const char *refused_name;
	uint64_t refused_period;
	struct page_advice refusal;
};

/* `pages` holds the code of one process. The names last as long as the profile. */
void plan_make(const struct profile *profile, const struct pages *pages, struct plan *plan);
void plan_deinit(struct plan *plan);

/* Appends what the collapse will change, in whole sentences. */
void plan_describe(const struct plan *plan, struct buffer *out);
