#include "core/query/pages/cause.h"

#include "core/base/text.h"
#include "core/query/pages/tally.h"

static bool is_shared_memory(const struct small_case *found)
{
	return !strcmp(found->backing->file_system, "tmpfs") ||
	       text_starts_with(found->mapping->path, "/dev/zero") ||
	       text_starts_with(found->mapping->path, "/SYSV") ||
	       text_starts_with(found->mapping->path, "/memfd:");
}

/* What the layout rules out, whatever the settings. */
static enum small_cause cause_in_layout(const struct small_case *found)
{
	const uint64_t huge = found->pages->huge_bytes;
	const struct mapping *mapping = found->mapping;
	if (found->segment->kind == SEGMENT_STACK)
		return SMALL_STACK;
	if (found->bounds.end - found->bounds.start < huge)
		return SMALL_MAPPING;
	if (found->segment->by_offset && (mapping->start - mapping->offset) % huge)
		return SMALL_MISALIGNED;
	const uint64_t start = found->spot->address - found->spot->address % huge;
	const bool fits = start >= found->bounds.start && found->bounds.end - start >= huge;
	return fits ? SMALL_NOT : SMALL_EDGE;
}

static enum small_cause cause_in_settings(const struct small_case *found)
{
	const struct backing_record *backing = found->backing;
	const bool file = found->segment->kind == SEGMENT_FILE;
	if (backing->flags & BACKING_NO_THP)
		return SMALL_NO_THP;
	if (backing->flags & BACKING_PROCESS_OPTED_OUT)
		return SMALL_PROCESS_OPTED_OUT;
	if (backing->flags & BACKING_MAPPING_OPTED_OUT)
		return SMALL_MAPPING_OPTED_OUT;
	if (is_shared_memory(found))
		return SMALL_SHARED_MEMORY;
	if (file && found->pages->side == PAGES_DATA)
		return SMALL_FILE_DATA;
	if (file && backing->flags & BACKING_FILE_STAYS_SMALL)
		return SMALL_NO_FILE_THP;
	if (!strcmp(backing->thp_enabled, "never"))
		return SMALL_THP_NEVER;
	if (file)
		return SMALL_PAGE_CACHE;
	if (!strcmp(backing->thp_enabled, "always") || backing->flags & BACKING_ADVISED)
		return SMALL_NOT_GRANTED;
	return *backing->thp_enabled ? SMALL_NOT_ADVISED : SMALL_NO_EVIDENCE;
}

struct small_case small_case_diagnose(const struct profile *profile, const struct pages *pages,
				      const struct page_segment *segment, const struct spot *spot)
{
	struct small_case found = {.pages = pages, .segment = segment, .spot = spot};
	if (!spot->page_bytes || spot->page_bytes >= pages->huge_bytes)
		return found;
	found.cause = segment->kind == SEGMENT_KERNEL ? SMALL_KERNEL : SMALL_NO_EVIDENCE;
	if (segment->kind == SEGMENT_KERNEL || spot->mapping == NO_ID)
		return found;
	found.pid = profile->tasks.processes.items[spot->process].pid;
	found.mapping = tasks_mapping(&profile->tasks, spot->mapping);
	found.backing = backings_find(&profile->backings, spot->mapping, spot->address);
	found.bounds = (struct address_range){found.mapping->start, found.mapping->end};
	if (found.backing)
		found.bounds = (struct address_range){MAX(found.bounds.start, found.backing->start),
						      MIN(found.bounds.end, found.backing->end)};
	const enum small_cause layout = cause_in_layout(&found);
	if (layout != SMALL_NOT)
		found.cause = layout;
	else if (found.backing)
		found.cause = cause_in_settings(&found);
	return found;
}

/* Spots within one aligned huge page have the same cause, so only the first is diagnosed. */
static bool same_case(const struct pages *pages, const struct spot *first,
		      const struct spot *second)
{
	return first->mapping == second->mapping && first->page_bytes == second->page_bytes &&
	       (first->address ^ second->address) < pages->huge_bytes;
}

struct huge_page_span {
	const struct spot *end;
	/* The process whose last sample here was on a huge page, or NO_ID. */
	uint32_t collapsed_in;
};

/* The spots from `first` on that one huge page would hold. */
static struct huge_page_span huge_page_span_at(const struct pages *pages, const struct spot *first,
					       const struct spot *end)
{
	const struct spot *latest = first;
	const struct spot *spot = first;
	for (; spot < end && (spot->place ^ first->place) < pages->huge_bytes; spot++)
		latest = spot->latest_ns > latest->latest_ns ? spot : latest;
	return (struct huge_page_span){
		spot, latest->page_bytes >= pages->huge_bytes ? latest->process : NO_ID};
}

void pages_advise(const struct profile *profile, const struct pages *pages,
		  const struct page_segment *segment, const struct spot *spots, size_t count,
		  struct page_advice *advice)
{
	uint64_t totals[SMALL_CAUSE_COUNT] = {0};
	const struct spot *hottest[SMALL_CAUSE_COUNT] = {0};
	enum small_cause diagnosed = SMALL_NOT;
	struct huge_page_span span = {.end = spots};
	enum small_cause heaviest = SMALL_NOT;
	for (const struct spot *spot = spots; spot < spots + count; spot++) {
		if (spot == spots || !same_case(pages, spot, spot - 1))
			diagnosed = small_case_diagnose(profile, pages, segment, spot).cause;
		if (spot == span.end)
			span = huge_page_span_at(pages, spot, spots + count);
		if (diagnosed == SMALL_NOT)
			continue;
		const bool collapsed =
			segment->kind != SEGMENT_KERNEL && spot->process == span.collapsed_in;
		const enum small_cause cause = collapsed ? SMALL_NO_LONGER : diagnosed;
		totals[cause] += spot->weight.period;
		if (!hottest[cause] || spot->weight.period > hottest[cause]->weight.period)
			hottest[cause] = spot;
		if (heaviest == SMALL_NOT || totals[cause] > totals[heaviest])
			heaviest = cause;
	}
	*advice = (struct page_advice){0};
	if (!hottest[heaviest])
		return;
	struct small_case found = small_case_diagnose(profile, pages, segment, hottest[heaviest]);
	found.cause = heaviest;
	small_case_explain(&found, advice);
}
