/* These tables are also the format of ptop's own records, and files outlive releases: a tag, a
 * kind's number and the values of the enums named here keep their meaning for good. Tags up to 7
 * are common to all kinds. */
#include "core/record/fields.h"

#include "core/record/wire.h"

/* clang-format off */
#define MEMBER(number, kind, owner, member) \
	.tag = (number), .type = (kind), .offset = offsetof(owner, member), \
	.size = sizeof(((owner *)0)->member)
#define FIELD(number, kind, member, ...) {MEMBER(number, kind, struct record, member), __VA_ARGS__}
#define NUMBER(number, member) FIELD(number, FIELD_NUMBER, member, )
#define MEASURE(number, member) FIELD(number, FIELD_MEASURE, member, )
#define BYTES(number, member) FIELD(number, FIELD_BYTES, member, )
#define TEXT(number, member) FIELD(number, FIELD_TEXT, member, )
#define CUT_TEXT(number, member, bytes) FIELD(number, FIELD_TEXT, member, .limit = (bytes))
#define CHOICE(number, member, last) FIELD(number, FIELD_NUMBER, member, .limit = (last))
#define FLAG(number, member) CHOICE(number, member, true)
#define TOTAL(number, kind, member) FIELD(number, kind, member, .is_total = true)
#define POINTER(number, owner, member, item_bytes, ...) \
	{.tag = (number), .type = FIELD_LIST, .offset = offsetof(owner, member), \
	 .size = (item_bytes), __VA_ARGS__}
#define LIST(number, member, length, fields) \
	POINTER(number, struct record, member, sizeof(*((struct record *)0)->member), \
		.count_offset = offsetof(struct record, length), .item_fields = (fields))
/* clang-format on */

const struct record_field COMMON_FIELDS[] = {
	NUMBER(1, time_ns),
	NUMBER(2, misc),
	MEASURE(3, event),
	MEASURE(4, pid),
	MEASURE(5, tid),
	MEASURE(6, cpu),
	{0},
};

static const struct record_field RUN[] = {
	MEASURE(8, run.start_ns),
	CHOICE(9, run.architecture, ARCH_ARM),
	TEXT(10, run.target),
	TEXT(11, run.host),
	TEXT(12, run.kernel_release),
	NUMBER(13, run.page_bytes),
	NUMBER(14, run.huge_page_bytes),
	NUMBER(15, run.ring_bytes),
	CHOICE(16, run.cpu_count, LIMIT_CPUS),
	FLAG(17, run.timed),
	FLAG(18, run.counts_loss),
	FLAG(19, run.system_wide),
	FLAG(20, run.has_switches),
	NUMBER(21, run.date_ns),
	TEXT(22, run.capture),
	TEXT(23, run.capture_reason),
	{0},
};

static const struct record_field FALLBACK[] = {
	{MEMBER(1, FIELD_TEXT, struct fallback_step, tried)},
	{MEMBER(2, FIELD_TEXT, struct fallback_step, error)},
	{MEMBER(3, FIELD_TEXT, struct fallback_step, remedy)},
	{0},
};

static const struct record_field EVENT[] = {
	TEXT(8, description.name),
	TEXT(9, description.requested),
	BYTES(10, description.attr),
	CHOICE(11, description.call_graph, CALL_GRAPH_LBR),
	LIST(12, description.fallbacks, description.fallback_count, FALLBACK),
	FLAG(13, description.period_from_switches),
	FLAG(14, description.lends_addresses),
	TEXT(15, description.pmu),
	CHOICE(16, description.kind.role, ROLE_COUNT - 1),
	CHOICE(17, description.kind.unit, UNIT_COUNT - 1),
	CHOICE(18, description.decimals, EVENT_DECIMALS_LIMIT),
	/* For the backlog. The reader of a file sets these two from its attrs. */
	NUMBER(19, description.stored_fields),
	FLAG(20, description.stored_switches),
	{0},
};

/* What the next SAMPLE has no room for; most need none. One that names its event is whole in
 * itself: it has weight and no count, so other tools must not see it. */
static const struct record_field SAMPLE_IN_FILE[] = {
	MEASURE(8, sample.count),
	FLAG(9, sample.derived),
	LIST(10, sample.chain, sample.chain_length, NULL),
	MEASURE(11, sample.period),
	NUMBER(12, sample.ip),
	NUMBER(13, sample.data_address),
	NUMBER(14, sample.code_page_bytes),
	NUMBER(15, sample.data_page_bytes),
	CHOICE(16, sample.end, STACK_BROKEN),
	/* A piece of them as frame_table.h packs them, in an item of its own. */
	LIST(17, sample.named_frames, sample.named_frames_bytes, NULL),
	{0},
};

