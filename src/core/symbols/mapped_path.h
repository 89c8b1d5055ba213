/* What the path in an MMAP record or in /proc/PID/maps says about the mapping. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether no file is behind it. */
bool mapped_path_is_anonymous(const char *path);

/* The length without " (deleted)". */
size_t mapped_path_length(const char *path);
