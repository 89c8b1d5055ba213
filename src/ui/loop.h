/* Joins the screens to the terminal and the clock. It sleeps whenever nothing is due. */
#pragma once

#include "ui/terminal/terminal.h"
#include "ui/ui.h"

/* Runs until the user quits. `worker` is the one that the ui was made with, or NULL. */
bool loop_run(struct ui *ui, struct worker *worker, struct terminal *terminal, struct error *error);
