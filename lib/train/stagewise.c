/* Trains a cascade, each stage in its turn on what the earlier ones propose. */
#include <string.h>

#include "base/error.h"
#include "train/chance.h"
#include "train/learner.h"
#include "train/verdict-loss.h"

#define EARLY_STAGE_SHARE 0.2

/* The most of a batch that mining may fill. */
#define HARD_SHARE 0.25

/* The learner's notes start with this. The centres and then the hard windows follow it. */
typedef struct {
  float stage, first_step, n_hard;
} Notes;

/* Each hard window is its lesson, and then its planes of red, green and blue. */
#define LESSON_FLOATS (sizeof (FruitLesson) / sizeof (float))

typedef struct {
  FruitLearner parent;
  FruitStages *stages;
  Notes *notes;
  float *centres, *hard;

  int stage; /* that `backprop` and the feed are set up for, or -1 */
  int batch;
  FruitBackprop *backprop;
  FruitLesson *lessons;
  int step;
} Stagewise;

/* The last stage sets the accuracy, and takes most of the run. */
static double
find_start (const FruitStages *stages, int stage)
{
  return stage < stages->n_stages ? EARLY_STAGE_SHARE * stage : 1;
}

static const FruitGraph *
graph_of (const Stagewise *self)
{
  return self->stages->stages[self->stage].graph;
}

/* The recipe's is for the last stage. Smaller windows are cheap, and so come in larger batches. */
static int
choose_batch (const Stagewise *self, int stage)
{
  const FruitStage *stages = self->stages->stages;

  return self->parent.job->recipe.batch *
         MAX (stages[self->stages->n_stages - 1].graph->window / stages[stage].graph->window, 1);
}

static gsize
count_hard_floats (const FruitGraph *graph)
{
  return LESSON_FLOATS + (gsize) 3 * graph->window * graph->window;
}

static gboolean
set_up_stage (Stagewise *self, int stage, GError **error)
{
  FruitLearner *learner = &self->parent;
  const int window = self->stages->stages[stage].graph->window;
  g_autoptr (FruitModel) model = stage > 0 ? fruit_learner_make_model (learner, error) : NULL;

  if (stage > 0 && !model)
    return FALSE;
  if (stage > 0)
    fruit_feed_restart (learner->feed, fruit_proposer_new (model, stage));
  self->stage = stage;
  self->batch = choose_batch (self, stage);
  self->lessons = g_renew (FruitLesson, self->lessons, self->batch);
  g_clear_pointer (&self->backprop, fruit_backprop_free);
  self->backprop = fruit_backprop_new (learner->pupils[stage].weights, self->batch, window, window,
                                       learner->job->threads, error);
  return self->backprop != NULL;
}

static void
recall_window (Stagewise *self, int image)
{
  const gsize side = graph_of (self)->window;
  const float *hard = self->hard + image * count_hard_floats (graph_of (self)),
              *row = hard + LESSON_FLOATS;

  memcpy (&self->lessons[image], hard, sizeof (FruitLesson));
  self->lessons[image].kind = (float) (image % 2);
  for (gsize y = 0; y < side; y++, row += side)
    fruit_backprop_set_row (self->backprop, image, (int) y,
                            (const float *[]){ row, row + side * side, row + 2 * side * side });
}

static void
draw_image (gpointer data, int image)
{
  static const FruitWindowKind kinds[] = { FRUIT_WINDOW_NEGATIVE, FRUIT_WINDOW_POSITIVE,
                                           FRUIT_WINDOW_NEGATIVE, FRUIT_WINDOW_PARTIAL,
                                           FRUIT_WINDOW_NEGATIVE, FRUIT_WINDOW_POSITIVE,
                                           FRUIT_WINDOW_NEGATIVE };
  Stagewise *self = data;
  const FruitJob *job = self->parent.job;

  if ((float) image < self->notes->n_hard) {
    recall_window (self, image);
    return;
  }

  g_autoptr (GRand) random = fruit_chance_new (job->seed, self->step, image);
  self->lessons[image] = fruit_windows_draw (
      self->parent.feed, &job->recipe, self->stages, self->stage,
      kinds[(self->step + image) % G_N_ELEMENTS (kinds)], random, self->backprop, image);
}

static void
keep_window (Stagewise *self, int image, int slot)
{
  const int side = graph_of (self)->window;
  float *hard = self->hard + slot * count_hard_floats (graph_of (self));

  memcpy (hard, &self->lessons[image], sizeof (FruitLesson));
  for (int i = 0; i < 3 * side * side; i++)
    hard[LESSON_FLOATS + i] = fruit_backprop_get (
        self->backprop, (FruitSpot){ 0, image, i % side, i / side % side }, i / side / side);
}

static int
count_hard_pairs (int batch)
{
  return (int) (HARD_SHARE * batch / 2);
}

/* The windows that it got wrong join the next batch, negatives and positives by turns. Each comes
 * back only once, since some of them are wrongly labelled. */
