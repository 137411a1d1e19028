#include "eval/evaluation.h"

#include <stdlib.h>

#include "detect/detector.h"

/* As the PyTorch reference scores. */
#define MIN_CONFIDENCE 0.005f
#define MAX_DETECTIONS 1000

FruitDetector *
fruit_evaluation_detector_new (FruitModel *model, const FruitDetectorOptions *options,
                               GError **error)
{
  FruitDetectorOptions settings = *options;

  settings.threshold = MIN_CONFIDENCE;
  settings.max_detections = MAX_DETECTIONS;
  settings.still = TRUE;

  FruitDetector *detector = fruit_detector_new (model, &settings, error);
  if (detector)
    fruit_detector_trust_model (detector);
  return detector;
}

FruitEvaluation *
fruit_evaluation_new (const FruitDataset *data, const FruitModel *model, gboolean any_class,
                      float threshold)
{
  FruitEvaluation *self = g_new (FruitEvaluation, 1);

  *self = (FruitEvaluation){ threshold, .n_series = 1 + (any_class ? 0 : data->n_classes) };
  self->series = g_new (FruitSeries, self->n_series);
  self->series[0] = (FruitSeries){ "any class", fruit_scorer_new (FRUIT_ANY_CLASS, 0) };
  for (int class = 0; class < self->n_series - 1; class ++) {
    const int id = fruit_model_find_class (model, data->classes[class]);
    const GQuark label = id < 0 ? 0 : g_quark_from_string (model->classes[id]);

    self->series[1 + class] =
        (FruitSeries){ data->classes[class], fruit_scorer_new (class, label) };
    self->knows_a_class |= id >= 0;
  }
  return self;
}

void
fruit_evaluation_free (FruitEvaluation *self)
{
  for (int i = 0; i < self->n_series; i++)
    g_clear_pointer (&self->series[i].scorer, fruit_scorer_free);
  g_free (self->series);
  g_free (self);
}

void
fruit_evaluation_add (FruitEvaluation *self, const FruitDetections *detections,
                      const GArray *labels)
{
  int n_found = 0;

  for (int i = 0; i < self->n_series; i++)
    fruit_scorer_add (self->series[i].scorer, detections, labels);
  for (guint i = 0; i < detections->n_objects; i++)
    n_found += detections->objects[i].confidence >= self->threshold;
  self->n_pictures++;
  self->n_found += n_found;
  self->n_miscounted += abs (n_found - (int) labels->len);
}

void
fruit_evaluation_finish (FruitEvaluation *self)
{
  guint n_hits = 0, n_boxes = 0;
  int n_kept = 0;

  for (int i = 0; i < self->n_series; i++) {
    FruitSeries *series = &self->series[i];

    fruit_scorer_finish (series->scorer, self->threshold, &series->score);
    g_clear_pointer (&series->scorer, fruit_scorer_free);
    if (i == 0 || series->score.n_labels > 0)
      self->series[n_kept++] = *series;
  }
  self->n_series = n_kept;

  for (int i = n_kept > 1; i < n_kept; i++) {
    const FruitScore *score = &self->series[i].score;
    const int n_averaged = MAX (n_kept - 1, 1);

    self->ap20 += score->ap20 / n_averaged;
    self->ap50 += score->ap50 / n_averaged;
    self->ap50_95 += score->ap50_95 / n_averaged;
    self->voc_ap20 += score->voc_ap20 / n_averaged;
    n_hits += score->n_voc_hits;
    n_boxes += score->n_over_threshold;
  }
  self->voc_precision20 = 100.0 * n_hits / MAX (n_boxes, 1);
}
