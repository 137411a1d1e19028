#include "report/csv.h"

#include <string.h>

void
fruit_csv_append_text (GString *csv, const char *text)
{
  /* Where the comma is the decimal mark, spreadsheets split at semicolons. */
  const char *quote = strpbrk (text, ",;\"\t\r\n") ? "\"" : "";

  g_string_append (csv, quote);
  if (*text && strchr ("=+-@\t\r", *text))
    g_string_append_c (csv, '\'');
  for (const char *c = text; *c; c++) {
    if (*c == '"')
      g_string_append_c (csv, '"');
    g_string_append_c (csv, *c);
  }
  g_string_append (csv, quote);
}
