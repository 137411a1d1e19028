/* Gradients against finite differences, and the forward pass against the engines. tests/reference
 * checks the operations that PyTorch's network has against it too. */
#include <math.h>
#include <string.h>

#include "base/cpu.h"
#include "engine/engine.h"
#include "support/support.h"
#include "train/backprop.h"

#define BATCH 5

/* Every operation, with planes that are not full, a map that is read twice, the image read by more
 * than a convolution, wide kernels, and maps both tall enough for Winograd and not. */
static const char every_block[] =
    "layers:\n"
    "- {name: a, op: conv, channels: 5, kernel: 3, activation: silu}\n"
    "- {name: b, op: attention, from: [a, image], sam: true}\n"
    "- {name: c, op: conv, channels: 19, kernel: 6, stride: 2, activation: leaky}\n"
    "- {name: d, op: residual, layers: 2}\n"
    "- {name: e, op: mbconv, channels: 7, layers: 2, kernel: 5, stride: 2, expansion: 3}\n"
    "- {name: f, op: transition, channels: 16, pool: average, preact: true}\n"
    "- {name: g, op: dense, layers: 2, growth: 16}\n"
    "- {name: h, op: spp, channels: 9, pools: [3, 5]}\n"
    "- {name: i, op: head, anchors: [[8, 8], [9, 9], [10, 10]]}\n"
    "- {name: j, op: upsample, from: g}\n"
    "- {name: k, op: transition, channels: 8, from: [j, e]}\n"
    "- {name: l, op: head, anchors: [[8, 8]]}\n"
    "- {name: unused, op: conv, channels: 8}\n";

typedef struct {
  FruitWeights *weights;
  FruitBackprop *backprop;
  int side;
} Bench;

static void
bench_clear (Bench *self)
{
  fruit_backprop_free (self->backprop);
  fruit_weights_free (self->weights);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Bench, bench_clear)

static guint8
pixel_value (int image, int x, int y, int channel)
{
  return (guint8) (128 + 70 * sin (x / 5.0 + channel + y / 3.0 * image) +
                   50 * sin (x * y + channel * image));
}

static Bench
bench_new (const FruitModel *model, int side, int threads)
{
  Bench self = { fruit_weights_new (model->graph, 1), .side = side };
  g_autofree float *rgb = g_new (float, (gsize) 3 * side);

  g_assert_cmpfloat (fruit_weights_adopt (self.weights, model, (const char *[]){ "a", "b", NULL }),
                     ==, 1);
  self.backprop = fruit_backprop_new (self.weights, BATCH, side, side, threads, NULL);
  for (int row = 0; row < BATCH * side; row++) {
    for (int i = 0; i < 3 * side; i++)
      rgb[i] = pixel_value (row / side, i % side, row % side, i / side) / 255.0f;
    fruit_backprop_set_row (self.backprop, row / side, row % side,
                            (const float *[]){ rgb, rgb + side, rgb + side + side });
  }
  return self;
}

static int
count_cells (const Bench *bench, const FruitNode *node)
{
  return bench->weights->graph->window ? 1 : fruit_node_side (node, bench->side);
}

/* A fixed random mix of the heads' values, whose gradients it leaves for a backward pass. */
static double
run_forward (const Bench *bench)
{
  const FruitGraph *graph = bench->weights->graph;
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  double loss = 0;

  fruit_backprop_forward (bench->backprop);
  for (const FruitHead *head = graph->heads; head < graph->heads + graph->n_heads; head++) {
    const FruitNode *node = &graph->nodes[head->node];
    const int cells = count_cells (bench, node);

    for (int i = 0; i < BATCH * cells * cells * node->channels; i++) {
      const FruitSpot spot = { head->node, i % BATCH, i / BATCH % cells,
                               i / BATCH / cells % cells };
      const int channel = i / BATCH / cells / cells;
      const float weight = (float) g_rand_double_range (random, -1, 1);

      *fruit_backprop_gradient (bench->backprop, spot, channel) += weight;
      loss += (double) weight * fruit_backprop_get (bench->backprop, spot, channel);
    }
  }
  return loss;
}

