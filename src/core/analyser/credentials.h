/* A probe that reads the user and groups of a live target's processes, and adds a USER record for
 * each file that a user runs. Those rights limit which files the code may name: see users.h. */
#pragma once

#include "core/analyser/analyser.h"

struct probe *credentials_probe_new(void);
