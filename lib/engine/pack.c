#include "engine/pack.h"

#include <string.h>

#include "base/numbers.h"

#define LANES FRUIT_PLANE_CHANNELS
#define SIDE FRUIT_WINOGRAD_IN
#define POINTS FRUIT_WINOGRAD_POINTS

/* One output channel's weights, as they apply to stored values, and where they go. */
typedef struct {
  const float *weights; /* [input plane][tap][channel] */
  guint8 *packed;       /* its first word; the next is a row of weights further */
  float *scale, *bias;
} Filter;

static gpointer
allocate (gsize size)
{
  return g_aligned_alloc0 (1, size, 64);
}

static void
scatter_words (guint8 *packed, const void *words, gsize n_words)
{
  for (gsize i = 0; i < n_words; i++)
    memcpy (packed + i * FRUIT_WEIGHT_ROW_BYTES, (const guint8 *) words + i * FRUIT_WORD_BYTES,
            FRUIT_WORD_BYTES);
}

/* Rounds the other way those weights that were closest to it, until the errors cancel. Inputs are
 * all positive and neighbours are alike, so it is the errors' sum that reaches the output. */
static void
balance_rounding (const float *weights, float gain, gint8 *bytes, gsize end, gsize step)
{
  float excess = 0;

  for (gsize i = 0; i < end; i += step)
    excess += bytes[i] - weights[i] * gain;

  const int sign = excess > 0 ? 1 : -1;
  for (long flips = lrintf (fabsf (excess)); flips > 0; flips--) {
    gsize worst = 0;

    for (gsize i = 0; i < end; i += step) {
      if (sign * (bytes[i] - weights[i] * gain) > sign * (bytes[worst] - weights[worst] * gain))
        worst = i;
    }
    bytes[worst] = (gint8) (bytes[worst] - sign);
  }
}

/* Returns the value of a quantised 1. */
static float
quantise_bytes (const float *weights, gsize n, gsize plane_size, gint8 *bytes)
{
  float largest = FLT_MIN * 127;

  /* Rounding adds less than two to a pair's sum, which leaves it within the kernels' 128. */
  for (gsize i = 0; i < n; i += 2)
    largest = MAX (largest, MAX (fabsf (weights[i] + weights[i + 1]),
                                 MAX (fabsf (weights[i]), fabsf (weights[i + 1]))));
  for (gsize i = 0; i < n; i++)
    bytes[i] = (gint8) lrintf (weights[i] * (127 / largest));
  for (gsize plane = 0; plane_size > LANES && plane < n; plane += plane_size) {
    for (gsize first = plane; first < plane + LANES; first++)
      balance_rounding (weights + first, 127 / largest, bytes + first, plane_size, LANES);
  }
  balance_rounding (weights, 127 / largest, bytes, n, 1);
  return largest / 127;
}

/* As finely as 32-bit sums allow when every input is `largest_input` in size. */
static float
quantise_shorts (const float *weights, gsize n, float largest_input, gint16 *shorts)
{
  float largest = FLT_MIN * G_MAXINT16, total = 0;

  for (gsize i = 0; i < n; i++) {
    largest = MAX (largest, fabsf (weights[i]));
    total += fabsf (weights[i]);
  }

  const float unit =
      MAX (largest / G_MAXINT16, total / (0.999f * (float) G_MAXINT32 / largest_input - n / 2.0f));
  for (gsize i = 0; i < n; i++)
    shorts[i] = (gint16) lrintf (weights[i] / unit);
  return unit;
}

static void
pack_direct (const FruitStep *step, int byte_offset, const Filter *filter)
{
  const gsize n_taps = (gsize) step->inputs->len * step->job.kernel * step->job.kernel;
  const gsize words = step->job.words;
  g_autofree gint8 *bytes = NULL;

  *filter->scale = 1;
  if (step->in_storage == FRUIT_STORAGE_U8) {
    int sum = 0;

    bytes = g_new0 (gint8, n_taps * LANES);
    *filter->scale = quantise_bytes (filter->weights, n_taps * LANES,
                                     (gsize) step->job.kernel * step->job.kernel * LANES, bytes);
    for (gsize i = 0; i < n_taps * LANES; i++)
      sum += bytes[i];
    *filter->bias += *filter->scale * (float) sum * (float) byte_offset;
  }
  for (gsize tap = 0; tap < n_taps; tap++)
    scatter_words (filter->packed + tap * words * FRUIT_WEIGHT_ROW_BYTES,
                   bytes ? (const void *) (bytes + tap * LANES) : filter->weights + tap * LANES,
                   words);
}

static void
pack_winograd (const FruitStep *step, const Filter *filter)
{
  const float (*transform)[3] = fruit_winograd_filter_transform;
  /* The sums of the input transform's positive and of its negative coefficients. */
  static const float rise[SIDE] = { 5, 2, 5, 3, 3, 5 }, fall[SIDE] = { 5, 8, 5, 3, 3, 5 };
  const gsize n = (gsize) step->inputs->len * LANES,
              n_words = (gsize) step->inputs->len * step->job.words;
  g_autofree float *weights = g_new (float, n);
  g_autofree gint16 *shorts = g_new (gint16, n);

  for (int point = 0; point < POINTS; point++) {
    const int y = point / SIDE, x = point % SIDE;
    const gboolean is_integer = step->in_storage == FRUIT_STORAGE_U8;

    memset (weights, 0, n * sizeof *weights);
    for (int tap = 0; tap < 9; tap++) {
      const float factor = transform[y][tap / 3] * transform[x][tap % 3];

      for (gsize first = 0; first < n; first += LANES) {
        for (int c = 0; c < LANES; c++)
          weights[first + c] += factor * filter->weights[first * 9 + (gsize) tap * LANES + c];
      }
    }
    filter->scale[(gsize) point * LANES] =
        is_integer
            ? quantise_shorts (weights, n, 255 * (rise[y] * rise[x] + fall[y] * fall[x]), shorts)
            : 1;
    scatter_words (filter->packed + point * n_words * FRUIT_WEIGHT_ROW_BYTES,
                   is_integer ? (const void *) shorts : weights, n_words);
  }
}