/* The loss's slope as the values move along `direction`. */
static double
measure_slope (const Bench *bench, float *values, const float *direction, gsize size, float nudge)
{
  g_autofree float *original = g_memdup2 (values, size * sizeof *values);
  double slope = 0;

  for (int sign = -1; sign <= 1; sign += 2) {
    for (gsize i = 0; i < size; i++)
      values[i] = original[i] + sign * nudge * direction[i];
    slope += sign * run_forward (bench) / (2 * nudge);
  }
  memcpy (values, original, size * sizeof *values);
  return slope;
}

/* Along the gradient itself, and along a random direction, which finds any part that is missing. */
static void
check_param (const Bench *bench, int index, const float *gradients, GRand *random)
{
  const FruitParam *param = &bench->weights->graph->params[index];
  g_autofree float *direction = g_new (float, param->size);
  double norm = 0;

  gradients += bench->weights->offsets[index];
  for (gsize i = 0; i < param->size; i++)
    norm = hypot (norm, gradients[i]);
  for (int is_random = 0; is_random < 2; is_random++) {
    double expected = 0;

    for (gsize i = 0; i < param->size; i++) {
      direction[i] =
          (float) (is_random ? (g_rand_boolean (random) ? 1 : -1) / sqrt ((double) param->size)
                             : gradients[i] / (norm + 1e-9));
      expected += (double) direction[i] * gradients[i];
    }

    /* A long nudge crosses the kinks of ReLUs and pools, and a short one drowns in rounding. */
    const double tolerance = 0.02 * norm + 0.02;
    double found = INFINITY;
    for (int i = 0; i < 5 && !(fabs (found - expected) < tolerance); i++)
      found = measure_slope (bench, bench->weights->values + bench->weights->offsets[index],
                             direction, param->size, ldexpf (2e-3f, -i));
    if (!(fabs (found - expected) < tolerance))
      g_error ("%s: a slope of %g, where its gradient of size %g gives %g", param->name, found,
               norm, expected);
  }
}

static void
check_gradients (const FruitModel *model, int side, gboolean is_frozen)
{
  g_auto (Bench) bench = bench_new (model, side, 2);
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  if (is_frozen)
    fruit_backprop_freeze_norms (bench.backprop);
  /* Twice, so that anything left from one step would spoil the next. */
  run_forward (&bench);
  fruit_backprop_backward (bench.backprop, 1);
  run_forward (&bench);

  g_autofree float *gradients =
      g_memdup2 (fruit_backprop_backward (bench.backprop, 1), bench.weights->size * sizeof (float));
  for (int i = 0; i < model->graph->n_params; i++) {
    if (!strstr (model->graph->params[i].name, "running"))
      check_param (&bench, i, gradients, random);
  }
}

static void
test_finite_differences (gconstpointer data)
{
  const FruitIsa isa = GPOINTER_TO_INT (data);

  if (!fruit_isa_is_supported (isa)) {
    g_test_skip ("this CPU lacks it");
    return;
  }
  g_setenv ("FRUITDET_ISA", fruit_isa_name (isa), TRUE);

  g_autoptr (FruitModel) model = test_model_new (every_block);
  check_gradients (model, 32, isa == FRUIT_ISA_GENERIC);
  g_unsetenv ("FRUITDET_ISA");
}

static void
test_stages_finite_differences (void)
{
  g_autofree char *config = test_read_config ("cascade");
  g_autoptr (FruitModel) cascade = test_model_new (config);

  for (int i = 0; i < cascade->stages->n_stages; i++)
    check_gradients (cascade->stage_models[i], cascade->stage_models[i]->graph->window, FALSE);
}

