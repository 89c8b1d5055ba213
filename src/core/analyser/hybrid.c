#include "core/analyser/hybrid.h"

#include <fnmatch.h>

#include "core/analyser/event_name.h"
#include "core/base/text.h"
#include "core/record/wire.h"

enum {
	/* No CPU has more kinds of core. */
	MOST_KINDS = 8
};

void hybrid_deinit(struct hybrid *hybrid)
{
	ARRAY_FREE(&hybrid->events);
	ARRAY_FREE(&hybrid->firsts);
	text_pool_deinit(&hybrid->texts);
}

bool hybrid_names_core(const char *name)
{
	/* Those of caches, memory and tracing have other names, such as arm_dsu_0. */
	static const char *const PMUS[] = {"cpu_core", "cpu_atom", "cpu_lowpower", "armv[6-9]_*",
					   "apple_*_pmu"};
	AUTO_FREE char *pmu = memory_format("%.*s", (int)strcspn(name, "/"), name);
	for (size_t index = 0; index < COUNT_OF(PMUS); index++)
		if (!fnmatch(PMUS[index], pmu, 0))
			return true;
	return false;
}

/* `cpu_core/cycles/P` and `cpu_core/cycles:P/` become `cycles:P`. */
static void take_names(struct hybrid *hybrid, const struct event_record *description,
		       struct hybrid_event *event)
{
	const char *name = description->name;
	const char *terms = strchr(name, '/');
	const char *end = strrchr(name, '/');
	const bool names_core = terms != end && hybrid_names_core(name);
	AUTO_FREE char *pmu = names_core
				      ? memory_format("%.*s", (int)(terms - name), name)
				      : memory_copy_text(description->pmu ? description->pmu : "");
	event->pmu = intern_text(&hybrid->texts, pmu);
	event->on_cores = hybrid_names_core(pmu) ||
			  (wire_is_generic(&event->attr) && wire_pmu_type(&event->attr));
	AUTO_FREE char *plain =
		terms == end ? memory_copy_text(name)
			     : memory_format("%.*s%s%s", (int)(end - terms - 1), terms + 1,
					     end[1] && end[1] != ':' ? ":" : "", end + 1);
	event->name = intern_text(&hybrid->texts, plain);
}

static bool asks_most_precise(const struct hybrid_event *event)
{
	return strchr(event_name_modifiers(event->name), 'P');
}

static bool is_sampled_alike(const struct hybrid_event *first, const struct hybrid_event *second)
{
	const struct perf_event_attr *one = &first->attr;
	const struct perf_event_attr *other = &second->attr;
	/* Each PMU gives :P the most that it can. */
	const bool most_precise =
		(asks_most_precise(first) && (asks_most_precise(second) || other->precise_ip)) ||
		(asks_most_precise(second) && one->precise_ip);
	/* A vendor's table gives a named event a period for each kind of core. */
	const bool own_periods = !one->freq && !wire_is_generic(one) && strchr(first->name, '.');
	return one->freq == other->freq &&
	       (one->sample_period == other->sample_period || own_periods) &&
	       one->exclude_user == other->exclude_user &&
	       one->exclude_kernel == other->exclude_kernel &&
	       (one->precise_ip == other->precise_ip || most_precise) &&
	       first->call_graph == second->call_graph;
}

static bool is_raw(const char *name)
{
	const size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEFx") : 0;
	return (digits && strchr(":", name[1 + digits])) || text_starts_with(name, "raw ") ||
	       text_starts_with(name, "config=") || text_starts_with(name, "event=");
}

/* A named event may have another code on each kind of core, and one code another meaning. */
static bool counts_the_same(const struct hybrid_event *first, const struct hybrid_event *second)
{
	const struct perf_event_attr *one = &first->attr;
	const struct perf_event_attr *other = &second->attr;
	if (wire_is_generic(one) && wire_is_generic(other))
		return one->type == other->type && (uint32_t)one->config == (uint32_t)other->config;
	if (is_raw(first->name) && is_raw(second->name))
		return one->config == other->config && one->config1 == other->config1;
	/* perf leaves the modifiers out of the names of a group's members. */
	return event_names_match(first->name, second->name);
}

static bool share_pmu(const struct hybrid_event *first, const struct hybrid_event *second)
{
	return *first->pmu && *second->pmu
		       ? first->pmu == second->pmu
		       : wire_pmu_type(&first->attr) == wire_pmu_type(&second->attr);
}

/* The last of the events that start with `first`, if `event` belongs with them. */
static struct hybrid_event *find_place(struct hybrid *hybrid, uint32_t first,
				       const struct hybrid_event *event)
{
	struct hybrid_event *member = &hybrid->events.items[first];
	if (!member->on_cores || !is_sampled_alike(member, event) ||
	    !counts_the_same(member, event))
		return NULL;
	for (int kinds = 1; kinds < MOST_KINDS && !share_pmu(member, event); kinds++) {
		if (!member->next)
			return member;
		member = &hybrid->events.items[member->next];
	}
	return NULL;
}

static void add(struct hybrid *hybrid, struct hybrid_event event)
{
	const uint32_t number = (uint32_t)hybrid->events.count;
	const bool merges = event.on_cores && !hybrid->keeps_apart;
	event.merged = (uint32_t)hybrid->firsts.count;
	for (uint32_t merged = 0; merges && merged < event.merged; merged++) {
		struct hybrid_event *last =
			find_place(hybrid, hybrid->firsts.items[merged], &event);
		if (last) {
			last->next = number;
			event.merged = merged;
		}
	}
	if (event.merged == hybrid->firsts.count)
		ARRAY_PUSH(&hybrid->firsts, number);
	ARRAY_PUSH(&hybrid->events, event);
}

/* It was asked for as `{cpu_atom,cpu_core}/cycles:P/`. */
static void describe_merged(struct hybrid *hybrid, const struct hybrid_event *first,
			    struct event_record *description)
{
	CLEANUP(buffer_deinit) struct buffer requested = {0};
	for (const struct hybrid_event *member = first; member;
	     member = member->next ? &hybrid->events.items[member->next] : NULL) {
		buffer_append_text(&requested, member == first ? "{" : ",");
		if (*member->pmu)
			buffer_append_text(&requested, member->pmu);
		else
			buffer_format(&requested, "pmu%u", wire_pmu_type(&member->attr));
		if (member->attr.precise_ip > description->attr.precise_ip)
			description->attr.precise_ip = member->attr.precise_ip;
	}
	buffer_format(&requested, "}/%s/", first->name);
	description->name = first->name;
	description->requested = intern_text(&hybrid->texts, buffer_text(&requested));
	description->pmu = "";
	if (wire_is_generic(&description->attr))
		description->attr.config = (uint32_t)description->attr.config;
}

struct record hybrid_describe(struct hybrid *hybrid, const struct record *record)
{
	struct record merged = *record;
	if (record->event > hybrid->events.count)
		return merged;
	const struct event_record *description = &record->description;
	struct hybrid_event event = {.attr = description->attr,
				     .call_graph = description->call_graph};
	take_names(hybrid, description, &event);
	event.on_cores &= !description->lends_addresses;
	if (record->event == hybrid->events.count)
		add(hybrid, event);
	/* A stream may name an event after its first samples. */
	struct hybrid_event *known = &hybrid->events.items[record->event];
	known->name = event.name;
	known->pmu = event.pmu;
	merged.event = known->merged;
	const struct hybrid_event *first =
		&hybrid->events.items[hybrid->firsts.items[merged.event]];
	if (first->next)
		describe_merged(hybrid, first, &merged.description);
	return merged;
}
