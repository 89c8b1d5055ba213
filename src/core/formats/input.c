#include "core/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/units.h"
#include "core/formats/unpack.h"

#define READ_BYTES (128 * KIB)
/* Mapped pages are given back in steps of this size, one step behind. A multiple of any page. */
#define RELEASE_BYTES (4 * MIB)

static void map_file(struct input *input, int descriptor, uint64_t size)
{
	void *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
	if (mapped == MAP_FAILED)
		return;
	input->mapped = mapped;
	input->file_size = size;
	input->ended = true;
	buffer_deinit(&input->window);
}

/* Appends what the descriptor has. False if that is nothing, for now or for good. */
static bool read_some(struct input *input, struct buffer *out)
{
	ARRAY_RESERVE(out, out->count + READ_BYTES);
	for (;;) {
		struct pollfd wanted[] = {{input->descriptor, POLLIN, 0},
					  {input->interrupt_descriptor, 0, 0}};
		/* A compressed file comes through a pipe too, but nothing can hold it up. */
		const int ready =
			poll(wanted, COUNT_OF(wanted), input->waits || input->file_size ? -1 : 0);
		input->ended = wanted[1].revents;
		if (ready == 0 || input->ended)
			return false;
		const ssize_t size =
			ready < 0 ? -1
				  : read(input->descriptor, out->items + out->count, READ_BYTES);
		if (size > 0) {
			out->count += (size_t)size;
			return true;
		}
		/* Only Ctrl-C interrupts a wait, and it should end it. */
		if (size < 0 && (errno == EAGAIN || (errno == EINTR && !input->waits)))
			continue;
		if (size < 0)
			input->problem = memory_format("Reading failed: %s.", strerror(errno));
		else if (input->unpacker)
			input->problem = unpacker_take_problem(input->unpacker);
		input->ended = true;
		return false;
	}
}

static struct cursor from_position(const struct input *input, const uint8_t *bytes, uint64_t start,
				   size_t size)
{
	const uint64_t used = input->position - start;
	return used < size ? cursor_over(bytes + used, size - used) : cursor_over("", 0);
}

struct cursor input_peek(struct input *input, size_t size)
{
	if (input->mapped)
		return from_position(input, input->mapped, 0, input->file_size);
	struct buffer *window = &input->window;
	for (bool more = true;;) {
		const struct cursor ready =
			from_position(input, window->items, input->window_position, window->count);
		if (ready.left >= size || input->ended || !more)
			return ready;
		const size_t used = window->count - ready.left;
		input->window_position += used;
		if (used)
			ARRAY_DROP_FIRST(window, used);
		more = read_some(input, window);
	}
}

void input_skip(struct input *input, uint64_t size)
{
	input->position += MIN(size, UINT64_MAX - input->position);
	const uint64_t passed = MIN(input->position, input->file_size);
	if (!input->mapped || passed < input->released + 2 * RELEASE_BYTES)
		return;
	const uint64_t until = passed - passed % RELEASE_BYTES - RELEASE_BYTES;
	madvise(input->mapped + input->released, until - input->released, MADV_DONTNEED);
	input->released = until;
}

bool input_flip(struct input *input, const uint8_t *byte, uint8_t bits)
{
	const uintptr_t offset = (uintptr_t)byte - (uintptr_t)input->mapped;
	const size_t page_bytes = (size_t)getpagesize();
	if (input->mapped && offset < input->file_size &&
	    mprotect(input->mapped + offset - offset % page_bytes, page_bytes,
		     PROT_READ | PROT_WRITE) != 0)
		return false;
	*(uint8_t *)(uintptr_t)byte ^= bits;
	return true;
}

void input_revisit(struct input *input, const void *bytes, size_t size)
{
	if ((const uint8_t *)bytes >= input->mapped + input->released)
		return;
	input->revisited += size;
	if (input->revisited < RELEASE_BYTES)
		return;
	madvise(input->mapped, input->released, MADV_DONTNEED);
	input->revisited = 0;
}

bool input_open(struct input *input, const char *path, struct error *error)
{
	const bool standard = strcmp(path, "-") == 0;
	*input = (struct input){.interrupt_descriptor = -1, .waits = true};
	input->name = memory_copy_text(standard ? "standard input" : path);
	input->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
				     : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
		const char *remedy =
			errno == ENOENT
				? " Name a recording with -i, or make one with `ptop record`."
			: errno == EACCES
				? " Run as its owner, or change the owner with `sudo chown $USER`."
				: "";
		return error_set(error, "cannot open %s: %s.%s", input->name, strerror(errno),
				 remedy);
	}
	if (S_ISDIR(status.st_mode))
		return error_set(
			error,
			"%s is a folder (directory), not a recording. Name a file. For a folder "
			"from "
			"`perf record --threads`, run `perf inject -i FOLDER -o - | ptop -i -`.",
			input->name);
	if (isatty(input->descriptor))
		return error_set(error,
				 "%s is a terminal, not a recording. Pipe one in, or name a file.",
				 input->name);
	const bool plain = S_ISREG(status.st_mode) && lseek(input->descriptor, 0, SEEK_CUR) == 0;
	input->file_size = plain ? (uint64_t)status.st_size : 0;

	if (!unpacker_start(input, error))
		return false;
	if (input->file_size && !input->unpacker)
		map_file(input, input->descriptor, input->file_size);
	return true;
}

void input_deinit(struct input *input)
{
	if (input->mapped)
		munmap(input->mapped, input->file_size);
	file_close(&input->descriptor);
	unpacker_free(input->unpacker);
	buffer_deinit(&input->window);
	free(input->name);
	free(input->problem);
}

static int open_spool(uint64_t size)
{
	/* /tmp comes last because it is often memory. */
	const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
	for (size_t index = 0; index < COUNT_OF(folders); index++) {
		struct statvfs room;
		if (!folders[index] || statvfs(folders[index], &room) != 0 ||
		    (uint64_t)room.f_bavail * room.f_frsize / 2 < size)
			continue;
		const int descriptor = open(folders[index], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
		if (descriptor >= 0)
			return descriptor;
	}
	return -1;
}

bool input_spool(struct input *input, uint64_t expected_size, uint64_t size_limit,
		 struct error *error)
{
	AUTO_CLOSE int spool = input->mapped ? -1 : open_spool(expected_size);
	if (spool < 0)
		return true;
	bool written = true;
	for (struct cursor bytes;
	     written && input->position < size_limit && (bytes = input_peek(input, 1)).left;) {
		written = file_write_all(spool, bytes.next, bytes.left);
		input_skip(input, bytes.left);
	}
	if (written)
		map_file(input, spool, input->position);
	input->position = 0;
	return input->mapped || memory_check_errno() ||
	       error_set(error,
			 "cannot copy %s to a temporary file: %s. Set TMPDIR to a "
			 "folder with room, or name the unpacked file with -i.",
			 input->name, strerror(errno));
}

double input_progress(const struct input *input)
{
	const uint64_t done = input->unpacker && !input->mapped
				      ? unpacker_read_bytes(input->unpacker)
				      : input->position;
	return input->file_size ? (double)MIN(done, input->file_size) / (double)input->file_size
				: NAN;
}
