/* The parts of perf.data that are perf's and not the kernel's. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "core/record/record.h"

#define FILE_MAGIC "PERFILE2"
#define KERNEL_NAME "[kernel.kallsyms]"

struct file_section {
	uint64_t offset;
	uint64_t size;
};

/* A stream has only the first two fields; records take the place of the rest. */
struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_entry_size; /* An attr, then the section of its ids. */
	struct file_section attrs;
	struct file_section data;
	struct file_section event_types;
	uint64_t features[4]; /* A table of sections follows the data, one for each bit. */
};

enum {
	STREAM_HEADER_BYTES = 16,
	FEATURE_COUNT = 256
};

enum file_record_type {
	FILE_RECORD_ATTR = 64,
	FILE_RECORD_EVENT_TYPE = 65,
	FILE_RECORD_TRACING_DATA = 66,
	FILE_RECORD_BUILD_ID = 67,
	FILE_RECORD_ROUND = 68,
	FILE_RECORD_AUXTRACE_INFO = 70,
	FILE_RECORD_AUXTRACE = 71,
	FILE_RECORD_THREAD_MAP = 73,
	FILE_RECORD_CPU_MAP = 74,
	FILE_RECORD_STAT = 76,
	FILE_RECORD_EVENT_UPDATE = 78,
	FILE_RECORD_TIME_CONV = 79,
	FILE_RECORD_FEATURE = 80,
	FILE_RECORD_COMPRESSED = 81,
	FILE_RECORD_COMPRESSED2 = 83,
	FILE_RECORD_LIMIT = 256, /* Far above perf's newest: beyond it, the bytes are no record. */
	SIMPLEPERF_RECORD_FIRST = 32768,
	SIMPLEPERF_RECORD_EVENT_ID = 32774,
	SIMPLEPERF_RECORD_LIMIT = SIMPLEPERF_RECORD_FIRST + 256,
};

enum file_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENTS = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMUS = 16,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_FOLDER = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_STREAM_LIMIT = 32, /* perf 6.1 to 6.12 stop at any from here on in a stream. */
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_SIMPLEPERF_FILES2 = 132,
};

/* The kind of a FILE_RECORD_EVENT_UPDATE that names its event. */
enum {
	EVENT_UPDATE_NAME = 2
};

/* What a file may ask the reader to hold. docs/recordings.md lists them. */
enum {
	LIMIT_EVENTS = 4096,
	LIMIT_IDS = 4 << 20,
	LIMIT_BUILD_IDS = 1 << 20,
	LIMIT_HEADER_BYTES = 64 << 20,
	LIMIT_FEATURE_BYTES = 1 << 30,
};
