/* The blocks of a one-stage network, as primitive operations. */
#include "model/builder.h"

#define MAX_REPEATS 64
#define MAX_POOLS 8
#define MAX_POOL_SIZE 31

/* How a convolution is normalised and activated. */
typedef enum {
  STYLE_RELU,
  STYLE_LEAKY,
  STYLE_SILU,
  STYLE_LINEAR,
  STYLE_PREACT, /* the norm and the ReLU come first */
} Style;

static int
add_activation (FruitBuilder *builder, const char *name, int x, Style style)
{
  static const FruitOp ops[] = { [STYLE_RELU] = FRUIT_OP_RELU,
                                 [STYLE_LEAKY] = FRUIT_OP_LEAKY_RELU,
                                 [STYLE_SILU] = FRUIT_OP_SILU,
                                 [STYLE_PREACT] = FRUIT_OP_RELU };

  x = fruit_graph_add_norm (builder->graph, fruit_builder_join (builder, name, "norm"), x);
  if (style == STYLE_LINEAR)
    return x;
  return fruit_graph_add (builder->graph, ops[style], fruit_builder_join (builder, name, "relu"),
                          &x, 1);
}

static int
add_conv (FruitBuilder *builder, const char *name, int x, int channels, int kernel, int stride,
          Style style)
{
  if (style == STYLE_PREACT)
    x = add_activation (builder, name, x, style);
  x = fruit_graph_add_conv (builder->graph, fruit_builder_join (builder, name, "conv"), x, channels,
                            kernel, stride, FALSE);
  return style == STYLE_PREACT ? x : add_activation (builder, name, x, style);
}

static int
add_attention (FruitBuilder *builder, const char *name, int x, gboolean is_sam)
{
  FruitGraph *graph = builder->graph;
  const int gate = fruit_graph_add_conv (graph, fruit_builder_join (builder, name, "gate"), x,
                                         graph->nodes[x].channels, 1, 1, TRUE);

  return fruit_graph_add (graph, is_sam ? FRUIT_OP_MASK : FRUIT_OP_GATE, name, (int[]){ x, gate },
                          2);
}

static gboolean
read_style (const FruitBuilder *builder, Style *style, GError **error)
{
  int activation = STYLE_RELU;
  gboolean preact = FALSE;

  if (!fruit_builder_read_flag (builder, "preact", &preact, error) ||
      !fruit_builder_read_choice (builder, "activation",
                                  (const char *[]){ "relu", "leaky", "silu", NULL }, &activation,
                                  error))
    return FALSE;
  if (preact && activation != STYLE_RELU)
    return fruit_yaml_fail (builder->layer, error, "preact goes only with relu");
  *style = preact ? STYLE_PREACT : (Style) activation;
  return TRUE;
}

static gboolean
read_window (const FruitBuilder *builder, int *kernel, int *stride, GError **error)
{
  if (!fruit_builder_read_int (builder, "kernel", 1, FRUIT_MAX_KERNEL, kernel, error) ||
      !fruit_builder_read_int (builder, "stride", 1, 4, stride, error))
    return FALSE;
  return *kernel % 2 == 1 || *stride > 1 ||
         fruit_yaml_fail (builder->layer, error, "kernel must be odd at stride 1, not %d", *kernel);
}

static gboolean
expand_conv (FruitBuilder *builder, GError **error)
{
  int channels = 0, kernel = 1, stride = 1;
  Style style;

  if (!fruit_builder_read_int (builder, "channels", 1, FRUIT_MAX_CHANNELS, &channels, error) ||
      !read_window (builder, &kernel, &stride, error) || !read_style (builder, &style, error))
    return FALSE;
  builder->node = add_conv (builder, builder->name, builder->node, channels, kernel, stride, style);
  return TRUE;
}

static gboolean
expand_dense (FruitBuilder *builder, GError **error)
{
  int layers = 0, growth = 0, bottleneck = 0;
  Style style;

  if (!fruit_builder_read_int (builder, "layers", 1, MAX_REPEATS, &layers, error) ||
      !fruit_builder_read_int (builder, "growth", 1, FRUIT_MAX_CHANNELS, &growth, error) ||
      !fruit_builder_read_int (builder, "bottleneck", 0, FRUIT_MAX_CHANNELS, &bottleneck, error) ||
      !read_style (builder, &style, error))
    return FALSE;

  for (int i = 0; i < layers; i++) {
    g_autofree char *squeeze = g_strdup_printf ("%s.squeeze.%d", builder->name, i);
    g_autofree char *grow = g_strdup_printf ("%s.grow.%d", builder->name, i);
    int x = builder->node;

    if (bottleneck)
      x = add_conv (builder, squeeze, x, bottleneck, 1, 1, style);
    x = add_conv (builder, grow, x, growth, 3, 1, style);
    builder->node = fruit_builder_add_concat (builder, grow, (int[]){ builder->node, x }, 2);
  }
  return TRUE;
}

