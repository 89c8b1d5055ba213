#include "pmu/capture/collector.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/record/beat.h"
#include "pmu/cost/patches.h"
#include "pmu/events/event_set.h"

enum {
	/* Each round hands records to the analyser. The first are short, for the first screen. */
	FIRST_ROUND_MS = 8,
	ROUND_MS = 125,
	LOSS_ROUND_MS = 10,
	FIRST_STATUS_MS = 50,
	STATUS_MS = 250,
	/* Polling can mean a read for each thread, so it may take only 1/POLL_DUTY of the time. */
	POLL_DUTY = 200,
	NICE_VALUE = -10,
};

/* A record can be stamped this long before it is written. */
static const uint64_t STAMP_LEAD_NS = NS_PER_MS / 2;

/* When each periodic job is next due. */
struct collector_timers {
	uint64_t round_interval_ns;
	uint64_t round_ns;
	uint64_t status_ns;
	uint64_t poll_ns;
	uint64_t beat_ns;
	uint64_t calm_ns; /* From then on, unless the target changes. */
	uint64_t seen_changes;
};

bool collector_init(struct collector *collector, const struct capture_ops *ops,
		    struct capture_request request, const struct launched_command *command,
		    struct queue *queue, struct error *error)
{
	request.patched = patches_detect(request.kernel);
	request.usage = &collector->usage;
	request.intake = &collector->intake;
	request.unit_costs = &collector->unit_costs;
	*collector = (struct collector){.request = request,
					.command = command,
					.intake = {.queue = queue, .usage = request.usage},
					.stop_descriptor = file_new_signal(error)};
	if (collector->stop_descriptor < 0)
		return false;
	unit_costs_init(request.unit_costs, request.kernel, request.patched, request.events);
	loss_init(&collector->intake.losses, queue, request.events->count);
	struct capture *capture = ops->open(&collector->request, error);
	if (!(collector->capture = capture))
		return false;
	capture->ops = ops;
	collector->intake.counts.samples = collector->intake.losses.sample_counts;
	overhead_limit_init(&collector->overhead_limit, request.options->max_overhead_percent,
			    request.events, &collector->intake.counts, request.unit_costs, queue);
	usage_init(request.usage, request.target);
	if (!capture->ops->attach(capture, error))
		return false;
	collector->start_ns = collector->intake.losses.start_ns = clock_now_ns();
	if (!capture->ops->start(capture, collector->start_ns, error))
		return false;
	const uint64_t duration_ns = request.options->duration_ns;
	if (!duration_ns || __builtin_add_overflow(clock_now_ns(), duration_ns, &collector->end_ns))
		collector->end_ns = UNKNOWN;
	return true;
}

void collector_deinit(struct collector *collector)
{
	/* First, since its thread may be measuring with the capture. */
	unit_costs_deinit(&collector->unit_costs);
	if (collector->capture) {
		collector->capture->ops->detach(collector->capture);
		ARRAY_FREE(&collector->capture->descriptors);
		collector->capture->ops->close(collector->capture);
	}
	total_cost_deinit(&collector->total_cost);
	overhead_limit_deinit(&collector->overhead_limit);
	loss_deinit(&collector->intake.losses);
	usage_deinit(&collector->usage);
	file_close(&collector->stop_descriptor);
	*collector = (struct collector){.stop_descriptor = -1};
}

static void drain(struct collector *collector, bool stopped)
{
	struct capture *capture = collector->capture;
	capture->ops->drain(capture);
	loss_report(&collector->intake.losses, capture->ops->count_lost, capture, stopped);
}

void collector_drain(void *collector)
{
	drain(collector, false);
}

static void poll_counters(struct collector *collector, bool with_usage, bool last)
{
	struct capture *capture = collector->capture;
	if (with_usage)
		usage_update(&collector->usage);
	struct read_record readings[COUNTER_COUNT];
	for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
		readings[counter] = (struct read_record){
			.value = UNKNOWN, .enabled_ns = UNKNOWN, .running_ns = UNKNOWN};
	capture->ops->read_counters(capture, readings);
	counters_report(collector->counters, readings, &collector->intake, capture->has_switches,
			collector->request.events->items[0].attr.exclude_kernel);
	if (capture->ops->poll)
		capture->ops->poll(capture, collector->counters[COUNTER_TASK_CLOCK], last);
}