/* The engine takes the images side by side, if they are windows, and otherwise the first alone. */
static void
check_against_engine (FruitModel *model, int side, FruitPrecision precision)
{
  const int n_images = model->graph->window ? BATCH : 1;
  g_auto (Bench) bench = bench_new (model, side, 1);
  g_autoptr (FruitEngine) engine = fruit_engine_new (model, precision, 1, n_images * side, side);

  for (int i = 0; i < 4 * engine->width * side; i++) {
    const int x = i / 4 % engine->width, y = i / 4 / engine->width;

    engine->input[y * engine->input_stride + (gsize) 4 * x + i % 4] =
        pixel_value (x / side, x % side, y, i % 4);
  }
  fruit_engine_run (engine, NULL);
  fruit_backprop_freeze_norms (bench.backprop);
  fruit_backprop_forward (bench.backprop);

  const FruitHead *head = &model->graph->heads[model->graph->n_heads - 1];
  const FruitMap *map = &engine->heads[model->graph->n_heads - 1];
  const int cells = count_cells (&bench, &model->graph->nodes[head->node]);
  for (int i = 0; i < n_images * cells * cells; i++) {
    const FruitSpot spot = { head->node, i / cells / cells, i % cells, i / cells % cells };

    for (int c = 0; c < model->graph->nodes[head->node].channels; c++)
      g_assert_cmpfloat_with_epsilon (
          fruit_backprop_get (bench.backprop, spot, c),
          *fruit_map_at (map, spot.image * map->width / n_images + spot.x, spot.y, c), 1e-3);
  }
}

static void
test_forward_matches_engines (void)
{
  g_autofree char *config = test_read_config ("cascade");
  g_autoptr (FruitModel) model = test_model_new (every_block), cascade = test_model_new (config);

  check_against_engine (model, 64, FRUIT_PRECISION_AUTO);
  for (int i = 0; i < 2 * cascade->stages->n_stages; i++)
    check_against_engine (cascade->stage_models[i / 2], cascade->stage_models[i / 2]->graph->window,
                          i % 2 ? FRUIT_PRECISION_FP32 : FRUIT_PRECISION_PORTABLE);
}

static void
test_threads_change_nothing (void)
{
  g_autoptr (FruitModel) model = test_model_new (every_block);
  g_auto (Bench) alone = bench_new (model, 64, 1), shared = bench_new (model, 64, 3);
  const gsize size = alone.weights->size * sizeof (float);

  g_assert_cmpfloat (run_forward (&alone), ==, run_forward (&shared));
  g_assert_cmpmem (fruit_backprop_backward (alone.backprop, 1), size,
                   fruit_backprop_backward (shared.backprop, 1), size);
}

static void
test_a_batch_beyond_the_memory_is_refused (void)
{
  g_autoptr (FruitModel) model = fruit_model_open (NULL, NULL);
  g_autoptr (FruitWeights) weights = fruit_weights_new (model->graph, 0);
  g_autoptr (GError) error = NULL;

  g_assert_null (fruit_backprop_new (weights, 4096, 2048, 2048, 1, &error));
  assert_error_says (error, "GB in this network");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (FruitIsa isa = 0; isa < FRUIT_N_ISAS; isa++) {
    g_autofree char *path =
        g_strconcat ("/backprop/finite-differences/", fruit_isa_name (isa), NULL);

    /* It has the same kernels for floats as AVX2. */
    if (isa != FRUIT_ISA_AVX_VNNI)
      g_test_add_data_func (path, GINT_TO_POINTER (isa), test_finite_differences);
  }
  g_test_add_func ("/backprop/finite-differences/cascade", test_stages_finite_differences);
  g_test_add_func ("/backprop/forward-matches-engines", test_forward_matches_engines);
  g_test_add_func ("/backprop/threads-change-nothing", test_threads_change_nothing);
  g_test_add_func ("/backprop/a-batch-beyond-the-memory-is-refused",
                   test_a_batch_beyond_the_memory_is_refused);
  return g_test_run ();
}