static const struct record_field SYMBOL[] = {
	NUMBER(8, symbol.start),
	NUMBER(9, symbol.size),
	CUT_TEXT(10, symbol.name, SYMBOL_NAME_LIMIT_BYTES),
	FLAG(11, symbol.named),
	CUT_TEXT(12, symbol.source, FIELD_NOTE_LIMIT_BYTES),
	CUT_TEXT(13, symbol.aliases, FIELD_NOTE_LIMIT_BYTES),
	{0},
};

static const struct record_field INLINED[] = {
	NUMBER(8, inlined.address),
	NUMBER(9, inlined.depth),
	CUT_TEXT(10, inlined.symbol, SYMBOL_NAME_LIMIT_BYTES),
	CUT_TEXT(11, inlined.source, FIELD_NOTE_LIMIT_BYTES),
	NUMBER(12, inlined.line),
	NUMBER(13, inlined.instance),
	{0},
};

static const struct record_field USER[] = {
	TEXT(8, user.path),
	NUMBER(9, user.uid),
	LIST(10, user.groups, user.group_count, NULL),
	{0},
};

static const struct record_field NOTICE[] = {
	TEXT(8, notice.text),
	FLAG(9, notice.tells_of_damage),
	{0},
};

static const struct record_field LOSS[] = {
	CHOICE(8, loss.cause, LOSS_DROPPED),
	NUMBER(9, loss.count),
	MEASURE(10, loss.from_ns),
	MEASURE(11, loss.to_ns),
	FLAG(12, loss.exact),
	{0},
};

static const struct record_field READ[] = {
	TEXT(8, read.name),
	TOTAL(9, FIELD_NUMBER, read.value),
	TOTAL(10, FIELD_MEASURE, read.enabled_ns),
	TOTAL(11, FIELD_MEASURE, read.running_ns),
	FLAG(12, read.polled),
	{0},
};

static const struct record_field STATUS[] = {
	TOTAL(8, FIELD_MEASURE, status.target_user_ns),
	TOTAL(9, FIELD_MEASURE, status.target_system_ns),
	TOTAL(10, FIELD_MEASURE, status.self_ns),
	TOTAL(11, FIELD_MEASURE, status.collect_ns),
	TOTAL(12, FIELD_MEASURE, status.analyse_ns),
	TOTAL(13, FIELD_MEASURE, status.draw_ns),
	MEASURE(14, status.memory_bytes),
	MEASURE(15, status.memory_budget_bytes),
	MEASURE(16, status.ring_peak_bytes),
	FLAG(17, status.target_exited),
	FLAG(18, status.side_band_lost),
	{0},
};

static const struct record_field COST[] = {
	FLAG(8, cost.from_kernel),
	TOTAL(9, FIELD_MEASURE, cost.count[COST_SAMPLING]),
	TOTAL(10, FIELD_MEASURE, cost.ns[COST_SAMPLING]),
	TOTAL(11, FIELD_MEASURE, cost.count[COST_SIDE_BAND]),
	TOTAL(12, FIELD_MEASURE, cost.ns[COST_SIDE_BAND]),
	TOTAL(13, FIELD_MEASURE, cost.count[COST_MULTIPLEXING]),
	TOTAL(14, FIELD_MEASURE, cost.ns[COST_MULTIPLEXING]),
	TOTAL(15, FIELD_MEASURE, cost.count[COST_BIRTHS]),
	TOTAL(16, FIELD_MEASURE, cost.ns[COST_BIRTHS]),
	TOTAL(17, FIELD_MEASURE, cost.estimated_ns[COST_SAMPLING]),
	TOTAL(18, FIELD_MEASURE, cost.estimated_ns[COST_SIDE_BAND]),
	TOTAL(19, FIELD_MEASURE, cost.estimated_ns[COST_MULTIPLEXING]),
	TOTAL(20, FIELD_MEASURE, cost.estimated_ns[COST_BIRTHS]),
	TOTAL(21, FIELD_MEASURE, cost.others_ns),
	{0},
};

static const struct record_field THREAD_STATE[] = {
	FLAG(8, thread_state.runnable),
	{0},
};

static const struct record_field THREAD_TIMES[] = {
	NUMBER(8, thread_times.span_ns),
	NUMBER(9, thread_times.running_ns),
	MEASURE(10, thread_times.waiting_ns),
	MEASURE(11, thread_times.switches),
	FLAG(12, thread_times.last),
	FLAG(13, thread_times.runnable),
	{0},
};

static const struct record_field SWITCH_GAP[] = {
	NUMBER(8, switch_gap.length_ns),
	{0},
};

static const struct record_field BACKING[] = {
	NUMBER(8, backing.address),
	NUMBER(9, backing.start),
	NUMBER(10, backing.end),
	NUMBER(11, backing.huge_bytes),
	NUMBER(12, backing.segment_align),
	NUMBER(13, backing.flags),
	TEXT(14, backing.file_system),
	TEXT(15, backing.thp_enabled),
	TEXT(16, backing.thp_defrag),
	TEXT(17, backing.thp_shmem),
	{0},
};

