#include "output/json.h"

#include <math.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/base/units.h"

static json_object *put(json_object *parent, const char *key, json_object *value)
{
	if (key)
		json_object_object_add(parent, key, value);
	else
		json_object_array_add(parent, value);
	return value;
}

void json_put_null(json_object *parent, const char *key)
{
	put(parent, key, NULL);
}

void json_put_bool(json_object *parent, const char *key, bool value)
{
	put(parent, key, json_object_new_boolean(value));
}

void json_put_text(json_object *parent, const char *key, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, text ? text : "", false);
	put(parent, key, text ? json_object_new_string(buffer_text(&safe)) : NULL);
}

void json_put_count(json_object *parent, const char *key, uint64_t count)
{
	put(parent, key, count == UNKNOWN ? NULL : json_object_new_uint64(count));
}

void json_put_id(json_object *parent, const char *key, int64_t id)
{
	put(parent, key, id < 0 ? NULL : json_object_new_int64(id));
}

void json_put_real(json_object *parent, const char *key, double value)
{
	char digits[32];
	snprintf(digits, sizeof digits, "%.6g", value);
	put(parent, key, isfinite(value) ? json_object_new_double_s(value, digits) : NULL);
}

json_object *json_put_object(json_object *parent, const char *key)
{
	return put(parent, key, json_object_new_object());
}

json_object *json_put_array(json_object *parent, const char *key)
{
	return put(parent, key, json_object_new_array());
}

void json_finish(json_object *root, struct buffer *out)
{
	const int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	buffer_append_text(out, json_object_to_json_string_ext(root, style));
	buffer_append_text(out, "\n");
	json_object_put(root);
}
