#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "commands.h"
#include "detect/detector.h"
#include "eval/plot.h"
#include "image/picture.h"
#include "options.h"
#include "progress.h"

/* As the PyTorch reference scores. */
#define MIN_CONFIDENCE 0.005f
#define MAX_DETECTIONS 1000

typedef struct {
  const FruitDataset *data;
  float threshold; /* for counting */

  /* Fruit of any class, and then each class that is scored. */
  int n_series;
  FruitScorer **scorers;
  FruitScore *scores;
  FruitPlotSeries *series;

  double ap20, ap50, ap50_95;
  guint n_found, n_miscounted;
} Evaluation;

static GQuark
find_label (const FruitModel *model, const char *name)
{
  const int id = fruit_model_find_class (model, name);

  return id < 0 ? 0 : g_quark_from_string (model->classes[id]);
}

static void
evaluation_init (Evaluation *self, const FruitModel *model, gboolean any_class)
{
  gboolean knows_a_class = FALSE;

  self->n_series = 1 + (any_class ? 0 : self->data->n_classes);
  self->scorers = g_new (FruitScorer *, self->n_series);
  self->scores = g_new0 (FruitScore, self->n_series);
  self->series = g_new (FruitPlotSeries, self->n_series);
  for (int i = 0; i < self->n_series; i++) {
    const char *name = i ? self->data->classes[i - 1] : "any class";
    const GQuark label = i ? find_label (model, name) : 0;

    self->scorers[i] = fruit_scorer_new (i ? i - 1 : FRUIT_ANY_CLASS, label);
    self->series[i] = (FruitPlotSeries){ name, &self->scores[i] };
    knows_a_class |= label != 0;
  }
  if (!any_class && !knows_a_class)
    fprintf (stderr, "%s: the model has none of the data's classes; --any-class ignores names\n",
             g_get_prgname ());
}

static void
evaluation_clear (Evaluation *self)
{
  for (int i = 0; i < self->n_series; i++)
    fruit_scorer_free (self->scorers[i]);
  g_free (self->scorers);
  g_free (self->scores);
  g_free (self->series);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Evaluation, evaluation_clear)

static gboolean
score_sample (Evaluation *self, FruitDetector *detector, const FruitSample *sample, GError **error)
{
  g_autoptr (GdkPixbuf) picture = fruit_picture_load (sample->path, error);

  if (!picture)
    return FALSE;

  const FruitFrame frame = fruit_picture_get_frame (picture);
  const FruitDetections *detections = fruit_detector_run (detector, &frame, error);
  int n_found = 0;

  if (!detections)
    return FALSE;
  for (int i = 0; i < self->n_series; i++)
    fruit_scorer_add (self->scorers[i], detections, sample->labels);
  for (guint i = 0; i < detections->n_objects; i++)
    n_found += detections->objects[i].confidence >= self->threshold;
  self->n_found += n_found;
  self->n_miscounted += abs (n_found - (int) sample->labels->len);
  return TRUE;
}

/* Averages over the classes that have labels, and drops the others from the series. */
static int
sum_up (Evaluation *self)
{
  int n_kept = 0;

  for (int i = 0; i < self->n_series; i++) {
    fruit_scorer_finish (self->scorers[i], &self->scores[i]);
    if (i == 0 || self->scores[i].n_labels > 0)
      self->series[n_kept++] = self->series[i];
  }
  for (int i = n_kept > 1; i < n_kept; i++) {
    const FruitScore *score = self->series[i].score;
    const int n_averaged = MAX (n_kept - 1, 1);

    self->ap20 += score->ap20 / n_averaged;
    self->ap50 += score->ap50 / n_averaged;
    self->ap50_95 += score->ap50_95 / n_averaged;
  }
  return n_kept;
}

static double
count_error (const Evaluation *self)
{
  return 100.0 * self->n_found / self->scores[0].n_labels - 100;
}

static void
print_json (const Evaluation *self, int n_series)
{
  const FruitScore *any = &self->scores[0];
  g_autoptr (GString) json = g_string_new (NULL);

  g_string_printf (json,
                   "{\"ap20\":%.2f,\"ap50\":%.2f,\"ap50_95\":%.2f,\"precision\":%.2f,\"recall\":%."
                   "2f,\"f1\":%.2f,"
                   "\"best_threshold\":%.3f,\"pictures\":%u,\"labels\":%u,\"threshold\":%.3f,"
                   "\"found\":%u,\"count_mae\":%.3f,\"count_error\":",
                   self->ap20, self->ap50, self->ap50_95, any->precision, any->recall, any->f1,
                   any->threshold, self->data->samples->len, any->n_labels, self->threshold,
                   self->n_found, (double) self->n_miscounted / self->data->samples->len);
  fruit_json_append_number (json, count_error (self), 2);
  g_string_append_printf (json,
                          ",\"any_ap20\":%.2f,\"any_ap50\":%.2f,\"any_ap50_95\":%.2f,\"classes\":{",
                          any->ap20, any->ap50, any->ap50_95);
  for (int i = 1; i < n_series; i++) {
    const FruitScore *score = self->series[i].score;

    fruit_json_append_string (g_string_append (json, i > 1 ? "," : ""), self->series[i].name);
    g_string_append_printf (json, ":{\"labels\":%u,\"ap20\":%.2f,\"ap50\":%.2f,\"ap50_95\":%.2f}",
                            score->n_labels, score->ap20, score->ap50, score->ap50_95);
  }
  printf ("%s}}\n", json->str);
}

