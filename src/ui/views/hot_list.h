/* A short list of functions with bars, for the panes of Timeline and Threads. */
#pragma once

#include "core/query/stacks/hottest.h"
#include "ui/widgets/widgets.h"

/* Fills the area, in two columns if it is wide. */
void draw_hottest(struct area area, const struct hottest *hottest);
