#include "core/query/stacks/stack_list.h"

void stack_list_query(struct queries *queries, const struct selection *selection,
		      struct stack_list *list)
{
	*list = (struct stack_list){0};
	CLEANUP(intern_table_deinit) struct intern_table numbers = {0};
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		const char *name = history_context(&queries->profile->history, entry)->thread_name;
		const uint64_t key[] = {(uintptr_t)name, entry->stack};
		const uint32_t number = intern_value(&numbers, key, sizeof key);
		if (number == list->rows.count)
			ARRAY_PUSH(&list->rows,
				   (struct stack_row){.thread_name = name, .stack = entry->stack});
		weight_add(&list->rows.items[number].weight, weight_of(entry));
	}
}

void stack_list_deinit(struct stack_list *list)
{
	ARRAY_FREE(&list->rows);
}
