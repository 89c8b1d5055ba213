#include "cli/option_table.h"

#include <unistd.h>

#include "cli/commands/commands.h"
#include "core/base/text.h"

const struct command_entry COMMANDS[COMMAND_COUNT] = {
	[COMMAND_SCREENS] = {"", "[TARGET | -i FILE]", "live screens; alone, a process picker",
			     command_screens},
	[COMMAND_RECORD] = {"record", "TARGET", "record to perf.data, with no screens",
			    command_record},
	[COMMAND_REPORT] = {"report", "[TARGET | -i FILE]", "print a view as text, JSON or CSV",
			    command_report},
	[COMMAND_EXPORT] = {"export", "[TARGET | -i FILE]", "write a profile for other tools",
			    command_export},
	[COMMAND_DIFF] = {"diff", "BEFORE AFTER", "what grew and what shrank", command_diff},
	[COMMAND_HUGEPAGES] = {"hugepages", "-p PID", "try huge pages for hot code, and measure",
			       command_hugepages},
	[COMMAND_DOCTOR] = {"doctor", "", "what this machine allows, and the remedies",
			    command_doctor},
	[COMMAND_LIST] = {"list", "[FILTER]", "the events that open here", command_list},
	[COMMAND_DEMO] = {"demo", "", "the screens on a bundled workload", command_demo},
};

enum {
	LARGEST_STACK_COPY = 65528
};

static void add_to_list(struct buffer *list, const char *value)
{
	buffer_format(list, "%s%s", list->count ? "," : "", value);
}

static const char *set_target(struct options *options, enum target_kind kind, const char *value)
{
	if (options->recorder.target.kind != TARGET_NONE && options->recorder.target.kind != kind)
		options->several_targets = true;
	options->recorder.target.kind = kind;
	return value && !value[strspn(value, ", ")] ? "a value that is not empty" : NULL;
}

static const char *set_processes(struct options *options, const char *value)
{
	add_to_list(&options->ids, value);
	return set_target(options, TARGET_PROCESSES, value);
}

static const char *set_threads(struct options *options, const char *value)
{
	add_to_list(&options->ids, value);
	return set_target(options, TARGET_THREADS, value);
}

static const char *set_all_cpus(struct options *options, const char *value)
{
	return set_target(options, TARGET_CPUS, value);
}

static const char *set_cpus(struct options *options, const char *value)
{
	options->recorder.target.cpus = value;
	return set_target(options, TARGET_CPUS, value);
}

static const char *set_cgroup(struct options *options, const char *value)
{
	options->recorder.target.cgroup = value;
	return set_target(options, TARGET_CPUS, value);
}

static const char *set_event(struct options *options, const char *value)
{
	add_to_list(&options->events, value);
	return *value ? NULL : "an event, as `ptop list` shows them";
}

static const char *set_frequency(struct options *options, const char *value)
{
	uint64_t *hz = &options->recorder.frequency_hz;
	*hz = FREQUENCY_MAX;
	return strcmp(value, "max") == 0 || (units_parse_count(value, hz) && *hz)
		       ? NULL
		       : "samples a second, such as 999, or max";
}

static const char *set_period(struct options *options, const char *value)
{
	uint64_t *period = &options->recorder.period;
	return units_parse_count(value, period) && *period && *period <= INT64_MAX
		       ? NULL
		       : "a number of events from 1 up";
}

static const char *set_call_graph(struct options *options, const char *value)
{
	struct recorder_options *recorder = &options->recorder;
	uint64_t bytes = 0;
	if (!value || strcmp(value, "dwarf") == 0 ||
	    (text_starts_with(value, "dwarf,") &&
	     units_parse_bytes(value + strlen("dwarf,"), &bytes) && bytes && bytes <= 64 * KIB))
		recorder->call_graph = CALL_GRAPH_DWARF;
	else if (strcmp(value, "fp") == 0)
		recorder->call_graph = CALL_GRAPH_FP;
	else if (strcmp(value, "none") == 0)
		recorder->call_graph = CALL_GRAPH_NONE;
	else
		return "dwarf, dwarf,BYTES (up to 65528), fp or none";
	recorder->stack_bytes = (uint32_t)MIN((bytes + 7) / 8 * 8, LARGEST_STACK_COPY);
	return NULL;
}

