/* The format of ptop's own records. Files outlive releases: a tag, a kind's number and the values
 * of the enums named here keep their meaning for good. Tags up to 7 are common to all kinds. */
#include "core/formats/ptop/field_macros.h"

const struct ptop_field PTOP_COMMON_FIELDS[] = {
	NUMBER(1, time_ns),
	NUMBER(2, misc),
	MEASURE(3, event),
	MEASURE(4, pid),
	MEASURE(5, tid),
	MEASURE(6, cpu),
	{0},
};

static const struct ptop_field RUN[] = {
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
	{0},
};

static const struct ptop_field FALLBACK[] = {
	{.tag = 1, .type = PTOP_TEXT, MEMBER(struct fallback_step, tried)},
	{.tag = 2, .type = PTOP_TEXT, MEMBER(struct fallback_step, error)},
	{.tag = 3, .type = PTOP_TEXT, MEMBER(struct fallback_step, remedy)},
	{0},
};

static const struct ptop_field EVENT[] = {
	TEXT(8, description.name),
	TEXT(9, description.requested),
	FIELD(10, PTOP_BYTES, description.attr),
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
static const struct ptop_field SAMPLE[] = {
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

static const struct ptop_field SYMBOL[] = {
	NUMBER(8, symbol.start),
	NUMBER(9, symbol.size),
	TEXT(10, symbol.name),
	FLAG(11, symbol.named),
	TEXT(12, symbol.source),
	TEXT(13, symbol.aliases),
	{0},
};

static const struct ptop_field INLINED[] = {
	NUMBER(8, inlined.address),
	NUMBER(9, inlined.depth),
	TEXT(10, inlined.symbol),
	TEXT(11, inlined.source),
	NUMBER(12, inlined.line),
	NUMBER(13, inlined.instance),
	{0},
};

static const struct ptop_field USER[] = {
	TEXT(8, user.path),
	NUMBER(9, user.uid),
	LIST(10, user.groups, user.group_count, NULL),
	{0},
};

static const struct ptop_field NOTICE[] = {
	TEXT(8, notice.text),
	FLAG(9, notice.tells_of_damage),
	{0},
};

static const struct ptop_field LOSS[] = {
	CHOICE(8, loss.cause, LOSS_DROPPED),
	NUMBER(9, loss.count),
	MEASURE(10, loss.from_ns),
	MEASURE(11, loss.to_ns),
	FLAG(12, loss.exact),
	{0},
};

static const struct ptop_field READ[] = {
	TEXT(8, read.name),
	TOTAL(9, PTOP_NUMBER, read.value),
	TOTAL(10, PTOP_MEASURE, read.enabled_ns),
	TOTAL(11, PTOP_MEASURE, read.running_ns),
	FLAG(12, read.polled),
	{0},
};

static const struct ptop_field STATUS[] = {
	TOTAL(8, PTOP_MEASURE, status.target_user_ns),
	TOTAL(9, PTOP_MEASURE, status.target_system_ns),
	TOTAL(10, PTOP_MEASURE, status.self_ns),
	TOTAL(11, PTOP_MEASURE, status.collect_ns),
	TOTAL(12, PTOP_MEASURE, status.analyse_ns),
	TOTAL(13, PTOP_MEASURE, status.draw_ns),
	MEASURE(14, status.memory_bytes),
	MEASURE(15, status.memory_budget_bytes),
	MEASURE(16, status.ring_peak_bytes),
	FLAG(17, status.target_exited),
	FLAG(18, status.side_band_lost),
	{0},
};

static const struct ptop_field COST[] = {
	FLAG(8, cost.from_kernel),
	TOTAL(9, PTOP_MEASURE, cost.count[COST_SAMPLING]),
	TOTAL(10, PTOP_MEASURE, cost.ns[COST_SAMPLING]),
	TOTAL(11, PTOP_MEASURE, cost.count[COST_SIDE_BAND]),
	TOTAL(12, PTOP_MEASURE, cost.ns[COST_SIDE_BAND]),
	TOTAL(13, PTOP_MEASURE, cost.count[COST_MULTIPLEXING]),
	TOTAL(14, PTOP_MEASURE, cost.ns[COST_MULTIPLEXING]),
	TOTAL(15, PTOP_MEASURE, cost.count[COST_BIRTHS]),
	TOTAL(16, PTOP_MEASURE, cost.ns[COST_BIRTHS]),
	TOTAL(17, PTOP_MEASURE, cost.estimated_ns[COST_SAMPLING]),
	TOTAL(18, PTOP_MEASURE, cost.estimated_ns[COST_SIDE_BAND]),
	TOTAL(19, PTOP_MEASURE, cost.estimated_ns[COST_MULTIPLEXING]),
	TOTAL(20, PTOP_MEASURE, cost.estimated_ns[COST_BIRTHS]),
	{0},
};

static const struct ptop_field THREAD_STATE[] = {
	FLAG(8, thread_state.runnable),
	{0},
};

static const struct ptop_field BACKING[] = {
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

static const struct ptop_field SWITCH[] = {
	FLAG(8, context_switch.out),
	FLAG(9, context_switch.preempted),
	FLAG(10, context_switch.rebuilt),
	NUMBER(11, context_switch.departures),
	{0},
};

const struct ptop_field PTOP_NO_FIELDS[] = {{0}};

const struct ptop_kind PTOP_KINDS[] = {
	{1, RECORD_END_OF_FILE, PTOP_NO_FIELDS},
	{2, RECORD_RUN, RUN},
	{3, RECORD_EVENT, EVENT},
	{4, RECORD_SAMPLE, SAMPLE},
	{5, RECORD_SYMBOL, SYMBOL},
	{6, RECORD_NOTICE, NOTICE},
	{7, RECORD_LOSS, LOSS},
	{8, RECORD_READ, READ},
	{9, RECORD_STATUS, STATUS},
	{10, RECORD_COST, COST},
	{11, RECORD_THREAD_STATE, THREAD_STATE},
	{12, RECORD_BACKING, BACKING},
	{13, RECORD_SWITCH, SWITCH},
	{14, RECORD_USER, USER},
	/* 15 is retired. */
	{16, RECORD_INLINED, INLINED},
	{0},
};
