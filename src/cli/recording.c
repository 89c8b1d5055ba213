#include "cli/recording.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/query/summary.h"

#define LARGE_FILE_BYTES (8 * MIB)

enum {
	/* A twentieth of one of perf's with a stack copy. */
	LARGE_SAMPLE_BYTES = 420
};

int recording_hold(const char *path)
{
	int held = is_standard_stream(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
					    : open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	if (held >= 0 && (fstat(held, &status) != 0 || !S_ISREG(status.st_mode)))
		file_close(&held);
	return held;
}

/* "perf.data (1.2 MiB)", by the name that the held file has now. */
static void append_place(struct buffer *out, const char *path, int held)
{
	const bool standard = is_standard_stream(path);
	const char *asked = standard ? "standard output" : path;
	struct stat file;
	if (held < 0 || fstat(held, &file) != 0) {
		buffer_append_text(out, asked);
		return;
	}
	if (!file.st_nlink) {
		buffer_format(out, "%s, which has since been deleted", asked);
		return;
	}
	struct stat named;
	const bool stands_for_another = standard || file_names_descriptor(path);
	const bool in_place = !stands_for_another && stat(path, &named) == 0 &&
			      named.st_dev == file.st_dev && named.st_ino == file.st_ino;
	AUTO_FREE char *link = memory_format("/proc/self/fd/%d", held);
	AUTO_FREE char *now = in_place ? NULL : realpath(link, NULL);
	buffer_format(out, "%s (%s%s)", now ? now : asked, units_bytes((uint64_t)file.st_size).text,
		      now && !stands_for_another ? ", renamed during the run" : "");
}

void recording_append_ledger(struct buffer *out, struct queries *queries)
{
	const struct selection all = selection_all();
	struct summary summary;
	summary_query(queries, &all, &summary);
	summary_append_ledger(out, &summary, true);
}

static void print_notes(const struct run *run, const struct options *options)
{
	const struct writer_tally *written = &run->written;
	if (*written->left_out)
		message_print("Left out of the new file: %s.", written->left_out);
	if (written->shortened_stacks)
		message_print(
			"perf and samply see every function of the deep stacks (%s), but less "
			"of their recursion. --chain-frames max writes it out.",
			units_count(written->shortened_stacks).text);
	if (written->uncounted_samples)
		message_print("perf and samply count %s samples fewer, as they take each large "
			      "group of merged samples for one. Its period is whole.",
			      units_count(written->uncounted_samples).text);
	const uint64_t samples = run->queries.profile->samples;
	if (!options->writer.compress && !options->writer.keep_stacks &&
	    written->plain_bytes > LARGE_FILE_BYTES &&
	    written->plain_bytes / LARGE_SAMPLE_BYTES > samples)
		message_print(
			"The recording is large for its samples. -z compresses it, though "
			"samply cannot read that. If stacks are deep, try --chain-frames 20.");
}

void recording_print(struct run *run, const struct options *options)
{
	const struct profile *profile = run->queries.profile;
	CLEANUP(buffer_deinit) struct buffer line = {0};
	print_notes(run, options);
	buffer_format(&line, "wrote %s sample%s", units_count(profile->samples).text,
		      profile->samples == 1 ? "" : "s");
	if (profile->run.timed)
		buffer_format(&line, " over %s", units_duration(profile->duration_ns).text);
	buffer_append_text(&line, " to ");
	append_place(&line, run->record_to, run->recording);
	buffer_append_text(&line, ": ");
	recording_append_ledger(&line, &run->queries);
	message_print("%s.", buffer_text(&line));
}
