#include "train/explain.h"

#include "base/numbers.h"
#include "train/backprop.h"

typedef struct {
  const FruitView *view;
  const FruitGraph *graph;
  FruitBackprop *backprop;
} Explainer;

static void
load_input (const Explainer *self)
{
  const FruitEngine *engine = self->view->engine;
  const gsize width = engine->width;
  g_autofree float *rgb = g_new (float, 3 * width);

  for (int y = 0; y < engine->height; y++) {
    const guint8 *pixel = engine->input + y * engine->input_stride;

    for (gsize x = 0; x < width; x++, pixel += 4) {
      for (gsize c = 0; c < 3; c++)
        rgb[c * width + x] = pixel[c] / 255.0f;
    }
    fruit_backprop_set_row (self->backprop, 0, y,
                            (const float *[]){ rgb, rgb + width, rgb + 2 * width });
  }
}

/* The last activation before the head; or the head itself, if it reads the image. */
static int
find_features (const FruitGraph *graph, const FruitHead *head)
{
  for (int node = head->node; node > 0; node = graph->nodes[node].inputs[0]) {
    const FruitOp op = graph->nodes[node].op;

    if (op == FRUIT_OP_RELU || op == FRUIT_OP_LEAKY_RELU || op == FRUIT_OP_SILU)
      return node;
  }
  return head->node;
}

/* Returns how many cells the node's map has. */
static int
measure_map (const Explainer *self, int node, int *width)
{
  *width = fruit_node_side (&self->graph->nodes[node], self->view->engine->width);
  return *width * fruit_node_side (&self->graph->nodes[node], self->view->engine->height);
}

static void
seed_gradients (const Explainer *self, const FruitHead *head, float threshold)
{
  const int n_fields = FRUIT_FIELD_CLASSES + self->view->model->n_classes;
  int width;

  for (int i = 0, n = measure_map (self, head->node, &width); i < n * head->n_anchors; i++) {
    const FruitSpot spot = { head->node, 0, i % n % width, i % n / width };
    const int channel = i / n * n_fields + FRUIT_FIELD_OBJECTNESS;

    *fruit_backprop_gradient (self->backprop, spot, channel) =
        fruit_sigmoid (fruit_backprop_get (self->backprop, spot, channel)) >= threshold;
  }
}

/* The channels, each weighed by its summed gradient, as grey pixels from nothing to the highest. */
static GdkPixbuf *
weigh_features (const Explainer *self, int node)
{
  int width;
  const int n = measure_map (self, node, &width);
  g_autofree float *heat = g_new0 (float, n);
  GdkPixbuf *map = gdk_pixbuf_new (GDK_COLORSPACE_RGB, FALSE, 8, width, n / width);
  float highest = FLT_MIN;

  for (int c = 0; c < self->graph->nodes[node].channels; c++) {
    float weight = 0;

    for (int i = 0; i < n; i++)
      weight += *fruit_backprop_gradient (self->backprop,
                                          (FruitSpot){ node, 0, i % width, i / width }, c);
    for (int i = 0; i < n; i++)
      heat[i] += weight * fruit_backprop_get (self->backprop,
                                              (FruitSpot){ node, 0, i % width, i / width }, c);
  }
  for (int i = 0; i < n; i++)
    highest = MAX (highest, heat[i]);
  for (int i = 0; i < n; i++)
    memset (gdk_pixbuf_get_pixels (map) + (gsize) (i / width) * gdk_pixbuf_get_rowstride (map) +
                (gsize) 3 * (i % width),
            (int) (255 * (MAX (heat[i], 0) / highest)), 3);
  return map;
}

/* Through red to yellow, over the input in dim grey. */
static GdkPixbuf *
lay_over_input (const FruitView *view, GdkPixbuf *map)
{
  GdkPixbuf *picture = gdk_pixbuf_new (GDK_COLORSPACE_RGB, FALSE, 8, view->width, view->height);
  const double scale = (double) view->engine->width / gdk_pixbuf_get_width (map);

  gdk_pixbuf_scale (map, picture, 0, 0, view->width, view->height, 0, 0, scale, scale,
                    GDK_INTERP_HYPER);
  for (gsize y = 0; y < (gsize) view->height; y++) {
    guint8 *out = gdk_pixbuf_get_pixels (picture) + y * gdk_pixbuf_get_rowstride (picture);
    const guint8 *in = view->input + y * view->input_stride;

    for (int x = 0; x < view->width; x++, in += 4, out += 3) {
      const float heat = out[0] / 255.0f, grey = 0.2f * (in[0] + in[1] + in[2]),
                  cover = MIN (2 * heat, 0.75f);
      const float glow[3] = { 255, 255 * MAX (1.5f * heat - 0.5f, 0), 0 };

      for (int c = 0; c < 3; c++)
        out[c] = (guint8) (grey + cover * (glow[c] - grey));
    }
  }
  return picture;
}

GPtrArray *
fruit_explain (const FruitView *view, float threshold, GError **error)
{
  const FruitGraph *graph = view->model->graph;
  g_autoptr (FruitWeights) weights = fruit_weights_new (graph, 0);
  g_autoptr (FruitBackprop) backprop = fruit_backprop_new (
      weights, 1, view->engine->width, view->engine->height, view->threads, error);
  const Explainer self = { view, graph, backprop };

  if (!backprop)
    return NULL;

  GPtrArray *pictures = g_ptr_array_new_with_free_func (g_object_unref);
  fruit_weights_adopt (weights, view->model, fruit_model_get_classes (view->model));
  fruit_backprop_freeze_norms (backprop);
  load_input (&self);
  for (const FruitHead *head = graph->heads; head < graph->heads + graph->n_heads; head++) {
    fruit_backprop_forward (backprop);
    seed_gradients (&self, head, threshold);
    fruit_backprop_backward_to (backprop, find_features (graph, head));

    g_autoptr (GdkPixbuf) map = weigh_features (&self, find_features (graph, head));
    g_ptr_array_add (pictures, lay_over_input (view, map));
  }
  return pictures;
}
