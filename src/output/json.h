/* Writes JSON as it goes. It is valid whatever bytes a name holds, and has null for what is not
 * known. Each call adds a member to the open object, or with a NULL key an element to an array. */
#pragma once

#include "core/table/table.h"
#include "output/stream.h"

struct json {
	struct stream *stream;
	size_t depth;
	bool has_items; /* The open object or array has one, so the next needs a comma. */
};

/* These open and close the document's one object, whose first member is "schema". */
struct json json_start(struct stream *stream);
void json_finish(struct json *json);

/* The bracket is '{' or '[' to open, and '}' or ']' to close. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_value(struct json *json, const char *key, struct cell_value value);

/* An array with an object for each row, or null if the table is `unknown`. */
void json_table(struct json *json, const char *key, struct table table);

/* The table's one row as an object. */
void json_object(struct json *json, const char *key, struct table table);
