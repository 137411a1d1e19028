#include "engine/portable.h"

#include <cblas.h>
#include <string.h>

#include "base/numbers.h"
#include "base/pool.h"

typedef struct {
  FruitEngine parent;
  float **maps;     /* per node, [row][column][channel] */
  int *last_reader; /* per node; a map is freed once that node has run */
  int node;         /* being run */
  FruitNodeObserver observer;
  gpointer observer_data;
} Portable;

static int
width_of (const Portable *self, int node)
{
  return self->parent.width / self->parent.model->graph->nodes[node].reduction;
}

static int
height_of (const Portable *self, int node)
{
  return self->parent.height / self->parent.model->graph->nodes[node].reduction;
}

/* NULL outside the map. */
static float *
pixel_at (const Portable *self, int node, int x, int y)
{
  const gsize channels = self->parent.model->graph->nodes[node].channels;

  if (x < 0 || y < 0 || x >= width_of (self, node) || y >= height_of (self, node))
    return NULL;
  return self->maps[node] + ((gsize) y * width_of (self, node) + x) * channels;
}

/* The input under position `tap` of the window for output pixel (x, y). */
static const float *
window_at (const Portable *self, const FruitNode *node, int x, int y, int tap)
{
  const int padding = (node->kernel - 1) / 2;

  return pixel_at (self, node->inputs[0], x * node->stride - padding + tap % node->kernel,
                   y * node->stride - padding + tap / node->kernel);
}

static void
convolve_row (const Portable *self, const FruitNode *node, int y)
{
  const FruitModel *model = self->parent.model;
  const float *bias = fruit_model_get_param (model, node, 1);
  const int width = width_of (self, self->node), n_taps = node->kernel * node->kernel;
  const int in_channels = model->graph->nodes[node->inputs[0]].channels,
            depth = in_channels * n_taps;
  g_autofree float *patches = g_new0 (float, (gsize) width *depth);
  float *out = pixel_at (self, self->node, 0, y);

  for (int x = 0; x < width; x++) {
    for (int tap = 0; tap < n_taps; tap++) {
      const float *in = window_at (self, node, x, y, tap);

      for (int c = 0; in && c < in_channels; c++)
        patches[(gsize) x * depth + (gsize) c * n_taps + tap] = in[c];
    }
    if (bias)
      memcpy (out + (gsize) x * node->channels, bias, node->channels * sizeof *bias);
  }
  cblas_sgemm (CblasRowMajor, CblasNoTrans, CblasTrans, width, node->channels, depth, 1, patches,
               depth, fruit_model_get_param (model, node, 0), depth, bias ? 1 : 0, out,
               node->channels);
}

static void
normalise_row (const Portable *self, const FruitNode *node, int y)
{
  const gsize size = (gsize) width_of (self, self->node) * node->channels;
  const float *in = pixel_at (self, node->inputs[0], 0, y);
  float *out = pixel_at (self, self->node, 0, y);

  for (int c = 0; c < node->channels; c++) {
    float gain, offset;

    fruit_model_get_norm (self->parent.model, node, c, &gain, &offset);
    for (gsize i = c; i < size; i += node->channels)
      out[i] = in[i] * gain + offset;
  }
}

static void
compute_pixel (const Portable *self, const FruitNode *node, int x, int y)
{
  const FruitNode *nodes = self->parent.model->graph->nodes;
  float *out = pixel_at (self, self->node, x, y);

  switch (node->op) {
  case FRUIT_OP_INPUT:
    for (int c = 0; c < node->channels; c++)
      out[c] = self->parent.input[y * self->parent.input_stride + 4 * (gsize) x + c] / 255.0f;
    break;
  case FRUIT_OP_RELU: {
    const float *in = pixel_at (self, node->inputs[0], x, y);

    for (int c = 0; c < node->channels; c++)
      out[c] = MAX (in[c], 0);
    break;
  }
  case FRUIT_OP_GATE: {
    const float *in = pixel_at (self, node->inputs[0], x, y);
    const float *gate = pixel_at (self, node->inputs[1], x, y);

    for (int c = 0; c < node->channels; c++)
      out[c] = in[c] + fruit_sigmoid (gate[c]) * in[c];
    break;
  }
  case FRUIT_OP_MAX_POOL:
    for (int c = 0; c < node->channels; c++)
      out[c] = -INFINITY;
    for (int tap = 0; tap < node->kernel * node->kernel; tap++) {
      const float *in = window_at (self, node, x, y, tap);

      for (int c = 0; in && c < node->channels; c++)
        out[c] = MAX (out[c], in[c]);
    }
    break;
  case FRUIT_OP_UPSAMPLE:
    memcpy (out, pixel_at (self, node->inputs[0], x / 2, y / 2), node->channels * sizeof *out);
    break;
  case FRUIT_OP_CONCAT:
    for (int i = 0; i < node->n_inputs; out += nodes[node->inputs[i++]].channels)
      memcpy (out, pixel_at (self, node->inputs[i], x, y),
              nodes[node->inputs[i]].channels * sizeof *out);
    break;
  default:
    g_assert_not_reached ();
  }
}

