#include "train/backprop.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/pool.h"
#include "train/layers/strips.h"

/* Sums are taken shard by shard, so the same number of shards gives the same last bits. */
#define MIN_SHARDS 4

struct FruitBackprop {
  FruitWeights *weights;
  int batch, threads, n_shards, n_layers;
  FruitShard *shards;
  FruitLayer *layers; /* per node */
  GPtrArray *blocks;
  float *gradients;

  /* The work in hand. */
  int first, last; /* layers */
  float scale;
  FruitImageFunc visit;
  gpointer visit_data;
};

static const FruitLayerClass *
class_of (const FruitGraph *graph, const FruitNode *node)
{
  static const FruitLayerClass nothing;
  static const FruitLayerClass *const classes[] = {
    [FRUIT_OP_INPUT] = &nothing,
    [FRUIT_OP_CONV] = &fruit_conv_layer,
    [FRUIT_OP_DEPTHWISE] = &fruit_filter_layer,
    [FRUIT_OP_NORM] = &fruit_norm_layer,
    [FRUIT_OP_LEAKY_RELU] = &fruit_leak_layer,
    [FRUIT_OP_SILU] = &fruit_gate_layer,
    [FRUIT_OP_GATE] = &fruit_gate_layer,
    [FRUIT_OP_MASK] = &fruit_gate_layer,
    [FRUIT_OP_ADD] = &fruit_add_layer,
    [FRUIT_OP_MAX_POOL] = &fruit_max_pool_layer,
    [FRUIT_OP_MEAN_POOL] = &fruit_filter_layer,
    [FRUIT_OP_GLOBAL_POOL] = &fruit_resample_layer,
    [FRUIT_OP_UPSAMPLE] = &fruit_resample_layer,
    [FRUIT_OP_CONCAT] = &fruit_join_layer,
  };

  return fruit_node_is_view (graph, node) ? &nothing : classes[node->op];
}

/* Images are dealt to the shards in turn, so the first shard is the longest. */
static int
count_images (const FruitBackprop *self, int shard)
{
  return (self->batch - shard + self->n_shards - 1) / self->n_shards;
}

static void
init_layer (FruitBackprop *self, int index)
{
  const FruitGraph *graph = self->weights->graph;
  const FruitNode *node = &graph->nodes[index];
  FruitLayer *layer = &self->layers[index];

  *layer = (FruitLayer){ class_of (graph, node),
                         graph,
                         node,
                         index,
                         self->batch,
                         self->n_shards,
                         .is_in_place = fruit_node_is_in_place (graph, node) };
  for (int i = 0; i < node->n_params; i++) {
    layer->params[i] = self->weights->values + fruit_weights_offset (self->weights, node, i);
    layer->gradients[i] = self->gradients + fruit_weights_offset (self->weights, node, i);
  }
  if (layer->class->init)
    layer->class->init (layer, &self->shards[0]);
  layer->sums = fruit_layer_allocate (self->n_shards * layer->n_sums * sizeof (float));
}

static gboolean
check_memory (const FruitGraph *graph, int batch, int width, int height, GError **error)
{
  const double available = (double) sysconf (_SC_PHYS_PAGES) * (double) sysconf (_SC_PAGESIZE);
  double needed = 0;

  for (const FruitNode *node = graph->nodes; node < graph->nodes + graph->n_nodes; node++) {
    if (!fruit_node_is_view (graph, node))
      needed += 2.0 * sizeof (float) * batch * MAX (node->channels, LANES) *
                fruit_node_side (node, width) * fruit_node_side (node, height);
  }
  return needed < available || fruit_fail (error, LIMIT,
                                           "a batch of %d pictures of %dx%d needs %.1f GB in this "
                                           "network, and the machine has %.1f",
                                           batch, width, height, needed / 1e9, available / 1e9);
}

