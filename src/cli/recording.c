#include "cli/recording.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/query/summary.h"

int recording_hold(const char *path)
{
	int held = strcmp(path, "-") == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
					  : open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	if (held >= 0 && (fstat(held, &status) != 0 || !S_ISREG(status.st_mode)))
		file_close(&held);
	return held;
}

void recording_append_place(struct buffer *out, const char *path, int held)
{
	const bool standard = strcmp(path, "-") == 0;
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
