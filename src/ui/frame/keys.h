/* The keys that work in every view, and lookups over those and a view's own. The footer, the help
 * and the KEYS section of ptop(1) are all made from these bindings. */
#pragma once

#include "ui/view.h"

extern const struct binding COMMON_KEYS[];

/* A view's bindings override the common ones. Each returns 0 if there is none. */
unsigned keys_action(const struct view *view, uint32_t key);
uint32_t keys_for_action(const struct view *view, unsigned action);
uint32_t keys_for_tab(view_list *views, const struct view *view);

struct label keys_name(uint32_t key);
/* The keys of a binding, with those of the following bindings that share its help. */
struct label keys_name_all(view_list *views, const struct binding *binding);
