/* The recorder: a source of records from a live target. */
#pragma once

#include "core/record/source.h"

enum target_kind {
	TARGET_NONE,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_CPUS,
	TARGET_COMMAND
};

/* As the user wrote it. */
struct target {
	enum target_kind kind;
	const char *ids;    /* -p or -t: numbers or a name, separated by commas or spaces. */
	const char *cpus;   /* -C, or NULL for all. */
	const char *cgroup; /* -G, or NULL. */
	char *const *command;
};

enum tristate {
	TRISTATE_DEFAULT,
	TRISTATE_ON,
	TRISTATE_OFF
};

#define FREQUENCY_MAX UINT64_MAX

/* A number that is 0 leaves the choice to ptop. */
struct recorder_options {
	struct target target;
	const char *capture; /* By name; NULL for the best that is available. */
	bool no_inherit;     /* Only the named processes and their threads, not their children. */
	const char *events;  /* Every -e, joined by commas; NULL for the default. */
	uint64_t frequency_hz;
	uint64_t period;
	enum call_graph call_graph;
	uint32_t stack_bytes;
	enum tristate code_page_size;
	bool data_page_size;
	bool keep_stacks; /* For perf to unwind, which takes whole copies and the data mappings. */
	bool keep_switches;     /* Record every context switch, whatever that costs. */
	bool may_wait_for_beat; /* Only the screens wait for the records. See core/record/beat.h. */
	bool off_cpu;
	bool exit_counts; /* --stat: the kernel reports each thread's CPU time as it exits. */
	uint64_t ring_bytes;
	uint64_t queue_bytes; /* For samples that wait to be analysed. */
	uint64_t duration_ns;
	double max_overhead_percent;
	/* Where a command's standard streams lead; -1 leaves one as ptop's own. */
	int command_streams[3];
};

/* Starts sampling. The source ends by itself when the target exits or the duration is over.
 * A command runs on even when the source is closed: see command_tree.h. */
struct source *recorder_open(const struct recorder_options *options, struct error *error);

/* The command that a source has started, or NULL. Any source will do. */
const struct launched_command *recorder_command(const struct source *source);

/* After SOURCE_END: the command's exit status as a shell would give it. It is 0 if there was no
 * command, or if sampling ended first. */
int recorder_command_status(struct source *source);
