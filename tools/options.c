#include "options.h"

#include "base/choice.h"
#include "detect/detector.h"

#define DEFAULT_SIZE "960x544"

gboolean
fruit_options_choose (const char *option, const char *text, const char *const *choices, int *index,
                      GError **error)
{
  *index = text ? fruit_choice_find (choices, text) : 0;
  if (*index >= 0)
    return TRUE;

  g_autofree char *list = fruit_choice_list (choices);
  return fruit_usage_fail (error, "%s must be %s, not '%s'", option, list, text);
}

static gboolean
parse_precision (const char *text, FruitPrecision *precision, GError **error)
{
  int index;

  if (!fruit_options_choose ("--precision", text, fruit_precision_names, &index, error))
    return FALSE;
  *precision = index;
  return TRUE;
}

static gboolean
parse_size (const char *text, int *width, int *height, GError **error)
{
  g_auto (GStrv) sides = g_strsplit_set (text, "xX", -1);
  gint64 numbers[2];

  if (g_strv_length (sides) != 2 ||
      !g_ascii_string_to_signed (sides[0], 10, 1, FRUIT_MAX_FRAME_SIDE, &numbers[0], NULL) ||
      !g_ascii_string_to_signed (sides[1], 10, 1, FRUIT_MAX_FRAME_SIDE, &numbers[1], NULL))
    return fruit_usage_fail (error, "--size must be WIDTHxHEIGHT with sides of 1 to %d, not '%s'",
                             FRUIT_MAX_FRAME_SIDE, text);
  *width = (int) numbers[0];
  *height = (int) numbers[1];
  return TRUE;
}

static gboolean
parse_arguments (FruitOptions *self, const FruitUsage *usage, GStrv *arguments, GError **error)
{
  FruitDetectorOptions *detector = &self->detector;
  double threshold = detector->threshold, iou = detector->iou_threshold,
         min_size = detector->min_size, max_size = detector->max_size;
  int max_detections = (int) detector->max_detections;
  const struct {
    FruitTakes group;
    GOptionEntry entry;
  } shared[] = {
    { FRUIT_TAKES_MODEL,
      { "model", 'm', 0, G_OPTION_ARG_FILENAME, &self->model_name,
        "A shipped model's name, or a .safetensors file", "MODEL" } },
    { FRUIT_TAKES_SIZE,
      { "size", 0, 0, G_OPTION_ARG_STRING, &self->size,
        "Of the picture (default: " DEFAULT_SIZE ")", "WxH" } },
    { FRUIT_TAKES_ENGINE,
      { "input-size", 0, 0, G_OPTION_ARG_STRING, &self->input_size,
        "The longest side that the network sees, or auto", "N" } },
    { FRUIT_TAKES_ENGINE,
      { "precision", 0, 0, G_OPTION_ARG_STRING, &self->precision, "auto, int8, fp32 or portable",
        "P" } },
    { FRUIT_TAKES_ENGINE,
      { "threads", 0, 0, G_OPTION_ARG_INT, &detector->threads,
        "Default: one for each processor, up to 4", "N" } },
    { FRUIT_TAKES_THRESHOLD,
      { "threshold", 0, 0, G_OPTION_ARG_DOUBLE, &threshold,
        "The lowest confidence of a fruit (default: the model's)", "T" } },
    { FRUIT_TAKES_THRESHOLD,
      { "iou-threshold", 0, 0, G_OPTION_ARG_DOUBLE, &iou,
        "Of two boxes that overlap by more, the weaker goes", "T" } },
    { FRUIT_TAKES_FILTERS,
      { "classes", 0, 0, G_OPTION_ARG_FILENAME, &self->classes,
        "The kinds in view; a single one names every fruit", "A,B" } },
    { FRUIT_TAKES_FILTERS,
      { "region", 0, 0, G_OPTION_ARG_STRING, &self->region,
        "The part to search, in fractions of the frame", "X,Y,W,H" } },
    { FRUIT_TAKES_FILTERS,
      { "min-size", 0, 0, G_OPTION_ARG_DOUBLE, &min_size,
        "Of a box's longer side, as a fraction of the frame's", "S" } },
    { FRUIT_TAKES_FILTERS, { "max-size", 0, 0, G_OPTION_ARG_DOUBLE, &max_size, "Likewise", "S" } },
    { FRUIT_TAKES_FILTERS,
      { "max-detections", 0, 0, G_OPTION_ARG_INT, &max_detections, "The most boxes in a frame",
        "N" } },
    { FRUIT_TAKES_JSON, { "json", 0, 0, G_OPTION_ARG_NONE, &self->json, "Print JSON" } },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (usage->operands);

  g_option_context_set_summary (context, usage->summary);
  for (guint i = 0; i < G_N_ELEMENTS (shared); i++) {
    if (usage->takes & shared[i].group)
      g_option_context_add_main_entries (
          context, (const GOptionEntry[]){ shared[i].entry, G_OPTION_ENTRY_NULL }, NULL);
  }
  if (usage->entries)
    g_option_context_add_main_entries (context, usage->entries, NULL);
  if (!g_option_context_parse_strv (context, arguments, error))
    return FALSE;

  detector->threshold = (float) threshold;
  detector->iou_threshold = (float) iou;
  detector->min_size = (float) min_size;
  detector->max_size = (float) max_size;
  detector->max_detections = MAX (max_detections, 0);
  detector->region = self->region;
  detector->classes = self->classes;
  return TRUE;
}

gboolean
fruit_options_parse (FruitOptions *self, const FruitUsage *usage, GStrv *arguments, GError **error)
{
  self->detector = (FruitDetectorOptions) FRUIT_DETECTOR_OPTIONS_INIT;
  if (!parse_arguments (self, usage, arguments, error) ||
      !parse_precision (self->precision, &self->detector.precision, error) ||
      !fruit_input_size_parse (self->input_size, &self->detector.input_size, error) ||
      !parse_size (self->size ? self->size : DEFAULT_SIZE, &self->width, &self->height, error))
    return FALSE;

  self->operands = *arguments + 1;
  self->operands += g_strcmp0 (*self->operands, "--") == 0;
  if (g_strv_length (self->operands) < usage->min_operands)
    return fruit_usage_fail (error, "needs %s; see --help", usage->operands);
  if (g_strv_length (self->operands) > usage->max_operands)
    return fruit_usage_fail (error, "does not expect '%s'; see --help",
                             self->operands[usage->max_operands]);

  if (!(usage->takes & FRUIT_TAKES_MODEL))
    return TRUE;
  self->model = fruit_model_open (self->model_name, error);
  return self->model != NULL;
}

void
fruit_options_clear (FruitOptions *self)
{
  g_clear_pointer (&self->model, fruit_model_unref);
  g_free (self->model_name);
  g_free (self->input_size);
  g_free (self->precision);
  g_free (self->region);
  g_free (self->classes);
  g_free (self->size);
}
