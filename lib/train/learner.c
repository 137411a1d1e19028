#include "train/learner.h"

#include "base/error.h"
#include "base/json.h"

FruitLearner *
fruit_learner_new (const FruitJob *job, GError **error)
{
  g_autoptr (FruitYaml) config = fruit_yaml_parse (job->config, "config", NULL);
  g_autoptr (FruitLearner) self =
      (job->is_cascade ? fruit_stagewise_learner_new : fruit_one_stage_learner_new) (job, config,
                                                                                     error);

  if (self)
    self->feed = fruit_feed_new (job, error);
  return self && self->feed ? g_steal_pointer (&self) : NULL;
}

void
fruit_learner_free (FruitLearner *self)
{
  for (const FruitPupil *pupil = self->pupils; pupil < self->pupils + self->n_pupils; pupil++) {
    fruit_optimizer_free (pupil->optimizer);
    fruit_weights_free (pupil->weights);
  }
  g_clear_pointer (&self->feed, fruit_feed_free);
  self->class->free (self);
}

gboolean
fruit_learner_add_pupil (FruitLearner *self, const FruitGraph *graph, const FruitModel *start,
                         GError **error)
{
  const FruitJob *job = self->job;

  if (fruit_graph_count_weights (graph) > FRUIT_MAX_WEIGHTS)
    return fruit_fail (error, LIMIT, "the network has more than %d weights", FRUIT_MAX_WEIGHTS);

  FruitWeights *weights = fruit_weights_new (graph, job->seed + self->n_pupils);

  self->pupils[self->n_pupils++] =
      (FruitPupil){ weights,
                    fruit_optimizer_new (weights, job->recipe.optimizer == FRUIT_OPTIMIZER_MUON,
                                         (float) job->recipe.decay, job->threads) };
  return !start ||
         fruit_weights_adopt (weights, start, (const char *const *) job->train->classes) > 0 ||
         fruit_fail (error, SETTING, "%s: none of its weights fit this network", job->start->name);
}

FruitModel *
fruit_learner_make_model (const FruitLearner *self, GError **error)
{
  const FruitJob *job = self->job;
  FruitSafetensorsWriter *writer = fruit_safetensors_writer_new ();
  g_autoptr (GString) classes = g_string_new (NULL);
  g_autofree char *input_size = g_strdup_printf ("%d", job->recipe.input_size);

  for (int i = 0; i < job->train->n_classes; i++)
    fruit_json_append_string (g_string_append_c (classes, i ? ',' : '['), job->train->classes[i]);
  fruit_safetensors_write_metadata (writer, "format", FRUIT_MODEL_FORMAT);
  fruit_safetensors_write_metadata (writer, "kind", self->class->kind);
  fruit_safetensors_write_metadata (writer, "config", job->config);
  fruit_safetensors_write_metadata (writer, "classes", g_string_append_c (classes, ']')->str);
  fruit_safetensors_write_metadata (writer, "input-size", input_size);
  for (int i = 0; i < self->n_pupils; i++)
    fruit_weights_write (self->pupils[i].weights, writer);

  g_autoptr (GBytes) file = fruit_safetensors_writer_finish (writer);
  return fruit_model_from_bytes (file, "the new model", error);
}

void
fruit_learner_restore (FruitLearner *self, const FruitModel *model)
{
  for (int i = 0; i < self->n_pupils; i++)
    fruit_weights_adopt (self->pupils[i].weights, model->stages ? model->stage_models[i] : model,
                         (const char *const *) model->classes);
}
