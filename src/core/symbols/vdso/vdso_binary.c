/* The vdso. No file holds it, but the kernel gives every 64-bit process the same one, ptop too. */
#include <sys/auxv.h>

#include "core/base/text.h"
#include "core/symbols/elf/elf_file.h"

/* `file` is a 64-bit ELF file. */
static struct build_id build_id_in_memory(const uint8_t *file)
{
	const Elf64_Ehdr *header = (const void *)file;
	for (size_t index = 0; index < header->e_phnum; index++) {
		const Elf64_Phdr *segment =
			(const Elf64_Phdr *)(const void *)(file + header->e_phoff) + index;
		if (segment->p_type == PT_NOTE)
			return build_id_in_notes(
				cursor_over(file + segment->p_offset, segment->p_filesz));
	}
	return (struct build_id){0};
}

static struct binary *vdso_for_mmap(struct binaries *binaries, const struct record *record)
{
	if (!text_starts_with(record->mmap.path, "[vdso"))
		return NULL;
	struct mmap_record mapping = record->mmap;
	const Elf64_Ehdr *ours = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	const bool can_be_ours =
		ours && ours->e_ident[EI_CLASS] == ELFCLASS64 && mapping.start > UINT32_MAX;
	const struct build_id our_id =
		can_be_ours ? build_id_in_memory((const void *)ours) : (struct build_id){0};
	const bool is_ours =
		can_be_ours && (mapping.build_id.size ? build_id_equal(&mapping.build_id, &our_id)
						      : binaries->search.this_kernel);
	/* perf gives a 32-bit process's vdso the build-id of its own. */
	if (is_ours)
		mapping.build_id = our_id;
	else if (mapping.start <= UINT32_MAX && strcmp(mapping.path, "[vdso]") == 0)
		mapping = (struct mmap_record){.path = "[vdso32]"};
	struct elf_file *file = elf_file_for(binaries, &mapping);
	file->binary.frame_kind = FRAME_VDSO;
	file->missing_message =
		"The vdso that ran is not the one that ptop has, so its functions have no names.";
	if (is_ours && !file->image) {
		file->image = image_of_bytes(ours, ours->e_shoff + (size_t)ours->e_shnum *
									   ours->e_shentsize);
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

/* Its binaries are ELF files, so it only has to recognise them. */
const struct binary_kind VDSO_BINARY = {.complete_mmap = vdso_complete_mmap,
					.for_mmap = vdso_for_mmap};