FruitBackprop *
fruit_backprop_new (FruitWeights *weights, int batch, int width, int height, int threads,
                    GError **error)
{
  if (!check_memory (weights->graph, batch, width, height, error))
    return NULL;

  FruitBackprop *self = g_new (FruitBackprop, 1);
  gsize scratch_bytes = 0;

  *self = (FruitBackprop){
    .weights = weights,
    .batch = batch,
    .threads = threads,
    .n_shards = MIN (batch, MAX (threads, MIN_SHARDS)),
    .n_layers = weights->graph->n_nodes,
    .layers = g_new (FruitLayer, weights->graph->n_nodes),
    .blocks = g_ptr_array_new_with_free_func (g_free),
    .gradients = g_new0 (float, weights->size),
  };
  self->shards = g_new (FruitShard, self->n_shards);
  for (int i = 0; i < self->n_shards; i++)
    self->shards[i] = (FruitShard){ i, fruit_strips_new (weights->graph, count_images (self, i),
                                                         width, height, self->blocks) };
  for (int i = 0; i < self->n_layers; i++) {
    init_layer (self, i);
    scratch_bytes = MAX (scratch_bytes, self->layers[i].scratch_bytes);
  }
  for (int i = 0; i < self->n_shards; i++)
    self->shards[i].scratch = fruit_layer_allocate (scratch_bytes);
  return self;
}

void
fruit_backprop_free (FruitBackprop *self)
{
  for (int i = 0; i < self->n_layers; i++) {
    g_aligned_free (self->layers[i].state);
    g_aligned_free (self->layers[i].sums);
  }
  for (int i = 0; i < self->n_shards; i++)
    g_aligned_free (self->shards[i].scratch);
  g_ptr_array_unref (self->blocks);
  g_free (self->shards);
  g_free (self->layers);
  g_free (self->gradients);
  g_free (self);
}

void
fruit_backprop_freeze_norms (FruitBackprop *self)
{
  for (int i = 0; i < self->n_layers; i++)
    self->layers[i].is_frozen = TRUE;
}

static void
visit_image (gpointer data, int shard)
{
  const FruitBackprop *self = data;

  for (int image = shard; image < self->batch; image += self->n_shards)
    self->visit (self->visit_data, image);
}

void
fruit_backprop_visit (FruitBackprop *self, FruitImageFunc func, gpointer data)
{
  self->visit = func;
  self->visit_data = data;
  fruit_pool_share (self->threads, self->n_shards, visit_image, self);
}

/* Returns the spot's strip, and sets its place in each sheet. */
static const FruitStrip *
locate (const FruitBackprop *self, FruitSpot spot, gssize *at)
{
  const FruitStrip *strip = &self->shards[spot.image % self->n_shards].strips[spot.node];

  *at = fruit_strip_at (strip, spot.image / self->n_shards, spot.x, spot.y);
  return strip;
}

void
fruit_backprop_set_row (FruitBackprop *self, int image, int y, const float *const rgb[3])
{
  gssize at;
  const FruitStrip *strip = locate (self, (FruitSpot){ 0, image, 0, y }, &at);
  float *pixel = strip->sheets[0]->values + at;

  for (int x = 0; x < strip->width; x++, pixel += strip->pixel) {
    for (int c = 0; c < 3; c++)
      pixel[c] = rgb[c][x];
  }
}

float
fruit_backprop_get (const FruitBackprop *self, FruitSpot spot, int channel)
{
  gssize at;
  const FruitStrip *strip = locate (self, spot, &at);

  return strip->sheets[channel / LANES]->values[at + channel % LANES];
}

FRUIT_VECTORISED static void
find_peaks (const FruitStrip *strip, const float *values, float peaks[LANES])
{
  for (int y = 0; y < strip->height; y++) {
    for (int x = 0; x < strip->width; x++) {
      FOR_LANES (c)
        peaks[c] = MAX (peaks[c], values[fruit_strip_at (strip, 0, x, y) + c]);
    }
  }
}

void
fruit_backprop_find_peaks (const FruitBackprop *self, int node, int image, float *peaks)
{
  const int channels = self->weights->graph->nodes[node].channels;
  gssize at;
  const FruitStrip *strip = locate (self, (FruitSpot){ node, image }, &at);

  for (int first = 0; first < channels; first += LANES) {
    float lanes[LANES] = { 0 };

    find_peaks (strip, strip->sheets[first / LANES]->values + at, lanes);
    memcpy (peaks + first, lanes, MIN (channels - first, LANES) * sizeof *peaks);
  }
}

/* Gradients are cleared just before their first use, which brings them into the cache for it. */
static float *
open_sheet (const FruitStrip *strip, int index, gboolean clears)
{
  FruitSheet *sheet = strip->sheets[index];

  if (!sheet->has_gradients && clears)
    memset (sheet->gradients, 0, strip->height * strip->row * sizeof (float));
  sheet->has_gradients = TRUE;
  return sheet->gradients;
}

