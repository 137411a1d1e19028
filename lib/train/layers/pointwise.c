/* The layers whose every value comes from the values at its own place. */
#include <string.h>

#include "base/numbers.h"
#include "train/layers/layer.h"

static void
leak_init (FruitLayer *self, const FruitShard *shard)
{
  self->n_sums = (gsize) LANES * fruit_layer_output (self, shard)->n_sheets;
  self->state = fruit_layer_allocate (self->n_sums * sizeof (float));
}

static void
leak_prepare (FruitLayer *self)
{
  float *slopes = self->state;

  for (int c = 0; c < self->node->channels; c++)
    slopes[c] = self->params[0] ? self->params[0][c] : FRUIT_LEAKY_SLOPE;
}

FRUIT_VECTORISED static void
leak_forward (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);
  const float *slopes = self->state;

  for (int sheet = 0; sheet < in->n_sheets; sheet++, slopes += LANES) {
    const float *x = in->sheets[sheet]->values;
    float *y = out->sheets[sheet]->values;

    FOR_PIXELS (in) {
      FOR_LANES (c)
        y[at + c] = fmaxf (x[at + c], 0) + fminf (x[at + c], 0) * slopes[c];
    }
  }
}

FRUIT_VECTORISED static void
leak_backward (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);

  for (gssize sheet = 0; sheet < in->n_sheets; sheet++) {
    const float *x = in->sheets[sheet]->values, *dy = out->sheets[sheet]->gradients;
    float *dx = in->sheets[sheet]->gradients, slopes[LANES], sums[LANES] = { 0 };

    memcpy (slopes, (const float *) self->state + sheet * LANES, sizeof slopes);
    FOR_PIXELS (in) {
      FOR_LANES (c) {
        const float slope = slopes[c];

        sums[c] += dy[at + c] * fminf (x[at + c], 0);
        dx[at + c] += dy[at + c] * (x[at + c] > 0 ? 1 : slope);
      }
    }
    memcpy (fruit_layer_sums (self, shard->index) + sheet * LANES, sums, sizeof sums);
  }
}

static void
leak_finish (FruitLayer *self, const float *sums)
{
  if (self->gradients[0])
    memcpy (self->gradients[0], sums, self->node->channels * sizeof *sums);
}

const FruitLayerClass fruit_leak_layer = {
  .init = leak_init,
  .prepare = leak_prepare,
  .forward = leak_forward,
  .backward = leak_backward,
  .finish = leak_finish,
};

/* A gate, a mask and a SiLU are all x * (base + sigmoid (g)). In a SiLU, g is x. */
FRUIT_INLINE void
gate (FruitLayer *self, const FruitShard *shard, gboolean is_backward)
{
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);
  const FruitStrip *gates = fruit_layer_input (self, shard, self->node->n_inputs - 1);
  const gboolean is_spread = gates->row != in->row;
  const float base = self->node->op == FRUIT_OP_GATE;

  for (int sheet = 0; sheet < in->n_sheets; sheet++) {
    const FruitSheet x = *in->sheets[sheet], g = *gates->sheets[sheet], y = *out->sheets[sheet];

    FOR_PIXELS (in) {
      const gssize gate_at =
          is_spread ? fruit_strip_at (gates, (int) (run % in->n_images), 0, 0) : at;

      FOR_LANES (c) {
        const float share = fruit_sigmoid (fmaxf (g.values[gate_at + c], -60));

        if (is_backward) {
          x.gradients[at + c] += y.gradients[at + c] * (base + share);
          g.gradients[gate_at + c] += y.gradients[at + c] * x.values[at + c] * share * (1 - share);
        } else {
          y.values[at + c] = x.values[at + c] * (base + share);
        }
      }
    }
  }
}

FRUIT_VECTORISED static void
gate_forward (FruitLayer *self, const FruitShard *shard)
{
  gate (self, shard, FALSE);
}

FRUIT_VECTORISED static void
gate_backward (FruitLayer *self, const FruitShard *shard)
{
  gate (self, shard, TRUE);
}

const FruitLayerClass fruit_gate_layer = { .forward = gate_forward, .backward = gate_backward };

FRUIT_VECTORISED static void
add_sheets (const FruitStrip *strip, float *sum, const float *a, const float *b)
{
  const gssize size = strip->height * strip->row;

  FRUIT_SIMD
  for (gssize i = 0; i < size; i++)
    sum[i] = a[i] + b[i];
}

static void
add_forward (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *out = fruit_layer_output (self, shard);

  for (int sheet = 0; sheet < out->n_sheets; sheet++)
    add_sheets (out, out->sheets[sheet]->values,
                fruit_layer_input (self, shard, 0)->sheets[sheet]->values,
                fruit_layer_input (self, shard, 1)->sheets[sheet]->values);
}

static void
add_backward (FruitLayer *self, const FruitShard *shard)
{
  const FruitStrip *out = fruit_layer_output (self, shard);

  for (int i = 0; i < 2 * out->n_sheets; i++) {
    float *dx = fruit_layer_input (self, shard, i % 2)->sheets[i / 2]->gradients;

    add_sheets (out, dx, dx, out->sheets[i / 2]->gradients);
  }
}

const FruitLayerClass fruit_add_layer = { .forward = add_forward, .backward = add_backward };

/* A concatenation that must copy, since a part of it ends within a plane. */
static void
join (FruitLayer *self, const FruitShard *shard, gboolean is_backward)
{
  const FruitStrip *out = fruit_layer_output (self, shard);

  for (int i = 0, channel = 0; i < self->node->n_inputs; i++) {
    const FruitStrip *in = fruit_layer_input (self, shard, i);

    for (int c = 0; c < self->graph->nodes[self->node->inputs[i]].channels; c++, channel++) {
      const FruitSheet x = *in->sheets[c / LANES], y = *out->sheets[channel / LANES];

      FOR_PIXELS (in) {
        if (is_backward)
          x.gradients[at + c % LANES] += y.gradients[at + channel % LANES];
        else
          y.values[at + channel % LANES] = x.values[at + c % LANES];
      }
    }
  }
}

static void
join_forward (FruitLayer *self, const FruitShard *shard)
{
  join (self, shard, FALSE);
}

static void
join_backward (FruitLayer *self, const FruitShard *shard)
{
  join (self, shard, TRUE);
}

const FruitLayerClass fruit_join_layer = { .forward = join_forward, .backward = join_backward };
