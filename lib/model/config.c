/* Expands the blocks of a network config into primitive operations. */
#include <string.h>

#include "model/graph.h"

#define MAX_NODES 4096
#define MAX_CHANNELS 8192
#define MAX_DENSE_LAYERS 64
#define MAX_SOURCES 16
#define MAX_POOLS 8
#define MAX_POOL_SIZE 31

typedef struct {
  FruitGraph *graph;
  int n_classes;
  GHashTable *outputs; /* a layer's name to its node */
  GStringChunk *names;
  const FruitYaml *layer;
  const char *name; /* of the layer */
  int node;         /* the layer's input, and then its output */
} Builder;

static const char *
join (Builder *builder, const char *prefix, const char *suffix)
{
  g_autofree char *name = g_strjoin (".", prefix, suffix, NULL);

  return g_string_chunk_insert (builder->names, name);
}

static gboolean
require (const Builder *builder, const char *key, const FruitYaml **value, GError **error)
{
  *value = fruit_yaml_get (builder->layer, key);
  return *value || fruit_yaml_fail (builder->layer, error, "this layer needs '%s'", key);
}

/* The key is required if `*value` starts below `low`, and otherwise that is its default. */
static gboolean
read_int (const Builder *builder, const char *key, int low, int high, int *value, GError **error)
{
  const FruitYaml *given;

  if (*value >= low && !fruit_yaml_get (builder->layer, key))
    return TRUE;
  return require (builder, key, &given, error) &&
         fruit_yaml_to_int (given, key, low, high, value, error);
}

static gboolean
read_flag (const Builder *builder, const char *key, gboolean *value, GError **error)
{
  const FruitYaml *given = fruit_yaml_get (builder->layer, key);

  return !given || fruit_yaml_to_boolean (given, key, value, error);
}

static gboolean
read_list (const Builder *builder, const char *key, guint longest, const FruitYaml **list,
           GError **error)
{
  if (!require (builder, key, list, error))
    return FALSE;
  if ((*list)->kind != FRUIT_YAML_LIST || (*list)->length == 0 || (*list)->length > longest)
    return fruit_yaml_fail (*list, error, "%s must be a list of 1 to %u items", key, longest);
  return TRUE;
}

static int
add_concat (Builder *builder, const char *name, const int *inputs, int n_inputs)
{
  if (n_inputs == 1)
    return inputs[0];
  return fruit_graph_add (builder->graph, FRUIT_OP_CONCAT, name, inputs, n_inputs);
}

static int
add_activation (Builder *builder, const char *name, int x)
{
  x = fruit_graph_add_norm (builder->graph, join (builder, name, "norm"), x);
  return fruit_graph_add (builder->graph, FRUIT_OP_RELU, join (builder, name, "relu"), &x, 1);
}

static int
add_conv (Builder *builder, const char *name, int x, int channels, int kernel, int stride,
          gboolean preact)
{
  if (preact)
    x = add_activation (builder, name, x);
  x = fruit_graph_add_conv (builder->graph, join (builder, name, "conv"), x, channels, kernel,
                            stride, FALSE);
  return preact ? x : add_activation (builder, name, x);
}

static int
add_attention (Builder *builder, const char *name, int x)
{
  FruitGraph *graph = builder->graph;
  const int gate = fruit_graph_add_conv (graph, join (builder, name, "gate"), x,
                                         graph->nodes[x].channels, 1, 1, TRUE);

  return fruit_graph_add (graph, FRUIT_OP_GATE, name, (int[]){ x, gate }, 2);
}

static gboolean
expand_conv (Builder *builder, GError **error)
{
  int channels = 0, kernel = 1, stride = 1;
  gboolean preact = FALSE;

  if (!read_int (builder, "channels", 1, MAX_CHANNELS, &channels, error) ||
      !read_int (builder, "kernel", 1, FRUIT_MAX_KERNEL, &kernel, error) ||
      !read_int (builder, "stride", 1, 4, &stride, error) ||
      !read_flag (builder, "preact", &preact, error))
    return FALSE;
  if (kernel % 2 == 0 && stride == 1)
    return fruit_yaml_fail (builder->layer, error, "kernel must be odd at stride 1, not %d",
                            kernel);
  builder->node =
      add_conv (builder, builder->name, builder->node, channels, kernel, stride, preact);
  return TRUE;
}

static gboolean
expand_dense (Builder *builder, GError **error)
{
  int layers = 0, growth = 0, bottleneck = 0;
  gboolean preact = FALSE;

  if (!read_int (builder, "layers", 1, MAX_DENSE_LAYERS, &layers, error) ||
      !read_int (builder, "growth", 1, MAX_CHANNELS, &growth, error) ||
      !read_int (builder, "bottleneck", 0, MAX_CHANNELS, &bottleneck, error) ||
      !read_flag (builder, "preact", &preact, error))
    return FALSE;

  for (int i = 0; i < layers; i++) {
    g_autofree char *squeeze = g_strdup_printf ("%s.squeeze.%d", builder->name, i);
    g_autofree char *grow = g_strdup_printf ("%s.grow.%d", builder->name, i);
    int x = builder->node;

    if (bottleneck)
      x = add_conv (builder, squeeze, x, bottleneck, 1, 1, preact);
    x = add_conv (builder, grow, x, growth, 3, 1, preact);
    builder->node = add_concat (builder, grow, (int[]){ builder->node, x }, 2);
  }
  return TRUE;
}

