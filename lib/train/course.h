/* A training run from its first step to its model: the clock, validation and checkpoints. */
#pragma once

#include "train/history.h"
#include "train/learner.h"

typedef struct {
  const FruitJob *job;
  const char *checkpoint;
  FruitLearner *learner;
  FruitValidator *validator;
  FruitHistory history;
  double origin;        /* on the engine's clock, had the run never stopped */
  double last_saved;    /* likewise */
  gboolean has_stalled; /* the plateau schedule ran out of patience */

  /* Once finished. */
  FruitMarks after;
  int kept_step;
} FruitCourse;

/* The job and the path must outlive it. The run's time counts from `started`, on the engine's
 * clock. With `resumes` it goes on from the checkpoint, which it otherwise replaces. */
FruitCourse *fruit_course_new (const FruitJob *job, const char *checkpoint, gboolean resumes,
                               double started, GError **error);
void fruit_course_free (FruitCourse *self);

gboolean fruit_course_is_over (const FruitCourse *self);

/* One step, and whatever falls due after it. */
gboolean fruit_course_advance (FruitCourse *self, GError **error);

gboolean fruit_course_save (FruitCourse *self, GError **error);

/* The best model's file, with its threshold and ranges. The validator is left with its boxes. */
GBytes *fruit_course_finish (FruitCourse *self, GError **error);

/* Whether the finished model scores below the one that it started from. */
gboolean fruit_course_got_worse (const FruitCourse *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitCourse, fruit_course_free)
