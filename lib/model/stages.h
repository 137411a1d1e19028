/* A cascade's config: its pyramid, and its stages from coarse to fine. */
#pragma once

#include "base/box.h"
#include "model/graph.h"

#define FRUIT_MAX_STAGES 3
#define FRUIT_MAX_WINDOW 96

/* An edge moves by its output times this share of the side, which keeps outputs near unit size. */
#define FRUIT_EDGE_UNIT 0.2f

typedef struct {
  const char *name;
  FruitGraph *graph; /* in an open model, it has moved to the stage's own */
  float context;     /* a window's side, in sides of the fruit at its middle */
  float threshold;   /* for passing a box on to the next stage */
} FruitStage;

typedef struct {
  float min_size; /* of the fruit that the pyramid's first level suits, in pixels */
  float pyramid_step;
  int n_stages;
  FruitStage stages[FRUIT_MAX_STAGES];
} FruitStages;

/* Whether the config says `kind: cascade`. */
gboolean fruit_config_is_cascade (const FruitYaml *config);

FruitStages *fruit_stages_from_config (const FruitYaml *config, GError **error);
void fruit_stages_free (FruitStages *self);

/* A stage judges the square around a box, and moves that square's edges. */
static inline FruitBox
fruit_box_square (const FruitBox *box)
{
  return fruit_box_around (fruit_box_centre (box), fruit_box_longer_side (box),
                           fruit_box_longer_side (box));
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitStages, fruit_stages_free)
