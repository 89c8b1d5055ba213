#include "core/hugepages/smaps.h"

#include "core/base/text.h"

/* "7f00-7f10 r-xp ...". A field's name can start with a hex digit too, but has no dash after. */
static bool parse_bounds(const char *line, uint64_t *start, uint64_t *end)
{
	char *after = NULL;
	*start = strtoull(line, &after, 16);
	if (after == line || *after != '-')
		return false;
	*end = strtoull(after + 1, NULL, 16);
	return true;
}

static uint64_t huge_bytes_in(const char *line)
{
	static const char *const FIELDS[] = {"AnonHugePages:", "ShmemPmdMapped:", "FilePmdMapped:"};
	for (size_t index = 0; index < COUNT_OF(FIELDS); index++) {
		if (text_starts_with(line, FIELDS[index]))
			return strtoull(line + strlen(FIELDS[index]), NULL, 10) * KIB;
	}
	return 0;
}

static uint32_t flags_in(const char *line)
{
	return (strstr(line, " hg") ? BACKING_ADVISED : 0U) |
	       (strstr(line, " nh") ? BACKING_MAPPING_OPTED_OUT : 0U) |
	       (strstr(line, " sh") ? BACKING_SHARED : 0U);
}

bool smaps_describe(FILE *smaps, struct backing_record *backing)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	struct backing_record found = *backing;
	bool inside = false;
	while (getline(&line, &capacity, smaps) > 0) {
		uint64_t start = 0;
		uint64_t end = 0;
		if (parse_bounds(line, &start, &end)) {
			if (start > backing->address)
				return false;
			inside = backing->address < end;
			found.start = start;
			found.end = end;
		} else if (inside && text_starts_with(line, "VmFlags:")) {
			found.flags |= BACKING_SMAPS | flags_in(line);
			*backing = found;
			return true;
		} else if (inside) {
			found.huge_bytes += huge_bytes_in(line);
		}
	}
	return false;
}
