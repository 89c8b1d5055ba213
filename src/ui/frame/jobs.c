#include "ui/frame/jobs.h"

#include "core/query/stacks/inlining.h"
#include "ui/frame/keys.h"

/* All that the profile's thread may touch while it runs a query. */
struct job {
	struct queries *queries;
	const struct view *view;
	void *state;
	bool narrowed;
	struct view_options options;
	bool advances; /* It moves scope.now_ns up to the latest record. */
	bool target_runs;
	event_chooser *first_event; /* NULL once the event is chosen. */
	void *context;
	const struct view *adviser; /* NULL unless advice is due. */
	uint64_t made_at;

	/* What it leaves. */
	struct view_scope scope;
	struct summary summary;
	void *result;
	struct advice advice;
	uint64_t advice_cpu_ns;
	uint64_t cpu_ns;
	uint64_t sweeps;
	char *inlining_problem; /* If it has just turned inlined functions on. */
	bool failed;            /* There is no such event. */
	struct error error;
};

static void choose_event(struct job *job, const struct profile *profile)
{
	/* More events may be announced until the first sample comes. */
	if (!job->first_event || (!profile->samples && !profile->finished))
		return;
	uint32_t event = NO_ID;
	job->failed = !job->first_event(job->context, profile, &event, &job->error);
	job->options.selection.event = event;
	job->options.event_chosen = true;
}

static void resolve_scope(struct job *job, const struct profile *profile)
{
	const struct view_options *options = &job->options;
	struct view_scope *scope = &job->scope;
	if (job->advances)
		scope->now_ns = profile->duration_ns + 1;
	const struct range range = view_options_range(options, scope->now_ns, job->target_runs);
	scope->selection = options->selection;
	scope->selection.event = selection_event(profile, &options->selection);
	scope->selection.from_ns = range.from_ns;
	scope->selection.to_ns = range.to_ns;
	scope->kind = selection_kind(profile, &scope->selection);
	scope->baseline = scope->selection;
	scope->baseline.from_ns = options->baseline.from_ns;
	scope->baseline.to_ns = options->baseline.to_ns;
	scope->range_chosen = options->range_chosen;
	scope->has_baseline = options->has_baseline;
	scope->difference = options->difference;
}

/* What the user has chosen keeps its row and its number, whatever the budget pools. */
static void pin_choices(struct profile *profile, const struct view_options *options)
{
	numbering_pin(&profile->tasks.thread_numbers, options->selection.thread);
	numbering_pin(&profile->tasks.process_numbers, options->selection.process);
	numbering_pin(&profile->code.object_numbers, options->selection.object);
	numbering_pin(&profile->code.function_numbers, options->selection.function);
	numbering_pin(&profile->code.function_numbers, options->pinned_function);
}

static void check_inlining(struct job *job)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(job->queries, &job->scope.selection, &table);
	job->inlining_problem = inlining_problem(&table);
}

static void run_job(void *argument)
{
	struct job *job = argument;
	struct queries *queries = job->queries;
	const bool toggles =
		queries && queries->profile->options.inline_frames != job->options.inlined;
	if (toggles)
		profile_show_inlined(queries->profile, job->options.inlined);
	const uint64_t start_ns = clock_thread_cpu_ns();
	if (queries) {
		pin_choices(queries->profile, &job->options);
		choose_event(job, queries->profile);
		resolve_scope(job, queries->profile);
		summary_query(queries, &job->scope.selection, &job->summary);
	}
	if (job->view->query) {
		job->result = memory_zeroed(1, job->view->result_size + 1);
		job->view->query(queries, &job->scope, job->state, job->result);
	}
	job->cpu_ns = clock_thread_cpu_ns() - start_ns;
	if (!queries)
		return;
	if (toggles && job->options.inlined)
		check_inlining(job);
	if (job->adviser) {
		const uint64_t before_ns = clock_thread_cpu_ns();
		job->adviser->advise(queries, &job->scope, &job->advice);
		job->advice_cpu_ns = clock_thread_cpu_ns() - before_ns;
	}
	job->sweeps = queries->profile->sweeps;
	profile_lend(queries->profile);
}

void jobs_deinit(struct jobs *jobs)
{
	struct job *job = jobs->running;
	if (!job)
		return;
	view_free_result(job->view, &job->result);
	free(job->state);
	free(job->inlining_problem);
	free(job);
	jobs->running = NULL;
}

static void take_status(struct jobs *jobs, const struct job *job)
{
	enum {
		/* Advice may take at most one part in this many of the run's time. */
		ADVICE_RATIO = 200
	};
	struct ui_status *status = jobs->status;
	const uint64_t now_ns = job->scope.now_ns;
	if (job->failed) {
		status->failed = status->quit = true;
		status->error = job->error;
	}
	if (job->adviser) {
		status->advice = job->advice;
		status->advice.key = keys_for_tab(jobs->stack->views, job->adviser);
		jobs->advice_due_ns =
			now_ns + MAX(MIN(now_ns, 4 * NS_PER_S), ADVICE_RATIO * job->advice_cpu_ns);
	}
	status->job_running = false;
	status->now_ns = now_ns;
	status->complete = job->scope.ended;
	status->job_cpu_ns = job->cpu_ns;
	status->summary = job->summary;
	status->has_summary = status->has_profile;
}

