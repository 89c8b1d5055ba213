/* The rows at the top: the target and its event, how far to trust the samples, and the focus. */
#pragma once

#include "ui/frame/focus.h"

int header_rows(const struct ui_status *status, const struct focus *focus);
void header_draw(const struct ui_status *status, const struct focus *focus, struct area area);
