/* Batch normalisation, with the ReLU that may follow it. */
#include <float.h>
#include <math.h>

#include "train/layers/layer.h"

#define MOMENTUM 0.03

/* A sheet's sums of x and of its square; or, going backward, of dy and of dy times normalised x. */
typedef struct {
  float first[LANES], second[LANES];
} Moments;

typedef struct {
  float mean[LANES], variance[LANES], precision[LANES]; /* the last is 1 / deviation */
  float gain[LANES], offset[LANES];
  float floor;
  double count;
} Statistics;

static void
norm_init (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *strip = fruit_layer_output (self, shard);

  self->n_sums = (gsize) 2 * LANES * strip->n_sheets;
  self->state = fruit_layer_allocate (self->n_shards * self->n_sums * sizeof (float));
}

/* `all` is [shard][sheet]. */
static void
total_moments (const FruitLayer *self, const Moments *all, const FruitStrip *strip, int sheet,
               int lane, double totals[2])
{
  totals[0] = totals[1] = 0;
  for (int shard = 0; shard < self->n_shards; shard++) {
    totals[0] += all[shard * strip->n_sheets + sheet].first[lane];
    totals[1] += all[shard * strip->n_sheets + sheet].second[lane];
  }
}

static Statistics
gather_statistics (const FruitLayer *self, const FruitStrip *strip, int sheet)
{
  Statistics s = {
    .floor = fruit_graph_find_sole_reader (self->graph, self->index, FRUIT_OP_RELU) ? 0 : -FLT_MAX,
    .count = (double) self->batch * strip->width * strip->height,
  };

  for (int c = 0, channel = sheet * LANES; c < LANES && channel < self->node->channels;
       c++, channel++) {
    double totals[2];

    total_moments (self, self->state, strip, sheet, c, totals);

    const double mean = totals[0] / s.count, variance = totals[1] / s.count - mean * mean;
    s.mean[c] = self->is_frozen ? self->params[2][channel] : (float) mean;
    s.variance[c] = self->is_frozen ? self->params[3][channel] : (float) MAX (variance, 0);
    s.precision[c] = 1 / sqrtf (s.variance[c] + FRUIT_NORM_EPSILON);
    s.gain[c] = self->params[0][channel] * s.precision[c];
    s.offset[c] = self->params[1][channel] - s.mean[c] * s.gain[c];
  }
  return s;
}

FRUIT_VECTORISED static void
norm_measure (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0);

  for (int sheet = 0; sheet < in->n_sheets; sheet++) {
    const float *x = in->sheets[sheet]->values;
    Moments total = { 0 };

    /* A row at a time, or floats would lose the small terms. The zeros between maps add nothing. */
    for (int y = 0; y < in->height; y++) {
      Moments row = { 0 };

      for (const float *end = x + in->row; x < end; x += LANES) {
        FOR_LANES (c) {
          row.first[c] += x[c];
          row.second[c] += x[c] * x[c];
        }
      }
      FOR_LANES (c) {
        total.first[c] += row.first[c];
        total.second[c] += row.second[c];
      }
    }
    ((Moments *) self->state)[shard->index * in->n_sheets + sheet] = total;
  }
}

static void
update_running_statistics (FruitLayer *self, const Statistics *s, int sheet)
{
  float *mean = self->params[2], *variance = self->params[3];

  for (int c = 0, i = sheet * LANES; c < LANES && i < self->node->channels; c++, i++) {
    mean[i] += MOMENTUM * (s->mean[c] - mean[i]);
    variance[i] += MOMENTUM * (s->variance[c] * s->count / MAX (s->count - 1, 1) - variance[i]);
  }
}

FRUIT_VECTORISED static void
norm_forward (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);

  for (int sheet = 0; sheet < in->n_sheets; sheet++) {
    const Statistics s = gather_statistics (self, in, sheet);
    const float *x = in->sheets[sheet]->values;
    float *y = out->sheets[sheet]->values;

    FOR_PIXELS (in) {
      FOR_LANES (c)
        y[at + c] = fmaxf (x[at + c] * s.gain[c] + s.offset[c], s.floor);
    }
    if (shard->index == 0 && !self->is_frozen)
      update_running_statistics (self, &s, sheet);
  }
}

FRUIT_INLINE float
through_relu (const Statistics *s, int c, float x, float dy)
{
  return x * s->gain[c] + s->offset[c] > s->floor ? dy : 0;
}

FRUIT_VECTORISED static void
norm_measure_gradients (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);

  for (int sheet = 0; sheet < in->n_sheets; sheet++) {
    const Statistics s = gather_statistics (self, in, sheet);
    const float *x = in->sheets[sheet]->values, *dy = out->sheets[sheet]->gradients;
    Moments sums = { 0 };

    FOR_PIXELS (in) {
      FOR_LANES (c) {
        const float passed = through_relu (&s, c, x[at + c], dy[at + c]);

        sums.first[c] += passed;
        sums.second[c] += passed * (x[at + c] - s.mean[c]) * s.precision[c];
      }
    }
    ((Moments *) fruit_layer_sums (self, shard->index))[sheet] = sums;
  }
}

FRUIT_VECTORISED static void
norm_backward (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);
  const float kept = !self->is_in_place;

  for (int sheet = 0; sheet < in->n_sheets; sheet++) {
    const Statistics s = gather_statistics (self, in, sheet);
    const float *x = in->sheets[sheet]->values, *dy = out->sheets[sheet]->gradients;
    float *dx = in->sheets[sheet]->gradients;
    float shift[LANES] = { 0 },
          tilt[LANES] = { 0 }; /* what x does through the batch's statistics */

    for (int c = 0; c < LANES && !self->is_frozen; c++) {
      double totals[2];

      total_moments (self, (const Moments *) self->sums, in, sheet, c, totals);
      shift[c] = (float) (totals[0] / s.count);
      tilt[c] = (float) (totals[1] / s.count) * s.precision[c];
    }
    FOR_PIXELS (in) {
      FOR_LANES (c) {
        const float passed = through_relu (&s, c, x[at + c], dy[at + c]);

        dx[at + c] =
            kept * dx[at + c] + s.gain[c] * (passed - shift[c] - (x[at + c] - s.mean[c]) * tilt[c]);
      }
    }
  }
}

static void
norm_finish (FruitLayer *self, const float *sums)
{
  for (int c = 0; c < self->node->channels; c++) {
    self->gradients[0][c] = ((const Moments *) sums)[c / LANES].second[c % LANES];
    self->gradients[1][c] = ((const Moments *) sums)[c / LANES].first[c % LANES];
  }
}

const FruitLayerClass fruit_norm_layer = {
  .init = norm_init,
  .measure = norm_measure,
  .forward = norm_forward,
  .measure_gradients = norm_measure_gradients,
  .backward = norm_backward,
  .finish = norm_finish,
};
