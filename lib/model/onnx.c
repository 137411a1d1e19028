/* The few protobuf messages that ONNX needs here are less code than a dependency on its schema. */
#include "model/onnx.h"

#include <string.h>

#define IR_VERSION 7
#define OPSET 13
#define TYPE_FLOAT 1

/* Field numbers, from onnx.proto. */
enum {
  MODEL_IR_VERSION = 1,
  MODEL_PRODUCER = 2,
  MODEL_GRAPH = 7,
  MODEL_OPSET = 8,
  MODEL_METADATA = 14
};
enum {
  OPSET_VERSION = 2,
  ENTRY_KEY = 1,
  ENTRY_VALUE = 2
};
enum {
  GRAPH_NODE = 1,
  GRAPH_NAME = 2,
  GRAPH_INITIALIZER = 5,
  GRAPH_INPUT = 11,
  GRAPH_OUTPUT = 12
};
enum {
  NODE_INPUT = 1,
  NODE_OUTPUT = 2,
  NODE_NAME = 3,
  NODE_OP = 4,
  NODE_ATTRIBUTE = 5
};
enum {
  ATTRIBUTE_NAME = 1,
  ATTRIBUTE_FLOAT = 2,
  ATTRIBUTE_INT = 3,
  ATTRIBUTE_TEXT = 4,
  ATTRIBUTE_INTS = 8,
  ATTRIBUTE_KIND = 20
};
enum {
  KIND_FLOAT = 1,
  KIND_INT = 2,
  KIND_TEXT = 3,
  KIND_INTS = 7
};
enum {
  TENSOR_DIMS = 1,
  TENSOR_TYPE = 2,
  TENSOR_NAME = 8,
  TENSOR_DATA = 9
};
enum {
  VALUE_NAME = 1,
  VALUE_TYPE = 2,
  TYPE_TENSOR = 1,
  TYPE_ELEMENT = 1,
  TYPE_SHAPE = 2,
  SHAPE_DIM = 1,
  DIM_VALUE = 1
};
enum {
  WIRE_VARINT = 0,
  WIRE_BYTES = 2,
  WIRE_FIXED32 = 5
};

/* Layers' names have no dots, and their parts' never start with one. */
#define ONE ".one"
#define DOUBLING ".doubling"

static void
put_varint (GString *message, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (message, (char) (value | 0x80));
  g_string_append_c (message, (char) value);
}

static GString *
put_int (GString *message, int field, guint64 value)
{
  put_varint (message, field << 3 | WIRE_VARINT);
  put_varint (message, value);
  return message;
}

static GString *
put_bytes (GString *message, int field, const void *data, gsize size)
{
  put_varint (message, field << 3 | WIRE_BYTES);
  put_varint (message, size);
  return g_string_append_len (message, data, (gssize) size);
}

static GString *
put_text (GString *message, int field, const char *text)
{
  return put_bytes (message, field, text, strlen (text));
}

/* Takes `part`. */
static GString *
put_message (GString *message, int field, GString *part)
{
  put_bytes (message, field, part->str, part->len);
  g_string_free (part, TRUE);
  return message;
}

static GString *
message_new (void)
{
  return g_string_new (NULL);
}

static GString *
attribute_new (const char *name, int kind)
{
  return put_int (put_text (message_new (), ATTRIBUTE_NAME, name), ATTRIBUTE_KIND, kind);
}

static void
put_repeated (GString *node, const char *name, int value, int times)
{
  GString *attribute = attribute_new (name, KIND_INTS);

  for (int i = 0; i < times; i++)
    put_int (attribute, ATTRIBUTE_INTS, value);
  put_message (node, NODE_ATTRIBUTE, attribute);
}

static void
put_tensor (GString *graph, const FruitParam *param, const float *values)
{
  GString *tensor =
      put_text (put_int (message_new (), TENSOR_TYPE, TYPE_FLOAT), TENSOR_NAME, param->name);

  for (int i = 0; i < param->n_dims; i++)
    put_int (tensor, TENSOR_DIMS, param->dims[i]);
  put_message (graph, GRAPH_INITIALIZER,
               put_bytes (tensor, TENSOR_DATA, values, param->size * sizeof *values));
}

