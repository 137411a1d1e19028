/* labels DATASET [SPLIT]: prints what is read as JSON, for the tests. Without a split, it prints a
 * line for each one that training gets. */
#include <stdio.h>

#include "base/json.h"
#include "data/dataset.h"

static void
append_label (GString *json, const FruitDataset *dataset, const FruitLabel *label)
{
  const float numbers[] = { label->box.x, label->box.y, label->box.width, label->box.height,
                            label->hidden };

  fruit_json_append_string (g_string_append_c (json, '['), dataset->classes[label->class]);
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    fruit_json_append_number (g_string_append_c (json, ','), numbers[i], 4);
  g_string_append_c (json, ']');
}

static void
print (const FruitDataset *dataset)
{
  g_autoptr (GString) json = g_string_new ("{\"classes\":[");

  for (int i = 0; i < dataset->n_classes; i++)
    fruit_json_append_string (g_string_append (json, i ? "," : ""), dataset->classes[i]);
  g_string_append_printf (json, "],\"unlabelled\":%u,\"pictures\":{", dataset->n_unlabelled);
  for (guint i = 0; i < dataset->samples->len; i++) {
    const FruitSample *sample = fruit_dataset_get (dataset, i);

    fruit_json_append_string (g_string_append (json, i ? "," : ""), sample->path);
    g_string_append (json, ":[");
    for (guint k = 0; k < sample->labels->len; k++)
      append_label (g_string_append (json, k ? "," : ""), dataset,
                    &g_array_index (sample->labels, FruitLabel, k));
    g_string_append_c (json, ']');
  }
  printf ("%s}}\n", json->str);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (FruitDataset) first = NULL, second = NULL;

  if (argc > 2)
    first = fruit_dataset_open (argv[1], argv[2], &error);
  else
    fruit_dataset_open_for_training (argv[1], &first, &second, &error);
  if (error)
    (void) fprintf (stderr, "%s\n", error->message);
  if (first)
    print (first);
  if (second)
    print (second);
  return error != NULL;
}
