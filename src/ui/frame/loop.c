/* Joins a ui to the terminal and the clock. It sleeps whenever nothing is due. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "ui/frame/state.h"
#include "ui/terminal/terminal.h"

/* How long a key waits for its result before the old one is drawn. */
#define PATIENCE_NS (20 * NS_PER_MS)
#define NEVER UINT64_MAX

struct loop {
	struct ui *ui;
	struct terminal *terminal;
	int output;
	uint64_t start_ns;
	uint64_t last_tick_ns;
	uint64_t draw_by_ns; /* NEVER while the screen is up to date. */
	uint64_t counted_cpu_ns;
};

static uint64_t next_tick_ns(const struct loop *loop)
{
	enum {
		/* Queries get a fortieth of a core at most, or a fifth while a file loads. */
		LIVE_RATIO = 40,
		LOADING_RATIO = 5
	};
	const struct ui *ui = loop->ui;
	if (ui->status.ended || ui->paused || ui->job_running)
		return NEVER;
	/* Quick at first, when each refresh shows much more than the last. */
	const uint64_t age_ns = loop->last_tick_ns - loop->start_ns;
	const bool empty = ui->has_summary && !ui->summary.selected.samples;
	const uint64_t wanted_ns = MAX(empty ? age_ns / 6 : age_ns, 25 * NS_PER_MS);
	const bool hurried = !ui->options.live || age_ns < NS_PER_S;
	const uint64_t fair_ns = ui->job_cpu_ns * (hurried ? LOADING_RATIO : LIVE_RATIO);
	const uint64_t least_ns = ui_has_profile(ui) ? 0 : 250 * NS_PER_MS;
	return loop->last_tick_ns +
	       MAX(MAX(MIN(wanted_ns, NS_PER_S), least_ns), MIN(fair_ns, 4 * NS_PER_S));
}

static void draw_soon(struct loop *loop, uint64_t delay_ns)
{
	const uint64_t due_ns = clock_now_ns() + delay_ns;
	loop->draw_by_ns = MIN(loop->draw_by_ns, due_ns);
}

static void follow_size(struct loop *loop)
{
	int width = 0;
	int height = 0;
	terminal_size(loop->terminal, &width, &height);
	ui_resize(loop->ui, width, height);
}

static bool read_terminal(struct loop *loop)
{
	bool any = false;
	struct keystroke input;
	for (enum terminal_news news; (news = terminal_read(loop->terminal, &input)); any = true) {
		if (news == TERMINAL_INPUT)
			ui_input(loop->ui, input);
		else if (news == TERMINAL_RESIZED)
			follow_size(loop);
		else
			loop->ui->quit = true;
	}
	return any;
}

static void read_output(struct loop *loop)
{
	char bytes[16384];
	const ssize_t size = read(loop->output, bytes, sizeof bytes);
	const bool was_unread = loop->ui->output_unread;
	if (size > 0)
		ui_add_output(loop->ui, bytes, (size_t)size);
	else if (size == 0 || (errno != EAGAIN && errno != EINTR))
		loop->output = -1;
	if (size > 0 && (ui_view(loop->ui) == VIEW_OUTPUT || !was_unread))
		draw_soon(loop, 100 * NS_PER_MS);
}

static void draw(struct loop *loop)
{
	struct ui *ui = loop->ui;
	terminal_show(loop->terminal, ui_draw(ui), ui->repaint);
	ui->repaint = false;
	loop->draw_by_ns = NEVER;
	const uint64_t cpu_ns = clock_thread_cpu_ns();
	if (ui->options.worker)
		worker_add_draw_time(ui->options.worker, cpu_ns - loop->counted_cpu_ns);
	loop->counted_cpu_ns = cpu_ns;
}

/* Returns whether the user did something. */
static bool wait_for_news(struct loop *loop)
{
	struct ui *ui = loop->ui;
	struct pollfd watched[] = {
		{ui->quit ? -1 : terminal_key_descriptor(loop->terminal), POLLIN, 0},
		{terminal_signal_descriptor(loop->terminal), POLLIN, 0},
		{loop->output, POLLIN, 0},
		{ui->options.worker ? worker_descriptor(ui->options.worker) : -1, POLLIN, 0},
		{ui->trial ? conversation_descriptor(ui->trial) : -1, POLLIN, 0},
	};
	const uint64_t tick_ns = next_tick_ns(loop);
	const uint64_t due_ns = MIN(tick_ns, loop->draw_by_ns);
	const uint64_t now_ns = clock_now_ns();
	const int wait_ms = due_ns <= now_ns ? 0 : (int)((due_ns - now_ns) / NS_PER_MS + 1);
	if (poll(watched, COUNT_OF(watched), due_ns == NEVER ? -1 : wait_ms) < 0)
		return false;
	if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
		ui->quit = true;
	if (watched[2].revents)
		read_output(loop);
	if (clock_now_ns() >= tick_ns) {
		loop->last_tick_ns = clock_now_ns();
		ui_tick(ui);
	}
	return (watched[0].revents || watched[1].revents) && read_terminal(loop);
}

bool ui_run(struct ui *ui, struct terminal *terminal, int output, struct error *error)
{
	struct loop loop = {.ui = ui,
			    .terminal = terminal,
			    .output = output,
			    .start_ns = clock_now_ns(),
			    .last_tick_ns = clock_now_ns(),
			    .draw_by_ns = NEVER,
			    .counted_cpu_ns = clock_thread_cpu_ns()};
	terminal_claim(terminal);
	follow_size(&loop);
	read_terminal(&loop);
	for (bool touched = true;; touched = wait_for_news(&loop)) {
		const bool changed = ui_step(ui);
		if (ui_done(ui))
			break;
		if (changed || touched)
			draw_soon(&loop, jobs_result_is_stale(ui) ? PATIENCE_NS : 0);
		if (clock_now_ns() >= loop.draw_by_ns)
			draw(&loop);
	}
	ARRAY_EACH(input, &ui->inputs)
		terminal_put_back(terminal, *input);
	if (ui->failed)
		*error = ui->error;
	return !ui->failed;
}
