/* Building JSON that is valid for any bytes, and null for what is not known.
 * Each adds a member to an object, or with a NULL key an element to an array. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/base/buffer.h"

void json_put_null(json_object *parent, const char *key);
void json_put_bool(json_object *parent, const char *key, bool value);
void json_put_text(json_object *parent, const char *key, const char *text); /* NULL is null. */
void json_put_count(json_object *parent, const char *key, uint64_t count);  /* UNKNOWN is null. */
void json_put_id(json_object *parent, const char *key, int64_t id);     /* A negative is null. */
void json_put_real(json_object *parent, const char *key, double value); /* NAN is null. */
json_object *json_put_object(json_object *parent, const char *key);
json_object *json_put_array(json_object *parent, const char *key);

/* Appends the document and frees it. */
void json_finish(json_object *root, struct buffer *out);
