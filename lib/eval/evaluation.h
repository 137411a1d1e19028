/* A model's scores on a data set: for fruit of any class, for each class, and their means. */
#pragma once

#include <fruitdet/detector.h>

#include "eval/score.h"

typedef struct {
  const char *name; /* belongs to the data */
  FruitScorer *scorer;
  FruitScore score;
} FruitSeries;

typedef struct {
  float threshold; /* for counting */
  gboolean knows_a_class;

  /* Fruit of any class, and then each class. Once finished, only those that have labels. */
  FruitSeries *series;
  int n_series;

  double ap20, ap50, ap50_95, voc_ap20, voc_precision20;
  guint n_pictures, n_found, n_miscounted;
} FruitEvaluation;

/* A detector with these options that keeps every box that scoring needs. */
FruitDetector *fruit_evaluation_detector_new (FruitModel *model,
                                              const FruitDetectorOptions *options, GError **error);

/* The data must outlive it. */
FruitEvaluation *fruit_evaluation_new (const FruitDataset *data, const FruitModel *model,
                                       gboolean any_class, float threshold);
void fruit_evaluation_free (FruitEvaluation *self);

void fruit_evaluation_add (FruitEvaluation *self, const FruitDetections *detections,
                           const GArray *labels);
void fruit_evaluation_finish (FruitEvaluation *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitEvaluation, fruit_evaluation_free)
