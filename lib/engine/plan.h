/* A model made ready for the tuned kernels, whatever the picture's size: norms folded, attention
 * fused, weights packed, concatenations dissolved into lists of planes. Immutable and shared. */
#pragma once

#include "engine/kernels/kernels.h"
#include "model/model.h"

typedef enum {
  FRUIT_STEP_IMAGE, /* step 0, whose output the caller writes */
  FRUIT_STEP_UNPACK,
  FRUIT_STEP_CONV,
  FRUIT_STEP_GATE,
  FRUIT_STEP_WINOGRAD,
  FRUIT_STEP_AFFINE,
  FRUIT_STEP_LEAK,
  FRUIT_STEP_MAX_POOL,
  FRUIT_STEP_UPSAMPLE,
} FruitStepKind;

/* Up to 16 channels of some step's output. */
typedef struct {
  int step, index;
  int channels;
  float unit[FRUIT_PLANE_CHANNELS]; /* the real value of a stored 1 */
} FruitPlane;

typedef struct {
  FruitStepKind kind;
  const FruitNode *node; /* for its name and the size of its map */
  FruitRowKernel run;
  FruitRowJob job; /* but for what depends on the picture's size and the row */
  FruitStorage in_storage;
  GArray *inputs, *outputs; /* of FruitPlane */

  /* A stage is named by its last step, the only one whose whole output is kept. The others make
   * their rows just before they are read, in buffers of a few rows that stay in the cache. */
  int stage;
} FruitStep;

typedef struct {
  const FruitModel *model; /* its users keep it alive */
  const FruitKernels *kernels;
  gboolean is_integer;
  FruitStep *steps;
  int n_steps;
  int *head_steps;
  int n_users;
} FruitPlan;

/* Whether there are kernels for all of the graph's operations. */
gboolean fruit_plan_covers (const FruitGraph *graph);

FruitPlan *fruit_plan_acquire (const FruitModel *model, gboolean is_integer);
void fruit_plan_release (FruitPlan *self);

static inline FruitPlane *
fruit_plane_at (const GArray *planes, guint index)
{
  return &g_array_index (planes, FruitPlane, index);
}

/* The rows of a step's map. One row of windows needs only those that mean something. */
static inline int
fruit_plan_count_rows (const FruitPlan *self, int step, int input_height)
{
  const FruitNode *node = self->steps[step].node;

  return input_height == self->model->graph->window ? node->extent : input_height / node->reduction;
}

/* The rows of output that one call makes. */
static inline int
fruit_step_rows (const FruitStep *step)
{
  return step->kind == FRUIT_STEP_WINOGRAD ? FRUIT_WINOGRAD_OUT : 1;
}

/* The rows of input that one call reads. */
static inline int
fruit_step_window (const FruitStep *step)
{
  return step->job.kernel + fruit_step_rows (step) - 1;
}

/* The first of them, for output row `y`. It may be above the map. */
static inline int
fruit_step_window_top (const FruitStep *step, int y)
{
  return step->kind == FRUIT_STEP_UPSAMPLE ? y / 2 : y * step->job.stride - step->job.padding;
}
