#include "train/weights.h"

#include <math.h>
#include <string.h>

#define FIRST_SLOPE 0.25f

/* A new head says little, and that nearly every cell is empty. */
#define HEAD_GAIN 0.1f
#define EMPTY_LOGIT (-5)

static float *
values_of (const FruitWeights *self, const FruitNode *node, int index)
{
  return self->values + fruit_weights_offset (self, node, index);
}

static void
fill (float *values, gsize n, float value)
{
  for (gsize i = 0; i < n; i++)
    values[i] = value;
}

static void
draw_filters (FruitWeights *self, const FruitNode *node, GRand *random)
{
  const gsize size = self->graph->params[node->first_param].size;
  /* Without norms, He's scale is what keeps the signal alive from layer to layer. */
  const double bound = sqrt ((self->graph->window ? 6.0 : 1.0) * node->channels / (double) size);
  float *filters = values_of (self, node, 0);

  for (gsize i = 0; i < size; i++)
    filters[i] = (float) g_rand_double_range (random, -bound, bound);
}

static void
quieten_head (FruitWeights *self, const FruitHead *head)
{
  const FruitNode *node = &self->graph->nodes[head->node];

  for (gsize i = 0; i < self->graph->params[node->first_param].size; i++)
    values_of (self, node, 0)[i] *= HEAD_GAIN;
  for (int anchor = 0; anchor < head->n_anchors; anchor++)
    values_of (self, node, 1)[anchor * node->channels / head->n_anchors + FRUIT_FIELD_OBJECTNESS] =
        EMPTY_LOGIT;
}

FruitWeights *
fruit_weights_new (const FruitGraph *graph, guint32 seed)
{
  FruitWeights *self = g_new (FruitWeights, 1);
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  *self = (FruitWeights){ graph, g_new (gsize, graph->n_params) };
  for (int i = 0; i < graph->n_params; self->size += graph->params[i++].size)
    self->offsets[i] = self->size;
  self->values = g_new0 (float, self->size);

  for (const FruitNode *node = graph->nodes; node < graph->nodes + graph->n_nodes; node++) {
    if (node->op == FRUIT_OP_CONV || node->op == FRUIT_OP_DEPTHWISE) {
      draw_filters (self, node, random);
    } else if (node->op == FRUIT_OP_NORM) {
      fill (values_of (self, node, 0), node->channels, 1);
      fill (values_of (self, node, 3), node->channels, 1);
    } else if (node->n_params > 0) {
      fill (values_of (self, node, 0), node->channels, FIRST_SLOPE);
    }
  }
  for (int i = 0; i < graph->n_heads; i++)
    quieten_head (self, &graph->heads[i]);
  return self;
}

void
fruit_weights_free (FruitWeights *self)
{
  g_free (self->offsets);
  g_free (self->values);
  g_free (self);
}

static gboolean
names_classes (const FruitGraph *graph, int param)
{
  for (const FruitHead *head = graph->heads; head < graph->heads + graph->n_heads; head++) {
    const FruitNode *node = &graph->nodes[head->node];

    if (param >= node->first_param && param < node->first_param + node->n_params)
      return head->n_anchors > 0;
  }
  return FALSE;
}

/* The model's output channel that means the same as this one, or -1. */
static int
find_head_channel (const FruitModel *model, const char *const *classes, int channel)
{
  const int n_fields = FRUIT_FIELD_CLASSES + (int) g_strv_length ((GStrv) classes);
  int field = channel % n_fields;

  if (field >= FRUIT_FIELD_CLASSES) {
    const int class = fruit_model_find_class (model, classes[field - FRUIT_FIELD_CLASSES]);

    if (class < 0)
      return -1;
    field = FRUIT_FIELD_CLASSES + class;
  }
  return channel / n_fields * (FRUIT_FIELD_CLASSES + model->n_classes) + field;
}

/* Returns how many values it took. */
static gsize
adopt_param (FruitWeights *self, int index, const FruitModel *model, int source,
             const char *const *classes)
{
  const FruitParam *own = &self->graph->params[index], *theirs = &model->graph->params[source];
  const gboolean is_head = names_classes (self->graph, index);
  const gsize row = own->size / own->dims[0];
  gsize n_taken = 0;

  if (memcmp (own->dims + is_head, theirs->dims + is_head, (4 - is_head) * sizeof (int)) != 0)
    return 0;
  for (int channel = 0; channel < own->dims[0]; channel++) {
    const int from = is_head ? find_head_channel (model, classes, channel) : channel;

    if (from < 0 || from >= theirs->dims[0])
      continue;
    memcpy (self->values + self->offsets[index] + channel * row, model->params[source] + from * row,
            row * sizeof (float));
    n_taken += row;
  }
  return n_taken;
}

double
fruit_weights_adopt (FruitWeights *self, const FruitModel *model, const char *const *classes)
{
  gsize n_taken = 0;

  for (int i = 0; i < self->graph->n_params; i++) {
    for (int source = 0; source < model->graph->n_params; source++) {
      if (g_str_equal (self->graph->params[i].name, model->graph->params[source].name))
        n_taken += adopt_param (self, i, model, source, classes);
    }
  }
  return (double) n_taken / (double) self->size;
}

void
fruit_weights_write (const FruitWeights *self, FruitSafetensorsWriter *file)
{
  for (int i = 0; i < self->graph->n_params; i++) {
    const FruitParam *param = &self->graph->params[i];

    fruit_safetensors_write_tensor (file, param, self->values + self->offsets[i],
                                    param->n_dims == 4);
  }
}
