#include <gelf.h>
#include <inttypes.h>

#include "core/base/buffer.h"
#include "core/model/code/labels.h"
#include "core/query/annotate/decode.h"
#include "core/symbols/disassemble.h"

#define LARGEST_FUNCTION_BYTES MIB

/* An instruction that goes to another function. */
struct outgoing_branch {
	uint32_t instruction;
	uint32_t callee;   /* Among `callees`. */
	uint64_t distance; /* From the callee's start. */
};

struct decoding {
	struct profile *profile;
	struct annotation *annotation;
	struct binary *binary;
	struct machine_code code;
	uint64_t offset;
	ARRAY(uint64_t) targets; /* For each instruction, as a distance from the first. */
	ARRAY(struct outgoing_branch) outgoing;
	ARRAY(struct function) callees;
	struct map callee_of_start;
};

void annotation_add_notice(struct profile *profile, struct annotation *annotation,
			   enum annotation_notice_kind kind, const char *format, ...)
{
	char text[1024];
	FORMAT_INTO(text, format);
	if (!annotation->notices[kind])
		annotation->notices[kind] = intern_text(&profile->texts, text);
}

uint32_t annotation_instruction_at(const struct annotation *annotation, uint64_t offset)
{
	const size_t count =
		ARRAY_COUNT_WHILE(each, &annotation->instructions, each->offset <= offset);
	return count ? (uint32_t)count - 1 : 0;
}

static void add(struct annotation *annotation, uint64_t offset, uint64_t address, const char *text)
{
	ARRAY_PUSH(&annotation->instructions, (struct annotated_instruction){.offset = offset,
									     .address = address,
									     .text = text,
									     .line = NO_ID,
									     .jump = NO_ID,
									     .callee = NO_ID});
}

static void add_sampled_addresses(const struct profile *profile, struct binary *binary,
				  struct annotation *annotation)
{
	ARRAY(uint64_t) offsets = {0};
	ARRAY_EACH(frame, &profile->code.frames)
		if (frame->function == annotation->function && frame->function >= MARK_COUNT)
			ARRAY_PUSH(&offsets, frame->offset);
	ARRAY_SORT(&offsets, compare_uint64);
	ARRAY_EACH(offset, &offsets) {
		uint64_t address = 0;
		const bool linked = binary && binary_offset_to_address(binary, *offset, &address);
		if (offset == offsets.items || *offset != offset[-1])
			add(annotation, *offset, linked ? address : *offset, NULL);
	}
	ARRAY_FREE(&offsets);
}

static uint32_t callee_of(struct decoding *decoding, const struct symbol *symbol)
{
	struct text_pool *texts = &decoding->profile->texts;
	uint64_t *number = map_at(&decoding->callee_of_start, symbol->start);
	if (!*number) {
		AUTO_FREE char *name = symbol_demangle(symbol->name);
		ARRAY_PUSH(&decoding->callees,
			   (struct function){.plain_name = intern_text(texts, name),
					     .symbol = intern_text(texts, symbol->name),
					     .source = symbol->source,
					     .start = symbol->start});
		*number = decoding->callees.count;
	}
	return (uint32_t)*number - 1;
}

static void note_outgoing(struct decoding *decoding, uint64_t address)
{
	uint64_t offset = 0;
	struct symbol symbol;
	if (!binary_address_to_offset(decoding->binary, address, &offset) ||
	    !binary_symbol(decoding->binary, offset, &symbol) || !symbol.name)
		return;
	const struct outgoing_branch branch = {(uint32_t)decoding->annotation->instructions.count,
					       callee_of(decoding, &symbol), offset - symbol.start};
	ARRAY_PUSH(&decoding->outgoing, branch);
}

static void take_instruction(void *context, const struct decoded *decoded)
{
	struct decoding *decoding = context;
	const uint64_t distance = decoded->target - decoding->code.address;
	/* A branch to the first byte is nearly always a recursive call. */
	const bool inside = distance && distance < decoding->code.size;
	if (decoded->target != UNKNOWN && !inside)
		note_outgoing(decoding, decoded->target);
	ARRAY_PUSH(&decoding->targets, inside ? distance : UNKNOWN);
	add(decoding->annotation, decoded->address - decoding->code.address + decoding->offset,
	    decoded->address, intern_text(&decoding->profile->texts, decoded->text));
}

