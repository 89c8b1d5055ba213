#include "core/hugepages/plan.h"

#include "core/query/pages/cause.h"
#include "core/query/pages/tally.h"

enum {
	/* A page with less than one in this many samples is not worth its memory. */
	COLD_PAGE_RATIO = 1000
};

/* MADV_COLLAPSE overrides the machine's settings, but not the layout or a refusal by the process.
 */
static bool can_collapse(const struct small_case *found)
{
	switch (found->cause) {
	case SMALL_NO_EVIDENCE:
		return found->mapping;
	case SMALL_THP_NEVER:
	case SMALL_NOT_ADVISED:
	case SMALL_NOT_GRANTED:
	case SMALL_PAGE_CACHE:
		return true;
	case SMALL_SHARED_MEMORY:
		return !(found->backing->flags & BACKING_FILE_STAYS_SMALL);
	default:
		return false;
	}
}

static void plan_segment(const struct profile *profile, const struct pages *pages,
			 const struct page_segment *segment, struct plan *plan)
{
	const size_t first = plan->pages.count;
	ARRAY(struct spot) refused = {0};
	uint64_t refused_period = 0;
	ARRAY_EACH(spot, &segment->spots) {
		const struct small_case found = small_case_diagnose(profile, pages, segment, spot);
		const uint64_t address = spot->address & -plan->huge_bytes;
		if (can_collapse(&found)) {
			if (plan->pages.count == first ||
			    ARRAY_LAST(&plan->pages)->address != address)
				ARRAY_PUSH(&plan->pages,
					   (struct plan_page){address, 0, segment->name,
							      segment->kind == SEGMENT_FILE});
			ARRAY_LAST(&plan->pages)->period += spot->weight.period;
		} else if (found.cause != SMALL_NOT) {
			ARRAY_PUSH(&refused, *spot);
			refused_period += spot->weight.period;
		} else if (spot->page_bytes) {
			plan->huge_period += spot->weight.period;
		}
	}
	if (refused_period > plan->refused_period) {
		plan->refused_name = segment->name;
		plan->refused_period = refused_period;
		pages_advise(profile, pages, segment, refused.items, refused.count, &plan->refusal);
	}
	ARRAY_FREE(&refused);
}

void plan_make(const struct profile *profile, const struct pages *pages, struct plan *plan)
{
	*plan = (struct plan){.huge_bytes = pages->huge_bytes, .period = pages->all.period};
	ARRAY_EACH(segment, &pages->segments) {
		if (segment->kind != SEGMENT_KERNEL)
			plan_segment(profile, pages, segment, plan);
	}
	ARRAY_KEEP_IF(page, &plan->pages, page->period >= plan->period / COLD_PAGE_RATIO);
	ARRAY_EACH(page, &plan->pages)
		plan->planned_period += page->period;
}

void plan_deinit(struct plan *plan)
{
	ARRAY_FREE(&plan->pages);
}

void plan_describe(const struct plan *plan, struct buffer *out)
{
	const struct plan_page *pages = plan->pages.items;
	bool files = false;
	buffer_append_text(out, "Collapse ");
	for (size_t first = 0, end = 0; first < plan->pages.count; first = end) {
		while (end < plan->pages.count && pages[end].name == pages[first].name)
			end++;
		buffer_format(out, "%s%s of %s", first ? ", " : "",
			      units_bytes((end - first) * plan->huge_bytes).text,
			      pages[first].name);
		files |= pages[first].file;
	}
	buffer_format(out, " into %zu page%s of %s. That code has %s of the samples.",
		      plan->pages.count, plan->pages.count == 1 ? "" : "s",
		      units_bytes(plan->huge_bytes).text,
		      units_percent(units_share(plan->planned_period, plan->period)).text);
	buffer_append_text(out,
			   files ? " This changes the page cache, for every process that runs the "
				   "file, and lasts until the file is evicted."
				 : " This lasts until the process ends.");
	buffer_append_text(out, " The process may stall briefly and use more memory; ptop cannot "
				"undo it. It may not get faster.");
}
