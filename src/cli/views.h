/* The registered views, for the screens and for reports. */
#pragma once

#include "ui/view.h"

/* A view_list. */
const struct view *views_screen(size_t index);
