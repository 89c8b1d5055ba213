/* Any bytes as a perf-PID.map, which grows at each empty line. */
#include "core/symbols/jit/jit_table.h"
#include "core/symbols/text_lines.h"
#include "fuzz.h"

static void look_up(struct jit_table *table, uint64_t address)
{
	struct symbol symbol;
	if (!jit_table_find(table, address, &symbol))
		return;
	REQUIRE(address - symbol.start < symbol.size);
	fuzz_touch(symbol.name, strlen(symbol.name));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct jit_table table = {0};
	struct cursor line;
	for (struct cursor text = cursor_over(bytes, size); text_lines_next(&text, &line);) {
		jit_table_add_line(&table, line);
		if (!line.left)
			jit_table_commit(&table);
	}
	jit_table_commit(&table);
	uint64_t address;
	for (struct cursor text = cursor_over(bytes, size); text_lines_next(&text, &line);)
		if (text_lines_hex(&line, &address)) {
			look_up(&table, address - 1);
			look_up(&table, address);
		}
	jit_table_deinit(&table);
	return 0;
}
