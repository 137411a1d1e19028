#include "detect/calibrate.h"

#include "base/numbers.h"
#include "engine/portable.h"

/* A range holds the highest value of this share of the pictures. Holding the rest as well would
 * make every step coarser, and costs more than clipping them does. */
#define PICTURE_SHARE 0.995

/* A channel that the samples hardly woke keeps this many of its norm's deviations. */
#define MIN_DEVIATIONS 3

struct FruitCalibration {
  FruitView *view;
  GArray **peaks; /* per node: for a norm, its highest values as [picture][channel]; else NULL */
};

FruitCalibration *
fruit_calibration_new (FruitModel *model)
{
  FruitCalibration *self = g_new (FruitCalibration, 1);

  self->view = fruit_view_new (model, FRUIT_PRECISION_PORTABLE, 0);
  self->peaks = g_new (GArray *, model->graph->n_nodes);
  for (int i = 0; i < model->graph->n_nodes; i++)
    self->peaks[i] = model->ranges[i] ? g_array_new (FALSE, TRUE, sizeof (float)) : NULL;
  return self;
}

void
fruit_calibration_free (FruitCalibration *self)
{
  for (int i = 0; i < self->view->model->graph->n_nodes; i++)
    g_clear_pointer (&self->peaks[i], g_array_unref);
  g_free (self->peaks);
  fruit_view_free (self->view);
  g_free (self);
}

float *
fruit_calibration_add_peaks (FruitCalibration *self, int norm)
{
  GArray *all = self->peaks[norm];
  const guint first = all->len;

  g_array_set_size (all, first + self->view->model->graph->nodes[norm].channels);
  return &g_array_index (all, float, first);
}

static void
note_peaks (int node, const float *values, gsize n_pixels, gpointer data)
{
  FruitCalibration *self = data;
  const guint channels = self->view->model->graph->nodes[node].channels;

  if (!self->peaks[node])
    return;

  float *peaks = fruit_calibration_add_peaks (self, node);
  for (gsize i = 0; i < n_pixels; i++, values += channels) {
    for (guint c = 0; c < channels; c++)
      peaks[c] = MAX (peaks[c], values[c]);
  }
}

void
fruit_calibration_add (FruitCalibration *self, const FruitFrame *frame)
{
  FruitView *view = self->view;

  fruit_view_load (view, frame, (FruitRect){ 0, 0, frame->width, frame->height },
                   view->model->input_size);
  fruit_portable_engine_observe (view->engine, note_peaks, self);
  fruit_engine_run (view->engine, NULL);
}

static float *
choose_ranges (const FruitModel *model, const FruitNode *norm, const GArray *peaks)
{
  const guint n_pictures = peaks->len / norm->channels;
  g_autofree float *column = g_new (float, n_pictures);
  float *ranges = g_new (float, norm->channels);

  for (int c = 0; c < norm->channels; c++) {
    for (guint i = 0; i < n_pictures; i++)
      column[i] = g_array_index (peaks, float, i * norm->channels + c);

    const float peak = fruit_select (column, n_pictures, (guint) (PICTURE_SHARE * n_pictures));
    ranges[c] = MAX (peak, MIN_DEVIATIONS * fabsf (fruit_model_get_param (model, norm, 0)[c]));
  }
  return ranges;
}

GBytes *
fruit_calibration_finish (const FruitCalibration *self)
{
  const FruitModel *model = self->view->model;
  g_autoptr (GPtrArray) ranges = g_ptr_array_new_with_free_func (g_free);

  for (int i = 0; i < model->graph->n_nodes; i++)
    g_ptr_array_add (ranges, self->peaks[i]
                                 ? choose_ranges (model, &model->graph->nodes[i], self->peaks[i])
                                 : NULL);
  return fruit_model_with_ranges (model, (float *const *) ranges->pdata);
}
