#include "model/builder.h"

const char *
fruit_builder_join (FruitBuilder *self, const char *prefix, const char *suffix)
{
  g_autofree char *name = g_strjoin (".", prefix, suffix, NULL);

  return g_string_chunk_insert (self->names, name);
}

gboolean
fruit_builder_require (const FruitBuilder *self, const char *key, const FruitYaml **value,
                       GError **error)
{
  *value = fruit_yaml_get (self->layer, key);
  return *value || fruit_yaml_fail (self->layer, error, "this layer needs '%s'", key);
}

gboolean
fruit_builder_read_int (const FruitBuilder *self, const char *key, int low, int high, int *value,
                        GError **error)
{
  const FruitYaml *given;

  if (*value >= low && !fruit_yaml_get (self->layer, key))
    return TRUE;
  return fruit_builder_require (self, key, &given, error) &&
         fruit_yaml_to_int (given, key, low, high, value, error);
}

gboolean
fruit_builder_read_flag (const FruitBuilder *self, const char *key, gboolean *value, GError **error)
{
  const FruitYaml *given = fruit_yaml_get (self->layer, key);

  return !given || fruit_yaml_to_boolean (given, key, value, error);
}

gboolean
fruit_builder_read_list (const FruitBuilder *self, const char *key, guint longest,
                         const FruitYaml **list, GError **error)
{
  if (!fruit_builder_require (self, key, list, error))
    return FALSE;
  if ((*list)->kind != FRUIT_YAML_LIST || (*list)->length == 0 || (*list)->length > longest)
    return fruit_yaml_fail (*list, error, "%s must be a list of 1 to %u items", key, longest);
  return TRUE;
}

int
fruit_builder_add_concat (FruitBuilder *self, const char *name, const int *inputs, int n_inputs)
{
  if (n_inputs == 1)
    return inputs[0];
  return fruit_graph_add (self->graph, FRUIT_OP_CONCAT, name, inputs, n_inputs);
}

gboolean
fruit_builder_read_choice (const FruitBuilder *self, const char *key, const char *const *choices,
                           int *value, GError **error)
{
  const FruitYaml *given = fruit_yaml_get (self->layer, key);

  return !given || fruit_yaml_to_choice (given, key, choices, value, error);
}
