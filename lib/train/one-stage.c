/* Trains a one-stage detector. */
#include "detect/calibrate.h"
#include "train/chance.h"
#include "train/crops.h"
#include "train/learner.h"

/* Ranges are measured on training crops, whose colours and light go beyond the photos' own. */
#define CALIBRATION_PIXELS 6e6
#define MAX_CALIBRATION_BATCHES 24
#define CALIBRATION_STEP 0x80000000u

typedef struct {
  FruitLearner parent;
  FruitGraph *graph;
  FruitBackprop *backprop;
  guint32 step;

  /* Per image. */
  GArray **targets;
  guint32 *blacked_out;
  FruitLoss *losses;
} OneStage;

/* One or two heads, but never all. */
static guint32
draw_blackout (GRand *random, int n_heads)
{
  const int n_wanted = g_rand_int_range (random, 1, 3);
  guint32 heads = 0;

  while (__builtin_popcount (heads) < MIN (n_wanted, n_heads - 1))
    heads |= 1u << g_rand_int_range (random, 0, MIN (n_heads, 32));
  return heads;
}

static void
draw_image (gpointer data, int image)
{
  OneStage *self = data;
  const FruitJob *job = self->parent.job;
  g_autoptr (GRand) random = fruit_chance_new (job->seed, self->step, image);

  fruit_crops_draw (self->parent.feed, &job->recipe, random, self->backprop, image,
                    self->targets[image]);
  self->blacked_out[image] = fruit_chance_of (random, job->recipe.blackout)
                                 ? draw_blackout (random, self->graph->n_heads)
                                 : 0;
}

static void
run_forward (OneStage *self, guint32 step)
{
  self->step = step;
  fruit_backprop_visit (self->backprop, draw_image, self);
  fruit_backprop_forward (self->backprop);
}

static void
judge_image (gpointer data, int image)
{
  OneStage *self = data;

  self->losses[image] = (FruitLoss){ 0 };
  fruit_loss_add_image (&self->losses[image], self->backprop, self->graph, image,
                        self->parent.job->recipe.side, self->targets[image],
                        self->blacked_out[image]);
}

static gboolean
one_stage_step (FruitLearner *learner, const FruitMoment *moment, double *loss, GError **error)
{
  OneStage *self = (OneStage *) learner;
  const FruitRecipe *recipe = &learner->job->recipe;
  FruitLoss total = { 0 };

  if (!fruit_feed_stock (learner->feed, moment->step, error))
    return FALSE;
  run_forward (self, moment->step);
  fruit_backprop_visit (self->backprop, judge_image, self);
  for (int i = 0; i < recipe->batch; i++) {
    total.sum += self->losses[i].sum;
    total.quality += self->losses[i].quality;
  }
  *loss = total.sum / fruit_loss_weight (&total);
  fruit_optimizer_step (
      learner->pupils[0].optimizer,
      fruit_backprop_backward (self->backprop, (float) (1 / fruit_loss_weight (&total))),
      moment->step,
      (float) moment->rate_gain * fruit_recipe_get_rate (recipe, moment->step, moment->progress));
  return TRUE;
}

static GBytes *
one_stage_polish (FruitLearner *learner, FruitModel *model, GError **error)
{
  OneStage *self = (OneStage *) learner;
  const FruitRecipe *recipe = &learner->job->recipe;
  const int n_batches =
      MIN ((int) ceil (CALIBRATION_PIXELS / recipe->batch / recipe->side / recipe->side),
           MAX_CALIBRATION_BATCHES);
  g_autoptr (FruitCalibration) calibration = fruit_calibration_new (model);

  fruit_backprop_freeze_norms (self->backprop);
  for (int batch = 0; batch < n_batches; batch++) {
    run_forward (self, CALIBRATION_STEP + batch);
    for (int node = 0; node < model->graph->n_nodes; node++) {
      for (int image = 0; model->ranges[node] && image < recipe->batch; image++)
        fruit_backprop_find_peaks (self->backprop, node, image,
                                   fruit_calibration_add_peaks (calibration, node));
    }
  }
  return fruit_calibration_finish (calibration);
}

static void
one_stage_free (FruitLearner *learner)
{
  OneStage *self = (OneStage *) learner;

  for (int i = 0; i < learner->job->recipe.batch; i++)
    g_array_unref (self->targets[i]);
  g_clear_pointer (&self->backprop, fruit_backprop_free);
  g_clear_pointer (&self->graph, fruit_graph_free);
  g_free (self->targets);
  g_free (self->blacked_out);
  g_free (self->losses);
  g_free (self);
}

FruitLearner *
fruit_one_stage_learner_new (const FruitJob *job, const FruitYaml *config, GError **error)
{
  static const FruitLearnerClass class = { one_stage_step, one_stage_polish, one_stage_free,
                                           "one-stage" };
  const FruitRecipe *recipe = &job->recipe;
  OneStage *self = g_new (OneStage, 1);
  g_autoptr (FruitLearner) learner = &self->parent;

  *self = (OneStage){ { &class, job },
                      .targets = g_new (GArray *, recipe->batch),
                      .blacked_out = g_new (guint32, recipe->batch),
                      .losses = g_new (FruitLoss, recipe->batch) };
  for (int i = 0; i < recipe->batch; i++)
    self->targets[i] = g_array_new (FALSE, FALSE, sizeof (FruitTarget));

  self->graph = fruit_graph_from_config (config, job->train->n_classes, error);
  if (!self->graph || !fruit_learner_add_pupil (learner, self->graph, job->start, error))
    return NULL;
  self->backprop = fruit_backprop_new (learner->pupils[0].weights, recipe->batch, recipe->side,
                                       recipe->side, job->threads, error);
  return self->backprop ? g_steal_pointer (&learner) : NULL;
}
