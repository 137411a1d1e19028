/* Reading the files that users name. Errors start with the path. */
#pragma once

#include <glib.h>

/* The whole of a regular file of at most `limit` bytes. */
GBytes *fruit_file_read (const char *path, gsize limit, GError **error);

/* The same as UTF-8 text without a byte order mark, and with every line ending as "\n". */
char *fruit_file_read_text (const char *path, gsize limit, GError **error);
