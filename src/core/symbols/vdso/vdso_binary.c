/* The vdso. No file holds it, but the kernel gives every 64-bit process the same one, ptop too. */
#include <sys/auxv.h>

#include "core/base/text.h"
#include "core/symbols/elf/elf_file.h"

struct vdso_shared {
	struct image *ptops_image;
};

static const struct image *ptops_image(struct binaries *binaries)
{
	struct vdso_shared *shared = binaries_shared(binaries, &VDSO_BINARY);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!shared->ptops_image && header && header->e_ident[EI_CLASS] == ELFCLASS64)
		shared->ptops_image = image_of_bytes(
			header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	return shared->ptops_image;
}

static void vdso_shared_deinit(void *shared)
{
	image_free(((struct vdso_shared *)shared)->ptops_image);
}

static struct binary *vdso_for_mmap(struct binaries *binaries, const struct record *record)
{
	if (!text_starts_with(record->mmap.path, "[vdso"))
		return NULL;
	const struct file_search *search = &binaries->search;
	struct mmap_record mapping = record->mmap;
	const struct image *ours = ptops_image(binaries);
	const bool this_kernel = search->live || (search->this_release && !search->other_host);
	const bool is_ours =
		ours && mapping.start > UINT32_MAX &&
		(mapping.build_id.size ? build_id_equal(&mapping.build_id, &ours->build_id)
				       : this_kernel);
	/* perf gives a 32-bit process's vdso the build-id of its own. */
	if (is_ours)
		mapping.build_id = ours->build_id;
	else if (mapping.start <= UINT32_MAX && strcmp(mapping.path, "[vdso]") == 0)
		mapping = (struct mmap_record){.path = "[vdso32]"};
	struct elf_file *file = elf_file_for(binaries, &VDSO_BINARY, &mapping);
	if (is_ours && !file->image) {
		file->image = image_of_bytes(ours->bytes, ours->size);
		file->result = SEARCH_FOUND;
	}
	return &file->binary;
}

static bool vdso_complete_mmap(struct binaries *binaries, struct record *record)
{
	const struct binary *binary =
		binaries->search.live ? vdso_for_mmap(binaries, record) : NULL;
	if (binary)
		record->mmap.build_id = binary->build_id;
	return binary != NULL;
}

static const char *vdso_problem(struct binary *binary)
{
	if (elf_file_of(binary))
		return elf_file_problem(binary);
	return "The vdso that ran is not the one that ptop has, so its functions have no names.";
}

const struct binary_kind VDSO_BINARY = {
	.frame_kind = OBJECT_VDSO,
	.shared_bytes = sizeof(struct vdso_shared),
	.shared_deinit = vdso_shared_deinit,
	.complete_mmap = vdso_complete_mmap,
	.for_mmap = vdso_for_mmap,
	.problem = vdso_problem,
	ELF_FILE_FUNCTIONS,
};
