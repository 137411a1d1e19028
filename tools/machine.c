#include "machine.h"

#include <glib.h>

static char *
find_field (const char *text, const char *name)
{
  g_autofree char *pattern = g_strdup_printf ("^%s\\s*: *(.+)$", name);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return text && g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

char *
fruit_machine_describe (void)
{
  g_autofree char *text = NULL;

  g_file_get_contents ("/proc/cpuinfo", &text, NULL, NULL);

  /* Virtual machines give many generations one name; Arm boards have only the last field. */
  g_autofree char *name = find_field (text, "model name"),
                  *family = find_field (text, "cpu family"), *model = find_field (text, "model"),
                  *board = find_field (text, "Model");
  if (name && family && model)
    return g_strdup_printf ("%s (family %s, model %s)", name, family, model);
  return g_strdup (board ? board : name ? name : "unknown");
}
