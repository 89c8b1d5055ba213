/* A probe that finds out why a live sample was on a small page, and adds a BACKING record. It adds
 * few: only for a place that the profile cannot explain yet, or whose settings have changed. */
#pragma once

#include "core/analyser/analyser.h"

struct probe *evidence_probe_new(void);
