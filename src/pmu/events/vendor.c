/* The part of the catalogue that comes from libpfm4. */
#include "config.h"
#include "pmu/events/catalogue.h"

#ifdef HAVE_LIBPFM

#include <perfmon/pfmlib.h>

#include "core/base/text.h"

/* pfm_perf_encode_arg_t, whose header brings a second, clashing copy of linux/perf_event.h. */
struct encode_request {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index;
	int cpu;
	int flags;
	int padding;
};

bool catalogue_find_vendor(const char *name, struct encoding *encoding)
{
	struct perf_event_attr attr = {.size = sizeof attr};
	struct encode_request request = {.attr = &attr, .size = sizeof request};
	if (pfm_initialize() != PFM_SUCCESS)
		return false;
	const bool found = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						     &request) == PFM_SUCCESS;
	*encoding = encoding_of(attr.type, attr.config);
	encoding->config[1] = attr.config1;
	encoding->config[2] = attr.config2;
	return found;
}

static void add_event(struct catalogue *catalogue, int event)
{
	pfm_event_info_t info = {.size = sizeof info};
	if (pfm_get_event_info(event, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return;
	bool has_masks = false;
	for (int index = 0; index < info.nattrs; index++) {
		pfm_event_attr_info_t mask = {.size = sizeof mask};
		if (pfm_get_event_attr_info(event, index, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		catalogue_add(catalogue, sentence_of("%s:%s", info.name, mask.name).text)
			->description = mask.desc;
		has_masks = true;
	}
	if (!has_masks)
		catalogue_add(catalogue, info.name)->description = info.desc;
}

void catalogue_add_vendor(struct catalogue *catalogue)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = {.size = sizeof info};
		if (pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS || !info.is_present ||
		    info.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int event = info.first_event; event != -1; event = pfm_get_event_next(event))
			add_event(catalogue, event);
	}
}

#else

bool catalogue_find_vendor(const char *name, struct encoding *encoding)
{
	(void)name;
	(void)encoding;
	return false;
}

void catalogue_add_vendor(struct catalogue *catalogue)
{
	(void)catalogue;
}

#endif
