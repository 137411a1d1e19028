/* gradients MODEL BATCH SIDE STEPS: for the checks against PyTorch. Reads floats: for each image
 * its planes of red, green and blue, its blacked-out heads as bits, its number of boxes, and each
 * as class, left, top, width and height. Writes a .safetensors file of the first step's gradients
 * and loss, and under "after." the weights once that batch has been learnt STEPS times. */
#include <stdio.h>
#include <stdlib.h>

#include "train/loss.h"
#include "train/optimizer.h"

#define RATE 0.01f
#define DECAY 0.05f

static void
read_floats (float *values, gsize n)
{
  g_assert_cmpuint (fread (values, sizeof *values, n, stdin), ==, n);
}

static GArray *
read_image (FruitBackprop *backprop, int image, gsize side, guint32 *blacked_out)
{
  GArray *targets = g_array_new (FALSE, FALSE, sizeof (FruitTarget));
  g_autofree float *planes = g_new (float, 3 * side * side);
  float header[2], row[5];

  read_floats (planes, 3 * side * side);
  for (gsize y = 0; y < side; y++)
    fruit_backprop_set_row (backprop, image, (int) y,
                            (const float *[]){ planes + y * side, planes + (side + y) * side,
                                               planes + (2 * side + y) * side });
  read_floats (header, 2);
  *blacked_out = (guint32) header[0];
  for (int i = 0; i < (int) header[1]; i++) {
    read_floats (row, 5);
    g_array_append_vals (targets,
                         &(FruitTarget){ { row[1], row[2], row[3], row[4] }, (int) row[0] }, 1);
  }
  return targets;
}

static void
write_all (FruitSafetensorsWriter *file, const char *prefix, const FruitWeights *weights,
           const float *values)
{
  for (int i = 0; i < weights->graph->n_params; i++) {
    FruitParam param = weights->graph->params[i];
    g_autofree char *name = g_strconcat (prefix, param.name, NULL);

    param.name = name;
    fruit_safetensors_write_tensor (file, &param, values + weights->offsets[i], FALSE);
  }
}

int
main (int argc, char **argv)
{
  g_assert_cmpint (argc, ==, 5);

  const int batch = (int) strtol (argv[2], NULL, 10), side = (int) strtol (argv[3], NULL, 10);
  g_autoptr (FruitModel) model = fruit_model_open (argv[1], NULL);
  g_autoptr (FruitWeights) weights = fruit_weights_new (model->graph, 0);
  g_autoptr (FruitBackprop) backprop = fruit_backprop_new (weights, batch, side, side, 2, NULL);
  g_autoptr (FruitOptimizer) optimizer = fruit_optimizer_new (weights, TRUE, DECAY, 2);
  g_autoptr (GPtrArray) targets = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autofree guint32 *blacked_out = g_new (guint32, batch);
  FruitSafetensorsWriter *file = fruit_safetensors_writer_new ();

  fruit_weights_adopt (weights, model, fruit_model_get_classes (model));
  for (int image = 0; image < batch; image++)
    g_ptr_array_add (targets, read_image (backprop, image, side, &blacked_out[image]));
  for (int step = 0; step < strtol (argv[4], NULL, 10); step++) {
    FruitLoss loss = { 0 };

    fruit_backprop_forward (backprop);
    for (int image = 0; image < batch; image++)
      fruit_loss_add_image (&loss, backprop, model->graph, image, side, targets->pdata[image],
                            blacked_out[image]);

    const float *gradients =
        fruit_backprop_backward (backprop, (float) (1 / fruit_loss_weight (&loss)));
    if (step == 0) {
      write_all (file, "", weights, gradients);
      fruit_safetensors_write_tensor (file, &(FruitParam){ "loss", .size = 1 },
                                      &(float){ (float) (loss.sum / fruit_loss_weight (&loss)) },
                                      FALSE);
    }
    fruit_optimizer_step (optimizer, gradients, step, RATE);
  }
  write_all (file, "after.", weights, weights->values);

  g_autoptr (GBytes) bytes = fruit_safetensors_writer_finish (file);
  return fwrite (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), 1, stdout) != 1;
}
