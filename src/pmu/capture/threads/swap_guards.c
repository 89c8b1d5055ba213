#include "pmu/capture/threads/swap_guards.h"

enum {
	/* Fewer exits in a row are a script's first steps, and cost a few samples at most. */
	FEWEST_TARGET_EXITS = 16,
	FEWEST_OWN_EXITS = 2,
	BIRTHS_PER_CHECK = 64,
	MOST_DOUBLINGS = 10,
	DRAINS_PER_RUN = 100,
	/* Past this, `creator_of` holds threads whose other record was lost. */
	MOST_FOLLOWED = 1 << 17,
};

/* A shorter burst loses few samples, and a guard has a lasting cost: even once it is closed, its
 * thread never again swaps with those that it started before. */
static const uint64_t SHORTEST_BURST_NS = 20 * NS_PER_MS;
static const uint64_t EXIT_PAUSE_NS = 2 * NS_PER_S;
static const uint64_t FIRST_HOLD_NS = 500 * NS_PER_MS;
static const uint64_t SHORTEST_WAIT_NS = 8 * NS_PER_MS;
/* In `creator_of`: the EXIT was read first, from another CPU's ring. */
static const uint64_t EXITED = UINT64_MAX;

struct spawner {
	uint64_t exits; /* Of the threads that it started, and of theirs once they have gone. */
	uint64_t births;
	uint64_t first_birth_ns; /* Of the current BIRTHS_PER_CHECK. */
	uint64_t last_active_ns;
	uint64_t exec_ns; /* Earlier exits may still come from another CPU's ring. */
	uint32_t guards_opened;
	int descriptor; /* Of its guard, or -1. */
	bool wants_guard;
	bool has_spawning_children; /* Then its guard stays with them through an exec. */
};

static struct perf_event_attr choose_guard(const struct kernel *kernel, const event_list *events,
					   bool threads_only)
{
	/* From Linux 6.12 an inherited event with PERF_SAMPLE_READ stops the swapping for every
	 * thread that inherits it. That covers spawners that are too brief to be noticed. */
	struct perf_event_attr guard = kernel_idle_event();
	guard.disabled = guard.inherit = guard.remove_on_exec = 1;
	guard.inherit_thread = threads_only;
	guard.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ;
	if (kernel_accepts(kernel, &guard, 0, -1))
		return guard;
	/* Before that, any event that is not inherited stops the swapping between a thread and its
	 * children. Before 6.2, hardware events are swapped separately, so the guard must be one.
	 */
	guard.inherit = guard.inherit_thread = guard.remove_on_exec = 0;
	guard.sample_type = 0;
	struct perf_event_attr hardware = guard;
	hardware.type = PERF_TYPE_HARDWARE;
	hardware.config = PERF_COUNT_HW_CPU_CYCLES;
	hardware.exclude_guest = 1;
	return event_is_hardware(events->items) && kernel_accepts(kernel, &hardware, 0, -1)
		       ? hardware
		       : guard;
}

void swap_guards_init(struct swap_guards *guards, const struct kernel *kernel,
		      const event_list *events, bool threads_only, int descriptor_limit)
{
	*guards = (struct swap_guards){0};
	bool has_periods = false;
	ARRAY_EACH(event, events)
		has_periods |=
			event->attr.inherit && (event->attr.freq || event->attr.sample_period > 1);
	if (has_periods)
		*guards = (struct swap_guards){.kernel = kernel,
					       .guard = choose_guard(kernel, events, threads_only),
					       .descriptor_limit = descriptor_limit};
}

static void close_guard(const struct swap_guards *guards, struct spawner *spawner)
{
	if (spawner->descriptor >= 0)
		guards->kernel->close(spawner->descriptor);
	spawner->descriptor = -1;
}

/* Returns its count of exits. */
static uint64_t forget(struct swap_guards *guards, uint64_t tid)
{
	AUTO_FREE struct spawner *spawner = map_pointer(map_get(&guards->by_tid, tid));
	if (!spawner)
		return 0;
	close_guard(guards, spawner);
	map_remove(&guards->by_tid, tid);
	return spawner->exits;
}

void swap_guards_deinit(struct swap_guards *guards)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(&guards->by_tid, &position, &slot);)
		close_guard(guards, map_pointer(slot.value));
	map_free_all(&guards->by_tid);
	map_deinit(&guards->creator_of);
	guards->kernel = NULL;
}

static struct spawner *spawner_of(struct swap_guards *guards, uint64_t tid)
{
	uint64_t *slot = map_at(&guards->by_tid, tid);
	if (!*slot)
		*slot = (uintptr_t)memory_copy(&(struct spawner){.descriptor = -1},
					       sizeof(struct spawner));
	return map_pointer(*slot);
}

