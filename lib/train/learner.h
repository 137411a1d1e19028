/* A kind of detector as it is trained. The course around it knows no more of it than this. */
#pragma once

#include "train/backprop.h"
#include "train/feed.h"
#include "train/optimizer.h"

#define FRUIT_MAX_PUPILS FRUIT_MAX_STAGES

/* One graph that learns. */
typedef struct {
  FruitWeights *weights;
  FruitOptimizer *optimizer;
} FruitPupil;

typedef struct {
  int step;
  double progress;  /* from 0 to 1 */
  double rate_gain; /* what plateaus have left of the rate */
} FruitMoment;

typedef struct FruitLearner FruitLearner;

typedef struct {
  gboolean (*step) (FruitLearner *self, const FruitMoment *moment, double *loss, GError **error);
  /* Takes the model that the weights make now, and returns its file made ready for use. */
  GBytes *(*polish) (FruitLearner *self, FruitModel *model, GError **error);
  void (*free) (FruitLearner *self);
  const char *kind;
} FruitLearnerClass;

struct FruitLearner {
  const FruitLearnerClass *class;
  const FruitJob *job;
  FruitFeed *feed;
  FruitPupil pupils[FRUIT_MAX_PUPILS];
  int n_pupils;
  double first_useful; /* before this progress there is no whole detector to validate */
  float *notes;        /* whatever else it carries from step to step, for checkpoints */
  gsize n_notes;
};

/* The job must outlive it. */
FruitLearner *fruit_learner_new (const FruitJob *job, GError **error);
void fruit_learner_free (FruitLearner *self);

/* Its weights as they are now. */
FruitModel *fruit_learner_make_model (const FruitLearner *self, GError **error);

/* Takes its weights back from such a model. */
void fruit_learner_restore (FruitLearner *self, const FruitModel *model);

/* For the kinds, which keep the graph. It starts from what fits of `start`, which may be NULL. */
gboolean fruit_learner_add_pupil (FruitLearner *self, const FruitGraph *graph,
                                  const FruitModel *start, GError **error);

FruitLearner *fruit_one_stage_learner_new (const FruitJob *job, const FruitYaml *config,
                                           GError **error);
FruitLearner *fruit_stagewise_learner_new (const FruitJob *job, const FruitYaml *config,
                                           GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitLearner, fruit_learner_free)