static void
mine (Stagewise *self)
{
  int n_wrong[2] = { 0 };

  for (int image = (int) self->notes->n_hard; image < self->batch; image++) {
    const int kind = (int) self->lessons[image].kind;

    if (kind <= FRUIT_WINDOW_POSITIVE && n_wrong[kind] < count_hard_pairs (self->batch) &&
        (fruit_verdict_get_logit (self->backprop, graph_of (self), image) > 0) != kind)
      keep_window (self, image, 2 * n_wrong[kind]++ + kind);
  }
  self->notes->n_hard = (float) (2 * MIN (n_wrong[0], n_wrong[1]));
}

/* The stage that this moment belongs to. The notes may come from a file, and so are clamped. */
static int
enter_stage (Stagewise *self, const FruitMoment *moment)
{
  Notes *notes = self->notes;
  const int stage = (int) fminf (fmaxf (notes->stage, 0), (float) self->stages->n_stages - 1);

  notes->n_hard =
      fminf (fmaxf (notes->n_hard, 0), 2.0f * count_hard_pairs (choose_batch (self, stage)));
  notes->first_step = fminf (fmaxf (notes->first_step, 0), (float) moment->step);
  if (moment->progress < find_start (self->stages, stage + 1))
    return stage;
  memset (self->parent.notes, 0, self->parent.n_notes * sizeof (float));
  *notes = (Notes){ stage + 1.0f, (float) moment->step };
  return stage + 1;
}

static gboolean
stagewise_step (FruitLearner *learner, const FruitMoment *moment, double *loss, GError **error)
{
  Stagewise *self = (Stagewise *) learner;
  const FruitRecipe *recipe = &learner->job->recipe;
  const int stage = enter_stage (self, moment), step = moment->step - (int) self->notes->first_step;
  const double start = find_start (self->stages, stage), end = find_start (self->stages, stage + 1);

  if ((stage != self->stage && !set_up_stage (self, stage, error)) ||
      !fruit_feed_stock (learner->feed, step, error))
    return FALSE;
  self->step = moment->step;
  fruit_backprop_visit (self->backprop, draw_image, self);
  fruit_backprop_forward (self->backprop);
  *loss = fruit_verdict_loss (self->backprop, graph_of (self), self->lessons, self->batch,
                              &(FruitVerdictOptions){ stage > 0 ? self->centres : NULL,
                                                      (float) recipe->centre_loss,
                                                      stage == self->stages->n_stages - 1 });
  if (recipe->mining)
    mine (self);
  fruit_optimizer_step (
      learner->pupils[stage].optimizer, fruit_backprop_backward (self->backprop, 1), step,
      fruit_recipe_get_rate (recipe, step, MIN ((moment->progress - start) / (end - start), 1)));
  return TRUE;
}

/* It runs in floats, and so has no ranges to measure. */
static GBytes *
stagewise_polish (FruitLearner *learner, FruitModel *model, GError **error)
{
  return g_bytes_ref (fruit_safetensors_get_bytes (model->file));
}

static void
stagewise_free (FruitLearner *learner)
{
  Stagewise *self = (Stagewise *) learner;

  g_clear_pointer (&self->backprop, fruit_backprop_free);
  g_clear_pointer (&self->stages, fruit_stages_free);
  g_free (self->lessons);
  g_free (learner->notes);
  g_free (self);
}

static gboolean
add_pupils (Stagewise *self, GError **error)
{
  FruitLearner *learner = &self->parent;
  const FruitModel *start = learner->job->start;
  gsize n_centres = 0, n_hard = 0;

  for (int i = 0; i < self->stages->n_stages; i++) {
    const FruitGraph *graph = self->stages->stages[i].graph;

    n_centres = MAX (n_centres, (gsize) 2 * fruit_verdict_count_features (graph));
    n_hard =
        MAX (n_hard, count_hard_floats (graph) * 2 * count_hard_pairs (choose_batch (self, i)));
    if (!fruit_learner_add_pupil (learner, graph, start ? start->stage_models[i] : NULL, error))
      return FALSE;
  }
  learner->n_notes = sizeof (Notes) / sizeof (float) + n_centres + n_hard;
  learner->notes = g_new0 (float, learner->n_notes);
  learner->first_useful = find_start (self->stages, self->stages->n_stages - 1);
  self->notes = (Notes *) learner->notes;
  self->centres = (float *) (self->notes + 1);
  self->hard = self->centres + n_centres;
  return TRUE;
}

FruitLearner *
fruit_stagewise_learner_new (const FruitJob *job, const FruitYaml *config, GError **error)
{
  static const FruitLearnerClass class = { stagewise_step, stagewise_polish, stagewise_free,
                                           "cascade" };
  Stagewise *self = g_new (Stagewise, 1);
  g_autoptr (FruitLearner) learner = &self->parent;

  *self = (Stagewise){ { &class, job }, fruit_stages_from_config (config, error), .stage = -1 };
  return self->stages && add_pupils (self, error) ? g_steal_pointer (&learner) : NULL;
}
