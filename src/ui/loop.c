#include "ui/loop.h"

#include "core/record/beat.h"
#include "ui/terminal/guard.h"

/* How long a key waits for its result before the old one is drawn. */
#define RESULT_WAIT_NS (20 * NS_PER_MS)
/* How long a pane's input waits to be drawn, so that a flood of it costs little. */
#define PANE_DELAY_NS (100 * NS_PER_MS)
#define NEVER UINT64_MAX

struct loop {
	struct ui *ui;
	struct terminal *terminal;
	struct worker *worker;
	poll_list watched;
	uint64_t start_ns;
	uint64_t last_tick_ns;
	uint64_t draw_by_ns; /* NEVER while the screen is up to date. */
	uint64_t counted_cpu_ns;
};

static uint64_t next_tick_ns(const struct loop *loop)
{
	enum {
		/* Queries get a fortieth of a core at most, or a fifth for a file or a new run. */
		LIVE_RATIO = 40,
		LOADING_RATIO = 5,
		FEW_SAMPLES = 20,
	};
	const struct ui_status *status = ui_status(loop->ui);
	if (status->worker.ended || status->paused || status->job_running)
		return NEVER;
	/* Quick at first, when each refresh shows much more than the last. */
	const uint64_t age_ns = loop->last_tick_ns - loop->start_ns;
	const bool sparse = !status->has_summary || status->summary.selected.samples < FEW_SAMPLES;
	const uint64_t wanted_ns =
		sparse ? MAX(age_ns / 6, 6 * NS_PER_MS) : MAX(age_ns, 25 * NS_PER_MS);
	const bool loading = !status->live || age_ns < NS_PER_S;
	const uint64_t rest_ns = status->job_cpu_ns * (loading ? LOADING_RATIO : LIVE_RATIO);
	const uint64_t least_ns = status->has_profile ? 0 : 250 * NS_PER_MS;
	const uint64_t wait_ns =
		MAX(MAX(MIN(wanted_ns, BEAT_NS), least_ns), MIN(rest_ns, 4 * BEAT_NS));
	const uint64_t due_ns = loop->last_tick_ns + wait_ns;
	if (!status->live || !status->has_profile || wait_ns < BEAT_NS)
		return due_ns;
	return beat_after(due_ns - BEAT_NS / 2 - BEAT_RELAY_NS, BEAT_NS) + BEAT_RELAY_NS;
}

static void draw_soon(struct loop *loop, uint64_t delay_ns)
{
	const uint64_t due_ns = clock_now_ns() + delay_ns;
	loop->draw_by_ns = MIN(loop->draw_by_ns, due_ns);
}

static void read_terminal(struct loop *loop)
{
	for (struct keystroke input; terminal_read(loop->terminal, &input);)
		ui_input(loop->ui, input);
	const struct terminal_info info = terminal_info(loop->terminal);
	ui_resize(loop->ui, info.width, info.height);
}

static void draw(struct loop *loop)
{
	terminal_show(loop->terminal, ui_draw(loop->ui));
	loop->draw_by_ns = NEVER;
	const uint64_t cpu_ns = clock_thread_cpu_ns();
	if (loop->worker)
		worker_add_draw_time(loop->worker, cpu_ns - loop->counted_cpu_ns);
	loop->counted_cpu_ns = cpu_ns;
}

/* Returns whether the user did something. */
static bool wait_for_events(struct loop *loop)
{
	struct ui *ui = loop->ui;
	loop->watched.count = 0;
	const struct terminal_info info = terminal_info(loop->terminal);
	const int keys = ui_status(ui)->quit ? -1 : info.key_descriptor;
	ARRAY_PUSH(&loop->watched, (struct pollfd){keys, POLLIN, 0});
	ARRAY_PUSH(&loop->watched, (struct pollfd){info.signal_descriptor, POLLIN, 0});
	ui_watch(ui, &loop->watched);
	struct pollfd *watched = loop->watched.items;
	const uint64_t tick_ns = next_tick_ns(loop);
	const uint64_t due_ns = MIN(tick_ns, loop->draw_by_ns);
	const uint64_t now_ns = clock_now_ns();
	const int wait_ms = due_ns <= now_ns ? 0 : (int)((due_ns - now_ns) / NS_PER_MS + 1);
	if (poll(watched, loop->watched.count, due_ns == NEVER ? -1 : wait_ms) < 0)
		return false;
	if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
		ui_input(ui, (struct keystroke){.key = INPUT_CONTROL('C')});
	if (ui_receive(ui))
		draw_soon(loop, PANE_DELAY_NS);
	if (clock_now_ns() >= tick_ns) {
		loop->last_tick_ns = clock_now_ns();
		ui_tick(ui);
	}
	if (!watched[0].revents && !watched[1].revents)
		return false;
	read_terminal(loop);
	return true;
}

bool loop_run(struct ui *ui, struct worker *worker, struct terminal *terminal, struct error *error)
{
	const struct ui_status *status = ui_status(ui);
	struct loop loop = {.ui = ui,
			    .terminal = terminal,
			    .worker = worker,
			    .start_ns = clock_now_ns(),
			    .last_tick_ns = clock_now_ns(),
			    .draw_by_ns = NEVER,
			    .counted_cpu_ns = clock_thread_cpu_ns()};
	guard_renew(); /* Opening a target may have changed how signals are handled. */
	read_terminal(&loop);
	for (bool touched = true;; touched = wait_for_events(&loop)) {
		const bool changed = ui_step(ui);
		if (ui_done(ui))
			break;
		if (changed || touched)
			draw_soon(&loop, status->outdated ? RESULT_WAIT_NS : 0);
		if (clock_now_ns() >= loop.draw_by_ns)
			draw(&loop);
	}
	ARRAY_FREE(&loop.watched);
	for (struct keystroke input; ui_take_input(ui, &input);)
		terminal_put_back(terminal, input);
	if (status->failed)
		*error = status->error;
	return !status->failed;
}
