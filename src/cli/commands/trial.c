/* The course of a huge-page trial: look, ask, measure, collapse, measure again. */

#include "cli/commands/hugepages.h"
#include "cli/commands/trial_phase.h"
#include "core/base/file.h"
#include "core/hugepages/collapse.h"
#include "core/hugepages/plan.h"

#define USUAL_DURATION_NS (3 * NS_PER_S)
#define SURVEY_NS NS_PER_S

struct trial {
	int32_t pid;
	int process;
	uint64_t duration_ns;
	struct dialogue *dialogue;
	struct phase survey;
	struct phase before;
	struct phase after;
	struct plan plan;
};

static void trial_deinit(struct trial *trial)
{
	file_close(&trial->process);
	plan_deinit(&trial->plan);
	phase_deinit(&trial->survey);
	phase_deinit(&trial->before);
	phase_deinit(&trial->after);
}

PRINTF_LIKE(3)
static void say(const struct trial *trial, const char *heading, const char *format, ...)
{
	char text[1024];
	FORMAT_INTO(text, format);
	trial->dialogue->say(trial->dialogue, heading, text);
}

/* Whether a collapse is pointless: it would reach little of the hot code, as most cannot be
 * collapsed or is on huge pages already. */
static bool is_pointless(const struct plan *plan)
{
	return !plan->pages.count ||
	       plan->planned_period < (plan->refused_period + plan->huge_period) / 20;
}

static void say_what_is_left(const struct trial *trial)
{
	const struct plan *plan = &trial->plan;
	if (plan->refused_period > plan->period / 100)
		say(trial, "Left out", "%s of the samples, in %s. %s %s",
		    units_percent(units_share(plan->refused_period, plan->period)).text,
		    plan->refused_name, plan->refusal.why, plan->refusal.remedy);
}

static bool explain_no_plan(const struct trial *trial, struct error *error)
{
	const struct plan *plan = &trial->plan;
	if (plan->refused_period > plan->huge_period)
		return error_set(error, "Cannot put the hot code of %s on huge pages. %s%s%s",
				 plan->refused_name, plan->refusal.why,
				 *plan->refusal.remedy ? "\n" : "", plan->refusal.remedy);
	if (!plan->huge_period)
		return error_set(error,
				 "Process %d has no hot code of its own to collapse: its samples "
				 "are in the kernel, or their page size is unknown.",
				 trial->pid);
	say_what_is_left(trial);
	say(trial, "Done",
	    "Most of the hot code is already on huge pages, so nothing was changed.");
	return true;
}

static void announce(const struct trial *trial)
{
	const struct plan *plan = &trial->plan;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	plan_describe(plan, &text);
	trial->dialogue->say(trial->dialogue, "Plan", buffer_text(&text));
	say_what_is_left(trial);
}

/* Leaves in the plan the pages that the kernel accepted. */
static bool collapse(struct trial *trial, struct error *error)
{
	struct plan *plan = &trial->plan;
	const size_t planned = plan->pages.count;
	const uint64_t started_ns = clock_now_ns();
	struct error refusal = {0};
	plan->pages.count = 0;
	for (size_t index = 0; index < planned && !trial->dialogue->cancelled(trial->dialogue);
	     index++) {
		const struct plan_page page = plan->pages.items[index];
		if (collapse_page(trial->process, page.address, plan->huge_bytes, &refusal))
			plan->pages.items[plan->pages.count++] = page;
	}
	if (!plan->pages.count)
		return error_set(error, "No page was collapsed. %s", refusal.message);
	say(trial, "Collapsed", "%zu of %zu pages in %s.%s%s", plan->pages.count, planned,
	    units_duration(clock_now_ns() - started_ns).text, *refusal.message ? " The rest: " : "",
	    refusal.message);
	return true;
}

/* A successful madvise is no proof: a page can be split again, or never be mapped whole. */
static bool confirm(const struct trial *trial)
{
	const struct plan *plan = &trial->plan;
	CLEANUP(map_deinit) struct map collapsed = {0};
	ARRAY_EACH(page, &plan->pages)
		*map_at(&collapsed, page->address) = true;
	uint64_t samples = 0;
	uint64_t huge = 0;
	ARRAY_EACH(segment, &trial->after.pages.segments) {
		ARRAY_EACH(spot, &segment->spots) {
			if (!map_get(&collapsed, spot->address & -plan->huge_bytes))
				continue;
			samples += spot->weight.samples;
			huge += spot->page_bytes >= plan->huge_bytes ? spot->weight.samples : 0;
		}
	}
	const bool confirmed = huge > samples / 2;
	say(trial, confirmed ? "Confirmed" : "Not seen",
	    "%s of the %s new samples in the collapsed code are on %s pages.",
	    units_count(huge).text, units_count(samples).text,
	    units_page_size(plan->huge_bytes).text);
	return confirmed;
}

static bool carry_out(struct trial *trial, struct error *error)
{
	struct dialogue *dialogue = trial->dialogue;
	say(trial, "Measuring", "%s before and %s after; +/- gives the noise, as a standard error.",
	    units_duration(trial->duration_ns).text, units_duration(trial->duration_ns).text);
	if (!phase_measure(&trial->before, trial->pid, trial->duration_ns, dialogue, error))
		return false;
	phase_report(&trial->before, "Before", dialogue);
	if (!collapse(trial, error) ||
	    !phase_measure(&trial->after, trial->pid, trial->duration_ns, dialogue, error))
		return false;
	phase_report(&trial->after, "After", dialogue);
	const struct measure before = trial->before.instructions_per_cycle;
	const struct measure after = trial->after.instructions_per_cycle;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	verdict_describe(confirm(trial), before, after, &text);
	dialogue->say(dialogue, "Verdict", buffer_text(&text));
	return true;
}

bool hugepages_try_for(int32_t pid, uint64_t duration_ns, struct dialogue *dialogue,
		       struct error *error)
{
	CLEANUP(trial_deinit)
	struct trial trial = {.pid = pid,
			      .process = collapse_open(pid, error),
			      .duration_ns = duration_ns ? duration_ns : USUAL_DURATION_NS,
			      .dialogue = dialogue};
	if (trial.process < 0 ||
	    !phase_measure(&trial.survey, pid, MIN(trial.duration_ns, SURVEY_NS), dialogue, error))
		return false;
	const struct pages *pages = &trial.survey.pages;
	say(&trial, "Target", "%s has %s of its samples on %s pages.",
	    trial.survey.profile->run.target, units_percent(trial.survey.huge_percent.mean).text,
	    units_page_size(pages->huge_bytes).text);
	plan_make(trial.survey.profile, pages, &trial.plan);
	if (is_pointless(&trial.plan))
		return explain_no_plan(&trial, error);
	announce(&trial);
	if (!collapse_permitted(trial.process, error))
		return false;
	if (dialogue->ask(dialogue, "Go ahead?"))
		return carry_out(&trial, error);
	say(&trial, "Done", "Nothing was changed.");
	return true;
}

bool hugepages_try(int32_t pid, struct dialogue *dialogue, struct error *error)
{
	return hugepages_try_for(pid, 0, dialogue, error);
}
