/* The command line, checked and converted. */
#pragma once

#include "core/analyser/analyser.h"
#include "core/base/buffer.h"
#include "core/formats/ptop/writer.h"
#include "core/query/stacks/groups.h"
#include "pmu/recorder.h"

enum command {
	COMMAND_SCREENS,
	COMMAND_RECORD,
	COMMAND_REPORT,
	COMMAND_EXPORT,
	COMMAND_DIFF,
	COMMAND_HUGEPAGES,
	COMMAND_DOCTOR,
	COMMAND_LIST,
	COMMAND_DEMO,
	COMMAND_COUNT,
};

/* Texts are NULL where they were not given. */
struct options {
	enum command command;
	struct recorder_options recorder;
	struct analyser_options analyser;
	struct writer_options writer;
	const char *input; /* A report or an export without a target has perf.data. */
	const char *output;
	const char *format;
	const char *view;
	enum grouping grouping;
	const char *annotate;
	const char *select;
	const char *operands[2]; /* diff's files, or list's filter. */
	uint64_t from_ns;
	uint64_t to_ns;     /* UNKNOWN if not given. */
	uint64_t row_limit; /* UNKNOWN if not given. */
	bool debuginfod;
	bool yes;
	bool verbose;
	bool help;
	bool version;
	bool several_targets;
	struct buffer ids; /* Room for what several arguments add up to. */
	struct buffer events;
};

bool options_parse(struct options *options, int count, char **arguments, struct error *error);
void options_deinit(struct options *options);

/* Appends "a, b or c", of choices that end with NULL. */
void options_list_choices(const char *const *choices, struct buffer *out);

/* The position of `value` among `choices`, which end with NULL; the first if it is NULL. */
bool options_choose(const char *option, const char *value, const char *const *choices,
		    size_t *chosen, struct error *error);

static inline bool is_standard_stream(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

/* Otherwise the path is "-", or was not given. */
static inline bool names_file(const char *path)
{
	return path && !is_standard_stream(path);
}