static gboolean
expand_attention (FruitBuilder *builder, GError **error)
{
  gboolean is_sam = FALSE;

  if (!fruit_builder_read_flag (builder, "sam", &is_sam, error))
    return FALSE;
  builder->node = add_attention (builder, builder->name, builder->node, is_sam);
  return TRUE;
}

static gboolean
expand_transition (FruitBuilder *builder, GError **error)
{
  int channels = 0, averages = FALSE;
  gboolean attention = TRUE, is_sam = FALSE;
  Style style;

  if (!fruit_builder_read_int (builder, "channels", 1, FRUIT_MAX_CHANNELS, &channels, error) ||
      !fruit_builder_read_flag (builder, "attention", &attention, error) ||
      !fruit_builder_read_flag (builder, "sam", &is_sam, error) ||
      !fruit_builder_read_choice (builder, "pool", (const char *[]){ "max", "average", NULL },
                                  &averages, error) ||
      !read_style (builder, &style, error))
    return FALSE;

  const char *name = builder->name;
  int x = add_conv (builder, fruit_builder_join (builder, name, "reduce"), builder->node, channels,
                    1, 1, style);
  if (attention)
    x = add_attention (builder, fruit_builder_join (builder, name, "attention"), x, is_sam);
  builder->node =
      fruit_graph_add_pool (builder->graph, averages ? FRUIT_OP_MEAN_POOL : FRUIT_OP_MAX_POOL,
                            fruit_builder_join (builder, name, "pool"), x, 2, 2);
  return TRUE;
}

static gboolean
expand_spp (FruitBuilder *builder, GError **error)
{
  const char *name = builder->name;
  const FruitYaml *pools;
  int channels = 0, pooled[MAX_POOLS], x = builder->node, reach = 1;

  if (!fruit_builder_read_int (builder, "channels", 1, FRUIT_MAX_CHANNELS, &channels, error) ||
      !fruit_builder_read_list (builder, "pools", MAX_POOLS, &pools, error))
    return FALSE;

  for (guint i = 0; i < pools->length; i++) {
    g_autofree char *pool_name = g_strdup_printf ("%s.pool.%u", name, i);
    int size;

    if (!fruit_yaml_to_int (pools->items[i], "a pool", reach, MAX_POOL_SIZE, &size, error))
      return FALSE;
    if (size % 2 == 0)
      return fruit_yaml_fail (pools->items[i], error, "a pool must be odd, not %d", size);
    /* A wide pool is a narrower pool of the one before. */
    x = pooled[i] =
        fruit_graph_add_pool (builder->graph, FRUIT_OP_MAX_POOL, pool_name, x, size - reach + 1, 1);
    reach = size;
  }
  x = fruit_builder_add_concat (builder, fruit_builder_join (builder, name, "pools"), pooled,
                                (int) pools->length);
  x = add_conv (builder, fruit_builder_join (builder, name, "reduce"), x, channels, 1, 1,
                STYLE_RELU);
  builder->node = fruit_builder_add_concat (builder, name, (int[]){ builder->node, x }, 2);
  return TRUE;
}

/* DarkNet's block. */
static gboolean
expand_residual (FruitBuilder *builder, GError **error)
{
  const int channels = builder->graph->nodes[builder->node].channels;
  int layers = 1;

  if (!fruit_builder_read_int (builder, "layers", 1, MAX_REPEATS, &layers, error))
    return FALSE;

  for (int i = 0; i < layers; i++) {
    g_autofree char *name = g_strdup_printf ("%s.%d", builder->name, i);
    int x = add_conv (builder, fruit_builder_join (builder, name, "squeeze"), builder->node,
                      (channels + 1) / 2, 1, 1, STYLE_LEAKY);

    x = add_conv (builder, fruit_builder_join (builder, name, "grow"), x, channels, 3, 1,
                  STYLE_LEAKY);
    builder->node =
        fruit_graph_add (builder->graph, FRUIT_OP_ADD, name, (int[]){ builder->node, x }, 2);
  }
  return TRUE;
}

