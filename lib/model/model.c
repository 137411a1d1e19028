/* What a model file means: its metadata, weights and integer ranges. */
#include "model/model.h"

#include <fruitdet/detector.h>

#include "base/choice.h"
#include "base/error.h"
#include "base/json.h"
#include "base/numbers.h"

#define DEFAULT_THRESHOLD 0.4

/* A norm's output has mean `bias` and deviation |weight| over the training data, so a model carries
 * usable ranges even if nobody calibrated it. Fruit is rare, and lies far out in the tail. */
#define ESTIMATED_DEVIATIONS 10

static gboolean
require (const FruitModel *self, const char *key, const char **value, GError **error)
{
  *value = fruit_safetensors_get_metadata (self->file, key);
  return *value ||
         fruit_fail (error, FORMAT, "not a fruitdet model: its metadata has no '%s'", key);
}

static gboolean
read_format (const FruitModel *self, GError **error)
{
  const char *format, *kind = fruit_safetensors_get_metadata (self->file, "kind");

  if (!require (self, "format", &format, error))
    return FALSE;
  if (!g_str_equal (format, FRUIT_MODEL_FORMAT))
    return fruit_fail (error, FORMAT, "its format is '%s', and this version reads '%s'", format,
                       FRUIT_MODEL_FORMAT);
  if (kind && !g_str_equal (kind, "one-stage") && !g_str_equal (kind, "cascade"))
    return fruit_fail (error, FORMAT,
                       "its kind is '%s', and this version runs 'one-stage' and 'cascade'", kind);
  return TRUE;
}

static gboolean
read_classes (FruitModel *self, GError **error)
{
  const char *text;

  if (!require (self, "classes", &text, error))
    return FALSE;

  g_autoptr (JsonNode) list = fruit_json_parse (text, -1, NULL);
  self->n_classes = (int) fruit_json_length (list);
  if (self->n_classes == 0 || self->n_classes > FRUIT_MAX_CLASSES)
    return fruit_fail (error, FORMAT, "'classes' must be a JSON list of 1 to %d names",
                       FRUIT_MAX_CLASSES);
  self->classes = g_new0 (char *, self->n_classes + 1);
  for (int i = 0; i < self->n_classes; i++) {
    self->classes[i] = g_strdup (fruit_json_string (fruit_json_item (list, i)));
    if (!self->classes[i] || !*self->classes[i] || !g_utf8_validate (self->classes[i], -1, NULL))
      return fruit_fail (error, FORMAT, "item %d of 'classes' is not a name", i + 1);
  }
  return TRUE;
}

/* Leaves `value` alone if the key is absent. */
static gboolean
read_number (const FruitModel *self, const char *key, double low, double high, double *value,
             GError **error)
{
  const char *text = fruit_safetensors_get_metadata (self->file, key);

  if (text && (fruit_parse_numbers (text, value, 1) != 1 || *value < low || *value > high))
    return fruit_fail (error, FORMAT, "'%s' must be a number from %g to %g, not '%s'", key, low,
                       high, text);
  return TRUE;
}

static gboolean
read_settings (FruitModel *self, GError **error)
{
  double threshold = DEFAULT_THRESHOLD, input_size = FRUIT_DEFAULT_INPUT_SIZE;

  if (!read_number (self, "threshold", 0, 1, &threshold, error) ||
      !read_number (self, "input-size", FRUIT_MIN_INPUT_SIZE, FRUIT_MAX_INPUT_SIZE, &input_size,
                    error))
    return FALSE;
  self->threshold = (float) threshold;
  self->input_size = (int) input_size;
  return TRUE;
}

/* Takes the graph. */
static gboolean
read_params (FruitModel *self, FruitGraph *graph, const FruitSafetensors *file, GError **error)
{
  self->graph = graph;
  self->params = g_new0 (float *, graph->n_params);
  self->ranges = g_new0 (float *, graph->n_nodes);
  if (fruit_graph_count_weights (graph) > FRUIT_MAX_WEIGHTS)
    return fruit_fail (error, LIMIT, "its config needs more than %d weights", FRUIT_MAX_WEIGHTS);
  for (int i = 0; i < graph->n_params; i++) {
    self->params[i] = fruit_safetensors_read (file, &graph->params[i], error);
    if (!self->params[i])
      return FALSE;
  }
  return TRUE;
}

static gboolean
read_norm (const FruitModel *self, const FruitNode *norm, JsonNode *measured, float *ranges,
           GError **error)
{
  const float *weight = fruit_model_get_param (self, norm, 0);
  const float *bias = fruit_model_get_param (self, norm, 1);
  const float *variance = fruit_model_get_param (self, norm, 3);

  for (int c = 0; c < norm->channels; c++) {
    ranges[c] = self->calibrated ? (float) fruit_json_number (fruit_json_item (measured, c))
                                 : MAX (bias[c], 0) + ESTIMATED_DEVIATIONS * fabsf (weight[c]);
    if (!isfinite (ranges[c]) || ranges[c] < 0)
      return fruit_fail (error, FORMAT, "'ranges' has no range for channel %d of '%s'", c,
                         norm->name);
    if (variance[c] < 0)
      return fruit_fail (error, FORMAT, "'%s' has a negative variance", norm->name);
  }
  return TRUE;
}