static void count_exits(struct swap_guards *guards, uint64_t creator, uint64_t exits,
			uint64_t time_ns)
{
	if (!guards->recent_exits || time_ns > guards->last_exit_ns + EXIT_PAUSE_NS) {
		guards->recent_exits = 0;
		guards->first_exit_ns = time_ns;
	}
	guards->recent_exits++;
	guards->last_exit_ns = MAX(guards->last_exit_ns, time_ns);
	struct spawner *spawner = spawner_of(guards, creator);
	if (time_ns < spawner->exec_ns)
		return;
	spawner->exits += exits;
	spawner->last_active_ns = MAX(spawner->last_active_ns, time_ns);
	const bool many_exits = guards->recent_exits >= FEWEST_TARGET_EXITS &&
				guards->last_exit_ns >= guards->first_exit_ns + SHORTEST_BURST_NS;
	if (exits > FEWEST_OWN_EXITS && !spawner->has_spawning_children) {
		spawner->has_spawning_children = true;
		close_guard(guards, spawner);
	}
	spawner->wants_guard |=
		spawner->descriptor < 0 &&
		(spawner->guards_opened || (spawner->exits >= FEWEST_OWN_EXITS && many_exits));
	guards->wants_guard |= spawner->wants_guard;
}

/* A new thread that goes to sleep keeps the unfinished period, just as one that exits. So many
 * births call for a guard too, unless they come in one quick burst, as a thread pool's do. */
static void count_birth(struct swap_guards *guards, uint64_t creator, uint64_t time_ns)
{
	struct spawner *spawner = spawner_of(guards, creator);
	if (time_ns < spawner->exec_ns)
		return;
	spawner->last_active_ns = MAX(spawner->last_active_ns, time_ns);
	if (spawner->births++ % BIRTHS_PER_CHECK == 0)
		spawner->first_birth_ns = time_ns;
	spawner->wants_guard |= spawner->descriptor < 0 &&
				spawner->births % BIRTHS_PER_CHECK == 0 &&
				time_ns >= spawner->first_birth_ns + SHORTEST_BURST_NS;
	guards->wants_guard |= spawner->wants_guard;
}

void swap_guards_note(struct swap_guards *guards, const struct record *record)
{
	if (!guards->kernel)
		return;
	if (guards->creator_of.count > MOST_FOLLOWED)
		map_deinit(&guards->creator_of);
	const uint64_t tid = (uint32_t)record->tid;
	if (record->kind == RECORD_COMM) {
		/* After an exec, what the thread did before no longer counts. */
		forget(guards, tid);
		struct spawner *spawner = spawner_of(guards, tid);
		spawner->exec_ns = spawner->last_active_ns = record->time_ns;
		return;
	}
	const bool born = record->kind == RECORD_FORK;
	const uint64_t exits = born ? 1 : 1 + forget(guards, tid);
	const uint64_t new_state = born ? (uint32_t)record->task.parent_tid : EXITED;
	if (born)
		count_birth(guards, new_state, record->time_ns);
	uint64_t *known = map_at(&guards->creator_of, tid);
	if (!*known || (*known == EXITED) != born) {
		*known = new_state;
		return;
	}
	const uint64_t creator = born ? new_state : *known;
	map_remove(&guards->creator_of, tid);
	count_exits(guards, creator, exits, record->time_ns);
}

static void open_guard(const struct swap_guards *guards, struct spawner *spawner, pid_t tid)
{
	spawner->wants_guard = false;
	struct perf_event_attr guard = guards->guard;
	guard.remove_on_exec &= !spawner->has_spawning_children;
	spawner->descriptor = kernel_open(guards->kernel, &guard, tid, -1, -1, 0);
	spawner->guards_opened += spawner->descriptor >= 0;
	if (spawner->descriptor >= guards->descriptor_limit)
		close_guard(guards, spawner);
}

void swap_guards_update(struct swap_guards *guards, uint64_t now_ns)
{
	if (!guards->wants_guard && now_ns < guards->next_update_ns)
		return;
	guards->wants_guard = false;
	guards->next_update_ns = now_ns + FIRST_HOLD_NS / 4;
	AUTO_FREE ARRAY(uint64_t) idle = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(&guards->by_tid, &position, &slot);) {
		struct spawner *spawner = map_pointer(slot.value);
		/* A spawner that works in bursts loses samples at the start of each, so each of its
		 * guards is kept twice as long as the last. */
		const uint64_t hold_ns = FIRST_HOLD_NS
					 << MIN(MAX(spawner->guards_opened, 1) - 1, MOST_DOUBLINGS);
		if (spawner->wants_guard)
			open_guard(guards, spawner, (pid_t)slot.key);
		else if (now_ns > spawner->last_active_ns + hold_ns)
			close_guard(guards, spawner);
		/* No record will remove a spawner that exited before its children, so time does. */
		if (!spawner->guards_opened && now_ns > spawner->last_active_ns + EXIT_PAUSE_NS)
			ARRAY_PUSH(&idle, slot.key);
	}
	ARRAY_EACH(tid, &idle)
		forget(guards, *tid);
}

uint64_t swap_guards_deadline_ns(const struct swap_guards *guards, uint64_t start_ns)
{
	const uint64_t now_ns = clock_now_ns();
	return guards->kernel ? now_ns + MAX((now_ns - start_ns) / DRAINS_PER_RUN, SHORTEST_WAIT_NS)
			      : 0;
}
