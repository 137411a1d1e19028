/* The layers that move values about within each channel: pools, depthwise filters, upsampling. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "train/layers/layer.h"

/* The part of an output pixel's window that lies on the map. */
typedef struct {
  int left, right, top, bottom; /* in taps */
  int kernel;
  gssize origin, row; /* of tap (0, 0) in the input */
  gssize out;         /* of the pixel in the output */
} Window;

typedef struct {
  FruitSheet in, out;
  const float *taps; /* a filter's, as [tap][channel] */
  float *sums;       /* their gradients; NULL if they are fixed */
} Operands;

/* Declares `tap`, and `at`, its place in the input. */
#define FOR_TAPS(w)                                                                                \
  for (int tap_y = (w)->top; tap_y < (w)->bottom; tap_y++)                                         \
    for (gssize tap_x = (w)->left, tap G_GNUC_UNUSED = tap_y * (w)->kernel + tap_x,                \
                at = (w)->origin + tap_y * (w)->row + tap_x * LANES;                               \
         tap_x < (w)->right; tap_x++, tap++, at += LANES)

FRUIT_INLINE void
visit_windows (FruitLayer *self, const FruitShard *shard, gboolean has_taps,
               void (*visit) (const Operands *, const Window *))
{
  const FruitStrip in = *fruit_layer_input (self, shard, 0),
                   out = *fruit_layer_output (self, shard);
  const int kernel = self->node->kernel, stride = self->node->stride, padding = self->node->padding;

  for (int sheet = 0; sheet < out.n_sheets; sheet++) {
    const gsize first = (gsize) sheet * kernel * kernel * LANES;
    const Operands operands = {
      *in.sheets[sheet],
      *out.sheets[sheet],
      has_taps ? (const float *) self->state + first : NULL,
      self->n_sums ? fruit_layer_sums (self, shard->index) + first : NULL,
    };

    for (int run = 0; run < out.height * out.n_images; run++) {
      const int y = run / out.n_images, image = run % out.n_images, top = y * stride - padding;

      for (int x = 0, left = -padding; x < out.width; x++, left += stride)
        visit (&operands, &(Window){ MAX (-left, 0), MIN (kernel, in.width - left), MAX (-top, 0),
                                     MIN (kernel, in.height - top), kernel,
                                     fruit_strip_at (&in, image, left, top), in.row,
                                     fruit_strip_at (&out, image, x, y) });
    }
  }
}

FRUIT_INLINE void
take_highest (const Operands *o, const Window *w)
{
  float highest[LANES];

  FOR_LANES (c)
    highest[c] = -FLT_MAX;
  FOR_TAPS (w) {
    FOR_LANES (c)
      highest[c] = fmaxf (highest[c], o->in.values[at + c]);
  }
  FOR_LANES (c)
    o->out.values[w->out + c] = highest[c];
}

/* Of equal values the first takes it all, as in PyTorch. */
FRUIT_INLINE void
credit_highest (const Operands *o, const Window *w)
{
  float left[LANES];

  FOR_LANES (c)
    left[c] = o->out.gradients[w->out + c];
  FOR_TAPS (w) {
    FOR_LANES (c) {
      const float all = left[c],
                  credit = o->in.values[at + c] == o->out.values[w->out + c] ? all : 0;

      o->in.gradients[at + c] += credit;
      left[c] = all - credit;
    }
  }
}

FRUIT_VECTORISED static void
max_pool_forward (FruitLayer *self, const FruitShard *shard)
{
  visit_windows (self, shard, FALSE, take_highest);
}

FRUIT_VECTORISED static void
max_pool_backward (FruitLayer *self, const FruitShard *shard)
{
  visit_windows (self, shard, FALSE, credit_highest);
}

const FruitLayerClass fruit_max_pool_layer = { .forward = max_pool_forward,
                                               .backward = max_pool_backward };

/* A depthwise convolution, or a mean pool, which is one with fixed taps. */
static void
filter_init (FruitLayer *self, const FruitShard *shard)
{
  const gsize size = (gsize) fruit_layer_output (self, shard)->n_sheets * self->node->kernel *
                     self->node->kernel * LANES;

  self->n_sums = self->params[0] ? size : 0;
  self->state = fruit_layer_allocate (size * sizeof (float));
}

