#include <stdio.h>

#include "core/query/findings/findings.h"
#include "core/query/stacks/hottest.h"
#include "core/query/stacks/inlining.h"
#include "ui/frame/state.h"

static void free_result(enum view_id id, void **result)
{
	const struct view *view = view_of(id);
	if (*result && view->release)
		view->release(*result);
	free(*result);
	*result = NULL;
}

void jobs_outdate(struct ui *ui, enum view_id view, enum outcome outcome)
{
	struct slot *slot = &ui->slots[view];
	if (outcome == OUTCOME_REFRESH || outcome == OUTCOME_RELOAD)
		slot->refresh_at = ++ui->changes;
	if (outcome == OUTCOME_RELOAD)
		slot->reload_at = ui->changes;
}

void jobs_outdate_all(struct ui *ui, enum outcome outcome)
{
	for (enum view_id view = 0; view < VIEW_COUNT; view++)
		jobs_outdate(ui, view, outcome);
}

void jobs_reset_view(struct ui *ui, enum view_id id)
{
	struct slot *slot = &ui->slots[id];
	const struct view *view = view_of(id);
	free(slot->state);
	slot->state = memory_zeroed(1, view->state_size + 1);
	slot->search[0] = '\0';
	free_result(id, &slot->result);
	if (!view->query)
		slot->result = memory_zeroed(1, view->result_size + 1);
	jobs_outdate(ui, id, OUTCOME_RELOAD);
	slot->reset_at = ui->changes;
}

bool jobs_rows_are_stale(const struct ui *ui)
{
	const struct view *view = view_of(ui_view(ui));
	const struct slot *slot = &ui->slots[ui_view(ui)];
	return view->query && slot->made_at < slot->reload_at;
}

bool jobs_result_is_stale(const struct ui *ui)
{
	const struct slot *slot = &ui->slots[ui_view(ui)];
	return slot->made_at < slot->refresh_at;
}

static void find_event(struct job *job, const struct profile *profile)
{
	const struct ui_hooks *hooks = &job->options->hooks;
	uint32_t event = NO_ID;
	/* Until a sample has come, more events may. */
	job->find_event = profile->samples || profile->finished;
	if (!job->find_event)
		return;
	job->failed = !hooks->first_event(hooks->context, profile, &event, &job->error);
	job->view_options.selection.event = event;
}

static void resolve_scope(struct job *job, const struct profile *profile)
{
	const struct view_options *view_options = &job->view_options;
	struct view_scope *scope = &job->scope;
	if (job->advance)
		scope->now_ns = profile->duration_ns + 1;
	scope->selection = view_options->selection;
	scope->selection.event = selection_event(profile, &view_options->selection);
	view_options_range(view_options, scope->now_ns, job->running, &scope->selection.from_ns,
			   &scope->selection.to_ns);
	job->kernel_hidden =
		scope->selection.event < profile->events.count &&
		profile->events.items[scope->selection.event].description.attr.exclude_kernel;
	scope->kind = selection_kind(profile, &scope->selection);
	scope->off_cpu = event_role(scope->kind)->waits;
	scope->baseline = scope->selection;
	scope->baseline.from_ns = view_options->baseline_from_ns;
	scope->baseline.to_ns = view_options->baseline_to_ns;
	scope->range_chosen = view_options->range_chosen;
	scope->has_baseline = view_options->has_baseline;
	scope->difference = view_options->difference;
	scope->function = view_options->function;
}

/* It is about the plain selection, and too dear to work out at every refresh. */
static bool advice_is_due(const struct ui *ui)
{
	return ui->options.worker && !ui->narrowings.count && !ui->paused &&
	       (ui->status.ended ||
		(ui->options.live && ui->now_ns >= MAX(ui->advice.due_ns, NS_PER_S / 2)));
}

