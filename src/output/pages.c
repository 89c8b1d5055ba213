#include "output/pages.h"

#include <math.h>

#include "core/base/text.h"
#include "core/query/pages/map.h"
#include "core/query/time/counters.h"
#include "output/csv.h"
#include "output/json.h"

enum {
	MAP_COLUMNS = 64,
	MAP_ROWS = 8,
	LABEL_COLUMNS = 13,
	/* A report of every section shows so many zones, and no maps. */
	BRIEF_ZONES = 3,
};

static const char *const SIDE_NAMES[PAGES_SIDE_COUNT] = {"code", "data"};

static void write_labelled(const struct report *report, const char *label, const char *text,
			   struct buffer *out)
{
	if (!*text)
		return;
	buffer_append_text(out, "    ");
	text_append_padded(out, label, LABEL_COLUMNS - 4);
	text_append_wrapped(out, text, LABEL_COLUMNS, report->columns);
	buffer_append_text(out, "\n");
}

static void write_map_row(const struct page_map *map, const struct zone *zone, uint64_t start,
			  struct buffer *out)
{
	struct page_heat cells[MAP_COLUMNS];
	page_map_cells(map, zone, start, cells);
	buffer_format(out, "    %s  ", zone_place_label(zone, start).text);
	for (size_t column = 0; column < map->columns; column++) {
		const bool mapped =
			zone_maps(zone, start + column * map->cell_bytes, map->cell_bytes);
		const int level = heat_level(&map->scale, cells[column].period, 4);
		buffer_format(out, "%c", mapped ? ".:+*#"[level] : ' ');
	}
	buffer_append_text(out, "  ");
	heat_describe_sizes(cells, map->columns, out);
	while (*ARRAY_LAST(out) == ' ')
		out->count--;
	buffer_append_text(out, "\n");
}

static void write_map(const struct report *report, const struct pages *pages,
		      const struct zone *zone, struct buffer *out)
{
	const size_t margin = strlen(zone_place_label(zone, zone->spots.items[0].place).text) + 10;
	CLEANUP(page_map_deinit)
	struct page_map map = {
		.columns = report->columns >= MAP_COLUMNS + margin ? MAP_COLUMNS : MAP_COLUMNS / 2};
	map.cell_bytes = page_map_cell_to_fit(pages, zone, map.columns, MAP_ROWS);
	page_map_build(&map, zone);
	buffer_format(out,
		      "    One cell is %s: . has no samples, and : + * # are hotter in turn.\n",
		      units_bytes(map.cell_bytes).text);
	ARRAY_EACH(row, &map.rows) {
		if (row->skipped_bytes)
			buffer_format(out, "    (%s without samples)\n",
				      units_bytes(row->skipped_bytes).text);
		else
			write_map_row(&map, zone, row->start, out);
	}
}

/* A map of less would be a few dots, and advice on it not worth reading. */
static bool is_warm(const struct pages *pages, const struct zone *zone)
{
	return zone->weight.period >= pages->all.period / 100;
}

static void write_zone(const struct report *report, const struct pages *pages,
		       const struct zone *zone, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	zone_describe_name(pages, zone, &text);
	zone_describe_share(pages, zone, &text);
	buffer_append_text(out, "\n  ");
	text_append_safe(out, buffer_text(&text), false);
	buffer_append_text(out, "\n");
	if (report->view && is_warm(pages, zone))
		write_map(report, pages, zone, out);
	text.count = 0;
	zone_describe_hot_set(pages, zone, &text);
	write_labelled(report, "Hot set", buffer_text(&text), out);
	if (!is_warm(pages, zone))
		return;
	write_labelled(report, zone_why_label(pages, zone).text, zone->advice.why, out);
	write_labelled(report, "Try", zone->advice.remedy, out);
}

static void write_side(const struct report *report, const struct pages *pages, struct buffer *out)
{
	buffer_format(out, "%s pages (", pages->side == PAGES_CODE ? "Code" : "Data");
	text_append_safe(out, pages->event_name, false);
	buffer_append_text(out, ")\n");
	if (pages->note || !pages->sizes.count) {
		buffer_append_text(out, "  ");
		text_append_wrapped(out, pages->note ? pages->note : "There are no samples.", 2,
				    report->columns);
		buffer_append_text(out, "\n");
	}
	ARRAY_EACH(size, &pages->sizes)
		buffer_format(
			out, "  %-4s %7s  %11s sample%s%s\n", units_page_size(size->bytes).text,
			units_percent(units_share(size->weight.period, pages->all.period)).text,
			units_count(size->weight.samples).text,
			size->weight.samples == 1 ? "" : "s",
			size->bytes ? "" : " of unknown page size");
	const double misses =
		counters_itlb_per_thousand(report->queries->profile, &report->selection);
	if (pages->side == PAGES_CODE && !isnan(misses))
		buffer_format(out, "  %.2f iTLB misses per 1,000 instructions\n", misses);
	const size_t shown =
		MIN(pages->zones.count, report->view ? report->row_limit : BRIEF_ZONES);
	for (size_t index = 0; index < shown; index++)
		write_zone(report, pages, &pages->zones.items[index], out);
	if (shown < pages->zones.count)
		buffer_format(out, "\n  %zu more%s.\n", pages->zones.count - shown,
			      report->view ? "" : "; --view pages shows them, with heatmaps");
}

