#include "ui/panes/conversation.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "core/base/file.h"
#include "core/base/thread.h"

struct conversation {
	struct dialogue dialogue; /* First, so that a pointer to it is one to this. */
	conversation_work *work;
	int32_t pid;
	pthread_t thread;
	int descriptor;
	struct transcript shown; /* Only the screen's thread touches it. */

	pthread_mutex_t lock; /* Guards the rest. */
	pthread_cond_t answered;
	struct transcript pending;
	bool has_pending;
	bool asking;
	bool yes;
	bool cancelled;
};

static struct conversation *lock(struct dialogue *dialogue)
{
	struct conversation *conversation = (struct conversation *)dialogue;
	pthread_mutex_lock(&conversation->lock);
	return conversation;
}

static void wake_screen(struct conversation *conversation)
{
	conversation->has_pending = true;
	file_signal(conversation->descriptor);
}

static void say(struct dialogue *dialogue, const char *heading, const char *text)
{
	struct conversation *conversation = lock(dialogue);
	ARRAY_PUSH(&conversation->pending.remarks,
		   (struct remark){memory_copy_text(heading), memory_copy_text(text)});
	wake_screen(conversation);
	pthread_mutex_unlock(&conversation->lock);
}

static bool ask(struct dialogue *dialogue, const char *question)
{
	struct conversation *conversation = lock(dialogue);
	free(conversation->pending.question);
	conversation->pending.question = memory_copy_text(question);
	conversation->asking = true;
	wake_screen(conversation);
	while (conversation->asking && !conversation->cancelled)
		pthread_cond_wait(&conversation->answered, &conversation->lock);
	const bool yes = conversation->yes && !conversation->cancelled;
	pthread_mutex_unlock(&conversation->lock);
	return yes;
}

static bool cancelled(struct dialogue *dialogue)
{
	struct conversation *conversation = lock(dialogue);
	const bool stop = conversation->cancelled;
	pthread_mutex_unlock(&conversation->lock);
	return stop;
}

static void *run_work(void *argument)
{
	struct conversation *conversation = argument;
	struct error error = {0};
	const bool worked = conversation->work(conversation->pid, &conversation->dialogue, &error);
	lock(&conversation->dialogue);
	conversation->pending.done = true;
	conversation->pending.failed = !worked;
	conversation->pending.error = error;
	wake_screen(conversation);
	pthread_mutex_unlock(&conversation->lock);
	return NULL;
}

struct conversation *conversation_start(conversation_work *work, int32_t pid, struct error *error)
{
	struct conversation *conversation = NEW(struct conversation);
	*conversation = (struct conversation){.dialogue = {say, ask, cancelled},
					      .work = work,
					      .pid = pid,
					      .descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
					      .lock = PTHREAD_MUTEX_INITIALIZER,
					      .answered = PTHREAD_COND_INITIALIZER};
	if (conversation->descriptor < 0)
		error_set(error, "Cannot start the trial: %s.", strerror(errno));
	else if (thread_start(&conversation->thread, "ptop-trial", run_work, conversation, error))
		return conversation;
	file_close(&conversation->descriptor);
	free(conversation);
	return NULL;
}

int conversation_descriptor(const struct conversation *conversation)
{
	return conversation->descriptor;
}

bool conversation_update(struct conversation *conversation)
{
	struct transcript *shown = &conversation->shown;
	struct transcript *pending = &conversation->pending;
	lock(&conversation->dialogue);
	const bool has_pending = conversation->has_pending;
	if (has_pending) {
		file_clear_signal(conversation->descriptor);
		ARRAY_EACH(remark, &pending->remarks)
			ARRAY_PUSH(&shown->remarks, *remark);
		pending->remarks.count = 0;
		free(shown->question);
		shown->question = pending->question;
		pending->question = NULL;
		shown->done = pending->done;
		shown->failed = pending->failed;
		shown->error = pending->error;
	}
	conversation->has_pending = false;
	pthread_mutex_unlock(&conversation->lock);
	return has_pending;
}

const struct transcript *conversation_transcript(const struct conversation *conversation)
{
	return &conversation->shown;
}

void conversation_answer(struct conversation *conversation, bool yes)
{
	free(conversation->shown.question);
	conversation->shown.question = NULL;
	lock(&conversation->dialogue);
	conversation->yes = yes;
	conversation->asking = false;
	pthread_cond_signal(&conversation->answered);
	pthread_mutex_unlock(&conversation->lock);
}

void conversation_cancel(struct conversation *conversation)
{
	lock(&conversation->dialogue);
	conversation->cancelled = true;
	pthread_cond_signal(&conversation->answered);
	pthread_mutex_unlock(&conversation->lock);
}

static void transcript_deinit(struct transcript *transcript)
{
	ARRAY_EACH(remark, &transcript->remarks) {
		free(remark->heading);
		free(remark->text);
	}
	ARRAY_FREE(&transcript->remarks);
	free(transcript->question);
}

void conversation_free(struct conversation *conversation)
{
	if (!conversation)
		return;
	conversation_cancel(conversation);
	pthread_join(conversation->thread, NULL);
	file_close(&conversation->descriptor);
	transcript_deinit(&conversation->shown);
	transcript_deinit(&conversation->pending);
	free(conversation);
}
