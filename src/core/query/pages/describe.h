/* The words that the screen, the text report and the SVG use for a segment. */
#pragma once

#include "core/query/pages/heatmap.h"

/* "4K", or "4K 78 %, 2M 22 %" if there are several. */
void size_shares_describe(const size_shares *sizes, struct buffer *out);
/* "50 % on 15 pages, 90 % on 135, 99 % on 345. On 2M pages: 2, 3, 3." */
void segment_describe_hot_set(const struct pages *pages, const struct page_segment *segment,
			      struct buffer *out);
/* "4K", or "4K 2M" if the cells differ. */
void page_heat_describe_sizes(const struct page_heat *cells, size_t count, struct buffer *out);

/* "Why 4K" */
struct label segment_why_label(const struct pages *pages, const struct page_segment *segment);
/* "   5.6 MiB   71.2 % of samples   4K", to follow the name. */
void segment_describe_share(const struct pages *pages, const struct page_segment *segment,
			    struct buffer *out);
/* The name, with the pid if the segments belong to several processes. */
void segment_describe_name(const struct pages *pages, const struct page_segment *segment,
			   struct buffer *out);
