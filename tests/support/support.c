#include "support/support.h"

#include <math.h>

#include "base/box.h"
#include "scene/orchard.h"

static float
random_value (GRand *random, const FruitParam *param)
{
  if (param->n_dims == 4)
    return (float) (g_rand_double_range (random, -2, 2) /
                    sqrt ((double) param->size / param->dims[0]));
  if (g_str_has_suffix (param->name, "norm.weight") || g_str_has_suffix (param->name, "var"))
    return (float) g_rand_double_range (random, 0.6, 1.4);
  return (float) g_rand_double_range (random, -0.3, 0.3);
}

static void
write_params (FruitSafetensorsWriter *file, const FruitGraph *graph, GRand *random)
{
  for (const FruitParam *param = graph->params; param < graph->params + graph->n_params; param++) {
    g_autofree float *values = g_new (float, param->size);

    for (gsize i = 0; i < param->size; i++)
      values[i] = random_value (random, param);
    fruit_safetensors_write_tensor (file, param, values, FALSE);
  }
}

GBytes *
test_model_file (const char *config)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (FruitYaml) yaml = fruit_yaml_parse (config, "test", &error);
  const gboolean is_cascade = fruit_config_is_cascade (yaml);
  g_autoptr (FruitGraph) graph = is_cascade ? NULL : fruit_graph_from_config (yaml, 2, &error);
  g_autoptr (FruitStages) stages = is_cascade ? fruit_stages_from_config (yaml, &error) : NULL;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  FruitSafetensorsWriter *file = fruit_safetensors_writer_new ();

  g_assert_no_error (error);
  g_assert (graph || stages);
  fruit_safetensors_write_metadata (file, "format", FRUIT_MODEL_FORMAT);
  fruit_safetensors_write_metadata (file, "classes", is_cascade ? "[\"a\"]" : "[\"a\",\"b\"]");
  fruit_safetensors_write_metadata (file, "config", config);
  if (is_cascade)
    fruit_safetensors_write_metadata (file, "kind", "cascade");
  for (int i = 0; i < (stages ? stages->n_stages : 1); i++)
    write_params (file, stages ? stages->stages[i].graph : graph, random);
  return fruit_safetensors_writer_finish (file);
}

FruitModel *
test_model_new (const char *config)
{
  g_autoptr (GBytes) file = test_model_file (config);
  g_autoptr (GError) error = NULL;
  FruitModel *model = fruit_model_from_bytes (file, "test", &error);

  g_assert_no_error (error);
  return model;
}

char *
test_read_config (const char *name)
{
  g_autofree char *path =
      g_strdup_printf ("%s/configs/networks/%s.yaml", g_getenv ("FRUITDET_SOURCE"), name);
  char *text;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return text;
}

TestScene
test_scene_new (guint32 seed, double density, int width, int height)
{
  g_autoptr (FruitOrchard) orchard = fruit_orchard_new (seed, density);
  const FruitDetections *truth =
      fruit_orchard_shoot (orchard, &(FruitShot){ .light = 1 }, width, height);
  const TestScene self = {
    { FRUIT_FORMAT_BGRX,
      width,
      height,
      { g_malloc0_n (height, 4 * (gsize) width) },
      { 4 * width } },
    g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (FruitObject)), truth->objects,
                         truth->n_objects),
  };

  fruit_orchard_draw (orchard, &self.frame);
  return self;
}

void
test_scene_clear (TestScene *self)
{
  g_free (self->frame.planes[0]);
  g_array_unref (self->truth);
}

FruitFrame
test_crop (const FruitFrame *frame, int x, int y, int width, int height)
{
  return (FruitFrame){ frame->format,
                       width,
                       height,
                       { frame->planes[0] + (gssize) y * frame->strides[0] + (gssize) 4 * x },
                       { frame->strides[0] } };
}

guint
test_count_overlapping (const FruitDetections *detections, const FruitBox *box, float iou)
{
  guint n = 0;

  for (guint i = 0; i < detections->n_objects; i++)
    n += fruit_box_iou (&detections->objects[i].box, box) >= iou;
  return n;
}
