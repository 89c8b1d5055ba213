#include "ui/frame/saving.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/file.h"

static void accept_path(void *context, const char *answer)
{
	struct saving *saving = context;
	(void)answer;
	free(saving->waiting_path);
	saving->waiting_path = saving->typed_path;
	saving->typed_path = NULL;
	message_set(saving->message, STYLE_PLAIN, "Saving to %s…", saving->waiting_path);
}

static void check_path(void *context, const char *path)
{
	struct saving *saving = context;
	const char *home = getenv("HOME");
	const bool at_home = home && strncmp(path, "~/", 2) == 0;
	free(saving->typed_path);
	saving->typed_path = memory_format("%s%s", at_home ? home : "", path + at_home);
	if (strcmp(path, "-") == 0) {
		message_set(saving->message, STYLE_WARNING,
			    "Standard output is the screen. Give a file's name.");
	} else if (saving->recording && strcmp(saving->recording, path) == 0) {
		message_set(saving->message, STYLE_WARNING,
			    "The run is already being recorded to %s.", path);
	} else if (access(saving->typed_path, F_OK) == 0) {
		*saving->prompt = (struct prompt){PROMPT_CONFIRM, sentence_of("Replace %s?", path),
						  "", accept_path, .context = saving};
	} else {
		accept_path(saving, NULL);
	}
}

void saving_ask(struct saving *saving, const char *recording)
{
	saving->recording = recording;
	if (saving->save)
		*saving->prompt = (struct prompt){
			PROMPT_TEXT, {"Save to"}, "perf.data", check_path, .context = saving};
}

static void *run_save(void *context)
{
	struct saving *saving = context;
	saving->saved =
		saving->save(saving->context, saving->running_path, &saving->note, &saving->error);
	file_signal(saving->done_signal);
	return NULL;
}

static void report(struct saving *saving)
{
	if (saving->saved)
		message_set(saving->message, STYLE_GOOD, "Saved to %s. %s", saving->running_path,
			    saving->note.text);
	else
		message_set(saving->message, STYLE_BAD, "%s", saving->error.message);
	file_close(&saving->done_signal);
	free(saving->running_path);
	saving->running_path = NULL;
}

static void finish(struct saving *saving)
{
	pthread_join(saving->thread, NULL);
	report(saving);
}

static void start(struct saving *saving)
{
	saving->running_path = saving->waiting_path;
	saving->waiting_path = NULL;
	saving->saved = false;
	saving->note.text[0] = '\0';
	saving->done_signal = file_new_signal(&saving->error);
	if (saving->done_signal < 0 ||
	    !thread_start(&saving->thread, "ptop-save", run_save, saving, &saving->error))
		report(saving);
}

bool saving_step(struct saving *saving)
{
	eventfd_t count;
	const bool done = saving->running_path && eventfd_read(saving->done_signal, &count) == 0;
	if (done)
		finish(saving);
	const bool starts = saving->waiting_path && !saving->running_path;
	if (starts)
		start(saving);
	return done || starts;
}

void saving_deinit(struct saving *saving)
{
	if (saving->running_path)
		finish(saving);
	free(saving->typed_path);
	free(saving->waiting_path);
}
