#include "output/heading.h"

#include <math.h>

#include "core/base/text.h"
#include "core/query/stacks/functions.h"
#include "core/query/summary.h"
#include "output/json.h"

/* Scripts may rely on every member of a schema. New members do not change its number. */
enum {
	JSON_SCHEMA = 1
};

static void run_line(const struct summary *summary, struct buffer *out)
{
	if (*summary->target) {
		text_append_safe(out, summary->target, false);
		buffer_append_text(out, ", ");
	}
	buffer_format(out, "%s thread%s, ", units_count(summary->thread_count).text,
		      summary->thread_count == 1 ? "" : "s");
	text_append_safe(out, summary->event_name, false);
	buffer_format(out, "%s%s, %s", *summary->rate.text ? " " : "", summary->rate.text,
		      summary->call_graph);
	if (summary->timed && !summary->whole_run)
		buffer_format(out, ", %s to %s of", units_duration(summary->from_ns).text,
			      units_duration(summary->to_ns).text);
	if (summary->timed)
		buffer_format(out, "%s %s", summary->whole_run ? "," : "",
			      units_duration(summary->duration_ns).text);
	buffer_append_text(out, "\n");
}

static void trust_line(const struct summary *summary, struct buffer *out)
{
	buffer_format(out, "%s sample%s, ", units_count(summary->selected.samples).text,
		      summary->selected.samples == 1 ? "" : "s");
	summary_append_ledger(out, summary, false);
	if (!isnan(summary->whole_stacks_percent))
		buffer_format(out, ", stacks %s whole",
			      units_part(summary->whole_stacks_percent, 1).text);
	if (!isnan(summary->cost_percent))
		buffer_format(out, ", cost %s%s", units_percent(summary->cost_percent).text,
			      summary->cost_source == COST_ESTIMATED ? " (estimated)"
								     : " (partly measured)");
	buffer_append_text(out, "\n");
}

static void other_events_line(const struct profile *profile, uint32_t selected, struct buffer *out)
{
	const char *lead = "Other events, for --select: ";
	const size_t start = out->count;
	for (uint32_t number = 0; number < profile_event_count(profile); number++) {
		const struct profile_event *event = &profile->events.items[number];
		if (number == selected || !event->samples)
			continue;
		buffer_append_text(out, lead);
		text_append_safe(out, event->description.name, false);
		buffer_format(out, " (%s)", units_count(event->samples).text);
		lead = ", ";
	}
	buffer_append_text(out, out->count > start ? "\n" : "");
}

void heading_text(const struct report *report, struct buffer *out)
{
	struct summary summary;
	summary_query(report->queries, &report->selection, &summary);
	run_line(&summary, out);
	trust_line(&summary, out);
	other_events_line(report->queries->profile, summary.event, out);
	if (!summary.selected.samples && !summary.selected.period)
		buffer_append_text(out, summary.asleep ? "No samples: the target was asleep. "
							 "--off-cpu shows where it waits.\n"
						       : "No samples.\n");
}

static void event_json(const struct report *report, uint32_t number, json_object *item)
{
	const struct profile_event *event = &report->queries->profile->events.items[number];
	const struct event_record *description = &event->description;
	struct weight weight = {event->samples, event->period};
	struct selection selection = report->selection;
	if (selection.from_ns || selection.to_ns != UNKNOWN) {
		selection.event = number;
		weight = (struct weight){0};
		struct scan scan = scan_start(report->queries, &selection);
		for (const struct entry *entry; (entry = scan_next(&scan));)
			weight_add(&weight, weight_of(entry));
	}
	json_put_text(item, "name", description->name);
	json_put_text(item, "requested", description->requested);
	json_put_text(item, "unit", event_unit(description->kind)->name);
	json_put_count(item, "precise_ip", description->attr.precise_ip);
	json_put_count(item, "samples", weight.samples);
	json_put_count(item, "period", weight.period);
	json_object *steps = json_put_array(item, "fallbacks");
	for (uint32_t index = 0; index < description->fallback_count; index++) {
		json_object *step = json_put_object(steps, NULL);
		json_put_text(step, "tried", description->fallbacks[index].tried);
		json_put_text(step, "error", description->fallbacks[index].error);
		json_put_text(step, "remedy", description->fallbacks[index].remedy);
	}
}

static void stacks_json(const struct report *report, json_object *root)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_totals(report->queries, &report->selection, &table);
	struct summary summary;
	summary_query(report->queries, &report->selection, &summary);
	const struct weight *ends = table.stack_ends;
	const bool none_judged =
		table.all.samples && ends[STACK_UNJUDGED].samples == table.all.samples;
	const uint64_t all_period = none_judged ? 0 : table.all.period;
	json_object *stacks = json_put_object(root, "stacks");
	json_put_count(stacks, "complete", none_judged ? UNKNOWN : ends[STACK_COMPLETE].samples);
	json_put_count(stacks, "truncated", none_judged ? UNKNOWN : ends[STACK_TRUNCATED].samples);
	json_put_count(stacks, "broken", none_judged ? UNKNOWN : ends[STACK_BROKEN].samples);
	json_put_count(stacks, "unjudged", ends[STACK_UNJUDGED].samples);
	json_put_real(stacks, "whole_percent", summary.whole_stacks_percent);
	json_put_real(stacks, "truncated_percent",
		      units_share(ends[STACK_TRUNCATED].period, all_period));
	json_put_real(stacks, "broken_percent", units_share(ends[STACK_BROKEN].period, all_period));
}

void heading_json(const struct report *report, json_object *root)
{
	const struct profile *profile = report->queries->profile;
	const uint64_t to_ns = MIN(report->selection.to_ns, profile->duration_ns);
	json_put_count(root, "schema", JSON_SCHEMA);
	json_put_text(root, "target", *profile->run.target ? profile->run.target : NULL);
	json_put_count(root, "duration_ns",
		       profile->run.timed ? to_ns - MIN(report->selection.from_ns, to_ns)
					  : UNKNOWN);
	json_put_count(root, "from_ns", profile->run.timed ? report->selection.from_ns : UNKNOWN);
	json_put_count(root, "to_ns", profile->run.timed ? to_ns : UNKNOWN);
	json_object *events = json_put_array(root, "events");
	for (uint32_t number = 0; number < profile_event_count(profile); number++) {
		json_object *item = json_put_object(events, NULL);
		event_json(report, number, item);
		json_put_bool(item, "selected",
			      number == selection_event(profile, &report->selection));
		const uint32_t exact = number ? NO_ID : profile_address_event(profile);
		if (exact == NO_ID)
			json_put_text(item, "exact_addresses", NULL);
		else
			event_json(report, exact, json_put_object(item, "exact_addresses"));
	}
	stacks_json(report, root);
}
