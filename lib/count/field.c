#include "count/field.h"

#define N FRUIT_FIELD_TERMS

/* How far beyond the frame the terms are trusted, in frames. */
#define REACH 0.05f

/* Of the variance of the first-order terms. */
#define SECOND_ORDER_SHARE 1.5f

static inline void
get_basis (const FruitField *self, FruitPoint place, float basis[N])
{
  const float unit = 2 / MAX (self->width, self->height);
  const float x =
      (CLAMP (place.x, -REACH * self->width, (1 + REACH) * self->width) - self->width / 2) * unit;
  const float y =
      (CLAMP (place.y, -REACH * self->height, (1 + REACH) * self->height) - self->height / 2) *
      unit;

  basis[0] = 1;
  basis[1] = x;
  basis[2] = y;
  basis[3] = x * x;
  basis[4] = x * y;
  basis[5] = y * y;
}

FruitPoint
fruit_field_at (const FruitField *self, FruitPoint place)
{
  FruitPoint step = { 0, 0 };
  float basis[N];

  get_basis (self, place, basis);
  for (int i = 0; i < N; i++) {
    step.x += self->terms[0][i] * basis[i];
    step.y += self->terms[1][i] * basis[i];
  }
  return step;
}

void
fruit_field_fit_init (FruitFieldFit *self, const FruitField *prior, float shift_variance,
                      float shape_variance)
{
  *self = (FruitFieldFit){ .prior = *prior };
  for (int i = 0; i < N; i++) {
    self->precision[i] = 1 / (i == 0  ? shift_variance
                              : i < 3 ? shape_variance
                                      : SECOND_ORDER_SHARE * shape_variance);
    for (int axis = 0; axis < 2; axis++) {
      self->matrix[axis][i][i] = self->precision[i];
      self->vector[axis][i] = self->precision[i] * prior->terms[axis][i];
    }
  }
}

void
fruit_field_fit_add (FruitFieldFit *self, FruitPoint place, const float step[2],
                     const float variance[2])
{
  float basis[N];

  get_basis (&self->prior, place, basis);
  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < N; i++) {
      const double weighted = basis[i] / variance[axis];

      self->vector[axis][i] += weighted * step[axis];
      for (int k = 0; k < N; k++)
        self->matrix[axis][i][k] += weighted * basis[k];
    }
  }
}

float
fruit_field_fit_solve (FruitFieldFit *self, FruitField *field)
{
  double cost = 0;

  *field = self->prior;
  for (int axis = 0; axis < 2; axis++) {
    double (*matrix)[N] = self->matrix[axis], *vector = self->vector[axis];

    /* The prior makes the matrix positive definite, so elimination needs no pivoting. */
    for (int i = 0; i < N; i++) {
      for (int row = i + 1; row < N; row++) {
        const double factor = matrix[row][i] / matrix[i][i];

        vector[row] -= factor * vector[i];
        for (int k = i; k < N; k++)
          matrix[row][k] -= factor * matrix[i][k];
      }
    }
    for (int i = N - 1; i >= 0; i--) {
      for (int k = i + 1; k < N; k++)
        vector[i] -= matrix[i][k] * vector[k];
      vector[i] /= matrix[i][i];
      field->terms[axis][i] = (float) vector[i];

      const double change = vector[i] - self->prior.terms[axis][i];
      cost += i > 0 ? change * change * self->precision[i] / 2 : 0;
    }
  }
  return (float) cost;
}