const char *option_set_capture(struct options *options, const char *value)
{
	const bool automatic = strcmp(value, "auto") == 0;
	options->recorder.capture = automatic ? NULL : value;
	return automatic || strcmp(value, "cpus") == 0 || strcmp(value, "threads") == 0
		       ? NULL
		       : "auto, cpus or threads";
}

static const char *set_unwinder(struct options *options, const char *value)
{
	const bool fast = strcmp(value, "fast") == 0;
	options->analyser.unwinder = fast ? UNWINDER_FAST : UNWINDER_LIBUNWIND;
	return fast || strcmp(value, "libunwind") == 0 ? NULL : "fast or libunwind";
}

static const char *set_ring(struct options *options, const char *value)
{
	uint64_t *bytes = &options->recorder.ring_bytes;
	uint64_t pages = 0;
	if (units_parse_count(value, &pages))
		*bytes = MIN(pages, UINT32_MAX) * (uint64_t)sysconf(_SC_PAGESIZE);
	else if (!units_parse_bytes(value, bytes))
		*bytes = 0;
	return *bytes && *bytes <= 2048 * MIB ? NULL
					      : "a number of pages or a size such as 16M, up to 2G";
}

static const char A_TIME[] = "a time such as 2, 0.5, 500ms or 1m30s";

static const char *set_duration(struct options *options, const char *value)
{
	return units_parse_duration(value, &options->recorder.duration_ns) &&
			       options->recorder.duration_ns
		       ? NULL
		       : A_TIME;
}

static const char *set_from(struct options *options, const char *value)
{
	return units_parse_duration(value, &options->from_ns) ? NULL : A_TIME;
}

static const char *set_to(struct options *options, const char *value)
{
	return units_parse_duration(value, &options->to_ns) ? NULL : A_TIME;
}

static const char *set_max_overhead(struct options *options, const char *value)
{
	char *end = NULL;
	const double percent = options->recorder.max_overhead_percent = strtod(value, &end);
	return percent > 0 && percent <= 100 && (!*end || strcmp(end, "%") == 0)
		       ? NULL
		       : "a percentage above 0 and up to 100";
}

static const char *set_max_memory(struct options *options, const char *value)
{
	uint64_t *bytes = &options->analyser.profile.memory_budget_bytes;
	return units_parse_bytes(value, bytes) && *bytes >= MIB && *bytes <= 16384 * MIB
		       ? NULL
		       : "a size from 1M to 16G";
}

static const char *set_chain_frames(struct options *options, const char *value)
{
	uint64_t frames = UINT32_MAX;
	if (strcmp(value, "max") != 0 && (!units_parse_count(value, &frames) || !frames))
		return "a number of frames above 0, or max";
	options->writer.chain_frames = (uint32_t)MIN(frames, UINT32_MAX);
	return NULL;
}

static const char *set_limit(struct options *options, const char *value)
{
	return units_parse_count(value, &options->row_limit) ? NULL
							     : "a number of rows, or 0 for all";
}

#define SORT_KEYS "symbol (default), dso, comm, pid, tid or cpu"

static const char *set_sort(struct options *options, const char *value)
{
	for (options->grouping = 0; GROUPING_KEYS[options->grouping]; options->grouping++)
		if (strcmp(value, GROUPING_KEYS[options->grouping]) == 0)
			return NULL;
	return "one of " SORT_KEYS;
}

#define TEXT_OPTION(function, member)                                                              \
	static const char *function(struct options *options, const char *value)                    \
	{                                                                                          \
		options->member = value;                                                           \
		return *value ? NULL : "a value that is not empty";                                \
	}

