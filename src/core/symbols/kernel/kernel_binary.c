/* The kernel and its modules. Each is a binary, and kallsyms names them all. */
#include "core/base/text.h"
#include "core/symbols/kernel/kallsyms.h"
#include "core/symbols/kind.h"

struct kernel_binary {
	struct binary binary;      /* Only a module has a path. */
	struct kallsyms *kallsyms; /* The core's. */
	uint64_t module_start;
	bool module_checked;
	bool module_in_place;
};

struct binary *binaries_kernel(struct binaries *binaries)
{
	if (!binaries->kernel) {
		struct kernel_binary *core = binaries_add(binaries, &KERNEL_BINARY, sizeof *core);
		core->binary.name = "[kernel]";
		core->binary.running = true;
		core->kallsyms = kallsyms_new(&binaries->search);
		binaries->kernel = &core->binary;
	}
	return binaries->kernel;
}

static bool is_in_kernel(const struct record *record)
{
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	return record->pid == KERNEL_PID || mode == PERF_RECORD_MISC_KERNEL ||
	       mode == PERF_RECORD_MISC_GUEST_KERNEL;
}

static bool is_core(const struct mmap_record *mapping)
{
	return text_starts_with(mapping->path, "[kernel");
}

static bool kernel_complete_mmap(struct binaries *binaries, struct record *record)
{
	if (!is_in_kernel(record))
		return false;
	if (binaries->search.live && !record->mmap.build_id.size && is_core(&record->mmap))
		record->mmap.build_id = kallsyms_running_build_id();
	return true;
}

static struct binary *kernel_for_mmap(struct binaries *binaries, const struct record *record)
{
	const struct mmap_record *mapping = &record->mmap;
	if (!is_in_kernel(record))
		return NULL;
	struct kernel_binary *core = (struct kernel_binary *)binaries_kernel(binaries);
	if (is_core(mapping)) {
		kallsyms_describe(core->kallsyms, mapping);
		core->binary.build_id = mapping->build_id;
		return &core->binary;
	}
	const struct mmap_record identity = {
		.path = mapping->path, .inode = mapping->start, .major = UINT32_MAX};
	struct kernel_binary *module =
		binaries_intern(binaries, &identity, &KERNEL_BINARY, sizeof *module);
	if (!module->kallsyms) {
		module->binary.build_id = mapping->build_id;
		module->binary.running = true;
		module->kallsyms = core->kallsyms;
		module->module_start = mapping->start;
	}
	return &module->binary;
}

/* Modules and BPF programs come and go, so today's addresses say little about a recording's. */
static bool trusts_loaded_code(struct kernel_binary *kernel)
{
	if (kernel->binary.owner->search.live)
		return true;
	if (kernel->binary.path && !kernel->module_checked)
		kernel->module_in_place = kallsyms_has_module(kernel->kallsyms, kernel->binary.path,
							      kernel->module_start);
	kernel->module_checked = true;
	return kernel->module_in_place;
}

static bool kernel_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol)
{
	struct kernel_binary *kernel = (struct kernel_binary *)binary;
	const bool trusted = trusts_loaded_code(kernel);
	return (trusted || !binary->path) &&
	       kallsyms_find(kernel->kallsyms, offset, trusted, symbol);
}

static uint32_t kernel_refresh(struct binary *binary)
{
	return kallsyms_refresh(((struct kernel_binary *)binary)->kallsyms);
}

static char *kernel_problem(struct binary *binary)
{
	struct kernel_binary *kernel = (struct kernel_binary *)binary;
	const bool moved = binary->path && !trusts_loaded_code(kernel);
	const char *problem = kallsyms_problem(kernel->kallsyms);
	if (!problem && moved)
		problem =
			"Some kernel modules are no longer where the recording has them, so their "
			"functions have no names. ptop record saves names with the samples.";
	return problem ? memory_copy_text(problem) : NULL;
}

static void kernel_deinit(struct binary *binary)
{
	if (!binary->path)
		kallsyms_free(((struct kernel_binary *)binary)->kallsyms);
}

const struct binary_kind KERNEL_BINARY = {
	.frame_kind = FRAME_KERNEL,
	.complete_mmap = kernel_complete_mmap,
	.for_mmap = kernel_for_mmap,
	.symbol = kernel_symbol,
	.refresh = kernel_refresh,
	.problem = kernel_problem,
	.deinit = kernel_deinit,
};
