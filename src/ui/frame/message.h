/* The message above the footer, which stays until the next key. */
#pragma once

#include "ui/widgets/canvas.h"

/* All zeroes is no message. */
struct message {
	unsigned style;
	char text[1024];
};

PRINTF_LIKE(3) void message_set(struct message *message, unsigned style, const char *format, ...);

/* Covers as many rows at the bottom of `body` as it needs. */
void message_draw(const struct message *message, struct area body);