static const struct record_field SWITCH[] = {
	FLAG(8, context_switch.out),
	FLAG(9, context_switch.preempted),
	FLAG(10, context_switch.rebuilt),
	NUMBER(11, context_switch.departures),
	{0},
};

static const struct record_field MMAP[] = {
	NUMBER(8, mmap.start),
	NUMBER(9, mmap.length),
	NUMBER(10, mmap.file_offset),
	NUMBER(11, mmap.major),
	NUMBER(12, mmap.minor),
	NUMBER(13, mmap.inode),
	NUMBER(14, mmap.inode_generation),
	CHOICE(15, mmap.build_id.size, BUILD_ID_BYTES),
	BYTES(16, mmap.build_id.bytes),
	NUMBER(17, mmap.protection),
	NUMBER(18, mmap.flags),
	TEXT(19, mmap.path),
	{0},
};

/* The tables from here on serve only in memory, so they may change, and may hold whole structs. */
#define DETAIL(number, member) MEMBER(number, FIELD_NUMBER, struct wire_details, member)
#define SPAN(number, member)                                                                       \
	POINTER(number, struct wire_details, member.next, 1,                                       \
		.count_offset = offsetof(struct wire_details, member.left))

/* Without the readings and the deferred chain, of which the reader has made samples and chains. */
static const struct record_field DETAILS[] = {
	{DETAIL(1, stream_id)},
	{DETAIL(2, branch_index)},
	{DETAIL(3, interrupt_abi)},
	{DETAIL(4, transaction)},
	{DETAIL(5, physical_address)},
	{DETAIL(6, cgroup)},
	SPAN(7, raw),
	SPAN(8, branches),
	SPAN(9, branch_counters),
	SPAN(10, interrupt_registers),
	{0},
};

static uint32_t count_registers(const struct record *record)
{
	return (uint32_t)__builtin_popcountll(record->sample.register_mask);
}

static uint32_t count_one(const struct record *record)
{
	(void)record;
	return 1;
}

/* A number that is added to the struct needs no line here. A pointer does. */
static const struct record_field SAMPLE[] = {
	BYTES(8, sample),
	LIST(9, sample.chain, sample.chain_length, NULL),
	LIST(10, sample.named_frames, sample.named_frames_bytes, NULL),
	LIST(11, sample.stack, sample.stack_bytes, NULL),
	POINTER(12, struct record, sample.registers, WIRE_WORD, .count = count_registers),
	POINTER(13, struct record, sample.details, sizeof(struct wire_details), .count = count_one,
		.item_fields = DETAILS),
	{0},
};

static const struct record_field VERBATIM[] = {
	NUMBER(8, verbatim.kind),
	NUMBER(9, verbatim.number),
	POINTER(10, struct record, verbatim.bytes, 1,
		.count_offset = offsetof(struct record, verbatim.size)),
	{0},
};

static const struct record_field COMM[] = {TEXT(8, comm.name), FLAG(9, comm.exec), {0}};
static const struct record_field TASK[] = {BYTES(8, task), {0}};
static const struct record_field THROTTLE[] = {BYTES(8, throttle), {0}};
static const struct record_field NAME_PROBLEM[] = {
	TEXT(8, name_problem.path),
	TEXT(9, name_problem.text),
	{0},
};
static const struct record_field NOTHING[] = {{0}};

const struct record_fields RECORD_FIELDS[RECORD_KIND_COUNT] = {
	[RECORD_END_OF_FILE] = {NOTHING, 1},
	[RECORD_RUN] = {RUN, 2},
	[RECORD_EVENT] = {EVENT, 3},
	[RECORD_SAMPLE] = {SAMPLE, 4, SAMPLE_IN_FILE},
	[RECORD_SYMBOL] = {SYMBOL, 5},
	[RECORD_NOTICE] = {NOTICE, 6},
	[RECORD_LOSS] = {LOSS, 7},
	[RECORD_READ] = {READ, 8},
	[RECORD_STATUS] = {STATUS, 9},
	[RECORD_COST] = {COST, 10},
	[RECORD_THREAD_STATE] = {THREAD_STATE, 11},
	[RECORD_BACKING] = {BACKING, 12},
	[RECORD_SWITCH] = {SWITCH, 13},
	[RECORD_USER] = {USER, 14},
	/* 15 is retired. */
	[RECORD_INLINED] = {INLINED, 16},
	[RECORD_MMAP] = {MMAP, 17},
	[RECORD_THREAD_TIMES] = {THREAD_TIMES, 18},
	[RECORD_SWITCH_GAP] = {SWITCH_GAP, 19},
	[RECORD_COMM] = {COMM},
	[RECORD_FORK] = {TASK},
	[RECORD_EXIT] = {TASK},
	[RECORD_THROTTLE] = {THROTTLE},
	[RECORD_UNTHROTTLE] = {THROTTLE},
	[RECORD_VERBATIM] = {VERBATIM},
	[RECORD_NAME_PROBLEM] = {NAME_PROBLEM},
};
