#include "core/formats/ptop/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/record/wire.h"

#define PRIVATE_MODE 0600
/* Damage costs the rest of a zstd frame, and each new frame costs room. */
#define ZSTD_FRAME_BYTES MIB

/* PATH becomes PATH.old. What had that name takes the first free one of PATH.old.1 and on. */
static bool rename_to_old(const char *path, struct error *error)
{
	AUTO_FREE char *old = memory_format("%s.old", path);
	struct stat status;
	bool moved = true;
	for (unsigned number = 1; moved && lstat(old, &status) == 0; number++) {
		AUTO_FREE char *older = memory_format("%s.%u", old, number);
		if (lstat(older, &status) != 0)
			moved = rename(old, older) == 0;
	}
	return (moved && rename(path, old) == 0) ||
	       error_set(error, "cannot keep the earlier %s as %s: %s. Choose another name.", path,
			 old, strerror(errno));
}

static bool move_earlier_file(struct destination *destination, struct error *error)
{
	struct stat status;
	const char *path = destination->name;
	if (lstat(path, &status) != 0 ||
	    (S_ISREG(status.st_mode) && !status.st_size && unlink(path) == 0))
		return true;
	destination->replaces = true;
	return rename_to_old(path, error);
}

/* Adds to an error where the earlier file went, lest it seem lost. Returns false. */
static bool mention_earlier_file(const struct destination *destination, struct error *error)
{
	return destination->replaces && error_set(error, "%s The earlier file is now %s.old.",
						  error->message, destination->name);
}

/* A file without its header is of no use, so the earlier one gets its name back. Keeps errno. */
static void restore_earlier_file(struct destination *destination)
{
	const int cause = errno;
	AUTO_FREE char *old = memory_format("%s.old", destination->name);
	if (!destination->replaces)
		unlink(destination->name);
	else if (rename(old, destination->name) == 0)
		destination->replaces = false;
	errno = cause;
}

static int open_stream(const char *path, bool needs_reader)
{
	const int descriptor =
		open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC | (needs_reader ? O_NONBLOCK : 0));
	if (descriptor >= 0)
		fcntl(descriptor, F_SETFL, O_APPEND);
	return descriptor;
}

