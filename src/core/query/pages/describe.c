#include "core/query/pages/describe.h"

void size_shares_describe(const size_shares *sizes, struct buffer *out)
{
	uint64_t total = 0;
	ARRAY_EACH(size, sizes)
		total += size->weight.period;
	ARRAY_EACH(size, sizes) {
		buffer_format(out, "%s%s", size == sizes->items ? "" : ", ",
			      units_page_size(size->bytes).text);
		if (sizes->count > 1)
			buffer_format(out, " %s",
				      units_percent(units_share(size->weight.period, total)).text);
	}
}

void segment_describe_hot_set(const struct pages *pages, const struct page_segment *segment,
			      struct buffer *out)
{
	const uint64_t *now = segment->hot.pages;
	const uint64_t *huge = segment->hot_if_huge.pages;
	buffer_format(out, "%u %% on %s page%s, %u %% on %s, %u %% on %s.", HOT_PERCENTS[0],
		      units_count(now[0]).text, now[0] == 1 ? "" : "s", HOT_PERCENTS[1],
		      units_count(now[1]).text, HOT_PERCENTS[2], units_count(now[2]).text);
	if (segment->sizes.items[0].bytes < pages->huge_bytes)
		buffer_format(out, " On %s pages: %s, %s, %s.",
			      units_page_size(pages->huge_bytes).text, units_count(huge[0]).text,
			      units_count(huge[1]).text, units_count(huge[2]).text);
}

void page_heat_describe_sizes(const struct page_heat *cells, size_t count, struct buffer *out)
{
	uint64_t smallest = UNKNOWN;
	uint64_t largest = 0;
	for (size_t index = 0; index < count; index++) {
		if (cells[index].period) {
			smallest = MIN(smallest, cells[index].page_bytes);
			largest = MAX(largest, cells[index].page_bytes);
		}
	}
	if (smallest < largest)
		buffer_format(out, "%s ", units_page_size(smallest).text);
	if (smallest != UNKNOWN)
		buffer_append_text(out, units_page_size(largest).text);
}

struct label segment_why_label(const struct pages *pages, const struct page_segment *segment)
{
	ARRAY_EACH(size, &segment->sizes)
		if (size->bytes && size->bytes < pages->huge_bytes)
			return label_of("Why %s", units_page_size(size->bytes).text);
	return label_of("Why %s", units_page_size(pages->base_bytes).text);
}

void segment_describe_name(const struct pages *pages, const struct page_segment *segment,
			   struct buffer *out)
{
	buffer_append_text(out, segment->name);
	for (size_t index = 0; segment->pid >= 0 && index < pages->segments.count; index++) {
		const int32_t other = pages->segments.items[index].pid;
		if (other >= 0 && other != segment->pid) {
			buffer_format(out, " of %d", segment->pid);
			return;
		}
	}
}

void segment_describe_share(const struct pages *pages, const struct page_segment *segment,
			    struct buffer *out)
{
	if (segment->mapped_bytes != UNKNOWN)
		buffer_format(out, "   %s", units_bytes(segment->mapped_bytes).text);
	buffer_format(out, "   %s of samples   ",
		      units_percent(units_share(segment->weight.period, pages->all.period)).text);
	size_shares_describe(&segment->sizes, out);
}