/* A head's map goes by the head's name. */
static const char *
name_of (const FruitGraph *graph, int node)
{
  for (int i = 0; i < graph->n_heads; i++) {
    if (graph->heads[i].node == node)
      return graph->heads[i].name;
  }
  return graph->nodes[node].name;
}

static void
put_port (GString *message, int field, const FruitGraph *graph, int index, int width, int height)
{
  const FruitNode *node = &graph->nodes[index];
  const int dims[] = { 1, node->channels, height / node->reduction, width / node->reduction };
  GString *shape = message_new ();

  for (guint i = 0; i < G_N_ELEMENTS (dims); i++)
    put_message (shape, SHAPE_DIM, put_int (message_new (), DIM_VALUE, dims[i]));

  GString *tensor =
      put_message (put_int (message_new (), TYPE_ELEMENT, TYPE_FLOAT), TYPE_SHAPE, shape);
  put_message (message, field,
               put_message (put_text (message_new (), VALUE_NAME, name_of (graph, index)),
                            VALUE_TYPE, put_message (message_new (), TYPE_TENSOR, tensor)));
}

static GString *
node_new (const char *op, const char *output, const char *input)
{
  GString *node = put_text (put_text (message_new (), NODE_OP, op), NODE_NAME, output);

  return put_text (put_text (node, NODE_OUTPUT, output), NODE_INPUT, input);
}

/* As x * sigmoid (g) or x * (1 + sigmoid (g)), which runtimes can fuse into what makes g. */
static void
put_gate (GString *message, const char *name, const char *x, const char *g, gboolean adds_one)
{
  g_autofree char *sigmoid = g_strconcat (name, ".sigmoid", NULL),
                  *gain = g_strconcat (name, ".gain", NULL);

  put_message (message, GRAPH_NODE, node_new ("Sigmoid", sigmoid, g));
  if (adds_one)
    put_message (message, GRAPH_NODE, put_text (node_new ("Add", gain, sigmoid), NODE_INPUT, ONE));
  put_message (message, GRAPH_NODE,
               put_text (node_new ("Mul", name, adds_one ? gain : sigmoid), NODE_INPUT, x));
}

static void
put_float_attribute (GString *node, const char *name, float value)
{
  GString *attribute = attribute_new (name, KIND_FLOAT);

  put_varint (attribute, ATTRIBUTE_FLOAT << 3 | WIRE_FIXED32);
  put_message (node, NODE_ATTRIBUTE,
               g_string_append_len (attribute, (const char *) &value, sizeof value));
}

static void
put_int_attribute (GString *node, const char *name, int value)
{
  put_message (node, NODE_ATTRIBUTE,
               put_int (attribute_new (name, KIND_INT), ATTRIBUTE_INT, value));
}

static void
put_attributes (GString *message, const FruitNode *node)
{
  if (node->op == FRUIT_OP_DEPTHWISE)
    put_int_attribute (message, "group", node->channels);

  if (node->op == FRUIT_OP_CONV || node->op == FRUIT_OP_DEPTHWISE ||
      node->op == FRUIT_OP_MAX_POOL || node->op == FRUIT_OP_MEAN_POOL) {
    put_repeated (message, "kernel_shape", node->kernel, 2);
    put_repeated (message, "strides", node->stride, 2);
    put_repeated (message, "pads", node->padding, 4);
  } else if (node->op == FRUIT_OP_NORM) {
    put_float_attribute (message, "epsilon", FRUIT_NORM_EPSILON);
  } else if (node->op == FRUIT_OP_LEAKY_RELU) {
    put_float_attribute (message, "alpha", FRUIT_LEAKY_SLOPE);
  } else if (node->op == FRUIT_OP_CONCAT) {
    put_int_attribute (message, "axis", 1);
  } else if (node->op == FRUIT_OP_UPSAMPLE) {
    put_text (put_text (message, NODE_INPUT, ""), NODE_INPUT, DOUBLING);
    put_message (message, NODE_ATTRIBUTE,
                 put_text (attribute_new ("mode", KIND_TEXT), ATTRIBUTE_TEXT, "nearest"));
    put_message (message, NODE_ATTRIBUTE,
                 put_text (attribute_new ("nearest_mode", KIND_TEXT), ATTRIBUTE_TEXT, "floor"));
    put_message (message, NODE_ATTRIBUTE,
                 put_text (attribute_new ("coordinate_transformation_mode", KIND_TEXT),
                           ATTRIBUTE_TEXT, "asymmetric"));
  }
}