bool destination_open(struct destination *destination, const char *path, bool needs_reader,
		      struct error *error)
{
	const bool standard = strcmp(path, "-") == 0;
	*destination = (struct destination){
		.name = memory_copy_text(standard ? "standard output" : path), .descriptor = -1};
	struct stat status;
	destination->streams = standard || file_names_descriptor(path) ||
			       (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
	if (standard)
		destination->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	else if (destination->streams)
		destination->descriptor = open_stream(path, needs_reader);
	else if (!move_earlier_file(destination, error))
		return false;
	else
		destination->descriptor =
			open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
	if (destination->descriptor < 0) {
		error_set(error, "cannot create %s: %s. Choose another place.", destination->name,
			  errno == ENXIO ? "nothing reads from it" : strerror(errno));
		return mention_earlier_file(destination, error);
	}
	return !isatty(destination->descriptor) ||
	       error_usage(error,
			   "a recording is binary, and %s is a terminal. Pipe it to `ptop -i -`, "
			   "or name a file with -o.",
			   destination->name);
}

static bool write_at(const struct destination *destination, uint64_t offset, const void *bytes,
		     size_t size)
{
	return lseek(destination->descriptor, (off_t)offset, SEEK_SET) >= 0 &&
	       file_write_all(destination->descriptor, bytes, size);
}

/* The output always has room for a chunk, so zstd can fail only for lack of memory. */
static void append_compressed(struct destination *destination, const struct buffer *records)
{
	struct buffer *out = &destination->bytes;
	if (!destination->compressor)
		destination->compressor = memory_insist(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(destination->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	destination->frame_bytes += records->count;
	const bool ends_frame = destination->frame_bytes >= ZSTD_FRAME_BYTES;
	if (ends_frame)
		destination->frame_bytes = 0;
	for (size_t done = 0; done < records->count; done += COMPRESSION_CHUNK_BYTES) {
		struct perf_event_header header = {.type = FILE_RECORD_COMPRESSED};
		ARRAY_RESERVE(out, out->count + WIRE_RECORD_LIMIT);
		ZSTD_inBuffer chunk = {records->items + done,
				       MIN(records->count - done, COMPRESSION_CHUNK_BYTES), 0};
		ZSTD_outBuffer packed = {out->items + out->count, WIRE_RECORD_LIMIT, sizeof header};
		const bool ends = ends_frame && done + chunk.size == records->count;
		if (ZSTD_compressStream2(destination->compressor, &packed, &chunk,
					 ends ? ZSTD_e_end : ZSTD_e_flush) != 0)
			memory_exhausted();
		header.size = (uint16_t)packed.pos;
		memcpy(packed.dst, &header, sizeof header);
		out->count += packed.pos;
	}
}

static bool write_header(const struct destination *destination, struct file_header header)
{
	header.event_types.offset = checksum_of_header(header);
	return write_at(destination, 0, &header, sizeof header);
}

/* Writes the bytes as data, with the features appended to them, then the header. */
static bool extend_file(struct destination *destination, const struct attr_table *attrs)
{
	struct file_header header = destination->header;
	const uint64_t end = header.data.offset + header.data.size;
	header.data.size += destination->bytes.count;
	attrs_append_features(attrs, &header, destination->checksum.flags & BLOCK_IS_LAST,
			      &destination->bytes);
	/* The old features are about to be overwritten, so the header first stops claiming them. */
	if (!write_header(destination, destination->header) ||
	    !write_at(destination, end, destination->bytes.items, destination->bytes.count) ||
	    !write_header(destination, header))
		return false;
	destination->header.data = header.data;
	return true;
}

/* After a write of `size` bytes of data has failed, makes a whole file of the room that it got. */
static bool salvage(struct destination *destination, const struct attr_table *attrs, size_t size)
{
	struct stat status;
	if (fstat(destination->descriptor, &status) != 0)
		return false;
	const size_t feature_bytes = destination->bytes.count - size;
	const uint64_t end = destination->header.data.offset + destination->header.data.size;
	size_t kept = 0;
	for (struct perf_event_header header; kept < size; kept += header.size) {
		memcpy(&header, destination->bytes.items + kept, sizeof header);
		if (end + kept + header.size + feature_bytes > (uint64_t)status.st_size)
			break;
	}
	destination->checksum.flags &= ~(uint32_t)BLOCK_IS_LAST;
	destination->bytes.count = kept;
	if (kept)
		checksum_rest(destination->checksum, &destination->bytes, 0);
	return extend_file(destination, attrs) &&
	       ftruncate(destination->descriptor, (off_t)(end + destination->bytes.count)) == 0;
}

static bool write_failed(const struct destination *destination, int cause, bool readable,
			 struct error *error)
{
	const char *remedy = "Choose another place.";
	if (cause == ENOSPC || cause == EDQUOT)
		remedy = "The disk is full: free some space, or choose another place.";
	else if (cause == EFBIG)
		remedy = "Raise the file size limit (ulimit -f).";
	else if (cause == EPIPE)
		remedy = "Its reader has gone.";
	const bool could_shrink = readable && !destination->compressor &&
				  (cause == ENOSPC || cause == EDQUOT || cause == EFBIG);
	error_set(error, "cannot write the recording to %s: %s. %s%s%s", destination->name,
		  strerror(cause), remedy, could_shrink ? " -z would compress it." : "",
		  readable ? " What was written so far can be read." : "");
	return mention_earlier_file(destination, error);
}

bool destination_commit(struct destination *destination, const struct attr_table *attrs,
			const struct buffer *records, uint64_t samples, bool last,
			struct error *error)
{
	struct buffer *bytes = &destination->bytes;
	bytes->count = 0;
	/* A stream's header is its first block. */
	const uint64_t sequence =
		destination->begun ? destination->checksum.sequence + 1 : destination->streams;
	if (!destination->begun) {
		destination->begun = true;
		if (destination->streams)
			attrs_append_stream(attrs, bytes);
		else
			destination->header = attrs_append_file(attrs, bytes);
		if (!file_write_all(destination->descriptor, bytes->items, bytes->count)) {
			if (!destination->streams)
				restore_earlier_file(destination);
			return write_failed(destination, errno, false, error);
		}
		bytes->count = 0;
	}
	destination->checksum = (struct checksum_record){
		.sequence = sequence,
		.samples_before = destination->checksum.samples_after,
		.samples_after = samples,
		.flags = BLOCK_OF_RECORDS | (destination->frame_bytes ? 0 : BLOCK_STANDS_ALONE) |
			 (last ? BLOCK_IS_LAST : 0)};
	ARRAY_EXTEND(bytes, sizeof(struct checksum_record));
	if (!attrs->compressed)
		buffer_append(bytes, records->items, records->count);
	else
		append_compressed(destination, records);
	/* perf holds every record in memory until a round ends. */
	wire_end(bytes, wire_begin(bytes, FILE_RECORD_ROUND, 0));
	const size_t size = bytes->count;
	checksum_rest(destination->checksum, bytes, 0);
	if (destination->streams ? file_write_all(destination->descriptor, bytes->items, size)
				 : extend_file(destination, attrs))
		return true;
	const int cause = errno;
	return write_failed(destination, cause,
			    !destination->streams && salvage(destination, attrs, size), error);
}

bool destination_close(struct destination *destination, struct error *error)
{
	/* A network file system may report a full disk only now. */
	const bool closed = destination->descriptor < 0 || close(destination->descriptor) == 0 ||
			    write_failed(destination, errno, false, error);
	ZSTD_freeCCtx(destination->compressor);
	buffer_deinit(&destination->bytes);
	free(destination->name);
	return closed;
}
