#include "pmu/engine.h"

#include <stdio.h>
#include <sys/eventfd.h>

#include "core/base/file.h"
#include "core/base/text.h"

/* The side band has an event of its own, so that its losses are not taken for lost samples. */
static bool plan_tracker(struct engine *engine, const struct negotiation *negotiation,
			 struct error *error)
{
	struct perf_event_attr like = engine->events.items[0].attr;
	bool off_cpu = false;
	ARRAY_EACH(event, &engine->events) {
		like.sample_type |= event->attr.sample_type;
		off_cpu |= event->off_cpu;
	}
	struct event tracker = {.requested = "dummy",
				.name = "dummy",
				.encodings = {encoding_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY)},
				.encoding_count = 1,
				.attr = kernel_idle_event()};
	plan_side_band(&tracker.attr, &like);
	tracker.attr.mmap_data |= engine->options.keep_stacks;
	tracker.attr.sample_type = PLAN_IDENTITY | PERF_SAMPLE_STREAM_ID;
	tracker.attr.sample_id_all = 1;
	tracker.attr.read_format = like.read_format;
	tracker.attr.inherit = like.inherit;
	tracker.attr.context_switch = engine->scope.kind != TARGET_CPUS || off_cpu;
	engine->has_tracker = negotiate(negotiation, &tracker, NULL, error);
	engine->tracker = event_attr(&tracker, 0);
	return engine->has_tracker;
}

static bool plan(struct engine *engine, struct error *error)
{
	const struct negotiation negotiation = {
		.kernel = engine->kernel,
		.tid = engine->scope.kind == TARGET_CPUS ? -1 : 0,
		.cpus = engine->scope.cpus,
		.needs_code_page_size = engine->options.code_page_size == WISH_ON,
		.texts = &engine->texts,
		.notices = &engine->queue,
	};
	return plan_events(&engine->options, &negotiation, &engine->events, error) &&
	       plan_tracker(engine, &negotiation, error);
}

static bool plan_inheritance(struct engine *engine, struct error *error)
{
	if (!engine->options.no_inherit || !engine->tracker.inherit)
		return true;
	engine->tracking.threads_only = engine->sampling.threads_only = true;
	struct perf_event_attr attr = kernel_idle_event();
	attr.inherit = attr.inherit_thread = 1;
	return kernel_accepts(engine->kernel, &attr, 0, -1) ||
	       error_set(error, "this kernel cannot follow new threads and leave out children: "
				"that needs Linux 5.13 or later.");
}

static bool prepare_command(struct engine *engine, struct error *error)
{
	char *const *command = engine->options.target.command;
	struct target_scope *scope = &engine->scope;
	if (!command || !command[0])
		return true;
	if (!command_prepare(&engine->child, command, engine->options.command_streams, error))
		return false;
	/* Beside another target it only says how long to sample. */
	if (scope->kind == TARGET_COMMAND) {
		ARRAY_PUSH(&scope->tasks, (struct scope_task){.pid = engine->child.pid});
		snprintf(scope->label, sizeof scope->label, "%s %d", text_file_name(command[0]),
			 engine->child.pid);
	}
	return true;
}

bool engine_init(struct engine *engine, const struct kernel *kernel,
		 const struct recorder_options *options, struct error *error)
{
	*engine = (struct engine){.kernel = kernel,
				  .options = *options,
				  .scope.cgroup = -1,
				  .clock_shift_ns = procfs_clock_shift_ns(),
				  .tracking = {.kernel = kernel, .format = &engine->format},
				  .sampling = {.kernel = kernel, .format = &engine->format},
				  .stop_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
	if (!queue_init(&engine->queue, options->queue_bytes, error) ||
	    !scope_init(&engine->scope, kernel, options, error) || !plan(engine, error) ||
	    !plan_inheritance(engine, error) || !prepare_command(engine, error) ||
	    !attach_rings(engine, error) ||
	    !plan_stack_copies(options, &engine->events, engine->channels.items[0].ring.size,
			       &engine->queue, error))
		return false;
	engine->tracking.patched = engine->sampling.patched = patches_detect(kernel);
	cost_init(engine);
	if (!attach_lend_ring(engine, error))
		return false;
	budget_start(engine);
	usage_init(&engine->usage, &engine->scope);
	if (!attach_tracking(engine, error))
		return false;
	engine->start_ns = clock_now_ns();
	ARRAY_EACH(channel, &engine->channels)
		channel->last_record_ns = engine->start_ns;
	if (!attach_sampling(engine, true, error))
		return false;
	if (engine->scope.kind != TARGET_CPUS)
		run_time_init(&engine->run_time, &engine->events);
	if (engine->scope.kind == TARGET_COMMAND)
		run_time_report(&engine->run_time, &engine->sampling, (struct cpu_accounts){0},
				engine->start_ns, false, &engine->queue);
	spawners_init(&engine->spawners, kernel, &engine->events, engine->sampling.threads_only,
		      attach_descriptor_limit());
	if (!options->duration_ns ||
	    __builtin_add_overflow(clock_now_ns(), options->duration_ns, &engine->end_ns))
		engine->end_ns = UNKNOWN;
	return !engine->child.pid || command_release(&engine->child, error);
}

void engine_detach(struct engine *engine)
{
	spawners_deinit(&engine->spawners);
	attachment_clear(&engine->sampling);
	attachment_clear(&engine->tracking);
	ARRAY_EACH(channel, &engine->channels) {
		ring_close(&channel->ring, engine->kernel);
		free(channel->tallies);
	}
	ARRAY_FREE(&engine->channels);
	ARRAY_EACH(ring, &engine->exit_rings)
		ring_close(ring, engine->kernel);
	ARRAY_FREE(&engine->exit_rings);
	map_deinit(&engine->exit_sums);
}

void engine_deinit(struct engine *engine)
{
	cost_deinit(engine);
	run_time_deinit(&engine->run_time);
	engine_detach(engine);
	command_end(&engine->child);
	usage_deinit(&engine->usage);
	ARRAY_FREE(&engine->counters);
	wire_format_deinit(&engine->format);
	ARRAY_FREE(&engine->events);
	queue_deinit(&engine->queue);
	text_pool_deinit(&engine->texts);
	scope_deinit(&engine->scope);
	file_close(&engine->stop_descriptor);
}

struct record engine_describe_event(struct engine *engine, uint32_t number, uint64_t time_ns)
{
	const struct event *event = &engine->events.items[number];
	struct record record = record_of(RECORD_EVENT, time_ns);
	record.event = number;
	record.description = (struct event_record){
		.name = intern_text(&engine->texts, event_label(event, false).text),
		.requested = event->requested,
		.kind = event_kind(event),
		.attr = event_attr(event, 0),
		.call_graph = event->call_graph,
		.fallbacks = event->steps,
		.fallback_count = event->step_count,
		.off_cpu = event->off_cpu,
		.lends_addresses = event->lends_addresses,
	};
	return record;
}