static gboolean
expand_attention (Builder *builder, GError **error)
{
  builder->node = add_attention (builder, builder->name, builder->node);
  return TRUE;
}

static gboolean
expand_transition (Builder *builder, GError **error)
{
  int channels = 0;
  gboolean attention = TRUE, preact = FALSE;

  if (!read_int (builder, "channels", 1, MAX_CHANNELS, &channels, error) ||
      !read_flag (builder, "attention", &attention, error) ||
      !read_flag (builder, "preact", &preact, error))
    return FALSE;

  const char *name = builder->name;
  int x = add_conv (builder, join (builder, name, "reduce"), builder->node, channels, 1, 1, preact);
  if (attention)
    x = add_attention (builder, join (builder, name, "attention"), x);
  builder->node = fruit_graph_add_max_pool (builder->graph, join (builder, name, "pool"), x, 2, 2);
  return TRUE;
}

static gboolean
expand_spp (Builder *builder, GError **error)
{
  const char *name = builder->name;
  const FruitYaml *pools;
  int channels = 0, pooled[MAX_POOLS], x = builder->node, reach = 1;

  if (!read_int (builder, "channels", 1, MAX_CHANNELS, &channels, error) ||
      !read_list (builder, "pools", MAX_POOLS, &pools, error))
    return FALSE;

  for (guint i = 0; i < pools->length; i++) {
    g_autofree char *pool_name = g_strdup_printf ("%s.pool.%u", name, i);
    int size;

    if (!fruit_yaml_to_int (pools->items[i], "a pool", reach, MAX_POOL_SIZE, &size, error))
      return FALSE;
    if (size % 2 == 0)
      return fruit_yaml_fail (pools->items[i], error, "a pool must be odd, not %d", size);
    /* A wide pool is a narrower pool of the one before. */
    x = pooled[i] = fruit_graph_add_max_pool (builder->graph, pool_name, x, size - reach + 1, 1);
    reach = size;
  }
  x = add_concat (builder, join (builder, name, "pools"), pooled, (int) pools->length);
  x = add_conv (builder, join (builder, name, "reduce"), x, channels, 1, 1, FALSE);
  builder->node = add_concat (builder, name, (int[]){ builder->node, x }, 2);
  return TRUE;
}

static gboolean
expand_upsample (Builder *builder, GError **error)
{
  builder->node =
      fruit_graph_add (builder->graph, FRUIT_OP_UPSAMPLE, builder->name, &builder->node, 1);
  return TRUE;
}

static gboolean
expand_head (Builder *builder, GError **error)
{
  FruitGraph *graph = builder->graph;
  FruitHead head = { .name = g_intern_string (builder->name) };
  const FruitYaml *anchors;

  if (!read_list (builder, "anchors", FRUIT_MAX_ANCHORS, &anchors, error))
    return FALSE;
  head.n_anchors = (int) anchors->length;
  for (int i = 0; i < head.n_anchors; i++) {
    const FruitYaml *anchor = anchors->items[i];

    if (anchor->kind != FRUIT_YAML_LIST || anchor->length != 2)
      return fruit_yaml_fail (anchor, error, "an anchor must be [width, height]");
    for (int side = 0; side < 2; side++) {
      double size;

      if (!fruit_yaml_to_number (anchor->items[side], "an anchor's side", 1, 4096, &size, error))
        return FALSE;
      head.anchors[i][side] = (float) size;
    }
  }

  head.node = builder->node = fruit_graph_add_conv (
      graph, join (builder, builder->name, "conv"), builder->node,
      head.n_anchors * (FRUIT_FIELD_CLASSES + builder->n_classes), 1, 1, TRUE);
  graph->heads = g_renew (FruitHead, graph->heads, graph->n_heads + 1);
  graph->heads[graph->n_heads++] = head;
  return TRUE;
}

typedef struct {
  const char *op;
  gboolean (*expand) (Builder *builder, GError **error);
  const char *keys[5];
} Block;

static const Block blocks[] = {
  { "conv", expand_conv, { "channels", "kernel", "stride", "preact" } },
  { "dense", expand_dense, { "layers", "growth", "bottleneck", "preact" } },
  { "attention", expand_attention, { NULL } },
  { "transition", expand_transition, { "channels", "attention", "preact" } },
  { "spp", expand_spp, { "channels", "pools" } },
  { "upsample", expand_upsample, { NULL } },
  { "head", expand_head, { "anchors" } },
};