#define SWITCH_OPTION(function, member, setting)                                                   \
	static const char *function(struct options *options, const char *value)                    \
	{                                                                                          \
		(void)value;                                                                       \
		options->member = setting;                                                         \
		return NULL;                                                                       \
	}

TEXT_OPTION(set_input, input)
TEXT_OPTION(set_output, output)
TEXT_OPTION(set_format, format)
TEXT_OPTION(set_view, view)
TEXT_OPTION(set_annotate, annotate)
TEXT_OPTION(set_select, select)
TEXT_OPTION(set_symfs, analyser.profile.binaries.symfs)
SWITCH_OPTION(set_code_page_size, recorder.code_page_size, TRISTATE_ON)
SWITCH_OPTION(set_no_code_page_size, recorder.code_page_size, TRISTATE_OFF)
SWITCH_OPTION(set_data_page_size, recorder.data_page_size, true)
SWITCH_OPTION(set_no_inherit, recorder.no_inherit, true)
SWITCH_OPTION(set_off_cpu, recorder.off_cpu, true)
SWITCH_OPTION(set_exit_counts, recorder.exit_counts, true)
SWITCH_OPTION(set_inline, analyser.profile.inline_frames, true)
SWITCH_OPTION(set_debuginfod, debuginfod, true)
SWITCH_OPTION(set_compress, writer.compress, true)
SWITCH_OPTION(set_keep_stacks, writer.keep_stacks, true)
SWITCH_OPTION(set_switch_events, writer.switch_events, true)
SWITCH_OPTION(set_yes, yes, true)
SWITCH_OPTION(set_verbose, verbose, true)
SWITCH_OPTION(set_help, help, true)
SWITCH_OPTION(set_version, version, true)

#define IN(command) (1U << COMMAND_##command)
#define READERS (IN(SCREENS) | IN(REPORT) | IN(EXPORT))
#define ATTACHERS (READERS | IN(RECORD))
#define SAMPLERS (ATTACHERS | IN(DEMO))
#define WRITERS (IN(SCREENS) | IN(RECORD) | IN(DEMO))
#define ANALYSERS (READERS | IN(DIFF) | IN(DEMO))
#define EVERY UINT32_MAX