static void
print_table (const Evaluation *self, int n_series)
{
  const FruitScore *any = &self->scores[0];

  printf ("%-20s %7s %7s %7s %8s\n", "", "labels", "AP20", "AP50", "AP50:95");
  for (int i = 0; i < n_series; i++) {
    const FruitScore *score = self->series[i].score;

    printf ("%-20s %7u %7.2f %7.2f %8.2f\n", self->series[i].name, score->n_labels, score->ap20,
            score->ap50, score->ap50_95);
  }
  if (n_series > 1)
    printf ("%-20s %7s %7.2f %7.2f %8.2f\n", "mean of classes", "", self->ap20, self->ap50,
            self->ap50_95);
  printf ("\nBest F1 %.2f at threshold %.2f: precision %.2f, recall %.2f (any class, IoU 0.5)\n",
          any->f1, any->threshold, any->precision, any->recall);
  printf ("At threshold %.2f: %u found for %u labelled", self->threshold, self->n_found,
          any->n_labels);
  if (any->n_labels > 0)
    printf (" (%+.1f%%)", count_error (self));
  printf (", off by %.2f a picture over %u pictures\n",
          (double) self->n_miscounted / self->data->samples->len, self->data->samples->len);
}

gboolean
fruit_command_eval (GStrv *arguments, GError **error)
{
  g_auto (FruitOptions) options = { 0 };
  g_autofree char *split = NULL, *plot = NULL;
  gboolean any_class = FALSE;
  const GOptionEntry entries[] = {
    { "split", 0, 0, G_OPTION_ARG_STRING, &split, "The split to score (default: val)", "NAME" },
    { "any-class", 0, 0, G_OPTION_ARG_NONE, &any_class, "Ignore the kind of fruit" },
    { "plot", 0, 0, G_OPTION_ARG_FILENAME, &plot, "Draw precision against recall", "FILE.png" },
    G_OPTION_ENTRY_NULL,
  };
  const FruitUsage usage = {
    "DATASET/data.yaml",
    "Scores a model on pictures with YOLO labels, at the model's own input size.",
    1,
    1,
    FRUIT_TAKES_MODEL | FRUIT_TAKES_ENGINE | FRUIT_TAKES_THRESHOLD | FRUIT_TAKES_JSON,
    entries,
  };

  if (!fruit_options_parse (&options, &usage, arguments, error))
    return FALSE;
  if (!(options.detector.threshold <= 1))
    return fruit_usage_fail (error, "--threshold must be from 0 to 1, not %g",
                             options.detector.threshold);

  FruitDetectorOptions settings = options.detector;
  settings.threshold = MIN_CONFIDENCE;
  settings.max_detections = MAX_DETECTIONS;
  settings.still = TRUE;
  if (!options.input_size)
    settings.input_size = options.model->input_size;

  g_autoptr (FruitDetector) detector = fruit_detector_new (options.model, &settings, error);
  g_autoptr (FruitDataset) data =
      detector ? fruit_dataset_open (options.operands[0], split ? split : "val", error) : NULL;
  if (!data)
    return FALSE;

  g_auto (Evaluation) self = { data, options.detector.threshold < 0 ? options.model->threshold
                                                                    : options.detector.threshold };
  gboolean ok = TRUE;

  fruit_detector_trust_model (detector);
  evaluation_init (&self, options.model, any_class);
  for (guint i = 0; ok && i < data->samples->len; i++) {
    const FruitSample *sample = &g_array_index (data->samples, FruitSample, i);

    fruit_progress_show (sample->path, (double) i / data->samples->len);
    ok = score_sample (&self, detector, sample, error);
  }
  fruit_progress_hide ();
  if (!ok)
    return FALSE;

  const int n_series = sum_up (&self);
  (options.json ? print_json : print_table) (&self, n_series);
  return !plot || fruit_plot_precision_recall (self.series, n_series, plot, error);
}
