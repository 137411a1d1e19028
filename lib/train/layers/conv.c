/* Convolution and its input's gradient, both on the engine's own kernels. Those write whole
 * tiles, and so write to scratch rows, from which the maps alone are copied or added. */
#include <float.h>
#include <string.h>

#include "base/numbers.h"
#include "train/layers/conv-weights.h"

#define SIDE FRUIT_WINOGRAD_IN
#define BLOCK_ROWS FRUIT_WINOGRAD_OUT

/* On fewer rows, reading Winograd's fourfold weights costs more than its products save. */
#define MIN_WINOGRAD_ROWS 8

/* A shard's scratch memory, as one layer divides it: rows, Winograd's own, and then the taps. */
typedef struct {
  gsize n_planes, plane_floats;
  gsize winograd_at, taps_at, size;
} DeskLayout;

typedef struct {
  const FruitKernels *kernels;
  FruitRowJob job;
  const guint8 **taps;
  float *rows; /* [row of a block][plane][pixel] */
  gssize plane_floats;
} Desk;

static DeskLayout
lay_out_desk (const FruitLayer *self, const FruitShard *shard)
{
  const FruitFilters *filters = self->state;
  const FruitStrip *out = fruit_layer_output (self, shard);
  DeskLayout layout = { MAX (filters->n_in, filters->n_out),
                        (gsize) (out->n_images * out->pitch + FRUIT_TILE_MULTIPLE) * LANES };

  layout.winograd_at = BLOCK_ROWS * layout.n_planes * layout.plane_floats * sizeof (float);
  layout.taps_at =
      layout.winograd_at +
      (filters->is_winograd ? fruit_winograd_scratch_bytes ((int) layout.n_planes) : 0);
  layout.size = layout.taps_at + layout.n_planes * MAX (filters->n_taps, SIDE) * sizeof (gpointer);
  return layout;
}

static Desk
open_desk (const FruitLayer *self, const FruitShard *shard)
{
  const FruitFilters *filters = self->state;
  const DeskLayout layout = lay_out_desk (self, shard);
  Desk desk = { filters->kernels, .taps = (const guint8 **) (shard->scratch + layout.taps_at),
                (float *) shard->scratch, (gssize) layout.plane_floats };

  desk.job = (FruitRowJob){
    .taps = desk.taps,
    .stride = 1,
    .pixel_bytes = LANES * sizeof (float),
    .words = LANES,
    .scale = filters->ones,
    .bias = filters->zeros,
    .floor = -FLT_MAX,
    .out_storage = FRUIT_STORAGE_F32,
    .out_plane_bytes = desk.plane_floats * (gssize) sizeof (float),
    .scratch = shard->scratch + layout.winograd_at,
  };
  for (gsize i = 0; i < BLOCK_ROWS; i++)
    desk.job.out[i] = (guint8 *) (desk.rows + i * layout.n_planes * layout.plane_floats);
  return desk;
}

static void
conv_init (FruitLayer *self, const FruitShard *shard)
{
  const FruitNode *node = self->node;
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);

  self->state = fruit_filters_new (&(FruitFilters){
      .kernels = fruit_kernels_get (fruit_isa_choose ()),
      .outer = fruit_outer_get (fruit_isa_choose ()),
      .inputs = self->graph->nodes[node->inputs[0]].channels,
      .outputs = node->channels,
      .n_in = in->n_sheets,
      .n_out = out->n_sheets,
      .n_taps = node->kernel * node->kernel,
      .words = (int) in->pixel,
      .is_winograd = node->kernel == 3 && node->stride == 1 && in->pixel == LANES &&
                     out->height >= MIN_WINOGRAD_ROWS,
  });
  self->n_sums = fruit_filters_size (self->state) + (gsize) out->n_sheets * LANES;
  self->scratch_bytes =
      MAX (lay_out_desk (self, shard).size, fruit_conv_weights_scratch_bytes (self->state));
}

static void
conv_prepare (FruitLayer *self)
{
  fruit_filters_pack (self->state, self->params[0], self->params[1]);
}

FRUIT_VECTORISED static void
add_pixels (float *to, gssize step, const float *from, gssize n_pixels)
{
  for (gssize x = 0; x < n_pixels; x++) {
    FOR_LANES (c)
      to[x * step + c] += from[x * LANES + c];
  }
}

/* Takes a scratch row to row `y` of the strip: as its values, or added to its gradients. */
static void
deliver_row (const Desk *desk, int row, const FruitStrip *strip, int y, gboolean as_gradients)
{
  for (int sheet = 0; sheet < strip->n_sheets; sheet++) {
    for (int image = 0; image < strip->n_images; image++) {
      const float *from = (const float *) desk->job.out[row] + sheet * desk->plane_floats +
                          fruit_strip_at (strip, image, 0, 0);
      const gssize at = fruit_strip_at (strip, image, 0, y);

      if (as_gradients)
        add_pixels (strip->sheets[sheet]->gradients + at, LANES, from, strip->width);
      else
        memcpy (strip->sheets[sheet]->values + at, from,
                (gsize) strip->width * LANES * sizeof *from);
    }
  }
}

