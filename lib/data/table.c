#include "data/table.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/numbers.h"

#define MAX_TABLE_SIZE (1 << 30)
#define SEPARATORS ",; \t"

/* Where something else already parts the numbers, a comma within one is its decimal mark. */
static gboolean
has_decimal_commas (const char *line)
{
  if (strchr (line, '.'))
    return FALSE;
  for (const char *c = line + 1; *c; c++) {
    if (*c == ';' ||
        (g_ascii_isspace (*c) && g_ascii_isdigit (c[-1]) && g_ascii_isdigit (c[strspn (c, " \t")])))
      return TRUE;
  }
  return FALSE;
}

/* NULL if the numbers can be told apart and will land in their columns. */
static const char *
find_ambiguity (const char *line)
{
  if (strchr (line, ';') && strchr (line, ',') && strchr (line, '.'))
    return "has both '.' and ',' in its numbers; save it without thousands separators";
  if (strstr (line, ",,") || strstr (line, ";;") || strchr (",;", *line))
    return "has an empty cell";
  return NULL;
}

/* Spreadsheets pad short rows with separators. */
static char *
trim (char *line)
{
  char *end = strchr (g_strchug (g_strdelimit (line, "\"", ' ')), '\0');

  while (end > line && strchr (SEPARATORS, end[-1]))
    *--end = '\0';
  return line;
}

/* A row of data with a fault in it still has most of its numbers; a heading has hardly any. */
static gboolean
is_heading (const char *line)
{
  g_auto (GStrv) fields = g_strsplit_set (line, SEPARATORS, -1);
  int n_numbers = 0;

  for (char **field = fields; *field; field++)
    n_numbers += fruit_parse_numbers (*field, NULL, 0) == 1;
  return n_numbers < 3;
}

/* Whether the line is the header. `n_kept` is then how many columns count, if not all. */
static gboolean
offer_header (const char *line, FruitHeaderFunc read_header, gpointer data, guint *n_kept)
{
  g_auto (GStrv) parts = g_strsplit_set (line, "#" SEPARATORS, -1);
  g_autoptr (GPtrArray) cells = g_ptr_array_new ();

  for (char **part = parts; *part; part++) {
    if (**part)
      g_ptr_array_add (cells, *part);
  }
  g_ptr_array_add (cells, NULL);

  const guint n_counted = read_header ((char **) cells->pdata, data);
  *n_kept = n_counted < cells->len - 1 ? n_counted : 0;
  return n_counted > 0;
}

static void
keep_cells (char *line, guint n_cells)
{
  for (guint i = 0; i < n_cells; i++) {
    line += strspn (line, SEPARATORS);
    line += strcspn (line, SEPARATORS);
  }
  *line = '\0';
}

gboolean
fruit_table_read_with_header (const char *path, FruitHeaderFunc read_header, FruitRowFunc func,
                              gpointer data, GError **error)
{
  g_autofree char *text = fruit_file_read_text (path, MAX_TABLE_SIZE, error);
  g_autofree double *numbers = g_new (double, FRUIT_TABLE_MAX_COLUMNS);
  gboolean has_rows = FALSE, has_heading = FALSE, has_header = FALSE;
  guint n_kept = 0;
  char *rest = text;

  for (int number = 1; rest; number++) {
    char *line = trim (strsep (&rest, "\n"));

    if (read_header && *line && !has_rows && !has_header && is_heading (line))
      has_header = offer_header (line, read_header, data, &n_kept);
    if (!*line || *line == '#')
      continue;
    if (has_decimal_commas (line))
      g_strdelimit (line, ",", '.');
    if (n_kept > 0)
      keep_cells (line, n_kept);

    const int n = fruit_parse_numbers (line, numbers, FRUIT_TABLE_MAX_COLUMNS);
    if (n < 0 && !has_rows && is_heading (line)) {
      has_heading = TRUE;
      continue;
    }
    if (n < 0 || n > FRUIT_TABLE_MAX_COLUMNS)
      return fruit_fail (error, FORMAT, "%s:%d: '%.60s' is not a row of up to %d numbers", path,
                         number, line, FRUIT_TABLE_MAX_COLUMNS);
    const char *ambiguity = find_ambiguity (line);
    if (ambiguity)
      return fruit_fail (error, FORMAT, "%s:%d: '%.60s' %s", path, number, line, ambiguity);
    if (!func (numbers, n, data, error)) {
      g_prefix_error (error, "%s:%d: ", path, number);
      return FALSE;
    }
    has_rows = TRUE;
  }
  if (has_heading && !has_rows && !has_header)
    return fruit_fail (error, FORMAT, "%s: holds text, but no row of numbers", path);
  return text != NULL;
}

gboolean
fruit_table_read (const char *path, FruitRowFunc func, gpointer data, GError **error)
{
  return fruit_table_read_with_header (path, NULL, func, data, error);
}

const char *
fruit_table_take_name (char **rest)
{
  const char *line = trim (strsep (rest, "\n"));

  return *line == '#' ? "" : line;
}
