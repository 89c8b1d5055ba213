/* A collector on the scripted kernel, without its thread. The test takes its steps, so nothing
 * depends on timing. */
#pragma once

#include "core/base/file.h"
#include "pmu/capture/collector.h"
#include "pmu/events/event_set.h"
#include "support/scripted_kernel.h"
#include "unit.h"

static struct collector collector;
static struct queue queue;
static struct resolved_target target;
static event_list events;
static struct text_pool texts;

static void collector_start(struct script script, const struct recorder_options *wanted)
{
	static struct recorder_options options;
	static struct negotiation negotiation;
	static const struct launched_command NO_COMMAND;
	const struct kernel *kernel = script_start(script);
	struct error error;
	options = *wanted;
	ck_assert(queue_init(&queue, 0, &error) &&
		  target_resolve(&target, kernel, &options, &error));
	negotiation = (struct negotiation){kernel, .cpus = target.cpus, .texts = &texts,
					   .notices = &queue};
	const struct capture_request request = {kernel, &options, &target, &negotiation,
						.events = &events};
	ck_assert_msg(event_set_choose(&options, &negotiation, &events, &error) &&
			      collector_init(&collector, &THREAD_CAPTURE, request, &NO_COMMAND,
					     &queue, &error),
		      "%s", error.message);
}

/* Ends the run. Its records are then in the queue. */
static void collector_stop(void)
{
	file_signal(collector.stop_descriptor);
	collector_run(&collector);
}

static void collector_finish(void)
{
	collector_deinit(&collector);
	queue_deinit(&queue);
	target_deinit(&target);
	ARRAY_FREE(&events);
	text_pool_deinit(&texts);
	script_finish();
}