static void
run_winograd (Desk *desk, const FruitStrip *from, const FruitStrip *to, int padding,
              gboolean of_gradients)
{
  desk->job.n_taps = from->n_sheets * SIDE;
  desk->job.n_out_planes = to->n_sheets;
  desk->job.width = (to->n_images - 1) * to->pitch + to->width;
  for (int y = 0; y < to->height; y += BLOCK_ROWS) {
    for (int tap = 0; tap < desk->job.n_taps; tap++) {
      const FruitSheet *sheet = from->sheets[tap / SIDE];

      /* The kernel starts a pixel to the left by itself. */
      desk->taps[tap] =
          (const guint8 *) ((of_gradients ? sheet->gradients : sheet->values) +
                            fruit_strip_at (from, 0, 1 - padding, y - padding + tap % SIDE));
    }
    desk->kernels->winograd[FRUIT_STORAGE_F32](&desk->job);
    for (int row = 0; row < BLOCK_ROWS && y + row < to->height; row++)
      deliver_row (desk, row, to, y + row, of_gradients);
  }
}

static void
run_direct (Desk *desk, const FruitNode *node, const FruitStrip *in, const FruitStrip *out)
{
  /* A stride leaves the gaps between the images too narrow, and then each goes by itself. */
  const int n_calls = in->pitch == node->stride * out->pitch ? 1 : out->n_images;
  FruitRowJob job = desk->job;

  job.n_taps = in->n_sheets * node->kernel * node->kernel;
  job.stride = node->stride;
  job.words = (int) in->pixel;
  job.pixel_bytes = (int) (in->pixel * sizeof (float));
  job.n_out_planes = out->n_sheets;
  job.width = (out->n_images - n_calls) * out->pitch + out->width;
  for (int y = 0; y < out->height; y++) {
    for (int image = 0; image < n_calls; image++) {
      const gssize origin =
          fruit_strip_at (in, image, -node->padding, y * node->stride - node->padding);
      const guint8 **tap = desk->taps;

      for (int sheet = 0; sheet < in->n_sheets; sheet++) {
        for (int tap_y = 0; tap_y < node->kernel; tap_y++) {
          for (int tap_x = 0; tap_x < node->kernel; tap_x++)
            *tap++ = (const guint8 *) (in->sheets[sheet]->values + origin +
                                       fruit_strip_at (in, 0, tap_x, tap_y));
        }
      }
      job.out[0] = (guint8 *) (desk->rows + fruit_strip_at (out, image, 0, 0));
      desk->kernels->conv[FRUIT_STORAGE_F32](&job);
    }
    deliver_row (desk, 0, out, y, FALSE);
  }
}

static void
conv_forward (FruitLayer *self, const FruitShard *shard)
{
  const FruitFilters *filters = self->state;
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);
  Desk desk = open_desk (self, shard);

  desk.job.bias = filters->bias;
  desk.job.weights = filters->is_winograd ? filters->winograd : filters->direct;
  if (filters->is_winograd)
    run_winograd (&desk, in, out, self->node->padding, FALSE);
  else
    run_direct (&desk, self->node, in, out);
}

/* Adds a scratch row, which is what one tap owes, to the input pixels that the tap read. */
static void
scatter_row (const Desk *desk, const FruitNode *node, const FruitStrip *in, const FruitStrip *out,
             int left, int y)
{
  const int first = fruit_divide_up (MAX (-left, 0), node->stride);
  const int end = MIN (out->width, fruit_divide_up (in->width - left, node->stride));

  for (int sheet = 0; sheet < in->n_sheets; sheet++) {
    for (int image = 0; image < in->n_images; image++)
      add_pixels (in->sheets[sheet]->gradients +
                      fruit_strip_at (in, image, left + first * node->stride, y),
                  (gssize) node->stride * LANES,
                  desk->rows + sheet * desk->plane_floats + fruit_strip_at (out, image, first, 0),
                  end - first);
  }
}

/* Each tap alone is a 1x1 convolution from the output back to the input, whatever the stride. */
static void
credit_input (Desk *desk, const FruitLayer *self, const FruitStrip *in, const FruitStrip *out)
{
  const FruitFilters *filters = self->state;
  const FruitNode *node = self->node;

  desk->job.n_taps = out->n_sheets;
  desk->job.n_out_planes = in->n_sheets;
  desk->job.width = (out->n_images - 1) * out->pitch + out->width;
  for (int y = 0; y < out->height; y++) {
    for (int sheet = 0; sheet < out->n_sheets; sheet++)
      desk->taps[sheet] = (const guint8 *) (out->sheets[sheet]->gradients + y * out->row);
    for (int tap = 0; tap < filters->n_taps; tap++) {
      const int in_y = y * node->stride - node->padding + tap / node->kernel;

      if (in_y < 0 || in_y >= in->height)
        continue;
      desk->job.weights =
          filters->transposed + tap * fruit_filters_size (filters) / filters->n_taps;
      desk->kernels->conv[FRUIT_STORAGE_F32](&desk->job);
      scatter_row (desk, node, in, out, tap % node->kernel - node->padding, in_y);
    }
  }
}

static void
conv_backward (FruitLayer *self, const FruitShard *shard)
{
  const FruitFilters *filters = self->state;
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);
  Desk desk = open_desk (self, shard);

  fruit_conv_credit_weights (self, shard);
  if (filters->is_winograd) {
    desk.job.weights = filters->winograd_transposed;
    run_winograd (&desk, out, in, 2 - self->node->padding, TRUE);
  } else if (self->node->inputs[0] != 0) {
    credit_input (&desk, self, in, out);
  }
}

static void
conv_finish (FruitLayer *self, const float *sums)
{
  fruit_filters_unpack (self->state, sums, self->gradients[0]);
  if (self->gradients[1])
    memcpy (self->gradients[1], sums + fruit_filters_size (self->state),
            self->node->channels * sizeof *sums);
}

const FruitLayerClass fruit_conv_layer = {
  .init = conv_init,
  .prepare = conv_prepare,
  .forward = conv_forward,
  .backward = conv_backward,
  .finish = conv_finish,
};
