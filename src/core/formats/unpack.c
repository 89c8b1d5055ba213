#include "core/formats/unpack.h"

#define ZLIB_CONST
#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdatomic.h>
#include <unistd.h>
#include <zlib.h>

#include "core/base/file.h"
#include "core/base/thread.h"
#include "core/base/units.h"

#define STEP_BYTES (64 * KIB)
#define XZ_MEMORY_BYTES (256 * MIB)
#define GZIP_MAGIC "\x1f\x8b"

struct unpacker {
	struct input packed;
	size_t given_bytes;      /* Of those at its position. */
	bool ran_out;            /* More were asked for than it has. */
	struct archive *archive; /* NULL for gzip. */
	bool refused;
	int pipe_end; /* -1 until the input is known to be compressed. */
	pthread_t thread;
	bool started;
	atomic_uint_fast64_t read_bytes;
	char *_Atomic problem;
};

/* Until the input is known to be compressed, it stays at its start. */
static struct cursor next_packed(struct unpacker *self)
{
	if (self->pipe_end >= 0) {
		input_skip(&self->packed, self->given_bytes);
		self->given_bytes = 0;
	}
	const struct cursor bytes =
		cursor_from(input_peek(&self->packed, self->given_bytes + 1), self->given_bytes);
	self->given_bytes += bytes.left;
	self->read_bytes += bytes.left;
	self->ran_out |= !bytes.left;
	return bytes;
}

static la_ssize_t give_packed(struct archive *archive, void *unpacker, const void **start)
{
	(void)archive;
	const struct cursor bytes = next_packed(unpacker);
	*start = bytes.next;
	return (la_ssize_t)bytes.left;
}

/* libarchive checks no CRC in gzip, and stops in silence at padding between two members. Either
 * would give a wrong profile with no warning, so zlib does this one. */
static bool unpack_gzip(struct unpacker *self, uint8_t *plain)
{
	z_stream stream = {0};
	if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
		memory_exhausted();
	int result = Z_STREAM_END;
	for (bool more = true; more;) {
		if (!stream.avail_in && (result == Z_STREAM_END || stream.avail_out)) {
			const struct cursor bytes = next_packed(self);
			stream.next_in = bytes.next;
			stream.avail_in = (uInt)bytes.left;
			more = bytes.left;
		} else if (result == Z_STREAM_END && !*stream.next_in) {
			stream.next_in++;
			stream.avail_in--;
		} else {
			if (result == Z_STREAM_END)
				inflateReset(&stream);
			stream.next_out = plain;
			stream.avail_out = STEP_BYTES;
			result = inflate(&stream, Z_NO_FLUSH);
			more = file_write_all(self->pipe_end, plain,
					      STEP_BYTES - stream.avail_out) &&
			       (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR);
		}
	}
	inflateEnd(&stream);
	return result == Z_STREAM_END;
}

static bool unpack_archive(struct unpacker *self, uint8_t *plain)
{
	la_ssize_t size = -1;
	while (!self->refused && (size = archive_read_data(self->archive, plain, STEP_BYTES)) > 0 &&
	       file_write_all(self->pipe_end, plain, (size_t)size))
		continue;
	if (size < 0 && archive_errno(self->archive) == ENOMEM)
		memory_exhausted();
	return !size;
}

static void *unpack(void *unpacker)
{
	struct unpacker *self = unpacker;
	AUTO_FREE uint8_t *plain = memory_resize(NULL, STEP_BYTES, 1);
	const bool whole = self->archive ? unpack_archive(self, plain) : unpack_gzip(self, plain);
	const char *name = !self->archive  ? "gzip"
			   : self->refused ? "compressed"
					   : archive_filter_name(self->archive, 0);
	/* libarchive hands over only whole buffers, and drops the one in which it meets a fault. */
	const char *remedy =
		self->archive ? " Piping it through xzcat, zstdcat or bzcat may give more of it."
			      : "";
	if (self->packed.problem)
		self->problem = memory_copy_text(self->packed.problem);
	else if (!whole)
		self->problem = memory_format("The %s data is %s.%s", name,
					      self->ran_out ? "cut short" : "damaged", remedy);
	file_close(&self->pipe_end);
	return NULL;
}

/* libarchive sets no limit on the dictionary that an xz file may ask for. */
static bool asks_too_much(struct cursor start)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	stream.next_in = start.next;
	stream.avail_in = start.left;
	const bool refused = lzma_stream_decoder(&stream, XZ_MEMORY_BYTES, 0) == LZMA_OK &&
			     lzma_code(&stream, LZMA_RUN) == LZMA_MEMLIMIT_ERROR;
	lzma_end(&stream);
	return refused;
}

/* Returns whether the input is compressed. */
static bool open_archive(struct unpacker *self)
{
	int (*const filters[])(struct archive *) = {archive_read_support_filter_xz,
						    archive_read_support_filter_zstd,
						    archive_read_support_filter_bzip2};
	self->archive = memory_insist(archive_read_new());
	for (size_t index = 0; index < COUNT_OF(filters); index++) {
		/* A filter that is not built in gives a warning, and would run a program. */
		struct archive *trial = memory_insist(archive_read_new());
		if (filters[index](trial) == ARCHIVE_OK)
			filters[index](self->archive);
		archive_read_free(trial);
	}
	archive_read_support_format_raw(self->archive);
	archive_read_support_format_empty(self->archive);
	self->refused =
		archive_read_open(self->archive, self, NULL, give_packed, NULL) != ARCHIVE_OK;
	if (!self->refused && archive_filter_code(self->archive, 0) == ARCHIVE_FILTER_NONE)
		return false;
	struct archive_entry *entry;
	self->refused =
		self->refused || archive_read_next_header(self->archive, &entry) == ARCHIVE_FATAL;
	return true;
}

bool unpacker_start(struct input *input, struct error *error)
{
	const struct cursor start = input_peek(input, strlen(GZIP_MAGIC));
	if (asks_too_much(start))
		return error_set(error,
				 "%s needs over %s of memory to unpack. Pipe it in: `xzcat FILE | "
				 "ptop -i -`.",
				 input->name, units_bytes(XZ_MEMORY_BYTES).text);
	struct unpacker *self = NEW(struct unpacker);
	self->packed = *input;
	self->pipe_end = -1;
	if (!cursor_starts_with(start, GZIP_MAGIC) && !open_archive(self)) {
		*input = self->packed;
		archive_read_free(self->archive);
		free(self);
		return true;
	}
	int ends[2] = {-1, -1};
	const bool piped = pipe2(ends, O_CLOEXEC) == 0;
	*input = (struct input){.name = memory_copy_text(input->name),
				.descriptor = ends[0],
				.interrupt_descriptor = -1,
				.waits = true,
				.file_size = input->file_size,
				.unpacker = self};
	self->packed.interrupt_descriptor = self->pipe_end = ends[1];
	if (!piped)
		return error_set(error, "cannot unpack %s: %s.", input->name, strerror(errno));
	self->started = thread_start(&self->thread, "ptop-unpack", unpack, self, error);
	return self->started;
}

void unpacker_free(struct unpacker *self)
{
	if (!self)
		return;
	if (self->started)
		pthread_join(self->thread, NULL);
	file_close(&self->pipe_end);
	archive_read_free(self->archive);
	input_deinit(&self->packed);
	free(self->problem);
	free(self);
}

char *unpacker_take_problem(struct unpacker *self)
{
	return atomic_exchange(&self->problem, NULL);
}

uint64_t unpacker_read_bytes(const struct unpacker *self)
{
	return self->read_bytes;
}
