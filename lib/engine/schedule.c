#include "engine/schedule.h"

#include "base/numbers.h"

typedef struct {
  FruitSchedule *schedule;
  const FruitPlan *plan;
  int height;
  GArray *calls;
  int *next_row; /* per step */
} Scheduler;

static int
height_of (const Scheduler *scheduler, int step)
{
  return fruit_plan_count_rows (scheduler->plan, step, scheduler->height);
}

/* The step behind an input plane if it is in the same stage, and otherwise 0. */
static int
source_in_stage (const Scheduler *scheduler, const FruitStep *step, guint input)
{
  const int source = fruit_plane_at (step->inputs, input)->step;

  return scheduler->plan->steps[source].stage == step->stage ? source : 0;
}

/* Computes a step's rows up to `end`, each after the rows that it reads. */
static void
demand (Scheduler *scheduler, int index, int end)
{
  const FruitStep *step = &scheduler->plan->steps[index];
  int *kept_rows = scheduler->schedule->kept_rows, *next_row = scheduler->next_row;

  for (; next_row[index] < MIN (end, height_of (scheduler, index));
       next_row[index] += fruit_step_rows (step)) {
    const FruitCall call = { index, next_row[index] };
    const int top = fruit_step_window_top (step, call.y);

    for (guint i = 0; i < step->inputs->len; i++) {
      const int source = source_in_stage (scheduler, step, i);

      if (source)
        demand (scheduler, source, top + fruit_step_window (step));
    }
    /* Only now: one input's demands may have driven another further. */
    for (guint i = 0; i < step->inputs->len; i++) {
      const int source = source_in_stage (scheduler, step, i);

      if (source)
        kept_rows[source] = MAX (kept_rows[source], next_row[source] - MAX (top, 0));
    }
    g_array_append_val (scheduler->calls, call);
  }
}

/* Starts each step of the stage at the first row that any of its readers will want. */
static void
start_stripe (Scheduler *scheduler, int stage, int first_row)
{
  for (int i = 0; i <= stage; i++)
    scheduler->next_row[i] = i == stage ? first_row : G_MAXINT;

  for (int i = stage; i > 0; i--) {
    const FruitStep *step = &scheduler->plan->steps[i];

    if (step->stage != stage)
      continue;
    scheduler->next_row[i] -= scheduler->next_row[i] % fruit_step_rows (step);

    const int top = fruit_step_window_top (step, scheduler->next_row[i]);
    for (guint k = 0; k < step->inputs->len; k++) {
      int *row = &scheduler->next_row[source_in_stage (scheduler, step, k)];

      *row = MIN (*row, MAX (top, 0));
    }
  }
}

/* On a whole block of Winograd's, so that the result does not depend on the number of threads. */
static int
stripe_edge (int height, int stripe, int n_stripes)
{
  const int n_blocks = fruit_divide_up (height, FRUIT_WINOGRAD_OUT);

  return (n_blocks * stripe + n_stripes / 2) / n_stripes * FRUIT_WINOGRAD_OUT;
}

void
fruit_schedule_init (FruitSchedule *self, const FruitPlan *plan, int height, int n_stripes)
{
  g_autofree int *next_row = g_new (int, plan->n_steps);
  Scheduler scheduler = { self, plan, height, g_array_new (FALSE, FALSE, sizeof (FruitCall)),
                          next_row };
  guint n_starts = 0;

  *self = (FruitSchedule){
    .n_stripes = n_stripes,
    .starts = g_new (guint, (gsize) plan->n_steps * n_stripes + 1),
    .kept_rows = g_new (int, plan->n_steps),
  };
  for (int i = 0; i < plan->n_steps; i++) {
    const int rows = fruit_step_rows (&plan->steps[i]);

    self->kept_rows[i] =
        plan->steps[i].stage == i ? fruit_round_up (height_of (&scheduler, i), rows) : rows;
  }

  for (int stage = 1; stage < plan->n_steps; stage++) {
    if (plan->steps[stage].stage != stage)
      continue;
    self->n_stages++;
    for (int stripe = 0; stripe < n_stripes; stripe++) {
      const int rows = height_of (&scheduler, stage);

      self->starts[n_starts++] = scheduler.calls->len;
      start_stripe (&scheduler, stage, stripe_edge (rows, stripe, n_stripes));
      demand (&scheduler, stage, stripe_edge (rows, stripe + 1, n_stripes));
    }
  }
  self->starts[n_starts] = scheduler.calls->len;
  self->calls = (FruitCall *) g_array_free (scheduler.calls, FALSE);
}

void
fruit_schedule_clear (FruitSchedule *self)
{
  g_free (self->calls);
  g_free (self->starts);
  g_free (self->kept_rows);
}
