/* ptop doctor: what this machine allows, and the command that lifts each limit. */
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/result.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "pmu/abilities.h"

enum {
	TEXT_COLUMN = 27,
	LINE_COLUMNS = 80,
	GOOD_RATE_HZ = 10000,
	GOOD_THREAD_COUNT = 1000,
};

#define HUGE_PAGE_SETTING "/sys/kernel/mm/transparent_hugepage/enabled"

PRINTF_LIKE(4)
static void say(struct buffer *out, bool fine, const char *subject, const char *format, ...)
{
	char text[512];
	FORMAT_INTO(text, format);
	buffer_format(out, "%-7s%-20s", fine ? "ok" : "limit", subject);
	text_append_wrapped(out, text, TEXT_COLUMN, LINE_COLUMNS);
	buffer_append_text(out, "\n");
}

/* On one line, however long, so that it can be pasted. */
static void prescribe(struct buffer *out, const char *command)
{
	buffer_format(out, "       $ %s\n", command);
}

static void check_access(struct buffer *out, const struct abilities *can)
{
	if (can->refusal == ENOSYS) {
		say(out, false, "Perf events",
		    "This kernel has none. It needs CONFIG_PERF_EVENTS.");
	} else if (can->refusal && can->paranoid_level > 2) {
		say(out, false, "Perf events",
		    "Refused: perf_event_paranoid is %ld, which admits "
		    "only CAP_SYS_ADMIN.",
		    can->paranoid_level);
		prescribe(out, "sudo sysctl kernel.perf_event_paranoid=2");
	} else if (can->refusal) {
		say(out, false, "Perf events",
		    "Refused (%s), most likely by a container's seccomp filter.",
		    kernel_error_name(can->refusal));
		prescribe(out, "docker run --cap-add PERFMON --cap-add SYS_PTRACE ...");
	} else {
		say(out, true, "Perf events", "They open; perf_event_paranoid is %ld.",
		    can->paranoid_level);
	}
}

static void check_privileges(struct buffer *out, const struct abilities *can)
{
	say(out, can->kernel_time, "Kernel time", "%s",
	    can->kernel_time ? "It is sampled, and --off-cpu works."
			     : "It is hidden, and --off-cpu does not work.");
	if (!can->kernel_time)
		prescribe(out, "sudo sysctl kernel.perf_event_paranoid=1");
	say(out, can->whole_cpus, "Whole CPUs", "-a, -C and -G %s.",
	    can->whole_cpus ? "work" : "are refused");
	if (!can->whole_cpus)
		prescribe(out, "sudo sysctl kernel.perf_event_paranoid=0");
	say(out, can->filters, "Capture", "%s%s",
	    can->filters
		    ? "On CPUs, through BPF: the cheapest, with stacks of up to 1 MiB."
		    : "On threads, which costs more and cuts stacks at 62 KiB. Capture on CPUs is "
		      "not available: ",
	    can->filters ? "" : can->filter_refusal.message);
	const bool root = geteuid() == 0;
	say(out, root, "Privileges", "%s",
	    root ? "Root may profile any process, and try huge pages on it."
		 : "Other users' processes and `ptop hugepages` need root.");
	if (!root)
		prescribe(out, "sudo ptop -p PID");
}

static void check_hardware(struct buffer *out, const struct abilities *can)
{
	if (!can->samples_cycles) {
		say(out, false, "Hardware PMU",
		    "%s A timer (cpu-clock) takes the place of cycles, and there are no cache or "
		    "TLB events. A virtual machine needs the host's PMU passed through:",
		    can->counts_cycles ? "It counts but cannot sample." : "None.");
		prescribe(out, "qemu-system-x86_64 -enable-kvm -cpu host,pmu=on ...");
	} else if (can->core_kinds) {
		say(out, true, "Hardware PMU", "Cycles are sampled, on %zu kinds of core.",
		    can->core_kinds);
	} else {
		say(out, true, "Hardware PMU", "Cycles are sampled.");
	}
	if (can->precision)
		say(out, true, "Precision",
		    "cycles:%.*s opens. The Overhead view shows how many addresses are exact.",
		    can->precision, "ppp");
	else
		say(out, false, "Precision",
		    "None: a sample may land a few instructions late. It takes Intel's PEBS, or "
		    "AMD's IBS and root.");
	say(out, can->memory_events, "Memory events", "%s",
	    can->memory_events ? "--data-page-size samples loads precisely."
			       : "None: --data-page-size shows first touches, from minor-faults.");
}