static void write_text(const struct report *report, struct buffer *out)
{
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(report->queries, &report->selection, side, &pages);
		if (side == PAGES_DATA && !pages.sizes_sampled && !pages.zones.count)
			continue;
		buffer_append_text(out, side == PAGES_DATA ? "\n" : "");
		write_side(report, &pages, out);
	}
}

static const char *text_or_null(const char *text)
{
	return *text ? text : NULL;
}

static void put_sizes(json_object *parent, const size_shares *sizes, uint64_t whole)
{
	json_object *array = json_put_array(parent, "sizes");
	ARRAY_EACH(size, sizes) {
		json_object *row = json_put_object(array, NULL);
		json_put_count(row, "bytes", size->bytes);
		json_put_count(row, "samples", size->weight.samples);
		json_put_real(row, "percent", units_share(size->weight.period, whole));
	}
}

static void put_hot_set(json_object *parent, const char *key, const struct hot_set *set)
{
	static const char *const KEYS[HOT_LEVELS] = {"p50", "p90", "p99"};
	json_object *object = json_put_object(parent, key);
	for (size_t level = 0; level < HOT_LEVELS; level++)
		json_put_count(object, KEYS[level], set->pages[level]);
}

static void put_zone(json_object *row, const struct pages *pages, const struct zone *zone)
{
	json_put_text(row, "name", zone->name);
	json_put_text(row, "kind", zone_kind_name(zone->kind));
	json_put_id(row, "pid", zone->pid);
	json_put_count(row, "samples", zone->weight.samples);
	json_put_real(row, "percent", units_share(zone->weight.period, pages->all.period));
	json_put_count(row, "mapped_bytes", zone->mapped_bytes);
	put_sizes(row, &zone->sizes, zone->weight.period);
	put_hot_set(row, "hot_pages", &zone->hot);
	put_hot_set(row, "hot_pages_if_huge", &zone->hot_if_huge);
	json_put_text(row, "cause", small_cause_name(zone->advice.cause));
	AUTO_FREE char *why = memory_format("%s%s%s", zone->advice.why,
					    *zone->advice.remedy ? " " : "", zone->advice.remedy);
	json_put_text(row, "why_small", text_or_null(why));
	json_put_text(row, "try", text_or_null(zone->advice.remedy));
}

static void write_json(const struct report *report, json_object *root)
{
	json_object *section = json_put_object(root, "pages");
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(report->queries, &report->selection, side, &pages);
		if (!pages.sizes_sampled) {
			json_put_null(section, SIDE_NAMES[side]);
			continue;
		}
		json_object *object = json_put_object(section, SIDE_NAMES[side]);
		json_put_text(object, "event", pages.event_name);
		json_put_count(object, "samples", pages.all.samples);
		json_put_count(object, "huge_page_bytes", pages.huge_bytes);
		if (side == PAGES_CODE)
			json_put_real(object, "itlb_misses_per_thousand",
				      counters_itlb_per_thousand(report->queries->profile,
								 &report->selection));
		else
			json_put_bool(object, "first_touches", pages.first_touches);
		json_put_text(object, "note", pages.note);
		put_sizes(object, &pages.sizes, pages.all.period);
		json_object *array = json_put_array(object, "objects");
		ARRAY_EACH(zone, &pages.zones)
			put_zone(json_put_object(array, NULL), &pages, zone);
	}
}

static void write_csv_row(const struct pages *pages, const struct zone *zone,
			  const struct size_share *size, struct buffer *out)
{
	const bool small = size->bytes && size->bytes < pages->huge_bytes;
	csv_text(out, SIDE_NAMES[pages->side]);
	csv_text(out, pages->event_name);
	csv_text(out, zone->name);
	csv_text(out, zone_kind_name(zone->kind));
	csv_id(out, zone->pid);
	csv_count(out, pages->sizes_sampled ? size->bytes : UNKNOWN);
	csv_count(out, size->weight.samples);
	csv_real(out, units_share(size->weight.period, pages->all.period));
	for (size_t level = 0; level < HOT_LEVELS; level++)
		csv_count(out, pages->sizes_sampled ? zone->hot.pages[level] : UNKNOWN);
	for (size_t level = 0; level < HOT_LEVELS; level++)
		csv_count(out, zone->hot_if_huge.pages[level]);
	csv_text(out, small ? small_cause_name(zone->advice.cause) : NULL);
	csv_text(out, small ? zone->advice.why : NULL);
	csv_text(out, small ? zone->advice.remedy : NULL);
	csv_end_row(out);
}

static void write_csv(const struct report *report, struct buffer *out)
{
	buffer_append_text(out,
			   "side,event,object,kind,pid,page_bytes,samples,percent,hot_p50,hot_p90,"
			   "hot_p99,if_huge_p50,if_huge_p90,if_huge_p99,cause,why,try\n");
	for (enum pages_side side = PAGES_CODE; side < PAGES_SIDE_COUNT; side++) {
		CLEANUP(pages_deinit) struct pages pages;
		pages_query(report->queries, &report->selection, side, &pages);
		ARRAY_EACH(zone, &pages.zones) {
			ARRAY_EACH(size, &zone->sizes)
				write_csv_row(&pages, zone, size, out);
		}
	}
}

const struct report_section pages_section = {"pages", write_text, write_json, write_csv};