static void advise(struct queries *queries, struct job *job)
{
	struct advice *advice = &job->advice;
	struct findings findings;
	const uint64_t start_ns = clock_thread_cpu_ns();
	findings_query(queries, &job->scope.selection, &findings);
	/* Every run has few samples at first. */
	ARRAY_EACH(finding, &findings.ranked)
		if ((job->scope.ended || finding->kind != FINDING_FEW_SAMPLES) &&
		    !advice->finding_count++)
			snprintf(advice->text, sizeof advice->text, "%s", finding->title.text);
	ARRAY_EACH(warning, &findings.warnings)
		if (!advice->text[0] && !warning->covered)
			snprintf(advice->text, sizeof advice->text, "%s", warning->text);
	findings_deinit(&findings);
	const uint64_t now_ns = job->scope.now_ns;
	advice->due_ns =
		now_ns + MAX(MIN(now_ns, 4 * NS_PER_S), 200 * (clock_thread_cpu_ns() - start_ns));
}

/* What the user has chosen keeps its row and its number, whatever the budget pools. */
static void pin_choices(struct profile *profile, const struct view_options *view_options)
{
	numbering_pin(&profile->tasks.thread_numbers, view_options->selection.thread);
	numbering_pin(&profile->tasks.process_numbers, view_options->selection.process);
	numbering_pin(&profile->code.object_numbers, view_options->selection.object);
	numbering_pin(&profile->code.function_numbers, view_options->selection.function);
	numbering_pin(&profile->code.function_numbers, view_options->function);
}

static void check_inlining(struct queries *queries, struct job *job)
{
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(queries, &job->scope.selection, &table);
	job->inlining_problem = inlining_problem(&table);
}

static void run_job(struct queries *queries, void *argument)
{
	struct job *job = argument;
	const struct ui_hooks *hooks = &job->options->hooks;
	const struct view *view = view_of(job->view);
	if (job->save_path)
		job->saved = hooks->save(hooks->context, queries, job->save_path, &job->save_note,
					 &job->error);
	const bool toggles =
		queries && queries->profile->options.inline_frames != job->view_options.inlined;
	if (toggles)
		profile_show_inlined(queries->profile, job->view_options.inlined);
	const uint64_t start_ns = clock_thread_cpu_ns();
	if (queries) {
		pin_choices(queries->profile, &job->view_options);
		if (job->find_event)
			find_event(job, queries->profile);
		resolve_scope(job, queries->profile);
		summary_query(queries, &job->scope.selection, &job->summary);
	}
	if (view->query) {
		job->result = memory_zeroed(1, view->result_size + 1);
		view->query(queries, &job->scope, job->state, job->result);
	}
	job->cpu_ns = clock_thread_cpu_ns() - start_ns;
	if (toggles && job->view_options.inlined)
		check_inlining(queries, job);
	if (!queries)
		return;
	if (job->advises)
		advise(queries, job);
	job->sweeps = queries->profile->sweeps;
	profile_lend(queries->profile);
}

static void clear_job(struct job *job)
{
	free_result(job->view, &job->result);
	free(job->state);
	free(job->save_path);
	free(job->inlining_problem);
	*job = (struct job){0};
}

/* Their names may be freed once the next job has run. */
static void drop_swept_results(struct ui *ui, uint64_t sweeps)
{
	for (enum view_id id = 0; id < VIEW_COUNT; id++) {
		struct slot *slot = &ui->slots[id];
		if (!view_of(id)->query || !slot->result || slot->sweeps == sweeps)
			continue;
		free_result(id, &slot->result);
		jobs_outdate(ui, id, OUTCOME_RELOAD);
	}
}