static void report_cost(struct collector *collector, uint64_t time_ns, bool last)
{
	struct capture *capture = collector->capture;
	struct intake *intake = &collector->intake;
	uint64_t *operations = intake->counts.operations;
	/* The counter also has the switches whose records were lost, or are off. */
	const uint64_t switches = MAX(MAX(intake->switches_out, intake->counts.switch_hooks),
				      collector->counters[COUNTER_CONTEXT_SWITCHES]);
	operations[OPERATION_SWITCH] = switches - MIN(switches, operations[OPERATION_HANDOVER]);
	intake->counts.cpu_ns = collector->counters[COUNTER_TASK_CLOCK];
	struct record record = record_of(RECORD_COST, time_ns);
	if (!total_cost_estimate(&collector->total_cost, &collector->unit_costs, &intake->counts,
				 last, &record.cost))
		return;
	if (collector->request.patched)
		total_cost_add_measured(&record.cost, capture->ops->read_kernel_cost(capture));
	record.cost.others_ns = capture->ops->cost_to_others_ns
					? capture->ops->cost_to_others_ns(capture, last)
					: UNKNOWN;
	queue_push(intake->queue, LANE_UNBOUNDED, &record);
	overhead_limit_warn(&collector->overhead_limit, &record.cost, last);
}

static void hold_overhead_limit(struct collector *collector)
{
	struct capture *capture = collector->capture;
	if (!overhead_limit_lower_rates(&collector->overhead_limit))
		return;
	capture->ops->stop(capture, false);
	drain(collector, true);
	overhead_limit_begin_window(&collector->overhead_limit);
	event_set_describe(collector->request.events, collector->request.negotiation->texts,
			   clock_now_ns(), collector->intake.queue);
	collector->failed = !capture->ops->start(capture, collector->start_ns, &collector->failure);
}

/* The target's times are left out unless just `polled`: old ones would read as a pause. */
static void report_status(struct collector *collector, uint64_t time_ns, bool polled,
			  bool target_exited)
{
	const bool known = polled && collector->usage.known;
	const uint64_t *usage = collector->usage.total;
	struct record record = record_of(RECORD_STATUS, time_ns);
	record.status = (struct status_record){
		.target_user_ns = known ? usage[USAGE_USER_NS] : UNKNOWN,
		.target_system_ns = known ? usage[USAGE_SYSTEM_NS] : UNKNOWN,
		.self_ns = UNKNOWN,
		.collect_ns = clock_thread_cpu_ns(),
		.analyse_ns = UNKNOWN,
		.draw_ns = UNKNOWN,
		.memory_bytes = UNKNOWN,
		.memory_budget_bytes = UNKNOWN,
		.target_exited = target_exited,
		.side_band_lost = collector->intake.losses.side_band_ever_lost,
	};
	/* A reaped process is gone from /proc, but the counter still has its last moments. */
	const uint64_t counted_ns = collector->counters[COUNTER_TASK_CLOCK];
	const uint64_t seen_ns = usage[USAGE_USER_NS] + usage[USAGE_SYSTEM_NS];
	if (target_exited && collector->request.target->kind != TARGET_COMMAND &&
	    counted_ns > seen_ns && seen_ns) {
		record.status.target_system_ns =
			units_scale(counted_ns, usage[USAGE_SYSTEM_NS], seen_ns);
		record.status.target_user_ns = counted_ns - record.status.target_system_ns;
	}
	ARRAY_EACH(buffer, &collector->intake.losses.buffers)
		record.status.ring_peak_bytes =
			MAX(record.status.ring_peak_bytes, (*buffer)->peak_bytes);
	queue_push(collector->intake.queue, LANE_UNBOUNDED, &record);
}

static void report_progress(struct collector *collector, struct collector_timers *timers,
			    uint64_t now_ns, bool with_usage)
{
	timers->status_ns = now_ns + (STATUS_MS - ROUND_MS / 2) * NS_PER_MS;
	const bool polls = now_ns >= timers->poll_ns;
	if (polls) {
		const uint64_t start_cpu_ns = clock_thread_cpu_ns();
		poll_counters(collector, with_usage, false);
		const uint64_t spent_ns = clock_thread_cpu_ns() - start_cpu_ns;
		timers->poll_ns = now_ns + MIN(POLL_DUTY * spent_ns, 2 * NS_PER_S);
		report_cost(collector, clock_now_ns(), false);
		hold_overhead_limit(collector);
	}
	if (with_usage)
		report_status(collector, clock_now_ns(), polls, false);
}

static bool target_has_exited(struct collector *collector)
{
	const int status = collector->command->pid ? command_exit_status(collector->command) : -1;
	collector->command_status = MAX(status, 0);
	return status >= 0 || (target_was_running(collector->request.target) &&
			       collector->capture->ops->target_has_exited(collector->capture));
}

/* The stop signal, the command, and then the capture's descriptors. */
typedef ARRAY(struct pollfd) watch_list;

