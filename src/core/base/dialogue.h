/* Output and questions for a task that takes a while, on a plain terminal or in a pane. */
#pragma once

#include <stdbool.h>

struct dialogue {
	/* Shows a paragraph, under a heading unless that is "". The text is not yet safe to print.
	 */
	void (*say)(struct dialogue *dialogue, const char *heading, const char *text);
	/* Waits for a yes or a no. */
	bool (*ask)(struct dialogue *dialogue, const char *question);
	/* True once the user wants the work to stop. */
	bool (*cancelled)(struct dialogue *dialogue);
};
