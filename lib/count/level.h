/* A fixed camera's steady figure: the median of its latest short periods. */
#pragma once

#include <fruitdet/counter.h>

#define FRUIT_LEVEL_PERIODS 15

/* A number of fruit, and its parts. */
typedef struct {
  guint all;
  guint labels[FRUIT_MAX_LABELS], zones[FRUIT_MAX_ZONES];
} FruitSum;

/* Zeroed memory has seen nothing. */
typedef struct {
  FruitSum open; /* for the caller to add to */
  guint period;  /* how many have closed */
  float elapsed;
  FruitSum closed[FRUIT_LEVEL_PERIODS];
} FruitLevel;

/* Before each frame that shows the fruit: closes the open period if it is due. */
void fruit_level_advance (FruitLevel *self, float dt);

/* One whole period, so that its parts add up. */
const FruitSum *fruit_level_get (const FruitLevel *self);