static void
put_node (GString *message, const FruitGraph *graph, int index)
{
  static const char *const ops[] = {
    [FRUIT_OP_CONV] = "Conv",
    [FRUIT_OP_NORM] = "BatchNormalization",
    [FRUIT_OP_RELU] = "Relu",
    [FRUIT_OP_MAX_POOL] = "MaxPool",
    [FRUIT_OP_UPSAMPLE] = "Resize",
    [FRUIT_OP_CONCAT] = "Concat",
    [FRUIT_OP_DEPTHWISE] = "Conv",
    [FRUIT_OP_LEAKY_RELU] = "LeakyRelu",
    [FRUIT_OP_ADD] = "Add",
    [FRUIT_OP_MEAN_POOL] = "AveragePool",
    [FRUIT_OP_GLOBAL_POOL] = "GlobalAveragePool",
  };
  const FruitNode *node = &graph->nodes[index];
  const char *name = name_of (graph, index), *input = name_of (graph, node->inputs[0]);

  if (node->op == FRUIT_OP_GATE || node->op == FRUIT_OP_MASK || node->op == FRUIT_OP_SILU) {
    put_gate (message, name, input, name_of (graph, node->inputs[node->n_inputs - 1]),
              node->op == FRUIT_OP_GATE);
    return;
  }

  GString *part = node_new (ops[node->op], name, input);
  for (int i = 1; i < node->n_inputs; i++)
    put_text (part, NODE_INPUT, name_of (graph, node->inputs[i]));
  for (int i = 0; i < node->n_params; i++)
    put_text (part, NODE_INPUT, graph->params[node->first_param + i].name);
  put_attributes (part, node);
  put_message (message, GRAPH_NODE, part);
}

GBytes *
fruit_model_to_onnx (const FruitModel *model, int width, int height)
{
  static const char *const carried_keys[] = { "config", "classes", "threshold" };
  const FruitGraph *graph = model->graph;
  GString *body = put_text (message_new (), GRAPH_NAME, "fruitdet"), *file = message_new ();

  for (int i = 1; i < graph->n_nodes; i++)
    put_node (body, graph, i);
  for (int i = 0; i < graph->n_params; i++)
    put_tensor (body, &graph->params[i], model->params[i]);
  put_tensor (body, &(FruitParam){ ONE, 0, .size = 1 }, (const float[]){ 1 });
  put_tensor (body, &(FruitParam){ DOUBLING, 1, { 4 }, 4 }, (const float[]){ 1, 1, 2, 2 });
  put_port (body, GRAPH_INPUT, graph, 0, width, height);
  for (int i = 0; i < graph->n_heads; i++)
    put_port (body, GRAPH_OUTPUT, graph, graph->heads[i].node, width, height);

  put_int (file, MODEL_IR_VERSION, IR_VERSION);
  put_text (file, MODEL_PRODUCER, "fruitdet " FRUIT_VERSION);
  put_message (file, MODEL_GRAPH, body);
  put_message (file, MODEL_OPSET, put_int (message_new (), OPSET_VERSION, OPSET));
  for (guint i = 0; i < G_N_ELEMENTS (carried_keys); i++) {
    const char *value = fruit_safetensors_get_metadata (model->file, carried_keys[i]);

    if (value)
      put_message (
          file, MODEL_METADATA,
          put_text (put_text (message_new (), ENTRY_KEY, carried_keys[i]), ENTRY_VALUE, value));
  }
  return g_string_free_to_bytes (file);
}
