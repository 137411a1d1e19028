#include "train/layers/strips.h"

#include <string.h>

/* Of zeros above and below a sheet: a filter's padding, and the rest of Winograd's last block. */
#define BORDER_ROWS 5

/* A row's last tile may read this far past it. */
#define OVERRUN_PIXELS (FRUIT_MAX_STRIDE * FRUIT_TILE_MULTIPLE + FRUIT_MAX_KERNEL)

gboolean
fruit_node_is_view (const FruitGraph *graph, const FruitNode *node)
{
  for (int i = 0; node->op == FRUIT_OP_CONCAT && i < node->n_inputs - 1; i++) {
    if (graph->nodes[node->inputs[i]].channels % LANES != 0)
      return FALSE;
  }
  return node->op == FRUIT_OP_CONCAT || node->op == FRUIT_OP_RELU;
}

gboolean
fruit_node_is_in_place (const FruitGraph *graph, const FruitNode *node)
{
  return node->op == FRUIT_OP_NORM && graph->nodes[node->inputs[0]].op == FRUIT_OP_CONV &&
         graph->nodes[node->inputs[0]].n_readers == 1;
}

static gpointer
allocate (GPtrArray *blocks, gsize bytes)
{
  guint8 *block = g_malloc0 (bytes + 64);

  g_ptr_array_add (blocks, block);
  return block + -(guintptr) block % 64;
}

/* The sheets of one strip share the borders between them. Returns the first sheet's pixel 0. */
static float *
allocate_sheets (const FruitStrip *strip, GPtrArray *blocks, gssize *step)
{
  const gssize overrun = (gssize) OVERRUN_PIXELS * LANES, border = BORDER_ROWS * strip->row;

  *step = strip->height * strip->row + border;
  return (float *) allocate (blocks,
                             (border + strip->n_sheets * *step + 2 * overrun) * sizeof (float)) +
         overrun + border;
}

static void
give_sheets (FruitStrip *strips, const FruitGraph *graph, int index, GPtrArray *blocks)
{
  const FruitNode *node = &graph->nodes[index];
  const FruitStrip *strip = &strips[index];
  FruitSheet *sheets = allocate (blocks, strip->n_sheets * sizeof *sheets);
  gssize step;
  float *values = allocate_sheets (strip, blocks, &step);
  float *gradients = fruit_node_is_in_place (graph, node)
                         ? strips[node->inputs[0]].sheets[0]->gradients
                         : allocate_sheets (strip, blocks, &step);

  for (int i = 0; i < strip->n_sheets; i++) {
    sheets[i] = (FruitSheet){ values + i * step, gradients + i * step };
    strip->sheets[i] = &sheets[i];
  }
}

static void
share_sheets (FruitStrip *strips, const FruitNode *node, FruitSheet **sheets)
{
  for (int i = 0; i < node->n_inputs; sheets += strips[node->inputs[i++]].n_sheets)
    memcpy (sheets, strips[node->inputs[i]].sheets,
            strips[node->inputs[i]].n_sheets * sizeof (gpointer));
}

FruitStrip *
fruit_strips_new (const FruitGraph *graph, int n_images, int width, int height, GPtrArray *blocks)
{
  FruitStrip *strips = allocate (blocks, graph->n_nodes * sizeof *strips);
  int gap = 0, image_floats = 4;

  for (const FruitNode *node = graph->nodes; node < graph->nodes + graph->n_nodes; node++) {
    if (node->op == FRUIT_OP_CONV)
      gap = MAX (gap, node->padding);
    for (int i = 0; node->op != FRUIT_OP_CONV && i < node->n_inputs; i++)
      image_floats = node->inputs[i] == 0 ? LANES : image_floats;
  }

  for (int i = 0; i < graph->n_nodes; i++) {
    const FruitNode *node = &graph->nodes[i];
    FruitStrip *strip = &strips[i];

    *strip = (FruitStrip){
      .width = graph->window ? node->extent : fruit_node_side (node, width),
      .height = graph->window ? node->extent : fruit_node_side (node, height),
      .n_images = n_images,
      .pitch = fruit_node_side (node, width) + gap,
      .pixel = i == 0 ? image_floats : LANES,
      .n_sheets = (node->channels + LANES - 1) / LANES,
    };
    strip->row = strip->pixel * strip->pitch * n_images;
    strip->sheets = allocate (blocks, strip->n_sheets * sizeof (gpointer));
    if (fruit_node_is_view (graph, node))
      share_sheets (strips, node, strip->sheets);
    else
      give_sheets (strips, graph, i, blocks);
  }
  return strips;
}
