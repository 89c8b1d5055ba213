#include "pmu/events/negotiate.h"

#include <errno.h>

static int try_encoding(const struct negotiation *negotiation, const struct event *event,
			size_t encoding, const struct event *leader)
{
	const struct kernel *kernel = negotiation->kernel;
	const int cpu = sysfs_first_cpu(&negotiation->cpus, &event->encodings[encoding].cpus);
	if (cpu < 0)
		return ENOENT;
	struct perf_event_attr attr = event_attr(event, encoding);
	const int leading = leader ? event_encoding_on(leader, cpu) : -1;
	if (leading < 0)
		return kernel_accepts(kernel, &attr, negotiation->tid, cpu) ? 0 : errno;

	struct perf_event_attr leader_attr = event_attr(leader, (size_t)leading);
	leader_attr.disabled = 1;
	const int group = kernel_open(kernel, &leader_attr, negotiation->tid, cpu, -1, 0);
	if (group < 0)
		return errno;
	const int member = kernel_open(kernel, &attr, negotiation->tid, cpu, group, 0);
	const int cause = member < 0 ? errno : 0;
	if (member >= 0)
		kernel->close(member);
	kernel->close(group);
	return cause;
}

int negotiate_try(const struct negotiation *negotiation, struct event *event,
		  const struct event *leader)
{
	struct encoding opened[EVENT_ENCODING_LIMIT];
	size_t count = 0;
	for (size_t index = 0; index < event->encoding_count; index++) {
		const int cause = try_encoding(negotiation, event, index, leader);
		if (!cause)
			opened[count++] = event->encodings[index];
		else if (cause != ENOENT)
			return cause;
	}
	if (!count)
		return ENOENT;
	memcpy(event->encodings, opened, count * sizeof *opened);
	event->encoding_count = count;
	return 0;
}

static bool explain_permission(const struct negotiation *negotiation, const struct event *event,
			       struct error *error)
{
	const int64_t level = kernel_setting(negotiation->kernel, "perf_event_paranoid", 2);
	const bool whole_cpus = negotiation->tid == -1;
	const int64_t needed = whole_cpus ? 0 : event->attr.exclude_kernel ? 2 : 1;
	const char *what = whole_cpus           ? "sample whole CPUs"
			   : event_waits(event) ? "take stacks in the scheduler, as --off-cpu does"
			   : needed == 1        ? "sample the kernel"
						: "open perf events";
	if (level <= needed)
		return error_set(
			error,
			"no permission to %s, although perf_event_paranoid is %ld.\nRun as "
			"root; in a container, add CAP_PERFMON and allow perf_event_open.",
			what, level);
	return error_set(error,
			 "no permission to %s: perf_event_paranoid is %ld%s.\nRun as root, or "
			 "`sudo sysctl kernel.perf_event_paranoid=%ld`.",
			 what, level, level > 2 ? ", which admits only CAP_SYS_ADMIN" : "", needed);
}

static bool explain(const struct negotiation *negotiation, const struct event *event,
		    const struct event *leader, int cause, struct error *error)
{
	const char *name = event->requested;
	if (cause == EACCES || cause == EPERM)
		return explain_permission(negotiation, event, error);
	if (cause == ENOSYS)
		return error_set(error, "this kernel has no perf events. Boot one that was built "
					"with CONFIG_PERF_EVENTS.");
	if (cause == EMFILE || cause == ENFILE)
		return error_set(error, "cannot open '%s': out of descriptors. Raise `ulimit -n`.",
				 name);
	struct event simpler = *event;
	if (leader && !negotiate_try(negotiation, &simpler, NULL))
		return error_set(error,
				 "'%s' cannot be in a group with '%s' here (%s). Leave out the "
				 "braces.",
				 name, leader->requested, kernel_error_name(cause));
	simpler.attr.precise_ip = 0;
	if (event->modifiers.precision && !negotiate_try(negotiation, &simpler, leader))
		return error_set(error,
				 "'%s' is more precise than this machine allows (%s). Use :P for "
				 "the best that it has.",
				 name, kernel_error_name(cause));
	return error_set(error,
			 "cannot sample '%s': %s (%s).\n`ptop list` shows the events that open "
			 "here, and `ptop doctor` what is missing.",
			 name,
			 cause == ENOENT || cause == ENODEV ? "this machine has no such counter"
			 : cause == EBUSY                   ? "something else holds the PMU"
							    : "the kernel refuses it",
			 kernel_error_name(cause));
}

/* Names what was given up, where the user would otherwise assume that it is there. */
static void warn_of_changes(const struct negotiation *negotiation, const struct event *wanted,
			    const struct event *event)
{
	struct queue *notices = negotiation->notices;
	if (event->attr.exclude_kernel && !wanted->attr.exclude_kernel)
		queue_notice(notices, "Kernel time is hidden: perf_event_paranoid is %ld.",
			     kernel_setting(negotiation->kernel, "perf_event_paranoid", 2));
	if (event->attr.sample_freq != wanted->attr.sample_freq)
		queue_notice(notices,
			     "The rate is %s Hz, the most that perf_event_max_sample_rate allows.",
			     units_count(event->attr.sample_freq).text);
	if (wanted->attr.sample_type & ~event->attr.sample_type & PERF_SAMPLE_CODE_PAGE_SIZE)
		queue_notice(notices, "Code page sizes are off: they need Linux 5.11 or later.");
	bool misses_cpus = false;
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		misses_cpus |= CPU_ISSET(cpu, &negotiation->cpus) &&
			       event_encoding_on(event, (int)cpu) < 0;
	if (misses_cpus)
		queue_notice(notices,
			     "Only some kinds of core count %s; time on the others is not seen.",
			     event->name);
}

bool negotiate(const struct negotiation *negotiation, struct event *event,
	       const struct event *leader, struct error *error)
{
	/* Software events take any precision and ignore it. */
	event->modifiers.most_precise &= event_is_hardware(event);
	if (event->modifiers.most_precise)
		event->attr.precise_ip = 3;
	event->attr.exclude_callchain_kernel = event->attr.exclude_kernel;
	const struct event wanted = *event;
	for (int cause; (cause = negotiate_try(negotiation, event, leader));) {
		const char *tried = intern_text(negotiation->texts, event_label(event, true).text);
		const char *remedy = fallback_next(negotiation, event, cause);
		if (!remedy || event->step_count == EVENT_STEP_LIMIT)
			return explain(negotiation, event, leader, cause, error);
		event->steps[event->step_count++] =
			(struct fallback_step){tried, kernel_error_name(cause), remedy};
	}
	const uint64_t missing = wanted.attr.sample_type & ~event->attr.sample_type;
	const bool lacks_data = missing & PERF_SAMPLE_DATA_PAGE_SIZE;
	if (lacks_data ||
	    (missing & PERF_SAMPLE_CODE_PAGE_SIZE && negotiation->needs_code_page_size))
		return error_set(
			error,
			"this kernel cannot report %s page sizes: that needs Linux 5.11 or "
			"later. Leave out --%s-page-size.",
			lacks_data ? "data" : "code", lacks_data ? "data" : "code");
	if (negotiation->notices)
		warn_of_changes(negotiation, &wanted, event);
	return true;
}