static gboolean
read_ranges (FruitModel *self, GError **error)
{
  const char *text = fruit_safetensors_get_metadata (self->file, "ranges");
  g_autoptr (JsonNode) measured = text ? fruit_json_parse (text, -1, NULL) : NULL;

  self->calibrated = text != NULL;
  for (int i = 0; i < self->graph->n_nodes; i++) {
    const FruitNode *node = &self->graph->nodes[i];

    if (node->op != FRUIT_OP_NORM)
      continue;
    self->ranges[i] = g_new (float, node->channels);
    if (!read_norm (self, node, fruit_json_member (measured, node->name), self->ranges[i], error))
      return FALSE;
  }
  return TRUE;
}

static FruitModel *
model_new (const char *name)
{
  FruitModel *self = g_new0 (FruitModel, 1);

  self->n_references = 1;
  self->name = g_strdup (name);
  return self;
}

static gboolean
read_stages (FruitModel *self, const FruitYaml *config, GError **error)
{
  if (self->n_classes != 1)
    return fruit_fail (error, FORMAT, "a cascade has one class, not %d", self->n_classes);
  self->stages = fruit_stages_from_config (config, error);
  for (int i = 0; self->stages && i < self->stages->n_stages; i++) {
    FruitStage *stage = &self->stages->stages[i];

    self->stage_models[i] = model_new (stage->name);
    if (!read_params (self->stage_models[i], g_steal_pointer (&stage->graph), self->file, error))
      return FALSE;
  }
  return self->stages != NULL;
}

static gboolean
read_network (FruitModel *self, GError **error)
{
  const char *text;

  if (!require (self, "config", &text, error))
    return FALSE;

  g_autoptr (FruitYaml) config = fruit_yaml_parse (text, "config", error);
  if (config && g_strcmp0 (fruit_safetensors_get_metadata (self->file, "kind"), "cascade") == 0)
    return read_stages (self, config, error);

  FruitGraph *graph = config ? fruit_graph_from_config (config, self->n_classes, error) : NULL;
  return graph && read_params (self, graph, self->file, error) && read_ranges (self, error);
}

FruitModel *
fruit_model_from_bytes (GBytes *bytes, const char *name, GError **error)
{
  g_autoptr (FruitModel) self = model_new (name);

  self->file = fruit_safetensors_parse (bytes, error);
  if (self->file && read_format (self, error) && read_classes (self, error) &&
      read_settings (self, error) && read_network (self, error))
    return g_steal_pointer (&self);
  g_prefix_error (error, "%s: ", name);
  return NULL;
}

void
fruit_model_destroy (FruitModel *self)
{
  if (self->graph) {
    for (int i = 0; i < self->graph->n_params; i++)
      g_free (self->params[i]);
    for (int i = 0; i < self->graph->n_nodes; i++)
      g_free (self->ranges[i]);
    fruit_graph_free (self->graph);
  }
  for (int i = 0; i < FRUIT_MAX_STAGES; i++)
    g_clear_pointer (&self->stage_models[i], fruit_model_unref);
  g_clear_pointer (&self->stages, fruit_stages_free);
  g_clear_pointer (&self->file, fruit_safetensors_free);
  g_free (self->params);
  g_free (self->ranges);
  g_strfreev (self->classes);
  g_free (self->name);
  g_free (self->identity);
  g_free (self);
}

GBytes *
fruit_model_with_ranges (const FruitModel *self, float *const *ranges)
{
  g_autoptr (GString) json = g_string_new (NULL);

  for (int i = 0; i < self->graph->n_nodes; i++) {
    if (!ranges[i])
      continue;
    g_string_append_c (json, json->len ? ',' : '{');
    fruit_json_append_string (json, self->graph->nodes[i].name);
    for (int c = 0; c < self->graph->nodes[i].channels; c++) {
      g_string_append (json, c ? "," : ":[");
      fruit_json_append_number (json, ranges[i][c], 4);
    }
    g_string_append_c (json, ']');
  }
  g_string_append (json, json->len ? "}" : "{}");
  return fruit_safetensors_with_metadata (self->file, "ranges", json->str);
}

void
fruit_model_get_norm (const FruitModel *self, const FruitNode *norm, int channel, float *gain,
                      float *offset)
{
  float *const *params = self->params + norm->first_param;

  *gain = params[0][channel] / sqrtf (params[3][channel] + FRUIT_NORM_EPSILON);
  *offset = params[1][channel] - params[2][channel] * *gain;
}

const char *const *
fruit_model_get_classes (const FruitModel *self)
{
  return (const char *const *) self->classes;
}

float
fruit_model_get_threshold (const FruitModel *self)
{
  return self->threshold;
}

int
fruit_model_find_class (const FruitModel *self, const char *name)
{
  return fruit_choice_find ((const char *const *) self->classes, name);
}