static void check_pages(struct buffer *out, const struct abilities *can)
{
	say(out, can->page_sizes, "Page sizes", "%s",
	    can->page_sizes ? "Samples carry code and data page sizes."
			    : "Samples lack them: that needs Linux 5.11.");
	const struct label mode = file_read_choice(HUGE_PAGE_SETTING);
	if (!*mode.text) {
		say(out, false, "Huge pages",
		    "None: the kernel needs CONFIG_TRANSPARENT_HUGEPAGE.");
		return;
	}
	const bool off = strcmp(mode.text, "never") == 0;
	say(out, !off, "Huge pages", "Transparent %s pages are set to %s.",
	    units_page_size(can->huge_page_bytes).text, mode.text);
	if (off)
		prescribe(out, "echo madvise | sudo tee " HUGE_PAGE_SETTING);
}

static void check_names(struct buffer *out, const struct abilities *can)
{
	say(out, can->kernel_addresses, "Kernel symbols", "/proc/kallsyms %s their addresses.",
	    can->kernel_addresses ? "shows" : "hides");
	if (!can->kernel_addresses)
		prescribe(out, "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
	CLEANUP(buffer_deinit) struct buffer mounts = {0};
	const bool mounted =
		file_read(&mounts, "/proc/mounts") && strstr(buffer_text(&mounts), " tracefs ");
	say(out, can->tracepoints, "Tracepoints", "tracefs is %s.",
	    can->tracepoints ? "readable"
	    : mounted        ? "readable only by root"
			     : "not mounted");
	if (!can->tracepoints)
		prescribe(out, mounted ? "sudo mount -o remount,mode=755 /sys/kernel/tracing"
				       : "sudo mount -t tracefs nodev /sys/kernel/tracing");
}

static void check_capacity(struct buffer *out, const struct abilities *can)
{
	const bool roomy = can->ring_bytes >= can->wanted_ring_bytes;
	say(out, roomy, "Locked memory", "Each CPU gets a ring of %s%s%s.",
	    units_bytes(can->ring_bytes).text, roomy ? "" : " in place of ",
	    roomy ? "" : units_bytes(can->wanted_ring_bytes).text);
	if (!roomy)
		prescribe(out, sentence_of("sudo sysctl kernel.perf_event_mlock_kb=%lu",
					   can->wanted_ring_bytes / KIB + 4 * KIB)
				       .text);

	struct rlimit descriptors;
	getrlimit(RLIMIT_NOFILE, &descriptors);
	const uint64_t threads =
		descriptors.rlim_max / (2 * can->cpu_count + (can->counts_cycles ? 7 : 3));
	const bool enough = can->filters || threads >= GOOD_THREAD_COUNT;
	say(out, enough, "Descriptors", "The hard limit of %s is enough for %s%s threads.",
	    units_count(descriptors.rlim_max).text, can->filters ? "any number of" : "about ",
	    can->filters ? "" : units_count(threads).text);
	if (!enough)
		prescribe(out, "sudo prlimit --pid $$ --nofile=1048576");

	say(out, can->most_rate_hz >= GOOD_RATE_HZ, "Sampling rate", "Up to %s Hz.",
	    units_count(can->most_rate_hz).text);
	if (can->most_rate_hz < GOOD_RATE_HZ)
		prescribe(out, "sudo sysctl kernel.perf_event_max_sample_rate=100000");
	say(out, can->lost_counter, "Lost samples", "%s",
	    can->lost_counter ? "They are counted exactly."
			      : "The count misses the end of a run: that needs Linux 6.0.");
}

static void check_patches(struct buffer *out, const struct abilities *can)
{
	say(out, can->patched, "Patched kernel", "%s",
	    can->patched ? "Yes: the kernel measures ptop's cost, apart from interrupt entry, and "
			   "times each loss."
			 : "No: ptop's cost is an estimate, and the times of a loss are bounds. "
			   "kernel/README.md in ptop's source says how to build one.");
}

int command_doctor(const struct options *options)
{
	(void)options;
	const struct abilities can = abilities_probe(&REAL_KERNEL);
	CLEANUP(buffer_deinit) struct buffer out = {0};
	struct utsname machine;
	uname(&machine);
	buffer_format(&out, "Linux %s on %s, %zu CPU%s, as %s\n\n", machine.release,
		      machine.machine, can.cpu_count, can.cpu_count == 1 ? "" : "s",
		      geteuid() ? "an ordinary user" : "root");
	check_access(&out, &can);
	if (!can.refusal) {
		check_privileges(&out, &can);
		check_hardware(&out, &can);
		check_pages(&out, &can);
		check_names(&out, &can);
		check_capacity(&out, &can);
		check_patches(&out, &can);
	}
	return result_print(&out);
}
