/* The blocks of a cascade's stage, as primitive operations. They are MTCNN's: no padding or norms.
 */
#include "model/builder.h"

/* Without padding a window reaches all its way to the right, and rows have only so much margin. */
#define MAX_KERNEL 5

static void
add_activated_conv (FruitBuilder *builder, int channels, int kernel, int stride)
{
  const int conv =
      fruit_graph_add_conv (builder->graph, fruit_builder_join (builder, builder->name, "conv"),
                            builder->node, channels, kernel, stride, TRUE);

  builder->node = fruit_graph_add_prelu (
      builder->graph, fruit_builder_join (builder, builder->name, "prelu"), conv);
}

static gboolean
expand_conv (FruitBuilder *builder, GError **error)
{
  int channels = 0, kernel = 1, stride = 1;

  if (!fruit_builder_read_int (builder, "channels", 1, FRUIT_MAX_CHANNELS, &channels, error) ||
      !fruit_builder_read_int (builder, "kernel", 1, MAX_KERNEL, &kernel, error) ||
      !fruit_builder_read_int (builder, "stride", 1, kernel, &stride, error))
    return FALSE;
  add_activated_conv (builder, channels, kernel, stride);
  return TRUE;
}

static gboolean
expand_pool (FruitBuilder *builder, GError **error)
{
  int kernel = 2;

  if (!fruit_builder_read_int (builder, "kernel", 2, MAX_KERNEL, &kernel, error))
    return FALSE;
  builder->node = fruit_graph_add_pool (builder->graph, FRUIT_OP_MAX_POOL, builder->name,
                                        builder->node, kernel, 2);
  return TRUE;
}

/* Fully connected: a convolution as large as a window's map, which steps to the next window. */
static gboolean
expand_linear (FruitBuilder *builder, GError **error)
{
  const FruitNode *input = &builder->graph->nodes[builder->node];
  const int stride = builder->graph->window / input->reduction;
  int channels = 0;

  if (!fruit_builder_read_int (builder, "channels", 1, FRUIT_MAX_CHANNELS, &channels, error))
    return FALSE;
  if (stride > FRUIT_MAX_STRIDE || input->extent > FRUIT_MAX_KERNEL)
    return fruit_yaml_fail (
        builder->layer, error,
        "a map of %d pixels a side is too large for a linear layer; pool it first", input->extent);
  add_activated_conv (builder, channels, input->extent, stride);
  return TRUE;
}

static gboolean
expand_head (FruitBuilder *builder, GError **error)
{
  const int extent = builder->graph->nodes[builder->node].extent;

  if (extent != 1 || builder->graph->n_heads > 0)
    return fruit_yaml_fail (builder->layer, error,
                            "a stage has one head, on a map of one pixel; this map has %d a side",
                            extent);
  builder->node =
      fruit_graph_add_conv (builder->graph, fruit_builder_join (builder, builder->name, "conv"),
                            builder->node, FRUIT_VERDICT_SIZE, 1, 1, TRUE);
  fruit_graph_add_head (builder->graph,
                        &(FruitHead){ g_intern_string (builder->name), builder->node });
  return TRUE;
}

const FruitBlock fruit_window_blocks[] = {
  { "conv", expand_conv, { "channels", "kernel", "stride" } },
  { "pool", expand_pool, { "kernel" } },
  { "linear", expand_linear, { "channels" } },
  { "head", expand_head, { NULL } },
  { NULL },
};