/* Where a weight, counted as [channel][tap], lies among the taps. */
static int
slot_of (int index, int n_taps)
{
  const int channel = index / n_taps;

  return (channel / LANES * n_taps + index % n_taps) * LANES + channel % LANES;
}

static void
filter_prepare (FruitLayer *self)
{
  const int n_taps = self->node->kernel * self->node->kernel;
  float *taps = self->state;

  for (int i = 0; i < self->node->channels * n_taps; i++)
    taps[slot_of (i, n_taps)] = self->params[0] ? self->params[0][i] : 1.0f / n_taps;
}

FRUIT_INLINE void
weigh_window (const Operands *o, const Window *w)
{
  float sum[LANES] = { 0 };

  FOR_TAPS (w) {
    FOR_LANES (c)
      sum[c] += o->in.values[at + c] * o->taps[tap * LANES + c];
  }
  FOR_LANES (c)
    o->out.values[w->out + c] = sum[c];
}

FRUIT_INLINE void
credit_window (const Operands *o, const Window *w)
{
  const float *dy = o->out.gradients + w->out;

  FOR_TAPS (w) {
    FOR_LANES (c)
      o->in.gradients[at + c] += dy[c] * o->taps[tap * LANES + c];
    if (!o->sums)
      continue;
    FOR_LANES (c)
      o->sums[tap * LANES + c] += dy[c] * o->in.values[at + c];
  }
}

FRUIT_VECTORISED static void
filter_forward (FruitLayer *self, const FruitShard *shard)
{
  visit_windows (self, shard, TRUE, weigh_window);
}

FRUIT_VECTORISED static void
filter_backward (FruitLayer *self, const FruitShard *shard)
{
  visit_windows (self, shard, TRUE, credit_window);
}

static void
filter_finish (FruitLayer *self, const float *sums)
{
  const int n_taps = self->node->kernel * self->node->kernel;

  for (int i = 0; self->gradients[0] && i < self->node->channels * n_taps; i++)
    self->gradients[0][i] = sums[slot_of (i, n_taps)];
}

const FruitLayerClass fruit_filter_layer = {
  .init = filter_init,
  .prepare = filter_prepare,
  .forward = filter_forward,
  .backward = filter_backward,
  .finish = filter_finish,
};

/* Upsampling and a global pool are each other's reverse. Both pair each pixel of a fine map with
 * the coarse pixel that covers it, and add one to the other. */
FRUIT_VECTORISED static void
add_across (const FruitStrip *fine, float *fine_data, const FruitStrip *coarse, float *coarse_data,
            float weight, gboolean to_fine)
{
  const int shift = coarse->width * coarse->height == 1 ? 30 : 1;

  for (int run = 0; run < fine->height * fine->n_images; run++) {
    const int y = run / fine->n_images, image = run % fine->n_images;
    float *fine_row = fine_data + fruit_strip_at (fine, image, 0, y);
    float *coarse_row = coarse_data + fruit_strip_at (coarse, image, 0, y >> shift);

    for (gssize x = 0; x < fine->width; x++) {
      float *a = fine_row + x * LANES, *b = coarse_row + (x >> shift) * LANES;
      float *to = to_fine ? a : b;
      const float *from = to_fine ? b : a;

      FOR_LANES (c)
        to[c] += weight * from[c];
    }
  }
}

static void
resample (FruitLayer *self, const FruitShard *shard, gboolean is_backward)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);

  for (int sheet = 0; sheet < out->n_sheets; sheet++) {
    float *x = is_backward ? in->sheets[sheet]->gradients : in->sheets[sheet]->values;
    float *y = is_backward ? out->sheets[sheet]->gradients : out->sheets[sheet]->values;

    if (!is_backward)
      memset (y, 0, out->height * out->row * sizeof *y);
    if (self->node->op == FRUIT_OP_UPSAMPLE)
      add_across (out, y, in, x, 1, !is_backward);
    else
      add_across (in, x, out, y, 1.0f / (float) (in->width * in->height), is_backward);
  }
}

static void
resample_forward (FruitLayer *self, const FruitShard *shard)
{
  resample (self, shard, FALSE);
}

static void
resample_backward (FruitLayer *self, const FruitShard *shard)
{
  resample (self, shard, TRUE);
}

const FruitLayerClass fruit_resample_layer = { .forward = resample_forward,
                                               .backward = resample_backward };
