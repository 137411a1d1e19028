/* How all fruit moves from one frame to the next: a smooth function of the place in the frame.
 * Second-order terms are what a wide lens makes of a turning camera. */
#pragma once

#include "base/box.h"

#define FRUIT_FIELD_TERMS 6

typedef struct {
  float width, height;
  float terms[2][FRUIT_FIELD_TERMS]; /* per axis; the first is the step at the frame's centre */
} FruitField;

/* Beyond the frame, the step at its edge. */
FruitPoint fruit_field_at (const FruitField *self, FruitPoint place);

static inline FruitPoint
fruit_field_shift (const FruitField *self)
{
  return (FruitPoint){ self->terms[0][0], self->terms[1][0] };
}

/* Weighted least squares, drawn toward a prior. */
typedef struct {
  FruitField prior;
  double precision[FRUIT_FIELD_TERMS];
  double matrix[2][FRUIT_FIELD_TERMS][FRUIT_FIELD_TERMS], vector[2][FRUIT_FIELD_TERMS];
} FruitFieldFit;

void fruit_field_fit_init (FruitFieldFit *self, const FruitField *prior, float shift_variance,
                           float shape_variance);
void fruit_field_fit_add (FruitFieldFit *self, FruitPoint place, const float step[2],
                          const float variance[2]);

/* Returns the cost, in nats, of the result's departure from the prior's shape. */
float fruit_field_fit_solve (FruitFieldFit *self, FruitField *field);
