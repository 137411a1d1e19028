#include "model/graph.h"

FruitGraph *
fruit_graph_new (int window)
{
  FruitGraph *self = g_new0 (FruitGraph, 1);

  self->window = window;
  self->nodes = g_new (FruitNode, 1);
  self->nodes[self->n_nodes++] = (FruitNode){ .op = FRUIT_OP_INPUT,
                                              .name = g_strdup ("image"),
                                              .channels = 3,
                                              .reduction = 1,
                                              .extent = window };
  return self;
}

void
fruit_graph_free (FruitGraph *self)
{
  for (int i = 0; i < self->n_nodes; i++) {
    g_free (self->nodes[i].name);
    g_free (self->nodes[i].inputs);
  }
  for (int i = 0; i < self->n_params; i++)
    g_free (self->params[i].name);
  g_free (self->nodes);
  g_free (self->params);
  g_free (self->heads);
  g_free (self);
}

int
fruit_graph_add (FruitGraph *self, FruitOp op, const char *name, const int *inputs, int n_inputs)
{
  const FruitNode *first = &self->nodes[inputs[0]];
  FruitNode node = {
    .op = op,
    .name = g_strdup (name),
    .n_inputs = n_inputs,
    .inputs = g_memdup2 (inputs, n_inputs * sizeof *inputs),
    .channels = first->channels,
    .reduction = first->reduction,
    .kernel = 1,
    .stride = 1,
    .extent = first->extent,
    .first_param = self->n_params,
  };

  if (op == FRUIT_OP_UPSAMPLE)
    node.reduction /= 2;
  else if (op == FRUIT_OP_GLOBAL_POOL)
    node.reduction = FRUIT_WHOLE_MAP;
  for (int i = 0; i < n_inputs; i++) {
    FruitNode *input = &self->nodes[inputs[i]];

    node.channels += op == FRUIT_OP_CONCAT && i > 0 ? input->channels : 0;
    input->n_readers++;
    input->last_reader = self->n_nodes;
  }
  self->nodes = g_renew (FruitNode, self->nodes, self->n_nodes + 1);
  self->nodes[self->n_nodes] = node;
  return self->n_nodes++;
}

/* To the newest node. */
static void
add_param (FruitGraph *self, const char *suffix, int n_dims, const int *dims)
{
  FruitNode *node = &self->nodes[self->n_nodes - 1];
  FruitParam param = { g_strjoin (".", node->name, suffix, NULL), n_dims, .size = 1 };

  for (int i = 0; i < n_dims; i++) {
    param.dims[i] = dims[i];
    param.size *= dims[i];
  }
  self->params = g_renew (FruitParam, self->params, self->n_params + 1);
  self->params[self->n_params++] = param;
  node->n_params++;
}

static int
add_window (FruitGraph *self, FruitOp op, const char *name, int input, int kernel, int stride)
{
  const int index = fruit_graph_add (self, op, name, &input, 1);
  FruitNode *node = &self->nodes[index];

  node->kernel = kernel;
  node->stride = stride;
  node->reduction *= stride;
  if (self->window)
    node->extent = MAX (node->extent - kernel + stride, 0) / stride;
  else
    node->padding = (kernel - 1) / 2;
  return index;
}

int
fruit_graph_add_conv (FruitGraph *self, const char *name, int input, int channels, int kernel,
                      int stride, gboolean has_bias)
{
  const int index = add_window (self, FRUIT_OP_CONV, name, input, kernel, stride);

  self->nodes[index].channels = channels;
  add_param (self, "weight", 4, (int[]){ channels, self->nodes[input].channels, kernel, kernel });
  if (has_bias)
    add_param (self, "bias", 1, &channels);
  return index;
}

int
fruit_graph_add_depthwise (FruitGraph *self, const char *name, int input, int kernel, int stride)
{
  const int index = add_window (self, FRUIT_OP_DEPTHWISE, name, input, kernel, stride);

  add_param (self, "weight", 4, (int[]){ self->nodes[index].channels, 1, kernel, kernel });
  return index;
}

int
fruit_graph_add_norm (FruitGraph *self, const char *name, int input)
{
  static const char *const suffixes[] = { "weight", "bias", "running_mean", "running_var" };
  const int index = fruit_graph_add (self, FRUIT_OP_NORM, name, &input, 1);

  for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
    add_param (self, suffixes[i], 1, &self->nodes[index].channels);
  return index;
}

int
fruit_graph_add_prelu (FruitGraph *self, const char *name, int input)
{
  const int index = fruit_graph_add (self, FRUIT_OP_LEAKY_RELU, name, &input, 1);

  add_param (self, "weight", 1, &self->nodes[index].channels);
  return index;
}

int
fruit_graph_add_pool (FruitGraph *self, FruitOp op, const char *name, int input, int kernel,
                      int stride)
{
  return add_window (self, op, name, input, kernel, stride);
}

void
fruit_graph_add_head (FruitGraph *self, const FruitHead *head)
{
  self->heads = g_renew (FruitHead, self->heads, self->n_heads + 1);
  self->heads[self->n_heads++] = *head;
  self->nodes[head->node].n_readers++;
}

int
fruit_graph_find_sole_reader (const FruitGraph *self, int node, FruitOp op)
{
  const int reader = self->nodes[node].last_reader;

  return self->nodes[node].n_readers == 1 && self->nodes[reader].op == op ? reader : 0;
}

gsize
fruit_graph_count_weights (const FruitGraph *self)
{
  gsize total = 0;

  for (int i = 0; i < self->n_params; i++)
    total += self->params[i].size;
  return total;
}

double
fruit_node_count_macs (const FruitGraph *self, const FruitNode *node, int width, int height)
{
  if (node->op != FRUIT_OP_CONV && node->op != FRUIT_OP_DEPTHWISE)
    return 0;
  return (double) self->params[node->first_param].size * fruit_node_side (node, width) *
         fruit_node_side (node, height);
}

double
fruit_graph_count_macs (const FruitGraph *self, int width, int height)
{
  double total = 0;

  for (int i = 0; i < self->n_nodes; i++)
    total += fruit_node_count_macs (self, &self->nodes[i], width, height);
  return total;
}
