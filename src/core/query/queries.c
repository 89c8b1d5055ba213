#include "core/query/queries.h"

#include "core/model/code/labels.h"
#include "core/query/annotate/annotate.h"
#include "core/query/pages/pages.h"
#include "core/query/stacks/paths.h"
#include "core/query/stacks/tally.h"

void queries_deinit(struct queries *queries)
{
	ARRAY_FREE(&queries->in_focus);
	ARRAY_FREE(&queries->slots);
	for (size_t index = 0; index < COUNT_OF(queries->tallies); index++)
		tally_free(queries->tallies[index]);
	paths_free(queries->paths);
	pages_free_cache(queries);
	annotate_free_cache(queries);
}

static const bool *stacks_holding(struct queries *queries, uint32_t function)
{
	const struct profile *profile = queries->profile;
	if (queries->focus_function != function || queries->focus_revision != profile->revision)
		queries->in_focus.count = 0;
	queries->focus_function = function;
	queries->focus_revision = profile->revision;
	const uint32_t known = (uint32_t)queries->in_focus.count;
	ARRAY_EXTEND(&queries->in_focus, profile->stacks.nodes.count);
	bool *holds = queries->in_focus.items;
	for (uint32_t node = MAX(known, 1); node < profile->stacks.nodes.count; node++)
		holds[node] = holds[stacks_parent(&profile->stacks, node)] ||
			      profile_function_of(profile, node) == function;
	return holds;
}

struct scan scan_start(struct queries *queries, const struct selection *selection)
{
	/* Every query starts here, and reads names only afterwards. */
	labels_update(&queries->profile->code);
	const struct profile *profile = queries->profile;
	struct selection open = selection_all();
	open.event = selection->event;
	struct scan scan = {
		.profile = profile,
		.selection = *selection,
		.in_focus = selection->function == NO_ID
				    ? NULL
				    : stacks_holding(queries, selection->function),
		.narrowed = !selection_same_focus(selection, &open),
		.next = history_find(&profile->history, selection->from_ns),
		.end = history_find(&profile->history, MAX(selection->from_ns, selection->to_ns)),
	};
	scan.selection.event = selection_event(profile, selection);
	return scan;
}

bool scan_in_focus(const struct scan *scan, const struct entry *entry)
{
	const struct profile *profile = scan->profile;
	const struct selection *wanted = &scan->selection;
	const struct sample_context *context = history_context(&profile->history, entry);
	const struct data_page *data = history_data_page(&profile->history, entry);
	return (!scan->in_focus || scan->in_focus[entry->stack]) &&
	       selection_has_thread(profile, wanted, context->thread) &&
	       (wanted->cpu == NO_CPU || wanted->cpu == context->cpu) &&
	       (wanted->code_page_bytes == UNKNOWN ||
		wanted->code_page_bytes == context->code_page_bytes) &&
	       (wanted->data_page_bytes == UNKNOWN ||
		(data && wanted->data_page_bytes == data->page_bytes)) &&
	       (wanted->object == NO_ID ||
		wanted->object ==
			profile->code.functions.items[profile_function_of(profile, entry->stack)]
				.object);
}

struct weight queries_event_weight(struct queries *queries, struct selection selection,
				   uint32_t number)
{
	const struct profile_event *event = &queries->profile->events.items[number];
	if (!selection.from_ns && selection.to_ns == UNKNOWN)
		return (struct weight){event->samples, event->period};
	struct weight weight = {0};
	selection.event = number;
	struct scan scan = scan_start(queries, &selection);
	for (const struct entry *entry; (entry = scan_next(&scan));)
		weight_add(&weight, weight_of(entry));
	return weight;
}

static bool can_slide(const struct window *window, const struct scan *scan)
{
	/* Taking away more than would stay costs more than starting over. */
	return window->valid && window->revision == scan->profile->revision &&
	       selection_same_focus(&window->selection, &scan->selection) &&
	       scan->next >= window->first && scan->end >= window->end &&
	       scan->next <= window->end && scan->next - window->first <= window->end - scan->next;
}

bool window_reaches(const struct window *window, struct queries *queries,
		    const struct selection *selection)
{
	const struct scan scan = scan_start(queries, selection);
	return can_slide(window, &scan);
}

struct window_change window_move(struct window *window, struct queries *queries,
				 const struct selection *selection)
{
	const struct scan scan = scan_start(queries, selection);
	struct window_change change = {
		.restart = !can_slide(window, &scan), .leaving = scan, .entering = scan};
	change.leaving.end = scan.next;
	if (!change.restart) {
		change.leaving.next = window->first;
		change.entering.next = window->end;
	}
	*window =
		(struct window){scan.selection, scan.profile->revision, scan.next, scan.end, true};
	return change;
}
