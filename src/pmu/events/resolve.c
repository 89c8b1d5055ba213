/* Looks up the events that -e names, and finds their encodings. */
#include <fnmatch.h>
#include <stdio.h>
#include <time.h>

#include "core/base/file.h"
#include "pmu/events/catalogue.h"
#include "pmu/events/event.h"

static struct event start_event(const struct event_phrase *phrase)
{
	const bool *has = phrase->modifiers.has;
	const bool some_levels = has['u'] || has['k'] || has['h'];
	struct event event = {.modifiers = phrase->modifiers, .member = phrase->member};
	event.attr = (struct perf_event_attr){
		.size = sizeof event.attr,
		.exclude_user = some_levels && !has['u'],
		.exclude_kernel = some_levels && !has['k'],
		.exclude_hv = some_levels && !has['h'],
		.exclude_host = has['G'] && !has['H'],
		.exclude_guest = has['H'] && !has['G'],
		.exclude_idle = has['I'],
		.pinned = has['D'] && !phrase->member,
		.exclusive = has['e'] && !phrase->member,
		.precise_ip = phrase->modifiers.precision & 3U,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	snprintf(event.requested, sizeof event.requested, "%s", phrase->text);
	if (phrase->has_terms)
		snprintf(event.name, sizeof event.name, "%s/%s/", phrase->name, phrase->terms);
	else
		snprintf(event.name, sizeof event.name, "%s", phrase->name);
	return event;
}

static void add_encoding(struct event *event, const struct encoding *encoding)
{
	if (event->encoding_count < EVENT_ENCODING_LIMIT)
		event->encodings[event->encoding_count++] = *encoding;
}

static bool find_raw(const char *name, struct encoding *encoding)
{
	if (name[0] != 'r')
		return false;
	const char *digits = name + (text_starts_with(name, "r0x") ? 3 : 1);
	const size_t length = strspn(digits, "0123456789abcdefABCDEF");
	*encoding = encoding_of(PERF_TYPE_RAW, strtoull(digits, NULL, 16));
	return length && length <= 16 && !digits[length];
}

/* Points a generic or raw encoding at one PMU. */
static struct encoding encoding_on_pmu(const struct encoding *generic, struct encoding pmu)
{
	memcpy(pmu.config, generic->config, sizeof pmu.config);
	if (generic->type != PERF_TYPE_RAW) {
		pmu.config[0] |= (uint64_t)pmu.type << PERF_PMU_TYPE_SHIFT;
		pmu.type = generic->type;
	}
	return pmu;
}

static void add_on_every_core(const struct kernel *kernel, struct event *event,
			      const struct encoding *generic)
{
	/* On Arm the kernel picks the PMU from the CPU: see clusters.c. */
	if (kernel->architecture == ARCH_X86_64 &&
	    (generic->type == PERF_TYPE_HARDWARE || generic->type == PERF_TYPE_HW_CACHE ||
	     generic->type == PERF_TYPE_RAW)) {
		CLEANUP(text_pool_deinit) struct text_pool cores = sysfs_core_pmus(kernel);
		struct encoding encoding;
		ARRAY_EACH(core, &cores.texts)
			if (sysfs_pmu_encoding(kernel, *core, &encoding)) {
				encoding = encoding_on_pmu(generic, encoding);
				add_encoding(event, &encoding);
			}
	}
	if (!event->encoding_count)
		add_encoding(event, generic);
}

/* Terms that every event takes. */
static bool apply_common_term(struct event *event, struct encoding *encoding, const char *key,
			      uint64_t value)
{
	/* config, config1 and config2 are fields that span their whole word. */
	if (encoding_set_field(encoding, sentence_of("%s:0-63", key).text, value))
		return true;
	if (strcmp(key, "period") != 0 && strcmp(key, "freq") != 0)
		return false;
	event->attr.freq = key[0] == 'f';
	event->attr.sample_period = value;
	return true;
}

static struct sentence advice(const struct suggestion *suggestion)
{
	return suggestion->nearest ? sentence_of("Did you mean '%s'?", suggestion->nearest)
				   : sentence_of("`ptop list` shows the events.");
}

static bool unknown_term(const struct kernel *kernel, const char *pmu, const char *key,
			 const struct event *event, struct error *error)
{
	CLEANUP(text_pool_deinit) struct text_pool formats = sysfs_pmu_files(kernel, pmu, "format");
	CLEANUP(text_pool_deinit) struct text_pool aliases = sysfs_pmu_files(kernel, pmu, "events");
	struct suggestion suggestion = {.typed = key};
	suggestion_offer(&suggestion, "period");
	suggestion_offer(&suggestion, "freq");
	ARRAY_EACH(name, &formats.texts)
		suggestion_offer(&suggestion, *name);
	ARRAY_EACH(name, &aliases.texts)
		suggestion_offer(&suggestion, *name);
	return error_usage(error, "unknown term '%s' in event '%s'. %s", key, event->requested,
			   advice(&suggestion).text);
}

/* `pmu` is "" for an event that was named without one. */
static bool apply_terms(const struct kernel *kernel, const char *pmu, const char *terms,
			bool in_alias, struct event *event, struct encoding *encoding,
			struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (struct event_term term; syntax_next_term(&terms, &term);) {
		uint64_t value;
		struct encoding generic;
		if (strcmp(term.key, "name") == 0 && term.has_value && term.value[0]) {
			snprintf(event->name, sizeof event->name, "%s", term.value);
			event->labelled = true;
		} else if (!syntax_number(term.value, &value)) {
			/* An alias leaves a term to the user by giving it the value "?". */
			if (!in_alias)
				return error_usage(error, "term '%s' of event '%s' needs a number.",
						   term.key, event->requested);
		} else if (apply_common_term(event, encoding, term.key, value)) {
			continue;
		} else if (sysfs_pmu_read(kernel, pmu, "format", term.key, &text)) {
			if (!encoding_set_field(encoding, buffer_text(&text), value))
				return error_usage(error,
						   "%s does not fit term '%s' of event '%s'.",
						   term.value, term.key, event->requested);
		} else if (!in_alias && sysfs_pmu_read(kernel, pmu, "events", term.key, &text)) {
			if (!apply_terms(kernel, pmu, buffer_text(&text), true, event, encoding,
					 error))
				return false;
		} else if (*pmu && (catalogue_find_generic(term.key, &generic) ||
				    find_raw(term.key, &generic))) {
			*encoding = encoding_on_pmu(&generic, *encoding);
		} else {
			return unknown_term(kernel, pmu, term.key, event, error);
		}
	}
	return true;
}

static bool add_with_terms(const struct kernel *kernel, const char *pmu, const char *terms,
			   struct event *event, struct encoding encoding, struct error *error)
{
	if (!apply_terms(kernel, pmu, terms, false, event, &encoding, error))
		return false;
	add_encoding(event, &encoding);
	return true;
}

/* A name that PMUs define for themselves, such as mem-loads, stands for PMU/mem-loads/. */
static bool add_aliases(const struct kernel *kernel, const struct event_phrase *phrase,
			struct event *event, struct error *error)
{
	CLEANUP(text_pool_deinit)
	struct text_pool pmus = sysfs_pmus_with(kernel, "events", phrase->name);
	AUTO_FREE char *terms = memory_format("%s,%s", phrase->name, phrase->terms);
	struct encoding encoding;
	ARRAY_EACH(pmu, &pmus.texts)
		if (sysfs_pmu_encoding(kernel, *pmu, &encoding) &&
		    !add_with_terms(kernel, *pmu, terms, event, encoding, error))
			return false;
	return true;
}

static bool unknown_event(const struct kernel *kernel, const struct event_phrase *phrase,
			  const char *name, struct error *error)
{
	const char *colon = strchr(phrase->name, ':');
	if (colon) {
		AUTO_FREE char *first =
			memory_format("%.*s", (int)(colon - phrase->name), phrase->name);
		AUTO_FREE char *tracepoints = sysfs_tracepoint_folder(kernel);
		struct encoding generic;
		if (catalogue_find_generic(first, &generic))
			return syntax_unknown_modifier(phrase->text, strlen(phrase->text), error);
		if (!tracepoints)
			return error_usage(error,
					   "unknown event '%s'. If it is a tracepoint, tracefs is "
					   "not readable: run as root, after `mount -t tracefs "
					   "nodev /sys/kernel/tracing`.",
					   name);
	}
	CLEANUP(catalogue_deinit) struct catalogue all = {0};
	for (enum event_family family = 0; family < FAMILY_COUNT; family++)
		catalogue_add_family(&all, kernel, family);
	struct suggestion suggestion = {.typed = name};
	ARRAY_EACH(entry, &all.entries) {
		suggestion_offer(&suggestion, entry->name);
		if (*entry->alias)
			suggestion_offer(&suggestion, entry->alias);
	}
	return error_usage(error, "unknown event '%s'. %s", name, advice(&suggestion).text);
}

/* Appends an event for each that matches: the name may hold wildcards. */
static bool add_tracepoints(const struct kernel *kernel, const struct event_phrase *phrase,
			    event_list *events, struct error *error)
{
	AUTO_FREE char *folder = strchr(phrase->name, ':') ? sysfs_tracepoint_folder(kernel) : NULL;
	CLEANUP(catalogue_deinit) struct catalogue tracepoints = {0};
	if (folder)
		catalogue_add_family(&tracepoints, kernel, FAMILY_TRACEPOINT);
	ARRAY_EACH(entry, &tracepoints.entries) {
		const int system_length = (int)strcspn(entry->name, ":");
		int64_t id;
		if (fnmatch(phrase->name, entry->name, 0) != 0 ||
		    !file_read_number(&id, "%s/%.*s/%s/id", folder, system_length, entry->name,
				      entry->name + system_length + 1))
			continue;
		struct event event = start_event(phrase);
		snprintf(event.name, sizeof event.name, "%s", entry->name);
		if (!add_with_terms(kernel, "", phrase->terms, &event,
				    encoding_of(PERF_TYPE_TRACEPOINT, (uint64_t)id), error))
			return false;
		ARRAY_PUSH(events, event);
	}
	return true;
}

/* Naming it twice, as in `-e off-cpu --off-cpu`, opens it once. */
static bool add_derived(const struct kernel *kernel, const struct derived_event *derived,
			event_list *events, struct error *error)
{
	ARRAY_EACH(event, events)
		if (event->declared_kind.role && !strcmp(event->name, derived->name))
			return true;
	if (!event_resolve(kernel, derived->kernel_event, events, error))
		return false;
	struct event *event = ARRAY_LAST(events);
	snprintf(event->name, sizeof event->name, "%s", derived->name);
	snprintf(event->requested, sizeof event->requested, "%s", derived->name);
	event->labelled = true;
	event->declared_kind = derived->kind;
	event->attr.sample_period = 1;
	return true;
}

static bool resolve_phrase(const struct kernel *kernel, const struct event_phrase *phrase,
			   event_list *events, struct error *error)
{
	const struct derived_event *derived = catalogue_find_derived(phrase->text);
	if (derived && !phrase->member)
		return add_derived(kernel, derived, events, error);
	const size_t first = events->count;
	struct event event = start_event(phrase);
	struct encoding encoding;
	bool done;
	if (phrase->has_terms && sysfs_pmu_encoding(kernel, phrase->name, &encoding)) {
		done = add_with_terms(kernel, phrase->name, phrase->terms, &event, encoding, error);
	} else if (catalogue_find_generic(phrase->name, &encoding) ||
		   find_raw(phrase->name, &encoding)) {
		done = apply_terms(kernel, "", phrase->terms, false, &event, &encoding, error);
		add_on_every_core(kernel, &event, &encoding);
	} else {
		done = add_tracepoints(kernel, phrase, events, error) &&
		       add_aliases(kernel, phrase, &event, error);
	}
	if (done && !event.encoding_count && events->count == first)
		done = catalogue_find_vendor(phrase->name, &encoding)
			       ? add_with_terms(kernel, "", phrase->terms, &event, encoding, error)
			       : unknown_event(kernel, phrase, event.name, error);
	if (event.encoding_count)
		ARRAY_PUSH(events, event);
	return done;
}

bool event_resolve(const struct kernel *kernel, const char *text, event_list *events,
		   struct error *error)
{
	AUTO_FREE event_phrases phrases = {0};
	bool done = syntax_parse(text, &phrases, error);
	ARRAY_EACH(phrase, &phrases)
		done = done && resolve_phrase(kernel, phrase, events, error);
	return done;
}

bool event_resolve_one(const struct kernel *kernel, const char *text, struct event *event)
{
	AUTO_FREE event_list events = {0};
	struct error ignored;
	const bool found = event_resolve(kernel, text, &events, &ignored) && events.count == 1;
	if (found)
		*event = events.items[0];
	return found;
}