static void
compute_rows (gpointer data, int task)
{
  const Portable *self = data;
  const FruitNode *node = &self->parent.model->graph->nodes[self->node];
  const int height = height_of (self, self->node), threads = self->parent.threads;

  for (int y = height * task / threads; y < height * (task + 1) / threads; y++) {
    if (node->op == FRUIT_OP_CONV) {
      convolve_row (self, node, y);
    } else if (node->op == FRUIT_OP_NORM) {
      normalise_row (self, node, y);
    } else {
      for (int x = 0; x < width_of (self, self->node); x++)
        compute_pixel (self, node, x, y);
    }
  }
}

static void
portable_run (FruitEngine *engine, GArray *times)
{
  Portable *self = (Portable *) engine;
  const FruitGraph *graph = engine->model->graph;

  for (int i = 0; i < graph->n_nodes; i++) {
    const FruitNode *node = &graph->nodes[i];
    const gsize n_pixels = (gsize) width_of (self, i) * height_of (self, i);
    const double start = fruit_engine_now ();

    self->node = i;
    self->maps[i] = g_renew (float, self->maps[i], n_pixels * node->channels);
    fruit_pool_run (engine->threads, compute_rows, self);
    if (self->observer)
      self->observer (i, self->maps[i], n_pixels, self->observer_data);
    for (int k = 0; k < node->n_inputs; k++) {
      if (self->last_reader[node->inputs[k]] == i)
        g_clear_pointer (&self->maps[node->inputs[k]], g_free);
    }
    if (times) {
      const FruitLayerTime time = { node->name, "portable", FALSE,
                                    fruit_node_count_macs (graph, node, engine->width,
                                                           engine->height),
                                    (fruit_engine_now () - start) * engine->threads };

      g_array_append_val (times, time);
    }
  }

  for (int i = 0; i < graph->n_heads; i++) {
    const int node = graph->heads[i].node;
    const gsize channels = graph->nodes[node].channels;

    engine->heads[i] = (FruitMap){ self->maps[node],
                                   width_of (self, node),
                                   height_of (self, node),
                                   width_of (self, node) * channels,
                                   channels,
                                   16 };
  }
}

static void
portable_free (FruitEngine *engine)
{
  Portable *self = (Portable *) engine;

  for (int i = 0; i < engine->model->graph->n_nodes; i++)
    g_free (self->maps[i]);
  g_free (self->maps);
  g_free (self->last_reader);
  g_free (engine->input);
  g_free (self);
}

FruitEngine *
fruit_portable_engine_new (const FruitEngine *common)
{
  static const FruitEngineClass class = { portable_run, portable_free };
  const FruitGraph *graph = common->model->graph;
  Portable *self = g_new0 (Portable, 1);

  self->parent = *common;
  self->parent.class = &class;
  self->parent.input_stride = 4 * (gsize) common->width;
  self->parent.input = g_malloc0_n (common->height, self->parent.input_stride);
  self->maps = g_new0 (float *, graph->n_nodes);
  self->last_reader = g_new0 (int, graph->n_nodes);
  for (int i = 0; i < graph->n_nodes; i++) {
    for (int k = 0; k < graph->nodes[i].n_inputs; k++)
      self->last_reader[graph->nodes[i].inputs[k]] = i;
  }
  for (int i = 0; i < graph->n_heads; i++)
    self->last_reader[graph->heads[i].node] = graph->n_nodes;

  openblas_set_num_threads (1); /* the work is split above it */
  return &self->parent;
}

void
fruit_portable_engine_observe (FruitEngine *engine, FruitNodeObserver observer, gpointer data)
{
  Portable *self = (Portable *) engine;

  self->observer = observer;
  self->observer_data = data;
}
