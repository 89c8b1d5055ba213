#include "core/formats/perf/simpleperf.h"

#include "core/formats/perf/format.h"

#include <sys/mman.h>

enum file_type {
	FILE_KERNEL = 0,
	FILE_ELF = 2
};

/* Field numbers of the protobuf layout. */
enum {
	FILE_PATH = 1,
	FILE_TYPE = 2,
	FILE_LOWEST_ADDRESS = 3,
	FILE_SYMBOL = 4,
	FILE_ELF_DETAILS = 6,
	ELF_LOWEST_OFFSET = 1,
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE = 2,
	SYMBOL_NAME = 3,
};

struct field {
	uint64_t number;
	uint64_t value;
	struct cursor bytes;
};

/* These messages have only numbers and runs of bytes. */
static bool take_field(struct cursor *message, struct field *field)
{
	const uint64_t key = cursor_varint(message);
	const uint64_t value = cursor_varint(message);
	*field = (struct field){key >> 3, value, cursor_part(message, key & 7 ? value : 0)};
	return !message->overrun;
}

/* The first field with this number, or zeroes. */
static struct field find_field(struct cursor message, uint64_t number)
{
	for (struct field field; take_field(&message, &field);)
		if (field.number == number)
			return field;
	return (struct field){0};
}

static struct cursor take_text(struct cursor *bytes)
{
	const char *text = cursor_text(bytes);
	return cursor_over(text, strlen(text));
}

static bool take_symbol(struct cursor *symbols, bool is_protobuf, struct symbol_record *symbol,
			struct cursor *name)
{
	if (!is_protobuf) {
		symbol->start = cursor_u64(symbols);
		symbol->size = cursor_u32(symbols);
		*name = take_text(symbols);
		return !symbols->overrun;
	}
	for (struct field field; take_field(symbols, &field);)
		if (field.number == FILE_SYMBOL) {
			symbol->start = find_field(field.bytes, SYMBOL_ADDRESS).value;
			symbol->size = (uint32_t)find_field(field.bytes, SYMBOL_SIZE).value;
			*name = find_field(field.bytes, SYMBOL_NAME).bytes;
			return true;
		}
	return false;
}

static uint64_t read_plain_file(struct cursor file, struct cursor *path, struct symbol_table *table)
{
	*path = take_text(&file);
	const uint32_t type = cursor_u32(&file);
	table->lowest_address = cursor_u64(&file);
	uint32_t count = cursor_u32(&file);
	table->symbols = file;
	struct symbol_record symbol;
	for (struct cursor name; count && take_symbol(&file, false, &symbol, &name);)
		count--;
	table->symbols.left -= file.left;
	table->lowest_offset = file.left ? cursor_u64(&file) : UNKNOWN;
	return type;
}

static uint64_t read_protobuf_file(struct cursor file, struct cursor *path,
				   struct symbol_table *table)
{
	*path = find_field(file, FILE_PATH).bytes;
	*table = (struct symbol_table){
		file, find_field(file, FILE_LOWEST_ADDRESS).value,
		find_field(find_field(file, FILE_ELF_DETAILS).bytes, ELF_LOWEST_OFFSET).value};
	return find_field(file, FILE_TYPE).value;
}

void simpleperf_load(struct simpleperf *names, struct cursor feature, bool is_protobuf)
{
	simpleperf_deinit(names);
	*names = (struct simpleperf){.is_protobuf = is_protobuf,
				     .symbol = record_of(RECORD_SYMBOL, 0),
				     .length = UINT64_MAX};
	while (feature.left && names->tables.count < LIMIT_BUILD_IDS) {
		const struct cursor file = cursor_part(&feature, cursor_u32(&feature));
		struct cursor path;
		struct symbol_table table;
		const uint64_t type =
			(is_protobuf ? read_protobuf_file : read_plain_file)(file, &path, &table);
		if (type == FILE_KERNEL)
			names->symbols = table.symbols;
		if (type != FILE_ELF || !path.left)
			continue;
		ARRAY_PUSH(&names->tables, table);
		*map_at(&names->table_of_path, hash_bytes(path.next, path.left)) =
			names->tables.count;
	}
}

void simpleperf_deinit(struct simpleperf *names)
{
	ARRAY_FREE(&names->tables);
	map_deinit(&names->table_of_path);
	map_deinit(&names->emitted);
	free(names->name);
}

void simpleperf_mapped(struct simpleperf *names, const struct record *record)
{
	const struct mmap_record *mmap = &record->mmap;
	const uint64_t number =
		map_get(&names->table_of_path, hash_bytes(mmap->path, strlen(mmap->path)));
	if (!number || !(mmap->protection & PROT_EXEC) ||
	    (*map_at(&names->emitted,
		     hash_number(hash_number(number) + mmap->file_offset) + mmap->length))++)
		return;
	const struct symbol_table *table = &names->tables.items[number - 1];
	const uint64_t into_mapping =
		table->lowest_offset == UNKNOWN ? 0 : table->lowest_offset - mmap->file_offset;
	names->symbols = table->symbols;
	names->bias = mmap->start + into_mapping - table->lowest_address;
	names->start = mmap->start;
	names->length = mmap->length;
	names->symbol.pid = names->symbol.tid = record->pid;
	names->symbol.time_ns = record->time_ns;
}

bool simpleperf_next(struct simpleperf *names, struct record *record)
{
	struct symbol_record *symbol = &names->symbol.symbol;
	struct cursor name;
	while (names->symbols.left &&
	       take_symbol(&names->symbols, names->is_protobuf, symbol, &name)) {
		symbol->start += names->bias;
		if (!name.left || symbol->start - names->start >= names->length)
			continue;
		free(names->name);
		symbol->name = names->name = memory_format("%.*s", (int)MIN(name.left, UINT16_MAX),
							   (const char *)name.next);
		symbol->named = true;
		*record = names->symbol;
		return true;
	}
	return false;
}