static const Block *
find_block (const Builder *builder, GError **error)
{
  static const char *const common_keys[] = { "name", "op", "from", NULL };
  const FruitYaml *layer = builder->layer, *op;
  const Block *block = NULL;

  if (!require (builder, "op", &op, error))
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (blocks); i++) {
    if (g_strcmp0 (op->text, blocks[i].op) == 0)
      block = &blocks[i];
  }
  if (!block) {
    fruit_yaml_set_error (op, error,
                          "op must be conv, dense, attention, transition, spp, upsample or head, "
                          "not '%s'",
                          op->text ? op->text : "");
    return NULL;
  }
  for (guint i = 0; i < layer->length; i++) {
    g_autofree char *key = g_ascii_strdown (layer->keys[i]->text, -1);

    if (!g_strv_contains (common_keys, key) && !g_strv_contains (block->keys, key)) {
      fruit_yaml_set_error (layer->keys[i], error, "op '%s' takes no '%s'", block->op, key);
      return NULL;
    }
  }
  return block;
}

static gboolean
gather_sources (Builder *builder, GError **error)
{
  const FruitYaml *from = fruit_yaml_get (builder->layer, "from");
  int sources[MAX_SOURCES], n_sources = 0;

  if (!from)
    return TRUE;
  if (!from->text && !read_list (builder, "from", MAX_SOURCES, &from, error))
    return FALSE;

  do {
    const char *name = from->text ? from->text : from->items[n_sources]->text;
    const FruitNode *nodes = builder->graph->nodes;
    gpointer node;

    if (!name || !g_hash_table_lookup_extended (builder->outputs, name, NULL, &node))
      return fruit_yaml_fail (from, error, "no earlier layer is named '%s'", name ? name : "");
    sources[n_sources] = GPOINTER_TO_INT (node);
    if (nodes[sources[n_sources]].reduction != nodes[sources[0]].reduction)
      return fruit_yaml_fail (from, error,
                              "'%s' is at stride %d and cannot join a map at stride %d", name,
                              nodes[sources[n_sources]].reduction, nodes[sources[0]].reduction);
  } while (++n_sources < (int) from->length);

  builder->node = add_concat (builder, join (builder, builder->name, "from"), sources, n_sources);
  return TRUE;
}

static gboolean
check_limits (const Builder *builder, int first_node, GError **error)
{
  if (builder->graph->n_nodes > MAX_NODES)
    return fruit_yaml_fail (builder->layer, error, "more than %d operations", MAX_NODES);
  for (int i = first_node; i < builder->graph->n_nodes; i++) {
    const FruitNode *node = &builder->graph->nodes[i];

    if (node->channels > MAX_CHANNELS)
      return fruit_yaml_fail (builder->layer, error, "'%s' has %d channels; the limit is %d",
                              node->name, node->channels, MAX_CHANNELS);
    if (node->reduction == 0 || FRUIT_INPUT_ALIGNMENT % node->reduction != 0)
      return fruit_yaml_fail (builder->layer, error, "'%s' must be at stride 1, 2, 4, 8, 16 or 32",
                              builder->name);
  }
  return TRUE;
}

static gboolean
expand_layer (Builder *builder, GError **error)
{
  const int first_node = builder->graph->n_nodes;
  const FruitYaml *name;

  if (!require (builder, "name", &name, error))
    return FALSE;
  /* A dot would let one layer's parameters take the names of another's. */
  if (!name->text || !*name->text || strchr (name->text, '.'))
    return fruit_yaml_fail (name, error, "name must be a word without dots");
  if (g_hash_table_contains (builder->outputs, name->text))
    return fruit_yaml_fail (name, error, "the name '%s' is taken", name->text);
  builder->name = name->text;

  const Block *block = find_block (builder, error);
  if (!block || !gather_sources (builder, error) || !block->expand (builder, error))
    return FALSE;
  g_hash_table_insert (builder->outputs, name->text, GINT_TO_POINTER (builder->node));
  return check_limits (builder, first_node, error);
}

FruitGraph *
fruit_graph_from_config (const FruitYaml *config, int n_classes, GError **error)
{
  const FruitYaml *layers = fruit_yaml_get (config, "layers");
  g_autoptr (FruitGraph) graph = fruit_graph_new ();
  g_autoptr (GHashTable) outputs = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GStringChunk) names = g_string_chunk_new (1024);
  Builder builder = { .graph = graph, .n_classes = n_classes, .outputs = outputs, .names = names };

  if (!layers || layers->kind != FRUIT_YAML_LIST) {
    fruit_yaml_set_error (config, error, "a network config needs a list named 'layers'");
    return NULL;
  }
  g_hash_table_insert (outputs, graph->nodes[0].name, GINT_TO_POINTER (0));
  for (guint i = 0; i < layers->length; i++) {
    builder.layer = layers->items[i];
    if (!expand_layer (&builder, error))
      return NULL;
  }
  if (graph->n_heads == 0) {
    fruit_yaml_set_error (layers, error, "the network has no head");
    return NULL;
  }
  return g_steal_pointer (&graph);
}
