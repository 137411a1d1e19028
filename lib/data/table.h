/* Text files of rows of numbers, as programs, people and spreadsheets save them. */
#pragma once

#include <glib.h>

#define FRUIT_TABLE_MAX_COLUMNS 4096

/* Its errors get the file and the line in front. */
typedef gboolean (*FruitRowFunc) (const double *numbers, int n, gpointer data, GError **error);

/* Skips empty rows, comments, and a title or header above the first row. */
gboolean fruit_table_read (const char *path, FruitRowFunc func, gpointer data, GError **error);

/* Is given the cells of each line above the first row, until it takes one for the header by saying
 * how many of them count. Any further columns may hold text, and are left out of the rows. */
typedef guint (*FruitHeaderFunc) (char **cells, gpointer data);

gboolean fruit_table_read_with_header (const char *path, FruitHeaderFunc read_header,
                                       FruitRowFunc func, gpointer data, GError **error);

/* Takes the next line off a list of names, without its blanks and quotes. It is empty for a
 * comment, and `rest` is NULL after the last. */
const char *fruit_table_take_name (char **rest);