static void take_result(struct ui *ui)
{
	struct job *job = &ui->job;
	struct slot *slot = &ui->slots[job->view];
	if (job->save_path && job->saved)
		ui_say(ui, STYLE_GOOD, "Saved to %s. %s", job->save_path, job->save_note.text);
	else if (job->save_path)
		ui_say(ui, STYLE_BAD, "%s", job->error.message);
	if (job->inlining_problem)
		ui_say(ui, STYLE_WARNING, "%s", job->inlining_problem);
	if (job->failed) {
		ui->failed = ui->quit = true;
		ui->error = job->error;
	}
	if (job->find_event && !ui->event_found) {
		ui->event_found = true;
		ui->view_options.selection.event = job->view_options.selection.event;
	}
	if (job->advises)
		ui->advice = job->advice;
	ui->now_ns = job->scope.now_ns;
	ui->kernel_hidden = job->kernel_hidden;
	ui->job_cpu_ns = job->cpu_ns;
	ui->summary = job->summary;
	ui->has_summary = ui_has_profile(ui);
	if (job->made_at >= slot->reset_at) {
		if (job->result) {
			free_result(job->view, &slot->result);
			slot->result = job->result;
			job->result = NULL;
		}
		slot->scope = job->scope;
		slot->summary = job->summary;
		slot->made_at = job->made_at;
		slot->sweeps = job->sweeps;
	}
	drop_swept_results(ui, job->sweeps);
	clear_job(job);
}

bool jobs_collect(struct ui *ui)
{
	if (!ui->options.worker)
		return false;
	const bool done = worker_job_done(ui->options.worker);
	const bool had_ended = ui->status.ended;
	const bool sink_had_failed = ui->status.sink_failed;
	ui->status = worker_status(ui->options.worker);
	const bool sink_just_failed = ui->status.sink_failed && !sink_had_failed;
	if (sink_just_failed)
		ui_say(ui, STYLE_BAD, "Only the recording has stopped: %s",
		       ui->status.sink_error.message);
	if (done) {
		ui->job_running = false;
		take_result(ui);
	}
	if (ui->status.ended && !had_ended) {
		ui->tick_due = true;
		for (enum view_id view = 0; view < VIEW_COUNT; view++)
			if (view != ui_view(ui))
				jobs_outdate(ui, view, OUTCOME_RELOAD);
		if (ui->status.failed)
			ui_say(ui, STYLE_BAD, "%s", ui->status.error.message);
	}
	return done || sink_just_failed;
}

bool jobs_start(struct ui *ui)
{
	const enum view_id id = ui_view(ui);
	const struct view *view = view_of(id);
	const struct slot *slot = &ui->slots[id];
	const struct area body = ui_body(ui);
	if (ui->job_running || (ui->quit && !ui->save_path))
		return false;
	if (body.width != slot->scope.width || body.height != slot->scope.height)
		jobs_outdate(ui, id, OUTCOME_REFRESH);
	if (!jobs_result_is_stale(ui) && !ui->tick_due && !ui->save_path)
		return false;
	ui->job = (struct job){
		.options = &ui->options,
		.view = id,
		.view_options = ui->view_options,
		.state = memory_copy(slot->state, view->state_size + 1),
		.save_path = ui->save_path,
		.advance = ui->tick_due && (!ui->paused || !ui->now_ns),
		.find_event = ui->options.hooks.first_event && !ui->event_found,
		.running = ui_is_running(ui),
		.advises = ui->tick_due && advice_is_due(ui),
		.made_at = ui->changes,
		.scope = {.now_ns = ui->now_ns,
			  .live = ui->options.live && !ui->status.ended,
			  .ended = ui->status.ended,
			  .width = body.width,
			  .height = body.height,
			  .subject = id == VIEW_PICKER ? &ui->options.hooks : ui->options.subject},
	};
	snprintf(ui->job.scope.search, SEARCH_BYTES, "%s", slot->search);
	ui->save_path = NULL;
	ui->tick_due = false;
	if (ui->options.worker) {
		ui->job_running = true;
		worker_submit(ui->options.worker, run_job, &ui->job);
		return false;
	}
	run_job(ui->options.queries, &ui->job);
	take_result(ui);
	return true;
}

void jobs_deinit(struct ui *ui)
{
	clear_job(&ui->job);
	for (enum view_id view = 0; view < VIEW_COUNT; view++) {
		free_result(view, &ui->slots[view].result);
		free(ui->slots[view].state);
	}
}
