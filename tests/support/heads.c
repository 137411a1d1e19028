/* heads MODEL PRECISION WIDTH HEIGHT: reads RGBx bytes, and writes the heads' raw maps as floats in
 * [channel][row][column] order, for the checks against PyTorch and ONNX. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/engine.h"

static void
write_map (const FruitMap *map, int channels)
{
  for (int c = 0; c < channels; c++) {
    for (int i = 0; i < map->width * map->height; i++)
      fwrite (fruit_map_at (map, i % map->width, i / map->width, c), sizeof (float), 1, stdout);
  }
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  FruitPrecision precision = FRUIT_PRECISION_PORTABLE;

  g_assert_cmpint (argc, ==, 5);
  while (precision > 0 && !g_str_equal (fruit_precision_name (precision), argv[2]))
    precision--;

  g_autoptr (FruitModel) model = fruit_model_open (argv[1], &error);
  g_assert_no_error (error);

  g_autoptr (FruitEngine) engine = fruit_engine_new (
      model, precision, 2, (int) strtol (argv[3], NULL, 10), (int) strtol (argv[4], NULL, 10));
  for (int y = 0; y < engine->height; y++)
    g_assert_cmpuint (fread (engine->input + y * engine->input_stride, 4, engine->width, stdin), ==,
                      engine->width);
  fruit_engine_run (engine, NULL);
  for (int i = 0; i < model->graph->n_heads; i++)
    write_map (&engine->heads[i], model->graph->nodes[model->graph->heads[i].node].channels);
  return 0;
}