static void
open_strip (const FruitStrip *strip, gboolean clears)
{
  for (int i = 0; i < strip->n_sheets; i++)
    open_sheet (strip, i, clears);
}

float *
fruit_backprop_gradient (FruitBackprop *self, FruitSpot spot, int channel)
{
  gssize at;
  const FruitStrip *strip = locate (self, spot, &at);

  return open_sheet (strip, channel / LANES, TRUE) + at + channel % LANES;
}

static void
prepare_layer (gpointer data, int index)
{
  FruitLayer *layer = &((FruitBackprop *) data)->layers[index];

  if (layer->class->prepare)
    layer->class->prepare (layer);
}

/* From `first` up to `last`, which it only measures. */
static void
run_forward (gpointer data, int index)
{
  const FruitBackprop *self = data;
  const FruitShard *shard = &self->shards[index];

  for (int i = self->first; i < self->last; i++) {
    FruitLayer *layer = &self->layers[i];

    if (layer->class->forward)
      layer->class->forward (layer, shard);
    for (int sheet = 0; sheet < shard->strips[i].n_sheets; sheet++)
      shard->strips[i].sheets[sheet]->has_gradients = FALSE;
  }
  if (self->last < self->n_layers)
    self->layers[self->last].class->measure (&self->layers[self->last], shard);
}

void
fruit_backprop_forward (FruitBackprop *self)
{
  fruit_pool_share (self->threads, self->n_layers, prepare_layer, self);
  for (self->first = 0; self->first < self->n_layers; self->first = self->last) {
    self->last = self->first + 1;
    while (self->last < self->n_layers && !self->layers[self->last].class->measure)
      self->last++;
    fruit_pool_share (self->threads, self->n_shards, run_forward, self);
  }
}

static void
run_layer_backward (FruitLayer *layer, const FruitShard *shard)
{
  if (!layer->class->backward)
    return;
  open_strip (fruit_layer_output (layer, shard), TRUE);
  for (int i = 0; i < layer->node->n_inputs; i++) {
    const FruitStrip *input = fruit_layer_input (layer, shard, i);

    open_strip (input, !layer->is_in_place && input->pixel == LANES);
  }
  if (!layer->class->measure_gradients)
    memset (fruit_layer_sums (layer, shard->index), 0, layer->n_sums * sizeof (float));
  layer->class->backward (layer, shard);
}

/* From `first` down to `last`, which it only measures. */
static void
run_backward (gpointer data, int index)
{
  const FruitBackprop *self = data;
  const FruitShard *shard = &self->shards[index];
  FruitLayer *last = &self->layers[self->last];

  for (int i = self->first; i > self->last; i--)
    run_layer_backward (&self->layers[i], shard);
  if (last->class->measure_gradients) {
    open_strip (fruit_layer_output (last, shard), TRUE);
    last->class->measure_gradients (last, shard);
  }
}

void
fruit_backprop_backward_to (FruitBackprop *self, int node)
{
  for (self->first = self->n_layers; self->first > node; self->first = self->last) {
    self->last = self->first - 1;
    while (self->last > node && !self->layers[self->last].class->measure_gradients)
      self->last--;
    self->first = MIN (self->first, self->n_layers - 1);
    fruit_pool_share (self->threads, self->n_shards, run_backward, self);
  }
}

FRUIT_VECTORISED static void
finish_layer (gpointer data, int index)
{
  const FruitBackprop *self = data;
  FruitLayer *layer = &self->layers[index];
  float *total = layer->sums;

  for (int shard = 1; shard < self->n_shards; shard++) {
    const float *sums = fruit_layer_sums (layer, shard);

    for (gsize i = 0; i < layer->n_sums; i++)
      total[i] += sums[i];
  }
  for (gsize i = 0; i < layer->n_sums; i++)
    total[i] *= self->scale;
  if (layer->class->finish)
    layer->class->finish (layer, total);
}

const float *
fruit_backprop_backward (FruitBackprop *self, float scale)
{
  fruit_backprop_backward_to (self, 0);
  self->scale = scale;
  fruit_pool_share (self->threads, self->n_layers, finish_layer, self);
  return self->gradients;
}
