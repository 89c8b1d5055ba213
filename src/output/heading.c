/* What every report starts with: the run, its events and how its stacks ended. */
#include <math.h>

#include "core/base/text.h"
#include "core/query/time/overhead.h"
#include "output/sections.h"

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
	/* For waits, the Threads table has the time blocked. */
	const struct role_traits *role = event_role(summary->kind);
	if (role->total_word && !role->waits)
		buffer_format(out, "%s, ",
			      event_total(summary->kind, summary->selected.samples,
					  summary->selected.period)
				      .text);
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

void heading_text(const struct report *report, struct stream *stream)
{
	struct buffer *out = &stream->text;
	struct summary summary;
	summary_query(report->queries, &report->selection, &summary);
	run_line(&summary, out);
	trust_line(&summary, out);
	other_events_line(report->queries->profile, summary.event, out);
	if (weight_is_zero(summary.selected))
		buffer_append_text(out, summary.asleep ? "No samples: the target was asleep. "
							 "--off-cpu shows where it waits.\n"
						       : "No samples.\n");
}

#define STEP(field) .offset = offsetof(struct fallback_step, field)
static const struct column FALLBACK_COLUMNS[] = {
	{"tried", NULL, COLUMN_TEXT, STEP(tried)},
	{"error", NULL, COLUMN_TEXT, STEP(error)},
	{"remedy", NULL, COLUMN_TEXT, STEP(remedy)},
	{0},
};

/* Leaves the event's object open. */
static void open_event(const struct report *report, const char *key, uint32_t number,
		       struct json *json)
{
	const struct event_record *event =
		&report->queries->profile->events.items[number].description;
	const struct weight weight =
		queries_event_weight(report->queries, report->selection, number);
	json_open(json, key, '{');
	json_value(json, "name", cell_of_text(event->name));
	json_value(json, "requested", cell_of_text(event->requested));
	json_value(json, "unit", cell_of_text(event_unit(event->kind)->name));
	json_value(json, "precise_ip", cell_of_count(event->attr.precise_ip));
	json_value(json, "samples", cell_of_count(weight.samples));
	json_value(json, "period", cell_of_count(weight.period));
	json_table(json, "fallbacks",
		   table_over(FALLBACK_COLUMNS, event->fallbacks, event->fallback_count,
			      sizeof *event->fallbacks, 0));
}

static void events_json(const struct report *report, uint32_t selected, struct json *json)
{
	const struct profile *profile = report->queries->profile;
	const uint32_t exact = profile_address_event(profile);
	json_open(json, "events", '[');
	for (uint32_t number = 0; number < profile_event_count(profile); number++) {
		open_event(report, NULL, number, json);
		json_value(json, "selected", cell_of_bool(number == selected));
		if (number == 0 && exact != NO_ID) {
			open_event(report, "exact_addresses", exact, json);
			json_close(json, '}');
		} else {
			json_value(json, "exact_addresses", cell_of_text(NULL));
		}
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void stacks_json(const struct summary *summary, struct json *json)
{
	const struct weight *ends = summary->stack_ends;
	const uint64_t samples = summary->selected.samples;
	const bool judged = !samples || ends[STACK_UNJUDGED].samples < samples;
	const uint64_t all = judged ? summary->selected.period : 0;
	json_open(json, "stacks", '{');
	json_value(json, "complete",
		   cell_of_count(judged ? ends[STACK_COMPLETE].samples : UNKNOWN));
	json_value(json, "truncated",
		   cell_of_count(judged ? ends[STACK_TRUNCATED].samples : UNKNOWN));
	json_value(json, "broken", cell_of_count(judged ? ends[STACK_BROKEN].samples : UNKNOWN));
	json_value(json, "unjudged", cell_of_count(ends[STACK_UNJUDGED].samples));
	json_value(json, "whole_percent", cell_of_real(summary->whole_stacks_percent));
	json_value(json, "truncated_percent",
		   cell_of_real(units_share(ends[STACK_TRUNCATED].period, all)));
	json_value(json, "broken_percent",
		   cell_of_real(units_share(ends[STACK_BROKEN].period, all)));
	json_close(json, '}');
}

void heading_json(const struct report *report, struct json *json)
{
	const struct profile *profile = report->queries->profile;
	const struct selection *selection = &report->selection;
	const bool timed = profile->run.timed;
	const uint64_t to_ns = MIN(selection->to_ns, profile->duration_ns);
	json_value(json, "target", cell_of_text(*profile->run.target ? profile->run.target : NULL));
	const struct run_record *run = &profile->run;
	json_value(json, "capture", cell_of_text(*run->capture ? run->capture : NULL));
	json_value(json, "capture_reason",
		   cell_of_text(*run->capture_reason ? run->capture_reason : NULL));
	json_value(json, "duration_ns",
		   cell_of_count(timed ? to_ns - MIN(selection->from_ns, to_ns) : UNKNOWN));
	json_value(json, "from_ns", cell_of_count(timed ? selection->from_ns : UNKNOWN));
	json_value(json, "to_ns", cell_of_count(timed ? to_ns : UNKNOWN));
	struct overhead totals = {.kept = overhead_kept(profile, selection)};
	summary_query(report->queries, selection, &totals.summary);
	events_json(report, totals.summary.event, json);
	stacks_json(&totals.summary, json);
	json_object(json, "totals", TABLE_OF_ROW(TOTALS_COLUMNS, &totals));
}