/* False on a timeout. */
static bool wait_for_work(const struct collector *collector, uint64_t round_ns, watch_list *watched)
{
	watched->count = 2;
	ARRAY_EACH(descriptor, &collector->capture->descriptors)
		ARRAY_PUSH(watched, (struct pollfd){*descriptor, POLLIN, 0});
	const struct loss_ledger *losses = &collector->intake.losses;
	const uint64_t now_ns = clock_now_ns();
	uint64_t until_ns = MIN(round_ns, collector->end_ns);
	if (collector->capture->drain_by_ns)
		until_ns = MIN(until_ns, collector->capture->drain_by_ns);
	if (loss_has_gaps(losses))
		until_ns = MIN(until_ns,
			       MAX(losses->next_report_ns, now_ns + LOSS_ROUND_MS * NS_PER_MS));
	const uint64_t wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
	const struct timespec wait = {(time_t)(wait_ns / NS_PER_S), (long)(wait_ns % NS_PER_S)};
	return ppoll(watched->items, watched->count, &wait, NULL) > 0;
}

/* Whether records can wait for the beat: no task or mapping has needed attention for a while. */
static bool is_calm(const struct collector *collector, struct collector_timers *timers,
		    uint64_t now_ns)
{
	if (collector->intake.changes != timers->seen_changes)
		timers->calm_ns = now_ns + BEAT_SETTLING_NS;
	timers->seen_changes = collector->intake.changes;
	return collector->request.options->may_wait_for_beat && !collector->has_generated_code &&
	       now_ns >= timers->calm_ns;
}

/* Returns whether the records are due at the analyser. */
static bool end_round(struct collector *collector, struct collector_timers *timers, uint64_t now_ns,
		      bool woken)
{
	const bool calm = is_calm(collector, timers, now_ns);
	const bool publishes = !calm || now_ns >= timers->beat_ns;
	const uint64_t interval_ns = MIN(timers->round_interval_ns * 3 / 2, ROUND_MS * NS_PER_MS);
	timers->round_interval_ns = interval_ns;
	timers->beat_ns = beat_after(now_ns, BEAT_NS);
	/* Wait longer, so that a buffer can end the round in place of the timer. */
	timers->round_ns = calm ? beat_after(now_ns, STATUS_MS * NS_PER_MS)
				: now_ns + interval_ns + (woken ? interval_ns / 4 : 0);
	timers->round_ns = MIN(timers->round_ns, timers->beat_ns);
	if (now_ns >= timers->status_ns)
		report_progress(collector, timers, now_ns,
				publishes || !collector->capture->counts_without_proc);
	return publishes;
}

/* Returns whether it was the target's exit that ended the run. */
static bool collect(struct collector *collector)
{
	const struct launched_command *command = collector->command;
	AUTO_FREE watch_list watched = {0};
	ARRAY_PUSH(&watched, (struct pollfd){collector->stop_descriptor, POLLIN, 0});
	ARRAY_PUSH(&watched, (struct pollfd){command->pid ? command->descriptor : -1, POLLIN, 0});
	struct collector_timers timers = {.round_interval_ns = FIRST_ROUND_MS * NS_PER_MS,
					  .round_ns = clock_now_ns() + FIRST_ROUND_MS * NS_PER_MS,
					  .status_ns = clock_now_ns() + FIRST_STATUS_MS * NS_PER_MS,
					  .calm_ns = clock_now_ns() + BEAT_SETTLING_NS};
	while (!collector->failed) {
		const bool woken = wait_for_work(collector, timers.round_ns, &watched);
		/* Read before the drain, which then finds every record that is older. */
		const uint64_t now_ns = clock_now_ns();
		const bool may_end_early = woken && !is_calm(collector, &timers, now_ns);
		const bool round_is_due =
			now_ns + (may_end_early ? timers.round_interval_ns / 2 : 0) >=
			timers.round_ns;
		const bool ends = watched.items[0].revents || now_ns >= collector->end_ns;
		if ((round_is_due || ends || watched.items[1].revents) &&
		    target_has_exited(collector))
			return true;
		if (ends)
			break;
		drain(collector, false);
		if ((round_is_due && end_round(collector, &timers, now_ns, woken)) ||
		    queue_is_worth_publishing(collector->intake.queue)) {
			queue_publish(collector->intake.queue, now_ns - STAMP_LEAD_NS);
			/* Held back, as the reader is behind: the next round tries again. */
			if (collector->intake.queue->filling)
				timers.beat_ns = 0;
		}
	}
	return false;
}

void *collector_run(void *context)
{
	struct collector *collector = context;
	struct capture *capture = collector->capture;
	/* A late drain loses samples. Only root can raise the priority. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), NICE_VALUE);
	/* A baseline, which leaves out what the target did during the attach. */
	if (target_was_running(collector->request.target))
		poll_counters(collector, true, false);
	const bool target_exited = collect(collector);

	capture->ops->stop(capture, true);
	drain(collector, true);
	poll_counters(collector, true, true);
	const uint64_t end_ns = clock_now_ns();
	report_cost(collector, end_ns, true);
	report_status(collector, end_ns, true, target_exited);
	queue_publish(collector->intake.queue, UINT64_MAX);
	capture->ops->detach(capture);
	return NULL;
}
