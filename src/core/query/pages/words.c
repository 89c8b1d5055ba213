#include <stdio.h>

#include "core/query/pages/map.h"

void sizes_describe(const size_shares *sizes, struct buffer *out)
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

void zone_describe_hot_set(const struct pages *pages, const struct zone *zone, struct buffer *out)
{
	const uint64_t *now = zone->hot.pages;
	const uint64_t *huge = zone->hot_if_huge.pages;
	buffer_format(out, "%u %% on %s page%s, %u %% on %s, %u %% on %s.", HOT_PERCENTS[0],
		      units_count(now[0]).text, now[0] == 1 ? "" : "s", HOT_PERCENTS[1],
		      units_count(now[1]).text, HOT_PERCENTS[2], units_count(now[2]).text);
	if (zone->sizes.items[0].bytes < pages->huge_bytes)
		buffer_format(out, " On %s pages: %s, %s, %s.",
			      units_page_size(pages->huge_bytes).text, units_count(huge[0]).text,
			      units_count(huge[1]).text, units_count(huge[2]).text);
}

void heat_describe_sizes(const struct page_heat *cells, size_t count, struct buffer *out)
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

struct label zone_why_label(const struct pages *pages, const struct zone *zone)
{
	uint64_t bytes = pages->base_bytes;
	ARRAY_EACH(size, &zone->sizes) {
		if (size->bytes && size->bytes < pages->huge_bytes) {
			bytes = size->bytes;
			break;
		}
	}
	struct label label;
	snprintf(label.text, sizeof label.text, "Why %s", units_page_size(bytes).text);
	return label;
}

void zone_describe_name(const struct pages *pages, const struct zone *zone, struct buffer *out)
{
	buffer_append_text(out, zone->name);
	for (size_t index = 0; zone->pid >= 0 && index < pages->zones.count; index++) {
		const int32_t other = pages->zones.items[index].pid;
		if (other >= 0 && other != zone->pid) {
			buffer_format(out, " of %d", zone->pid);
			return;
		}
	}
}

void zone_describe_share(const struct pages *pages, const struct zone *zone, struct buffer *out)
{
	if (zone->mapped_bytes != UNKNOWN)
		buffer_format(out, "   %s", units_bytes(zone->mapped_bytes).text);
	buffer_format(out, "   %s of samples   ",
		      units_percent(units_share(zone->weight.period, pages->all.period)).text);
	sizes_describe(&zone->sizes, out);
}