const struct option_entry OPTIONS[] = {
	{"pid", 'p', "PID[,PID...]", "profile these processes, or those with this name",
	 ATTACHERS | IN(HUGEPAGES), true, set_processes},
	{"tid", 't', "TID[,TID...]", "profile these threads", ATTACHERS, true, set_threads},
	{"all-cpus", 'a', NULL, "profile the whole machine", ATTACHERS, true, set_all_cpus},
	{"cpu", 'C', "CPUS", "profile these CPUs, such as 0,2-3", ATTACHERS, true, set_cpus},
	{"cgroup", 'G', "CGROUP", "profile this control group", ATTACHERS, true, set_cgroup},
	{"no-inherit", 0, NULL, "only the named processes, not their children", ATTACHERS, true,
	 set_no_inherit},
	{"input", 'i', "FILE", "read a recording; - is standard input", READERS, false, set_input},
	{"output", 'o', "FILE", "write here; - is standard output", SAMPLERS | IN(DIFF), false,
	 set_output},
	{"event", 'e', "EVENT[:MODS]", "what to sample (default cycles:P, falling back)", SAMPLERS,
	 true, set_event},
	{"freq", 'F', "HZ", "samples a second, or max (default 999)", SAMPLERS, true,
	 set_frequency},
	{"count", 'c', "PERIOD", "one sample for this many events", SAMPLERS, true, set_period},
	{"capture", 0, "HOW", "auto (default), cpus or threads", SAMPLERS, true,
	 option_set_capture},
	{"call-graph", 0, "MODE", "dwarf[,BYTES] (default), fp or none", SAMPLERS, true,
	 set_call_graph},
	{"stacks", 'g', NULL, "take stacks, as by default; a MODE may follow", SAMPLERS, false,
	 set_call_graph},
	{"unwinder", 0, "NAME", "fast (default) or libunwind", SAMPLERS | IN(DIFF), false,
	 set_unwinder},
	{"code-page-size", 0, NULL, "insist on the page sizes of code", SAMPLERS, true,
	 set_code_page_size},
	{"no-code-page-size", 0, NULL, "do without them", SAMPLERS, true, set_no_code_page_size},
	{"data-page-size", 0, NULL, "also sample the page sizes of data", SAMPLERS, true,
	 set_data_page_size},
	{"off-cpu", 0, NULL, "also measure where threads wait", SAMPLERS, true, set_off_cpu},
	{"stat", 's', NULL, "have the kernel count each exiting thread's time", SAMPLERS, true,
	 set_exit_counts},
	{"mmap-pages", 'm', "PAGES", "ring size per CPU, in pages or with a unit", SAMPLERS, true,
	 set_ring},
	{"duration", 0, "TIME", "stop after 2, 0.5, 500ms, 1m30s", SAMPLERS | IN(HUGEPAGES), true,
	 set_duration},
	{"max-overhead", 0, "PERCENT", "lower the rate to keep the cost under this", SAMPLERS, true,
	 set_max_overhead},
	{"max-memory", 0, "SIZE", "budget for the profile (default 256M)", SAMPLERS | IN(DIFF),
	 false, set_max_memory},
	{"compress", 'z', NULL, "compress the recording with zstd", WRITERS, false, set_compress},
	{"keep-stacks", 0, NULL, "keep raw stack copies in the recording", WRITERS, false,
	 set_keep_stacks},
	{"switch-events", 0, NULL, "record every context switch, where perf and samply see it",
	 SAMPLERS, false, set_switch_events},
	{"chain-frames", 0, "N", "depth of recursion for perf and samply (default 127)", WRITERS,
	 false, set_chain_frames},
	{"from", 0, "TIME", "leave out what came before", ANALYSERS, false, set_from},
	{"to", 0, "TIME", "leave out what came after", ANALYSERS, false, set_to},
	{"select", 0, "EVENT", "the event that the tables describe", ANALYSERS, false, set_select},
	{"inline", 0, NULL, "show inlined functions as frames, and save them",
	 ANALYSERS | IN(RECORD), false, set_inline},
	{"symfs", 0, "DIR", "look for binaries under this folder", ANALYSERS | IN(RECORD), false,
	 set_symfs},
	{"debuginfod", 0, NULL, "fetch debug info from $DEBUGINFOD_URLS", ANALYSERS | IN(RECORD),
	 false, set_debuginfod},
	{"view", 0, "VIEW", NULL, IN(SCREENS) | IN(REPORT) | IN(DEMO), false, set_view},
	{"sort", 0, "KEY", SORT_KEYS, IN(SCREENS) | IN(REPORT) | IN(DEMO), false, set_sort},
	{"annotate", 0, "FUNCTION", "print its lines and instructions", IN(REPORT), false,
	 set_annotate},
	{"format", 0, "FORMAT",
	 "text, json or csv; for export: folded, svg, pages-svg, pprof or order", ANALYSERS, false,
	 set_format},
	{"limit", 0, "ROWS", "rows in a text table (default 30; 0 is all)",
	 IN(SCREENS) | IN(REPORT) | IN(DIFF) | IN(DEMO), false, set_limit},
	{"yes", 0, NULL, "do not ask first", IN(HUGEPAGES), false, set_yes},
	{"verbose", 'v', NULL, "log each event opened and each symbol lookup", EVERY, false,
	 set_verbose},
	{"help", 'h', NULL, "print this help", EVERY, false, set_help},
	{"version", 0, NULL, "print the version", EVERY, false, set_version},
	{NULL, 0, NULL, NULL, 0, false, NULL},
};