/* Reorders one filter from [channel][tap], and multiplies it by `gain` and its inputs' units. */
static void
gather_weights (const FruitStep *step, const float *source, float gain, float *weights)
{
  const gsize n_taps = (gsize) step->job.kernel * step->job.kernel;

  for (guint p = 0; p < step->inputs->len; p++) {
    const FruitPlane *plane = fruit_plane_at (step->inputs, p);

    for (int c = 0; c < plane->channels; c++) {
      for (gsize tap = 0; tap < n_taps; tap++)
        weights[(p * n_taps + tap) * LANES + c] = *source++ * gain * plane->unit[c];
    }
  }
}

static int
count_words (const FruitStep *step)
{
  const gboolean is_winograd = step->kind == FRUIT_STEP_WINOGRAD;
  const int per_word = step->in_storage == FRUIT_STORAGE_F32 ? 1 : is_winograd ? 2 : 4;

  if (is_winograd || step->inputs->len > 1)
    return LANES / per_word;
  return fruit_divide_up (fruit_plane_at (step->inputs, 0)->channels, per_word);
}

void
fruit_pack_conv (FruitStep *step, const FruitPlan *plan, const FruitNode *norm)
{
  const FruitModel *model = plan->model;
  const FruitNode *conv = step->node;
  const float *source = fruit_model_get_param (model, conv, 0);
  const float *source_bias = fruit_model_get_param (model, conv, 1);
  const gsize filter_size = model->graph->params[conv->first_param].size / conv->channels;
  const gboolean is_winograd = step->kind == FRUIT_STEP_WINOGRAD;
  const gsize n_taps = (gsize) conv->kernel * conv->kernel, n_planes = step->outputs->len;

  g_assert (step->inputs->len > 0 && source != NULL);
  step->job.words = count_words (step);
  const gsize plane_bytes = (is_winograd ? POINTS : n_taps) * step->inputs->len * step->job.words *
                            FRUIT_WEIGHT_ROW_BYTES;
  const gsize scales_per_plane = is_winograd ? POINTS * LANES : LANES;
  guint8 *packed = allocate (n_planes * plane_bytes);
  float *scale = allocate (n_planes * scales_per_plane * sizeof *scale);
  float *bias = allocate (n_planes * LANES * sizeof *bias);
  g_autofree float *weights = g_new0 (float, step->inputs->len *n_taps *LANES);

  for (gsize p = 0, channel = 0; p < n_planes; p++) {
    const FruitPlane *plane = fruit_plane_at (step->outputs, p);

    for (gsize c = 0; c < (gsize) plane->channels; c++, channel++) {
      const Filter filter = { weights, packed + p * plane_bytes + c * FRUIT_WORD_BYTES,
                              &scale[p * scales_per_plane + c], &bias[p * LANES + c] };
      /* A gate's sums go into the sigmoid, not into its output. */
      const float unit = step->kind == FRUIT_STEP_GATE ? 1 : plane->unit[c];
      float gain = 1, offset = 0;

      if (norm)
        fruit_model_get_norm (model, norm, (int) channel, &gain, &offset);
      *filter.bias = (offset + (source_bias ? gain * source_bias[channel] : 0)) / unit;
      gather_weights (step, source + channel * filter_size, gain / unit, weights);
      if (is_winograd)
        pack_winograd (step, &filter);
      else
        pack_direct (step, plan->kernels->byte_offset, &filter);
    }
  }
  step->job.weights = packed;
  step->job.scale = scale;
  step->job.bias = bias;
}

void
fruit_pack_affine (FruitStep *step, const FruitModel *model, const FruitNode *norm)
{
  const gsize n_planes = step->outputs->len;
  float *scale = allocate (n_planes * LANES * sizeof *scale);
  float *bias = allocate (n_planes * LANES * sizeof *bias);
  int channel = 0;

  for (gsize p = 0; p < n_planes; p++) {
    const FruitPlane *in = fruit_plane_at (step->inputs, p),
                     *out = fruit_plane_at (step->outputs, p);

    for (int c = 0; c < in->channels; c++, channel++) {
      float gain = 1, offset = 0;

      if (norm)
        fruit_model_get_norm (model, norm, channel, &gain, &offset);
      scale[p * LANES + c] = gain * in->unit[c] / out->unit[c];
      bias[p * LANES + c] = offset / out->unit[c];
    }
  }
  step->job.scale = scale;
  step->job.bias = bias;
}

void
fruit_pack_slopes (FruitStep *step, const FruitModel *model)
{
  const float *learnt = fruit_model_get_param (model, step->node, 0);
  float *slopes = allocate ((gsize) step->outputs->len * LANES * sizeof *slopes);

  for (int c = 0; c < step->node->channels; c++)
    slopes[c] = learnt ? learnt[c] : FRUIT_LEAKY_SLOPE;
  step->job.scale = slopes;
}

void
fruit_pack_clear (FruitStep *step)
{
  g_aligned_free ((gpointer) step->job.weights);
  g_aligned_free ((gpointer) step->job.scale);
  g_aligned_free ((gpointer) step->job.bias);
}
