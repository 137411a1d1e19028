/* The tuned engine against the portable one. tests/reference checks both against PyTorch. */
#include <math.h>

#include "base/cpu.h"
#include "engine/engine.h"
#include "support/support.h"

/* Everything that the shipped configs leave out: planes that are not full, the image as any input,
 * bytes joined to floats, signed pools, wide and even kernels, and a head that is read again. */
static const char awkward[] =
    "layers:\n"
    "- {name: a, op: conv, channels: 5, kernel: 3}\n"
    "- {name: b, op: attention, from: [a, image]}\n"
    "- {name: c, op: conv, channels: 19, kernel: 6, stride: 2}\n"
    "- {name: d, op: conv, channels: 7, kernel: 7, stride: 2, from: image, preact: true}\n"
    "- {name: e, op: transition, channels: 20, attention: false, preact: true, from: [c, d]}\n"
    "- {name: f, op: spp, channels: 9, pools: [5, 13]}\n"
    "- {name: g, op: dense, layers: 2, growth: 6, bottleneck: 17}\n"
    "- {name: h, op: head, anchors: [[8, 8], [9, 9], [10, 10]]}\n"
    "- {name: i, op: conv, channels: 33, kernel: 5, stride: 4, from: [g, h]}\n"
    "- {name: j, op: attention}\n"
    "- {name: k, op: upsample}\n"
    "- {name: l, op: conv, channels: 8, kernel: 3, activation: leaky}\n"
    "- {name: m, op: head, anchors: [[8, 8]]}\n"
    "- {name: unused, op: conv, channels: 8}\n";

static FruitEngine *
run_on_noise (FruitModel *model, FruitPrecision precision, int threads, int width, int height)
{
  FruitEngine *engine = fruit_engine_new (model, precision, threads, width, height);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  /* Twice, so that anything left from one frame would spoil the next. */
  for (int run = 0; run < 2; run++) {
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < 4 * width; x++)
        engine->input[y * engine->input_stride + x] =
            (guint8) (128 + 70 * sin (x / 37.0 + x % 4 + y / 11.0 + run) +
                      g_rand_int_range (random, 0, 40));
    }
    if (run == 1 || precision != FRUIT_PRECISION_PORTABLE)
      fruit_engine_run (engine, NULL);
  }
  return engine;
}

typedef struct {
  double largest, relative; /* the latter of root mean squares */
} Difference;

static Difference
compare (const FruitEngine *a, const FruitEngine *b)
{
  const FruitGraph *graph = a->model->graph;
  double largest = 0, squares = 0, signal = 0;

  for (int head = 0; head < graph->n_heads; head++) {
    const FruitMap *map = &a->heads[head];

    for (int i = 0; i < map->width * map->height; i++) {
      for (int c = 0; c < graph->nodes[graph->heads[head].node].channels; c++) {
        const double wanted = *fruit_map_at (map, i % map->width, i / map->width, c);
        const double miss =
            fabs (*fruit_map_at (&b->heads[head], i % map->width, i / map->width, c) - wanted);

        g_assert_true (isfinite (miss));
        largest = MAX (largest, miss);
        squares += miss * miss;
        signal += wanted * wanted;
      }
    }
  }
  return (Difference){ largest, sqrt (squares / signal) };
}

static void
check_model (FruitModel *model, int width, int height)
{
  g_autoptr (FruitEngine) portable =
      run_on_noise (model, FRUIT_PRECISION_PORTABLE, 2, width, height);

  for (FruitPrecision precision = FRUIT_PRECISION_INT8; precision <= FRUIT_PRECISION_FP32;
       precision++) {
    g_autoptr (FruitEngine) alone = run_on_noise (model, precision, 1, width, height);
    g_autoptr (FruitEngine) shared = run_on_noise (model, precision, 3, width, height);

    if (precision == FRUIT_PRECISION_FP32)
      g_assert_cmpfloat (compare (portable, alone).largest, <, 1e-3);
    else
      g_assert_cmpfloat (compare (portable, alone).relative, <, 0.08);
    g_assert_cmpfloat (compare (alone, shared).largest, ==, 0);
  }
}

static void
test_tuned_matches_portable (gconstpointer data)
{
  const FruitIsa isa = GPOINTER_TO_INT (data);

  if (!fruit_isa_is_supported (isa)) {
    g_test_skip ("this CPU lacks it");
    return;
  }
  g_setenv ("FRUITDET_ISA", fruit_isa_name (isa), TRUE);
  g_assert_cmpint (fruit_isa_choose (), ==, isa);

  g_autofree char *paper_config = test_read_config ("paper");
  g_autoptr (FruitModel) shipped = fruit_model_open (NULL, NULL), odd = test_model_new (awkward),
                         paper = test_model_new (paper_config);

  check_model (shipped, 32, 32);
  check_model (shipped, 224, 160);
  check_model (odd, 32, 96);
  check_model (odd, 160, 64);
  check_model (paper, 96, 64);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (FruitIsa isa = 0; isa < FRUIT_N_ISAS; isa++) {
    g_autofree char *path =
        g_strconcat ("/engine/tuned-matches-portable/", fruit_isa_name (isa), NULL);

    g_test_add_data_func (path, GINT_TO_POINTER (isa), test_tuned_matches_portable);
  }
  return g_test_run ();
}
