#include "core/unwind/reference.h"

#include <libunwind.h>

#include "core/symbols/elf/eh_frame.h"

/* Exported by libunwind for this very use, but declared in none of its headers. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
			unw_proc_info_t *procedure, int need_unwind_info, void *context);

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#else
#define HOST_MACHINE EM_NONE
#endif

/* libunwind reads the index as the target's memory, so it is shown where no process has any. */
#define INDEX_ADDRESS (UINT64_C(1) << 62)
/* Ends a step through CFI that loops. */
#define READS_PER_STEP 1000000

/* As in .eh_frame_hdr, which a static binary lacks. Both count from the start of .eh_frame. */
struct fde_index_entry {
	int32_t code;
	int32_t description;
};

struct fde_index {
	uint64_t address; /* Of .eh_frame. */
	struct cursor eh_frame;
	size_t count;
	struct fde_index_entry entries[];
};

struct reference {
	unw_addr_space_t space;
	uint64_t version;
	/* The step under way. */
	const struct walk *walk;
	const struct fde_index *index;
	uint64_t bias;
	uint32_t reads_left;
	bool searching;
	enum step_result failure;
};

static struct fde_index *index_new(struct image *image)
{
	uint64_t address = 0;
	const struct cursor eh_frame = eh_frame_load(image, &address);
	CLEANUP(spans_deinit) struct spans functions = {0};
	if (eh_frame.left <= INT32_MAX)
		eh_frame_functions(image, &functions);
	struct fde_index *index =
		memory_zeroed(1, sizeof *index + functions.count * sizeof *index->entries);
	*index = (struct fde_index){.address = address, .eh_frame = eh_frame};
	ARRAY_EACH(function, &functions)
		index->entries[index->count++] = (struct fde_index_entry){
			(int32_t)(function->start - address), (int32_t)function->value};
	return index;
}

static int find_procedure(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *procedure,
			  int need_unwind_info, void *context)
{
	struct reference *reference = context;
	unw_dyn_info_t table = {
		.end_ip = UINT64_MAX,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = {.segbase = reference->bias + reference->index->address,
			  .table_data = INDEX_ADDRESS,
			  .table_len = reference->index->count},
	};
	reference->searching = true;
	const int result =
		search_unwind_table(space, pc, &table, procedure, need_unwind_info, context);
	reference->searching = false;
	/* Any other refusal would make libunwind guess. */
	return result < 0 ? -UNW_ESTOPUNWIND : 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *context)
{
	(void)space, (void)procedure, (void)context;
}

static int find_dynamic_list(unw_addr_space_t space, unw_word_t *address, void *context)
{
	(void)space, (void)context;
	*address = 0;
	return -UNW_ENOINFO;
}

/* libunwind reads whole aligned words, which may overhang either end. */
static bool read_overlap(const void *bytes, size_t size, uint64_t offset, uint64_t *word)
{
	if (offset + sizeof *word - 1 >= size + sizeof *word - 1)
		return false;
	*word = 0;
	for (uint64_t at = 0; at < sizeof *word; at++)
		if (offset + at < size)
			*word |= (uint64_t)((const uint8_t *)bytes)[offset + at] << (at * 8);
	return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
			 void *context)
{
	(void)space;
	struct reference *reference = context;
	const struct fde_index *index = reference->index;
	if (write || !reference->reads_left)
		return -UNW_EINVAL;
	reference->reads_left--;
	if (stack_read(&reference->walk->stack, address, value) ||
	    read_overlap(index->eh_frame.next, index->eh_frame.left,
			 address - reference->bias - index->address, value) ||
	    read_overlap(index->entries, index->count * sizeof *index->entries,
			 address - INDEX_ADDRESS, value))
		return 0;
	/* While searching it fetches the exception handler's address, which is of no use here. */
	*value = 0;
	if (reference->searching)
		return 0;
	reference->failure = walk_missing(reference->walk, address);
	return -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
			   int write, void *context)
{
	(void)space;
	const struct walk *walk = ((struct reference *)context)->walk;
	if (write || !walk_knows(walk, (uint64_t)number))
		return -UNW_EBADREG;
	*value = number == walk->machine->pc ? walk_lookup_address(walk) : walk->registers[number];
	return 0;
}

struct reference *reference_new(void)
{
	unw_accessors_t accessors = {.find_proc_info = find_procedure,
				     .put_unwind_info = release_procedure,
				     .get_dyn_info_list_addr = find_dynamic_list,
				     .access_mem = access_memory,
				     .access_reg = access_register};
	struct reference *reference = NEW(struct reference);
	reference->space = memory_insist(unw_create_addr_space(&accessors, 0));
	unw_set_caching_policy(reference->space, UNW_CACHE_GLOBAL);
	return reference;
}

void reference_free(struct reference *reference)
{
	unw_destroy_addr_space(reference->space);
	free(reference);
}

static void take_registers(struct walk *walk, unw_cursor_t *cursor)
{
	const struct machine *machine = walk->machine;
	struct walk caller = *walk;
	for (unsigned number = 0; number <= machine->pc; number++) {
		/* One that cannot be read was popped already, from below the copy. */
		unw_word_t value = 0;
		if (!unw_get_reg(cursor, number == machine->pc ? UNW_REG_IP : (int)number, &value))
			walk_set(&caller, number, value);
	}
	caller.registers[machine->pc] &= machine->address_mask;
	caller.interrupted = HOST_MACHINE == EM_X86_64 && unw_is_signal_frame(cursor) > 0;
	caller.sp_guessed = false;
	*walk = caller;
}

enum step_result reference_step(struct reference *reference, struct walk *walk,
				struct unwind_table *table, uint64_t offset, uint64_t version)
{
	uint64_t address = 0;
	if (walk->machine->elf_machine != HOST_MACHINE || !table->image || walk->sp_guessed ||
	    !image_offset_to_address(table->image, offset, &address))
		return STEP_UNSUPPORTED;
	if (!table->fde_index)
		table->fde_index = index_new(table->image);
	if (version != reference->version)
		unw_flush_cache(reference->space, 0, 0);
	reference->version = version;
	reference->walk = walk;
	reference->index = table->fde_index;
	reference->bias = walk_lookup_address(walk) - address;
	reference->reads_left = READS_PER_STEP;
	reference->failure = STEP_UNSUPPORTED;

	unw_cursor_t cursor;
	if (!reference->index->count || unw_init_remote(&cursor, reference->space, reference))
		return STEP_UNSUPPORTED;
	const int result = unw_step(&cursor);
	if (result < 0)
		return result == -UNW_ESTOPUNWIND ? STEP_UNSUPPORTED : reference->failure;
	if (!result)
		return STEP_OUTERMOST;
	take_registers(walk, &cursor);
	return STEP_DONE;
}
