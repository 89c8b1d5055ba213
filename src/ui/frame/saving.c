#include "ui/frame/saving.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"

static void accept_path(void *context, const char *path)
{
	struct saving *saving = context;
	free(saving->waiting_path);
	saving->waiting_path = memory_copy_text(path);
	message_set(saving->message, STYLE_PLAIN, "Saving to %s…", path);
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat files[2];
	if (stat(first, &files[0]) != 0 || stat(second, &files[1]) != 0)
		return strcmp(first, second) == 0;
	return files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
}

static void check_path(void *context, const char *typed)
{
	struct saving *saving = context;
	const char *home = getenv("HOME");
	const bool at_home = home && text_starts_with(typed, "~/");
	AUTO_FREE char *path = memory_format("%s%s", at_home ? home : "", typed + at_home);
	if (strcmp(typed, "-") == 0) {
		message_set(saving->message, STYLE_WARNING,
			    "Standard output is the screen. Give a file's name.");
	} else if (saving->recording && is_same_file(saving->recording, path)) {
		message_set(saving->message, STYLE_WARNING,
			    "The run is already being recorded to %s.", typed);
	} else if (access(path, F_OK) == 0) {
		*saving->prompt = (struct prompt){PROMPT_CONFIRM, sentence_of("Replace %s?", typed),
						  "", accept_path, .context = saving};
		snprintf(saving->prompt->typed, sizeof saving->prompt->typed, "%s", path);
	} else {
		accept_path(saving, path);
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
	struct sentence note = {0};
	struct error error = {0};
	if (saving->save(saving->context, saving->running_path, &note, &error))
		message_set(&saving->report, STYLE_GOOD, "Saved to %s. %s", saving->running_path,
			    note.text);
	else
		message_set(&saving->report, STYLE_BAD, "%s", error.message);
	file_signal(saving->done_signal);
	return NULL;
}

static void forget_running(struct saving *saving)
{
	file_close(&saving->done_signal);
	free(saving->running_path);
	saving->running_path = NULL;
}

static void finish(struct saving *saving)
{
	pthread_join(saving->thread, NULL);
	*saving->message = saving->report;
	forget_running(saving);
}

static void start(struct saving *saving)
{
	struct error error = {0};
	saving->running_path = saving->waiting_path;
	saving->waiting_path = NULL;
	saving->done_signal = file_new_signal(&error);
	if (saving->done_signal >= 0 &&
	    thread_start(&saving->thread, "ptop-save", run_save, saving, &error))
		return;
	message_set(saving->message, STYLE_BAD, "%s", error.message);
	forget_running(saving);
}

bool saving_step(struct saving *saving, bool reads_file)
{
	eventfd_t count;
	const bool done = saving->running_path && eventfd_read(saving->done_signal, &count) == 0;
	if (done)
		finish(saving);
	const bool starts = saving->waiting_path && !saving->running_path && !reads_file;
	if (starts)
		start(saving);
	return done || starts;
}

void saving_deinit(struct saving *saving)
{
	if (saving->running_path)
		finish(saving);
	free(saving->waiting_path);
}
