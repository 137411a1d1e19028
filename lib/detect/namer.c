#include "detect/namer.h"

#include <math.h>

#include "base/error.h"

/* With no kinds given, the kind that leads in the frame needs the first of these probabilities. Any
 * other needs the second, and a share of the vote: a row rarely mixes kinds, and the network often
 * does. */
#define SURE_OF_LEADER 0.6f
#define SURE_OF_OTHER 0.99f
#define OTHER_SHARE 0.3f

/* A lone fruit has no row to vouch for it: the leader must have this much of the frame's vote,
 * with a little abstention thrown in. */
#define LEADER_SHARE 0.7f

/* In video, the share of the vote that carries over to the next frame. */
#define MEMORY 0.97f

struct FruitNamer {
  int n_classes;
  GQuark *labels;
  gboolean *in_view;
  gboolean may_doubt;
  GQuark only_label; /* names every fruit, if set */
  int only_id;
  float *probabilities, *votes;
  float memory, turnout;
};

static gboolean
choose_classes (FruitNamer *self, const FruitModel *model, const char *classes, GError **error)
{
  g_auto (GStrv) parts = g_strsplit_set (classes, ",;", -1);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  if (!g_utf8_validate (classes, -1, NULL))
    return fruit_fail (error, SETTING, "classes is not UTF-8 text");
  for (char **part = parts; *part; part++) {
    if (*g_strstrip (*part))
      g_ptr_array_add (names, *part);
  }
  self->may_doubt = names->len == 0;
  for (int i = 0; i < self->n_classes; i++)
    self->in_view[i] = self->may_doubt;

  for (guint i = 0; i < names->len; i++) {
    const int id = fruit_model_find_class (model, names->pdata[i]);

    if (names->len == 1) {
      self->only_label = id < 0 ? g_quark_from_string (names->pdata[i]) : self->labels[id];
      self->only_id = id;
    } else if (id >= 0) {
      self->in_view[id] = TRUE;
    } else {
      g_autofree char *known = g_strjoinv (", ", model->classes);

      return fruit_fail (error, SETTING,
                         "classes '%s': %s knows %s, so it cannot tell '%s' from the rest; "
                         "a single name may be any",
                         classes, model->name, known, (char *) names->pdata[i]);
    }
  }
  return TRUE;
}

FruitNamer *
fruit_namer_new (const FruitModel *model, const char *classes, gboolean still, GError **error)
{
  const int n = model->n_classes;
  FruitNamer *self = g_new (FruitNamer, 1);

  *self = (FruitNamer){ n,
                        g_new (GQuark, n),
                        g_new (gboolean, n),
                        .probabilities = g_new (float, n),
                        .votes = g_new0 (float, n),
                        .memory = still ? 0 : MEMORY };
  for (int i = 0; i < n; i++)
    self->labels[i] = g_quark_from_string (model->classes[i]);
  if (!choose_classes (self, model, classes ? classes : "", error))
    g_clear_pointer (&self, fruit_namer_free);
  return self;
}

void
fruit_namer_free (FruitNamer *self)
{
  g_free (self->labels);
  g_free (self->in_view);
  g_free (self->probabilities);
  g_free (self->votes);
  g_free (self);
}

void
fruit_namer_trust_model (FruitNamer *self)
{
  self->may_doubt = FALSE;
}

/* Returns the likeliest class in view, and leaves the probabilities of all. */
static int
classify (FruitNamer *self, const FruitView *view, guint index)
{
  const FruitCandidate *candidate = &g_array_index (view->candidates, FruitCandidate, index);
  float *p = self->probabilities, sum = 0;
  int best = 0;

  for (int i = 0; i < self->n_classes; i++) {
    p[i] = self->in_view[i] ? fruit_view_get_class_logit (view, candidate, i) : -INFINITY;
    best = p[i] > p[best] ? i : best;
  }

  const float highest = p[best];
  for (int i = 0; i < self->n_classes; i++)
    sum += p[i] = expf (p[i] - highest);
  for (int i = 0; i < self->n_classes; i++)
    p[i] /= sum;
  return best;
}

/* -1 if no kind leads. */
static int
find_leader (FruitNamer *self, const FruitView *view, const FruitObject *objects, guint n_objects)
{
  int leader = 0;

  self->turnout *= self->memory;
  for (int i = 0; i < self->n_classes; i++)
    self->votes[i] *= self->memory;
  for (guint k = 0; k < n_objects && objects[k].state == FRUIT_STATE_DETECTED;
       k++, self->turnout++) {
    classify (self, view, k);
    for (int i = 0; i < self->n_classes; i++)
      self->votes[i] += self->probabilities[i];
  }
  for (int i = 0; i < self->n_classes; i++)
    leader = self->votes[i] > self->votes[leader] ? i : leader;
  return self->votes[leader] >= LEADER_SHARE * (self->turnout + 1 - LEADER_SHARE) ? leader : -1;
}

void
fruit_namer_run (FruitNamer *self, const FruitView *view, FruitObject *objects, guint n_objects)
{
  const int leader = self->may_doubt ? find_leader (self, view, objects, n_objects) : -1;
  const GQuark doubtful = g_quark_from_static_string (FRUIT_DOUBTFUL_LABEL);

  for (guint k = 0; k < n_objects; k++) {
    if (self->only_label) {
      objects[k].label = self->only_label;
      objects[k].label_id = self->only_id;
      continue;
    }

    const int id = classify (self, view, k);
    const float p = self->probabilities[id];
    const gboolean is_sure =
        !self->may_doubt ||
        (id == leader ? p >= SURE_OF_LEADER
                      : p >= SURE_OF_OTHER && self->votes[id] >= OTHER_SHARE * self->turnout);

    objects[k].label = is_sure ? self->labels[id] : doubtful;
    objects[k].label_id = is_sure ? id : -1;
  }
}