static int
add_squeeze_and_excitation (FruitBuilder *builder, const char *name, int x, int squeezed)
{
  FruitGraph *graph = builder->graph;
  int gate = fruit_graph_add (graph, FRUIT_OP_GLOBAL_POOL,
                              fruit_builder_join (builder, name, "mean"), &x, 1);

  gate = fruit_graph_add_conv (graph, fruit_builder_join (builder, name, "squeeze"), gate, squeezed,
                               1, 1, TRUE);
  gate =
      fruit_graph_add (graph, FRUIT_OP_SILU, fruit_builder_join (builder, name, "silu"), &gate, 1);
  gate = fruit_graph_add_conv (graph, fruit_builder_join (builder, name, "excite"), gate,
                               graph->nodes[x].channels, 1, 1, TRUE);
  return fruit_graph_add (graph, FRUIT_OP_MASK, fruit_builder_join (builder, name, "mask"),
                          (int[]){ x, gate }, 2);
}

/* EfficientNet's block. Only the first layer takes the stride. */
static gboolean
expand_mbconv (FruitBuilder *builder, GError **error)
{
  FruitGraph *graph = builder->graph;
  int channels = 0, layers = 1, kernel = 3, stride = 1, expansion = 6;

  if (!fruit_builder_read_int (builder, "channels", 1, FRUIT_MAX_CHANNELS, &channels, error) ||
      !fruit_builder_read_int (builder, "layers", 1, MAX_REPEATS, &layers, error) ||
      !fruit_builder_read_int (builder, "expansion", 1, 16, &expansion, error) ||
      !read_window (builder, &kernel, &stride, error))
    return FALSE;
  if (kernel % 2 == 0)
    return fruit_yaml_fail (builder->layer, error, "kernel must be odd, not %d", kernel);

  for (int i = 0; i < layers; i++, stride = 1) {
    g_autofree char *name = g_strdup_printf ("%s.%d", builder->name, i);
    const char *depthwise = fruit_builder_join (builder, name, "depthwise");
    const int inputs = graph->nodes[builder->node].channels;
    int x = builder->node;

    if (expansion > 1)
      x = add_conv (builder, fruit_builder_join (builder, name, "expand"), x, expansion * inputs, 1,
                    1, STYLE_SILU);
    x = fruit_graph_add_depthwise (graph, fruit_builder_join (builder, depthwise, "conv"), x,
                                   kernel, stride);
    x = add_activation (builder, depthwise, x, STYLE_SILU);
    x = add_squeeze_and_excitation (builder, name, x, MAX (inputs / 4, 1));
    x = add_conv (builder, fruit_builder_join (builder, name, "project"), x, channels, 1, 1,
                  STYLE_LINEAR);
    if (stride == 1 && inputs == channels)
      x = fruit_graph_add (graph, FRUIT_OP_ADD, name, (int[]){ builder->node, x }, 2);
    builder->node = x;
  }
  return TRUE;
}

static gboolean
expand_upsample (FruitBuilder *builder, GError **error)
{
  builder->node =
      fruit_graph_add (builder->graph, FRUIT_OP_UPSAMPLE, builder->name, &builder->node, 1);
  return TRUE;
}

static gboolean
expand_head (FruitBuilder *builder, GError **error)
{
  FruitGraph *graph = builder->graph;
  FruitHead head = { .name = g_intern_string (builder->name) };
  const FruitYaml *anchors;

  if (!fruit_builder_read_list (builder, "anchors", FRUIT_MAX_ANCHORS, &anchors, error))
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
      graph, fruit_builder_join (builder, builder->name, "conv"), builder->node,
      head.n_anchors * (FRUIT_FIELD_CLASSES + builder->n_classes), 1, 1, TRUE);
  fruit_graph_add_head (graph, &head);
  return TRUE;
}

const FruitBlock fruit_picture_blocks[] = {
  { "conv", expand_conv, { "channels", "kernel", "stride", "preact", "activation" } },
  { "dense", expand_dense, { "layers", "growth", "bottleneck", "preact" } },
  { "attention", expand_attention, { "sam" } },
  { "transition", expand_transition, { "channels", "attention", "sam", "pool", "preact" } },
  { "spp", expand_spp, { "channels", "pools" } },
  { "residual", expand_residual, { "layers" } },
  { "mbconv", expand_mbconv, { "channels", "layers", "kernel", "stride", "expansion" } },
  { "upsample", expand_upsample, { NULL } },
  { "head", expand_head, { "anchors" } },
  { NULL },
};
