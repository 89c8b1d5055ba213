/* The huge-page trial. It runs on a thread of its own, and talks to this pane over a socket: each
 * packet is a remark, a question is answered with one byte, and hanging up cancels the trial. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "core/base/file.h"
#include "core/base/thread.h"
#include "ui/panes/panes.h"

enum {
	HEADING_COLUMNS = 12,
	READABLE_COLUMNS = 100
};

enum {
	TRIAL_YES = ACTION_OWN,
	TRIAL_NO
};

static const struct binding KEYS[] = {
	{TRIAL_YES, {'y', 'Y'}, "Go ahead with the trial"},
	{TRIAL_NO, {'n', 'N'}, "Change nothing"},
	{0},
};

struct remark {
	enum remark_kind {
		REMARK_TEXT,
		REMARK_QUESTION,
		REMARK_DONE,
		REMARK_FAILED
	} kind;
	char heading[32];
	char text[4096];
};

static const struct remark WORKING = {.text = "Working…"};

struct trial_state {
	struct dialogue dialogue; /* First, so that a pointer to it is one to this. */
	const struct trial_subject *subject;
	int32_t pid;
	int ends[2]; /* The pane's, and the thread's. */
	/* The thread touches none of the rest. */
	bool started;
	pthread_t thread;
	ARRAY(struct remark) remarks;
	struct remark last; /* How things stand. */
};

static int thread_end(struct dialogue *dialogue)
{
	return ((struct trial_state *)dialogue)->ends[1];
}

static void send_remark(struct dialogue *dialogue, enum remark_kind kind, const char *heading,
			const char *text)
{
	struct remark remark = {.kind = kind};
	snprintf(remark.heading, sizeof remark.heading, "%s", heading);
	snprintf(remark.text, sizeof remark.text, "%s", text);
	send(thread_end(dialogue), &remark, sizeof remark, MSG_NOSIGNAL);
}

static void say(struct dialogue *dialogue, const char *heading, const char *text)
{
	send_remark(dialogue, REMARK_TEXT, heading, text);
}

static bool cancelled(struct dialogue *dialogue)
{
	return poll(&(struct pollfd){thread_end(dialogue), POLLRDHUP, 0}, 1, 0) > 0;
}

static bool ask(struct dialogue *dialogue, const char *question)
{
	bool yes = false;
	send_remark(dialogue, REMARK_QUESTION, "", question);
	return recv(thread_end(dialogue), &yes, 1, 0) == 1 && yes && !cancelled(dialogue);
}

static void *run_trial(void *argument)
{
	struct trial_state *trial = argument;
	struct error error = {0};
	if (trial->subject->try_huge_pages(trial->pid, &trial->dialogue, &error))
		send_remark(&trial->dialogue, REMARK_DONE, "", "The trial is over.");
	else
		send_remark(&trial->dialogue, REMARK_FAILED, "", error.message);
	return NULL;
}

static void init(void *state, const void *subject)
{
	*(struct trial_state *)state = (struct trial_state){.dialogue = {say, ask, cancelled},
							    .subject = subject,
							    .ends = {-1, -1},
							    .last = WORKING};
}

static void deinit(void *state)
{
	struct trial_state *trial = state;
	if (trial->started) {
		shutdown(trial->ends[0], SHUT_RDWR);
		pthread_join(trial->thread, NULL);
	}
	file_close(&trial->ends[0]);
	file_close(&trial->ends[1]);
	ARRAY_FREE(&trial->remarks);
}

/* Starts a trial, unless one is under way. */
static bool start(const struct view_context *view, const void *pid)
{
	struct trial_state *trial = view->state;
	struct error error = {0};
	if (!trial->subject || !view->scope->live) {
		message_set(view->message, STYLE_WARNING,
			    "Huge pages can be tried only on a target that is running.");
		return false;
	}
	if (trial->started && trial->last.kind < REMARK_DONE)
		return true;
	deinit(trial);
	init(trial, trial->subject);
	trial->pid = *(const int32_t *)pid;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, trial->ends) != 0)
		error_set(&error, "Cannot start the trial: %s.", strerror(errno));
	else
		trial->started =
			thread_start(&trial->thread, "ptop-trial", run_trial, trial, &error);
	if (!trial->started)
		message_set(view->message, STYLE_BAD, "%s", error.message);
	return trial->started;
}

static int descriptor(const void *state)
{
	return ((const struct trial_state *)state)->ends[0];
}

static bool receive(void *state)
{
	struct trial_state *trial = state;
	struct remark remark;
	if (!trial->started || recv(trial->ends[0], &remark, sizeof remark, MSG_DONTWAIT) <= 0)
		return false;
	if (remark.kind == REMARK_TEXT)
		ARRAY_PUSH(&trial->remarks, remark);
	else
		trial->last = remark;
	return true;
}

static int remark_rows(const struct remark *remark, struct area area)
{
	return wrapped_rows(area_inset(area, *remark->heading ? HEADING_COLUMNS : 0, 0),
			    remark->text);
}

static void draw(const struct view_context *view, struct area area)
{
	static const unsigned STYLES[] = {[REMARK_TEXT] = STYLE_ACCENT,
					  [REMARK_QUESTION] = STYLE_WARNING,
					  [REMARK_DONE] = STYLE_DIM,
					  [REMARK_FAILED] = STYLE_BAD};
	const struct trial_state *trial = view->state;
	const struct remark *remarks = trial->remarks.items;
	if (trial->last.kind == REMARK_QUESTION) {
		footer_hint(view->footer, TRIAL_YES, "go ahead");
		footer_hint(view->footer, TRIAL_NO, "change nothing");
	} else if (trial->last.kind == REMARK_TEXT) {
		footer_hint(view->footer, ACTION_BACK, "stop");
	}
	area = area_inset(area, 2, 1);
	area.width = MIN(area.width, READABLE_COLUMNS);
	area_take_top(&area, 1);
	/* Where not all fits, the oldest remarks are left out. */
	size_t first = trial->remarks.count;
	int room = area.height - remark_rows(&trial->last, area) - 1;
	while (first && (room -= remark_rows(&remarks[first - 1], area)) >= 0)
		first--;
	for (size_t index = first; index < trial->remarks.count; index++)
		draw_labelled(&area, *remarks[index].heading ? HEADING_COLUMNS : 0,
			      remarks[index].heading, STYLE_PLAIN, remarks[index].text);
	area_take_top(&area, first < trial->remarks.count);
	draw_wrapped(&area, STYLES[trial->last.kind], trial->last.text);
}

static enum outcome act(const struct view_context *view, const struct keystroke *input)
{
	struct trial_state *trial = view->state;
	const bool yes = input->action == TRIAL_YES;
	if (trial->last.kind == REMARK_QUESTION && (yes || input->action == TRIAL_NO)) {
		send(trial->ends[0], &yes, 1, MSG_NOSIGNAL);
		trial->last = WORKING;
		return OUTCOME_REDRAW;
	}
	if (input->action == ACTION_BACK)
		shutdown(trial->ends[0], SHUT_WR);
	return OUTCOME_IGNORED;
}

const struct view TRIAL_VIEW = {
	.name = "Huge pages",
	.manual_section = "Trying huge pages",
	.keys = KEYS,
	.is_pane = true,
	.state_size = sizeof(struct trial_state),
	.init = init,
	.deinit = deinit,
	.open = start,
	.descriptor = descriptor,
	.receive = receive,
	.draw = draw,
	.act = act,
};
