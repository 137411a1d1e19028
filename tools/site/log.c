#include "site/log.h"

#include <stdio.h>

char *
fruit_hide_secrets (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autoptr (GRegex) address = g_regex_new ("(\\w://)(?:.*@)?([^\\s/?#&;]*)\\S*", 0, 0, NULL);

  return g_regex_replace (address, valid, -1, 0, "\\1\\2", 0, NULL);
}

void
fruit_log (const char *source, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *line = fruit_hide_secrets (text);
  fprintf (stderr, "%s%s%s\n", source ? source : "", source ? ": " : "", line);
}
