/* The words for each cause of small pages: the evidence, and what to try. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/query/pages/cause.h"

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage/"
#define WHY(...) snprintf(advice->why, sizeof advice->why, __VA_ARGS__)
#define TRY(...) snprintf(advice->remedy, sizeof advice->remedy, __VA_ARGS__)
#define HUGE_SIZE units_page_size(found->pages->huge_bytes).text

bool path_is_system_library(const char *path)
{
	return strstr(text_file_name(path), ".so") &&
	       (text_starts_with(path, "/usr/lib") || text_starts_with(path, "/lib"));
}

static void try_advising(const struct small_case *found, struct page_advice *advice)
{
	if (found->segment->kind == SEGMENT_JIT)
		TRY("Use the runtime's option, such as java -XX:+UseTransparentHugePages, or call "
		    "madvise(MADV_HUGEPAGE) on code space that is aligned to %s.",
		    HUGE_SIZE);
	else
		TRY("For malloc, run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1. For mmap, call "
		    "madvise(MADV_HUGEPAGE) on a range aligned to %s before touching it.",
		    HUGE_SIZE);
}

static void explain_small_mapping(const struct small_case *found, struct page_advice *advice)
{
	const struct label size = units_bytes(found->bounds.end - found->bounds.start);
	const struct mapping *mapping = found->mapping;
	if (found->segment->kind == SEGMENT_VDSO) {
		WHY("The kernel provides the vdso, and it is only %s.", size.text);
	} else if (found->segment->by_offset) {
		const bool aligned =
			(mapping->start - mapping->offset) % found->pages->huge_bytes == 0;
		WHY("The text segment is %s, too small to fill a %s page%s.", size.text, HUGE_SIZE,
		    aligned ? "" : ", and is not aligned to one");
		if (path_is_system_library(found->segment->path))
			TRY("Link it statically, so that it is laid out with the program's text.");
		else
			TRY("Pack the hot functions with ptop export --format order. Huge pages "
			    "need "
			    "%s of text in one file, linked with -Wl,-z,max-page-size=%#" PRIx64
			    ".",
			    units_bytes(found->pages->huge_bytes).text, found->pages->huge_bytes);
	} else {
		WHY("The mapping was %s when it was sampled, too small to fill a %s page.",
		    size.text, HUGE_SIZE);
		if (found->segment->kind != SEGMENT_FILE)
			try_advising(found, advice);
	}
}

static void explain_misaligned(const struct small_case *found, struct page_advice *advice)
{
	const uint64_t huge = found->pages->huge_bytes;
	const uint64_t align = found->backing ? found->backing->segment_align : 0;
	if (align >= huge) {
		WHY("The text segment asks to be aligned to %s, but the loader did not do so.",
		    units_bytes(align).text);
		TRY("Use Linux 5.10 or later for a program, and glibc 2.35 or later for a "
		    "library.");
		return;
	}
	if (align)
		WHY("The text segment is aligned to %s, so no %s page can map it.",
		    units_bytes(align).text, HUGE_SIZE);
	else
		WHY("The text segment is not aligned to %s, so no %s page can map it.",
		    units_bytes(huge).text, HUGE_SIZE);
	if (!strcmp(found->segment->name, "node"))
		TRY("Run node --use-largepages=on.");
	else
		TRY("Link with -Wl,-z,max-page-size=%#" PRIx64 ", then run ptop hugepages.", huge);
}

static void explain_edge(const struct small_case *found, struct page_advice *advice)
{
	if (found->segment->kind == SEGMENT_HEAP) {
		WHY("The heap grows in small steps, so it ended inside the %s page around these "
		    "addresses when they were touched.",
		    HUGE_SIZE);
		try_advising(found, advice);
		return;
	}
	WHY("This lies at an unaligned end of its %s mapping: the %s page around it would reach "
	    "outside.",
	    units_bytes(found->bounds.end - found->bounds.start).text, HUGE_SIZE);
	if (found->segment->by_offset && found->bounds.start % found->pages->huge_bytes == 0)
		TRY("Move the hot functions to the start with ptop export --format order, or pad "
		    "the text to a multiple of %s.",
		    units_bytes(found->pages->huge_bytes).text);
	else if (found->segment->by_offset)
		TRY("Link with -Wl,-z,max-page-size=%#" PRIx64
		    " -Wl,-z,separate-code, and move the "
		    "hot functions to the start with ptop export --format order.",
		    found->pages->huge_bytes);
	else
		TRY("Make the mapping's start and size multiples of %s, and call "
		    "madvise(MADV_HUGEPAGE) on it.",
		    units_bytes(found->pages->huge_bytes).text);
}

static void explain_not_granted(const struct small_case *found, struct page_advice *advice)
{
	const struct backing_record *backing = found->backing;
	WHY("Huge pages were %s but not granted here; %s of the mapping had them. It was touched "
	    "before it could get one, or no %s page was free (defrag is %s).",
	    backing->flags & BACKING_ADVISED ? "asked for" : "allowed",
	    backing->flags & BACKING_SMAPS ? units_bytes(backing->huge_bytes).text
					   : "an unknown part",
	    HUGE_SIZE, *backing->thp_defrag ? backing->thp_defrag : "unknown");
	if (found->pages->side == PAGES_CODE)
		TRY("Run ptop hugepages -p %d, or call madvise(MADV_HUGEPAGE) before the first "
		    "write.",
		    found->pid);
	else
		TRY("Call madvise(MADV_HUGEPAGE) before the first touch. If memory is fragmented, "
		    "as root: echo always > " THP_FOLDER "defrag");
}

static const char *file_system_of(const struct small_case *found)
{
	return *found->backing->file_system ? found->backing->file_system : "its file system";
}

static void explain_page_cache(const struct small_case *found, struct page_advice *advice)
{
	WHY("The text is aligned for %s pages, but the page cache of %s holds it in small ones%s.",
	    HUGE_SIZE, file_system_of(found),
	    found->backing->flags & BACKING_ADVISED ? ", and khugepaged has yet to merge them"
						    : "");
	if (found->backing->flags & BACKING_NO_COLLAPSE)
		TRY("Call madvise(MADV_HUGEPAGE) on the text. ptop hugepages needs Linux 6.1.");
	else
		TRY("Run ptop hugepages -p %d, or have the program call madvise(MADV_COLLAPSE) on "
		    "its text.",
		    found->pid);
}

static const char *const KEYS[SMALL_CAUSE_COUNT] = {
	[SMALL_NO_EVIDENCE] = "no-evidence",
	[SMALL_KERNEL] = "kernel",
	[SMALL_MAPPING] = "too-small",
	[SMALL_MISALIGNED] = "misaligned",
	[SMALL_EDGE] = "edge",
	[SMALL_STACK] = "stack",
	[SMALL_NO_THP] = "no-thp",
	[SMALL_THP_NEVER] = "thp-never",
	[SMALL_PROCESS_OPTED_OUT] = "process-opted-out",
	[SMALL_MAPPING_OPTED_OUT] = "mapping-opted-out",
	[SMALL_NOT_ADVISED] = "not-advised",
	[SMALL_NOT_GRANTED] = "not-granted",
	[SMALL_SHARED_MEMORY] = "shared-memory",
	[SMALL_FILE_DATA] = "file-data",
	[SMALL_NO_FILE_THP] = "no-file-thp",
	[SMALL_PAGE_CACHE] = "page-cache",
	[SMALL_NO_LONGER] = "no-longer",
};

void small_case_explain(const struct small_case *found, struct page_advice *advice)
{
	*advice = (struct page_advice){found->cause, KEYS[found->cause]};
	switch (found->cause) {
	case SMALL_NO_EVIDENCE:
		if (!found->mapping) {
			WHY("No mapping is known for these addresses.");
			break;
		}
		WHY("The layout allows %s pages, but the machine's settings were not recorded.",
		    HUGE_SIZE);
		TRY("Profile it with ptop, or read " THP_FOLDER "enabled on that machine.");
		break;
	case SMALL_KERNEL:
		if (found->pages->side == PAGES_DATA)
			WHY("The kernel keeps its stacks, vmalloc space and split parts of its "
			    "direct map "
			    "on small pages.");
		else
			WHY("The kernel keeps the unaligned end of its text, and often modules and "
			    "BPF "
			    "programs, on small pages.");
		break;
	case SMALL_MAPPING:
		explain_small_mapping(found, advice);
		break;
	case SMALL_MISALIGNED:
		explain_misaligned(found, advice);
		break;
	case SMALL_EDGE:
		explain_edge(found, advice);
		break;
	case SMALL_STACK:
		WHY("The stack grows a page at a time, so there is no room for a %s page when it "
		    "is "
		    "touched.",
		    HUGE_SIZE);
		TRY("Move large arrays off the stack.");
		break;
	case SMALL_NO_THP:
		WHY("This kernel has no transparent huge pages, so nothing gets a %s page unasked.",
		    HUGE_SIZE);
		TRY("Use a kernel with CONFIG_TRANSPARENT_HUGEPAGE=y, or map with MAP_HUGETLB.");
		break;
	case SMALL_THP_NEVER:
		WHY("Transparent huge pages are set to never%s.",
		    found->backing->flags & BACKING_ADVISED ? ", so MADV_HUGEPAGE was not granted"
							    : "");
		TRY("As root: echo madvise > " THP_FOLDER "enabled");
		break;
	case SMALL_PROCESS_OPTED_OUT:
		WHY("Process %d has transparent huge pages turned off: its status says "
		    "THP_enabled: 0.",
		    found->pid);
		TRY("Remove prctl(PR_SET_THP_DISABLE) from it or from what starts it.");
		break;
	case SMALL_MAPPING_OPTED_OUT:
		WHY("The mapping at %#" PRIx64 " is marked MADV_NOHUGEPAGE: smaps has the flag nh.",
		    found->bounds.start);
		TRY("Call madvise(MADV_HUGEPAGE) on it instead. MAP_STACK sets this mark too.");
		break;
	case SMALL_NOT_ADVISED:
		if (found->backing->flags & BACKING_SMAPS)
			WHY("Transparent huge pages are set to madvise, and this mapping has not "
			    "asked for "
			    "them: smaps lacks the flag hg.");
		else
			WHY("Transparent huge pages are set to madvise, so a mapping has to ask. "
			    "Whether "
			    "this one did is unknown: its smaps entry could not be read.");
		try_advising(found, advice);
		break;
	case SMALL_NOT_GRANTED:
		explain_not_granted(found, advice);
		break;
	case SMALL_SHARED_MEMORY:
		WHY("This is shared memory or tmpfs, which has settings of its own; shmem_enabled "
		    "is %s.",
		    *found->backing->thp_shmem ? found->backing->thp_shmem : "unknown");
		TRY("Mount tmpfs with -o huge=within_size. For memfd and shared mappings, as root: "
		    "echo "
		    "within_size > " THP_FOLDER "shmem_enabled");
		break;
	case SMALL_FILE_DATA:
		WHY("This maps a file on %s, which the page cache or a private copy holds in small "
		    "pages.",
		    file_system_of(found));
		TRY("Read the data into anonymous memory with madvise(MADV_HUGEPAGE), or put the "
		    "file on "
		    "hugetlbfs.");
		break;
	case SMALL_NO_FILE_THP:
		WHY("This kernel cannot collapse file text on %s into %s pages.",
		    file_system_of(found), HUGE_SIZE);
		TRY("Use a kernel with CONFIG_READ_ONLY_THP_FOR_FS=y, or run the program from "
		    "tmpfs "
		    "mounted with -o huge=always.");
		break;
	case SMALL_PAGE_CACHE:
		explain_page_cache(found, advice);
		break;
	case SMALL_NO_LONGER:
		WHY("It began on small pages, and the later samples found it on %s pages.",
		    HUGE_SIZE);
		TRY("Choose a later range to see it as it is now.");
		break;
	case SMALL_NOT:
	case SMALL_CAUSE_COUNT:
		break;
	}
}
