/* The order in which a plan's rows are computed, for one picture height and number of threads. */
#pragma once

#include "engine/plan.h"

typedef struct {
  int step, y;
} FruitCall;

/* Each stage is cut into stripes of rows, which run side by side. */
typedef struct {
  int n_stages, n_stripes;
  FruitCall *calls;
  guint *starts;  /* [stage][stripe], and one more: where its calls begin */
  int *kept_rows; /* per step: how many of its latest rows must still be there */
} FruitSchedule;

void fruit_schedule_init (FruitSchedule *self, const FruitPlan *plan, int height, int n_stripes);
void fruit_schedule_clear (FruitSchedule *self);
