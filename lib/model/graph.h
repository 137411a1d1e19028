/* A network as primitive operations: the one description that the engines and the exporter share.
 * It holds the names and shapes of the parameters, not their values. */
#pragma once

#include "base/yaml.h"

#define FRUIT_NORM_EPSILON 1e-3f
#define FRUIT_MAX_KERNEL 7
#define FRUIT_MAX_ANCHORS 8

/* The network's input has sides that are multiples of this. */
#define FRUIT_INPUT_ALIGNMENT 32

typedef enum {
  FRUIT_OP_INPUT,
  FRUIT_OP_CONV, /* parameters: weight (OIHW), then bias if it has one */
  FRUIT_OP_NORM, /* parameters: weight, bias, running mean, running variance */
  FRUIT_OP_RELU,
  FRUIT_OP_GATE, /* x + sigmoid (g) * x, for inputs x and g */
  FRUIT_OP_MAX_POOL,
  FRUIT_OP_UPSAMPLE, /* nearest, by two */
  FRUIT_OP_CONCAT,
} FruitOp;

/* What a head gives for each anchor. */
enum {
  FRUIT_FIELD_X,
  FRUIT_FIELD_Y,
  FRUIT_FIELD_WIDTH,
  FRUIT_FIELD_HEIGHT,
  FRUIT_FIELD_OBJECTNESS,
  FRUIT_FIELD_CLASSES,
};

typedef struct {
  FruitOp op;
  char *name;
  int n_inputs;
  int *inputs; /* earlier nodes */
  int channels;
  int reduction;      /* input pixels to one pixel of this map, along a side */
  int kernel, stride; /* convolutions and pools, which pad by (kernel - 1) / 2 */
  int first_param, n_params;
} FruitNode;

typedef struct {
  char *name;
  int n_dims;
  int dims[4];
  gsize size;
} FruitParam;

typedef struct {
  const char *name;
  int node;
  int n_anchors;
  float anchors[FRUIT_MAX_ANCHORS][2];
} FruitHead;

typedef struct {
  FruitNode *nodes; /* in running order; the first is the input */
  FruitParam *params;
  FruitHead *heads;
  int n_nodes, n_params, n_heads;
} FruitGraph;

/* Expands the blocks of a network config. */
FruitGraph *fruit_graph_from_config (const FruitYaml *config, int n_classes, GError **error);

FruitGraph *fruit_graph_new (void);
void fruit_graph_free (FruitGraph *self);

/* These append a node and return its index. `name` is copied. */
int fruit_graph_add (FruitGraph *self, FruitOp op, const char *name, const int *inputs,
                     int n_inputs);
int fruit_graph_add_conv (FruitGraph *self, const char *name, int input, int channels, int kernel,
                          int stride, gboolean has_bias);
int fruit_graph_add_norm (FruitGraph *self, const char *name, int input);
int fruit_graph_add_max_pool (FruitGraph *self, const char *name, int input, int kernel,
                              int stride);

gsize fruit_graph_count_weights (const FruitGraph *self);

/* Multiply-accumulates of the plain convolutions, for an input of this size. */
double fruit_graph_count_macs (const FruitGraph *self, int width, int height);
double fruit_node_count_macs (const FruitGraph *self, const FruitNode *node, int width, int height);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitGraph, fruit_graph_free)
