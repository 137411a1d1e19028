#include "detect/calibrate.h"

#include "engine/portable.h"

/* Other orchards will be brighter, darker and stranger than the samples. */
#define HEADROOM 1.1f

/* A channel that the samples hardly woke keeps this many of its norm's deviations. */
#define MIN_DEVIATIONS 3

struct FruitCalibration {
  FruitView *view;
  float **ranges; /* as the model's */
};

FruitCalibration *
fruit_calibration_new (FruitModel *model)
{
  FruitCalibration *self = g_new (FruitCalibration, 1);

  self->view = fruit_view_new (model, FRUIT_PRECISION_PORTABLE, 0);
  self->ranges = g_new0 (float *, model->graph->n_nodes);
  for (int i = 0; i < model->graph->n_nodes; i++) {
    const FruitNode *node = &model->graph->nodes[i];

    if (!model->ranges[i])
      continue;
    self->ranges[i] = g_new (float, node->channels);
    for (int c = 0; c < node->channels; c++)
      self->ranges[i][c] = MIN_DEVIATIONS * ABS (fruit_model_get_param (model, node, 0)[c]);
  }
  return self;
}

void
fruit_calibration_free (FruitCalibration *self)
{
  for (int i = 0; i < self->view->model->graph->n_nodes; i++)
    g_free (self->ranges[i]);
  g_free (self->ranges);
  fruit_view_free (self->view);
  g_free (self);
}

static void
widen_ranges (int node, const float *values, gsize n_pixels, gpointer data)
{
  const FruitCalibration *self = data;
  const int channels = self->view->model->graph->nodes[node].channels;
  float *ranges = self->ranges[node];

  for (gsize i = 0; ranges && i < n_pixels; i++, values += channels) {
    for (int c = 0; c < channels; c++)
      ranges[c] = MAX (ranges[c], HEADROOM * values[c]);
  }
}

void
fruit_calibration_add (FruitCalibration *self, const FruitFrame *frame)
{
  FruitView *view = self->view;

  fruit_view_load (view, frame, (FruitRect){ 0, 0, frame->width, frame->height }, view->model->input_size);
  fruit_portable_engine_observe (view->engine, widen_ranges, self);
  fruit_engine_run (view->engine, NULL);
}

GBytes *
fruit_calibration_finish (const FruitCalibration *self)
{
  return fruit_model_with_ranges (self->view->model, self->ranges);
}
