#include "data/writer.h"

#include "base/box.h"
#include "base/json.h"

#define DECIMALS 6

char *
fruit_yolo_format_rows (const GArray *labels)
{
  GString *rows = g_string_new (NULL);

  for (guint i = 0; i < labels->len; i++) {
    const FruitLabel *label = &g_array_index (labels, FruitLabel, i);
    const FruitPoint centre = fruit_box_centre (&label->box);
    const float numbers[] = { centre.x, centre.y, label->box.width, label->box.height };

    g_string_append_printf (rows, "%d", label->class);
    for (guint k = 0; k < G_N_ELEMENTS (numbers); k++)
      fruit_json_append_number (g_string_append_c (rows, ' '), numbers[k], DECIMALS);
    g_string_append_c (rows, '\n');
  }
  return g_string_free (rows, FALSE);
}

char *
fruit_yolo_format_hidden (const GArray *labels)
{
  GString *rows = g_string_new (NULL);

  for (guint i = 0; i < labels->len; i++) {
    fruit_json_append_number (rows, g_array_index (labels, FruitLabel, i).hidden, DECIMALS);
    g_string_append_c (rows, '\n');
  }
  return g_string_free (rows, FALSE);
}

/* A JSON string is also a YAML string. The note is no key, since CVAT takes those for splits. */
char *
fruit_yolo_format_config (const GPtrArray *classes, const char *train, const char *val,
                          const char *note)
{
  GString *config = g_string_new (NULL);
  g_autofree char *line = g_strdelimit (g_utf8_make_valid (note, -1), "\r\n", ' ');

  g_string_append_printf (config, "# %s\ntrain: ", line);
  fruit_json_append_string (config, train);
  if (val)
    fruit_json_append_string (g_string_append (config, "\nval: "), val);
  g_string_append (config, "\nnames:\n");
  for (guint i = 0; i < classes->len; i++) {
    g_string_append_printf (config, "  %u: ", i);
    fruit_json_append_string (config, classes->pdata[i]);
    g_string_append_c (config, '\n');
  }
  return g_string_free (config, FALSE);
}
