/* Text files of rows of numbers, as programs, people and spreadsheets save them. */
#pragma once

#include <glib.h>

#define FRUIT_TABLE_MAX_COLUMNS 4096

/* Its errors get the file and the line in front. */
typedef gboolean (*FruitRowFunc) (const double *numbers, int n, gpointer data, GError **error);

/* Skips empty rows, comments, and a title or header above the first row. */
gboolean fruit_table_read (const char *path, FruitRowFunc func, gpointer data, GError **error);
