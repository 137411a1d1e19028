#include "model/stages.h"

#include <string.h>

gboolean
fruit_config_is_cascade (const FruitYaml *config)
{
  const FruitYaml *kind = fruit_yaml_get (config, "kind");

  return kind && kind->text && g_ascii_strcasecmp (kind->text, "cascade") == 0;
}

/* Leaves `value` alone if the key is absent. */
static gboolean
read_number (const FruitYaml *map, const char *key, double low, double high, float *value,
             GError **error)
{
  const FruitYaml *given = fruit_yaml_get (map, key);
  double number = *value;

  if (given && !fruit_yaml_to_number (given, key, low, high, &number, error))
    return FALSE;
  *value = (float) number;
  return TRUE;
}

static gboolean
check_keys (const FruitYaml *map, const char *const *keys, GError **error)
{
  for (guint i = 0; map->keys && i < map->length; i++) {
    if (!fruit_yaml_to_choice (map->keys[i], "a key", keys, &(int){ 0 }, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
add_stage (FruitStages *self, const FruitYaml *config, GError **error)
{
  const FruitYaml *name = fruit_yaml_get (config, "name"),
                  *side = fruit_yaml_get (config, "window");
  FruitStage stage = { .context = 1, .threshold = 0.5f };
  int window;

  if (!check_keys (config,
                   (const char *[]){ "name", "window", "context", "threshold", "layers", NULL },
                   error))
    return FALSE;
  if (!name || !name->text || !side || strchr (name->text, '.'))
    return fruit_yaml_fail (config, error, "a stage needs a 'window', and a 'name' without dots");
  stage.name = g_intern_string (name->text);
  for (int i = 0; i < self->n_stages; i++) {
    if (self->stages[i].name == stage.name)
      return fruit_yaml_fail (name, error, "the name '%s' is taken", stage.name);
  }
  if (!fruit_yaml_to_int (side, "window", 4, FRUIT_MAX_WINDOW, &window, error) ||
      !read_number (config, "context", 1, 4, &stage.context, error) ||
      !read_number (config, "threshold", 0.001, 0.999, &stage.threshold, error))
    return FALSE;
  stage.graph = fruit_graph_from_stage (config, stage.name, window, error);
  if (stage.graph)
    self->stages[self->n_stages++] = stage;
  return stage.graph != NULL;
}

FruitStages *
fruit_stages_from_config (const FruitYaml *config, GError **error)
{
  const FruitYaml *list = fruit_yaml_get (config, "stages");
  g_autoptr (FruitStages) self = g_new (FruitStages, 1);

  *self = (FruitStages){ .min_size = 12, .pyramid_step = 0.709f };
  if (!check_keys (config, (const char *[]){ "kind", "min-size", "pyramid-step", "stages", NULL },
                   error) ||
      !read_number (config, "min-size", 4, 1000, &self->min_size, error) ||
      !read_number (config, "pyramid-step", 0.3, 0.9, &self->pyramid_step, error))
    return NULL;
  if (!list || list->kind != FRUIT_YAML_LIST || list->length == 0 ||
      list->length > FRUIT_MAX_STAGES) {
    fruit_yaml_set_error (config, error, "a cascade needs a list of 1 to %d 'stages'",
                          FRUIT_MAX_STAGES);
    return NULL;
  }
  for (guint i = 0; i < list->length; i++) {
    if (!add_stage (self, list->items[i], error))
      return NULL;
  }
  return g_steal_pointer (&self);
}

void
fruit_stages_free (FruitStages *self)
{
  for (int i = 0; i < self->n_stages; i++)
    g_clear_pointer (&self->stages[i].graph, fruit_graph_free);
  g_free (self);
}