/* A callee that was never sampled has no name in the profile, so it gets one here, which differs
 * from those of the other callees and of the annotated function. */
static void name_outgoing(struct decoding *decoding, const struct object *object)
{
	struct text_pool *texts = &decoding->profile->texts;
	struct symbol annotated;
	if (binary_symbol(decoding->binary, decoding->offset, &annotated) && annotated.name)
		callee_of(decoding, &annotated);
	const size_t count = decoding->callees.count;
	AUTO_FREE struct label_subject *callees = memory_zeroed(count + 1, sizeof *callees);
	for (uint32_t number = 0; number < count; number++)
		callees[number] =
			(struct label_subject){.function = &decoding->callees.items[number],
					       .object = object,
					       .number = number};
	labels_assign(callees, count, texts);
	ARRAY_EACH(branch, &decoding->outgoing) {
		const char **text =
			&decoding->annotation->instructions.items[branch->instruction].text;
		const char *name = callees[branch->callee].name;
		AUTO_FREE char *named = branch->distance
						? memory_format("%s <%s+%#" PRIx64 ">", *text, name,
								branch->distance)
						: memory_format("%s <%s>", *text, name);
		*text = intern_text(texts, named);
	}
}

static void link_jumps(const struct decoding *decoding)
{
	struct annotated_instruction *instructions = decoding->annotation->instructions.items;
	for (size_t index = 0; index < decoding->targets.count; index++) {
		if (decoding->targets.items[index] == UNKNOWN)
			continue;
		instructions[index].jump = annotation_instruction_at(
			decoding->annotation, decoding->offset + decoding->targets.items[index]);
		instructions[instructions[index].jump].jumped_to = true;
	}
}

static bool decode(struct decoding *decoding, const struct object *object, struct error *error)
{
	/* Code that is in no ELF file is the profiled machine's, and its offset is its address. */
	const char *no_code = object_traits(object)->no_code;
	const bool is_arm = decoding->profile->run.architecture == ARCH_AARCH64;
	GElf_Ehdr header = {.e_machine = is_arm ? EM_AARCH64 : EM_X86_64};
	if (no_code && !binary_read(object->binary, decoding->offset, &(uint8_t){0}, 1))
		return error_set(error, "%s", no_code);
	if (!no_code && (!object->binary || !gelf_getehdr(binary_elf(object->binary), &header)))
		return error_set(error, "%s is missing here, or is not the file that ran.",
				 object->name);
	decoding->code.address = decoding->offset;
	const size_t size = decoding->code.size;
	if (!size || size > LARGEST_FUNCTION_BYTES)
		return error_set(error, size ? "The function is too large to decode."
					     : "The function's bounds are unknown.");
	AUTO_FREE uint8_t *bytes = memory_zeroed(size, 1);
	if (binary_read(object->binary, decoding->offset, bytes, size) != size ||
	    (!no_code &&
	     !binary_offset_to_address(object->binary, decoding->offset, &decoding->code.address)))
		return error_set(error, "The function's code is not in %s.", object->name);
	decoding->code.elf_machine = header.e_machine;
	decoding->code.bytes = bytes;
	return disassemble(&decoding->code, take_instruction, decoding, error);
}

void annotation_decode(struct profile *profile, struct annotation *annotation)
{
	const struct function *function = &profile->code.functions.items[annotation->function];
	const struct object *object = annotation_object(profile, annotation);
	struct decoding decoding = {.profile = profile,
				    .annotation = annotation,
				    .binary = object->binary,
				    .code.size = function->size,
				    .offset = function->start};
	struct error error;
	if (decode(&decoding, object, &error)) {
		link_jumps(&decoding);
		name_outgoing(&decoding, object);
	} else {
		annotation_add_notice(profile, annotation, ANNOTATION_NO_CODE, "%s%s",
				      object_traits(object)->has_address || !object->binary
					      ? "Only the sampled addresses are shown. "
					      : "",
				      error.message);
	}
	if (!annotation->instructions.count)
		add_sampled_addresses(profile, object->binary, annotation);
	annotation_add_lines(profile, annotation);
	ARRAY_FREE(&decoding.targets);
	ARRAY_FREE(&decoding.outgoing);
	ARRAY_FREE(&decoding.callees);
	map_deinit(&decoding.callee_of_start);
}
