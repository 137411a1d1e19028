#include "train/anchors.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "image/picture.h"
#include "model/graph.h"

#define MAX_PICTURES 200
#define ROUNDS 30
#define PLAIN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_."

static int
compare_areas (gconstpointer a, gconstpointer b)
{
  return (fruit_box_area (a) > fruit_box_area (b)) - (fruit_box_area (a) < fruit_box_area (b));
}

/* Boxes at the origin, smallest first. */
static GArray *
collect_sizes (const FruitDataset *data, int input_size, GError **error)
{
  g_autoptr (GArray) sizes = g_array_new (FALSE, FALSE, sizeof (FruitBox));
  const guint step = data->samples->len / MAX_PICTURES + 1;

  for (guint i = 0; i < data->samples->len; i += sizes->len ? step : 1) {
    const FruitSample *sample = fruit_dataset_get (data, i);

    if (sample->labels->len == 0)
      continue;

    g_autoptr (GdkPixbuf) picture = fruit_picture_load_within (sample->path, input_size, error);
    if (!picture)
      return NULL;
    for (guint k = 0; k < sample->labels->len; k++) {
      FruitBox box =
          fruit_box_scale (&g_array_index (sample->labels, FruitLabel, k).box,
                           gdk_pixbuf_get_width (picture), gdk_pixbuf_get_height (picture));

      box.x = box.y = 0;
      g_array_append_val (sizes, box);
    }
  }
  g_array_sort (sizes, compare_areas);
  return g_steal_pointer (&sizes);
}

/* Smallest first. They start evenly spread through the sizes, so no chance is involved. */
static FruitBox *
cluster (const GArray *sizes, int k)
{
  const FruitBox *all = (const FruitBox *) sizes->data;
  FruitBox *means = g_new0 (FruitBox, k);

  for (int i = 0; i < k; i++)
    means[i] = all[(guint64) sizes->len * (2 * i + 1) / 2 / k];
  for (int round = 0; round < ROUNDS; round++) {
    g_autofree FruitBox *sums = g_new0 (FruitBox, k);
    g_autofree guint *counts = g_new0 (guint, k);

    for (const FruitBox *box = all; box < all + sizes->len; box++) {
      int best = 0;

      for (int i = 1; i < k; i++)
        best = fruit_box_iou (box, &means[i]) > fruit_box_iou (box, &means[best]) ? i : best;
      sums[best].width += box->width;
      sums[best].height += box->height;
      counts[best]++;
    }
    for (int i = 0; i < k; i++)
      means[i] =
          counts[i] ? fruit_box_scale (&sums[i], 1.0f / counts[i], 1.0f / counts[i]) : means[i];
  }
  qsort (means, k, sizeof *means, compare_areas);
  return means;
}

/* How many anchors are finer than this head's. */
static int
count_anchors_before (const FruitGraph *graph, const FruitHead *head)
{
  const int stride = head ? graph->nodes[head->node].reduction : G_MAXINT;
  int n = 0;

  for (const FruitHead *other = graph->heads; other < graph->heads + graph->n_heads; other++) {
    const int other_stride = graph->nodes[other->node].reduction;

    n += other_stride < stride || (other_stride == stride && other < head) ? other->n_anchors : 0;
  }
  return n;
}

/* Other than anchors, a valid layer holds only words and lists of them. */
static void
write_value (GString *text, const FruitYaml *value)
{
  if (!value->text) {
    for (guint i = 0; i < value->length; i++)
      write_value (g_string_append (text, i ? ", " : "["), value->items[i]);
    g_string_append_c (text, ']');
  } else if (value->text[strspn (value->text, PLAIN_CHARACTERS)] == '\0') {
    g_string_append (text, value->text);
  } else {
    fruit_json_append_string (text, value->text);
  }
}

static void
write_anchors (GString *text, const FruitBox *anchors, int n)
{
  for (int i = 0; i < n; i++)
    g_string_append_printf (text, "%s[%.0f, %.0f]", i ? ", " : "[", MAX (anchors[i].width, 1),
                            MAX (anchors[i].height, 1));
  g_string_append_c (text, ']');
}

char *
fruit_anchors_fit (const char *config, const FruitDataset *data, int input_size, GError **error)
{
  g_autoptr (GArray) sizes = collect_sizes (data, input_size, error);

  if (!sizes)
    return NULL;

  g_autoptr (FruitYaml) yaml = fruit_yaml_parse (config, "config", NULL);
  g_autoptr (FruitGraph) graph = fruit_graph_from_config (yaml, 1, NULL);
  g_autofree FruitBox *anchors = cluster (sizes, count_anchors_before (graph, NULL));
  const FruitYaml *layers = fruit_yaml_get (yaml, "layers");
  const FruitHead *head = graph->heads;
  GString *text = g_string_new ("layers:\n");

  for (guint i = 0; i < layers->length; i++) {
    const FruitYaml *layer = layers->items[i];

    for (guint k = 0; k < layer->length; k++) {
      g_string_append_printf (text, "%s%s: ", k ? ", " : "  - {", layer->keys[k]->text);
      if (layer->items[k] == fruit_yaml_get (layer, "anchors")) {
        write_anchors (text, anchors + count_anchors_before (graph, head), head->n_anchors);
        head++;
      } else {
        write_value (text, layer->items[k]);
      }
    }
    g_string_append (text, "}\n");
  }
  return g_string_free (text, FALSE);
}