static void take_result(struct jobs *jobs, struct job *job)
{
	struct view_slot *slot = view_stack_slot(jobs->stack, job->view);
	if (job->made_at < slot->reset_at)
		return;
	if (job->result) {
		view_free_result(job->view, &slot->result);
		slot->result = job->result;
		job->result = NULL;
	}
	slot->scope = job->scope;
	slot->scope.why_empty = status_why_empty(jobs->status, job->narrowed);
	slot->made_at = job->made_at;
	slot->sweeps = job->sweeps;
}

/* The memory budget sweeps away unused names. Those in a result from before a sweep may be freed
 * once the next job has run. */
static void drop_swept_results(struct view_stack *stack, uint64_t sweeps)
{
	ARRAY_EACH(slot, &stack->slots) {
		if (!slot->view->query || !slot->result || slot->sweeps == sweeps)
			continue;
		view_free_result(slot->view, &slot->result);
		view_slot_outdate(slot, OUTCOME_RELOAD);
	}
}

static void finish_job(struct jobs *jobs)
{
	struct job *job = jobs->running;
	if (job->inlining_problem)
		message_set(jobs->message, STYLE_WARNING, "%s", job->inlining_problem);
	struct view_options *options = &jobs->focus->options;
	if (job->options.event_chosen && !options->event_chosen) {
		options->event_chosen = true;
		options->selection.event = job->options.selection.event;
	}
	take_status(jobs, job);
	take_result(jobs, job);
	drop_swept_results(jobs->stack, job->sweeps);
	jobs_deinit(jobs);
}

bool jobs_collect(struct jobs *jobs)
{
	if (!jobs->worker)
		return false;
	const bool done = worker_job_done(jobs->worker);
	const struct worker_status before = jobs->status->worker;
	const struct worker_status now = jobs->status->worker = worker_status(jobs->worker);
	const bool sink_just_failed = now.sink_error && !before.sink_error;
	if (sink_just_failed)
		message_set(jobs->message, STYLE_BAD, "Only the recording has stopped: %s",
			    now.sink_error->message);
	if (done)
		finish_job(jobs);
	if (now.ended && !before.ended) {
		jobs->tick_due = true;
		ARRAY_EACH(slot, &jobs->stack->slots)
			if (slot != view_stack_top(jobs->stack))
				view_slot_outdate(slot, OUTCOME_RELOAD);
		if (now.failed)
			message_set(jobs->message, STYLE_BAD, "%s", now.error.message);
	}
	return done || sink_just_failed;
}

void jobs_toggle_pause(struct jobs *jobs)
{
	struct ui_status *status = jobs->status;
	if (status->worker.ended && !status->paused) {
		message_set(jobs->message, STYLE_PLAIN,
			    "The run is over, so there is nothing to pause.");
		return;
	}
	status->paused = !status->paused;
	jobs->tick_due = !status->paused;
}

/* Advice is about the whole profile, and too expensive to work out at every refresh. */
static const struct view *due_adviser(const struct jobs *jobs)
{
	const struct ui_status *status = jobs->status;
	const bool due = status->worker.ended ||
			 (status->live && status->now_ns >= MAX(jobs->advice_due_ns, NS_PER_S / 2));
	if (!due || !jobs->tick_due || !jobs->worker || status->paused || focus_depth(jobs->focus))
		return NULL;
	ARRAY_EACH(slot, &jobs->stack->slots)
		if (slot->view->advise)
			return slot->view;
	return NULL;
}

bool jobs_start(struct jobs *jobs, struct area body)
{
	struct ui_status *status = jobs->status;
	struct view_slot *slot = view_stack_top(jobs->stack);
	if (jobs->running || status->quit)
		return false;
	if (body.width != slot->scope.width || body.height != slot->scope.height)
		view_slot_outdate(slot, OUTCOME_REFRESH);
	if (slot->made_at >= slot->changes && !jobs->tick_due)
		return false;
	struct job *job = jobs->running = NEW(struct job);
	*job = (struct job){
		.queries = jobs->queries,
		.view = slot->view,
		.state = memory_copy(slot->state, slot->view->state_size + 1),
		.options = jobs->focus->options,
		.advances = jobs->tick_due && (!status->paused || !status->now_ns),
		.target_runs = status_is_running(status),
		.first_event = jobs->focus->options.event_chosen ? NULL : jobs->first_event,
		.context = jobs->context,
		.adviser = due_adviser(jobs),
		.narrowed = focus_depth(jobs->focus),
		.made_at = slot->changes,
		.scope = {.now_ns = status->now_ns,
			  .subject = slot->scope.subject,
			  .live = status->live && !status->worker.ended,
			  .ended = status->worker.ended,
			  .width = body.width,
			  .height = body.height},
	};
	memcpy(job->scope.search, slot->search, sizeof slot->search);
	jobs->tick_due = false;
	status->job_running = true;
	if (jobs->worker) {
		worker_submit(jobs->worker, run_job, job);
		return false;
	}
	run_job(job);
	finish_job(jobs);
	return true;
}
