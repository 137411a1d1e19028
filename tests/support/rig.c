#include "support/rig.h"

#include "base/box.h"

Rig
rig_new (double frame_rate, const FruitCounterOptions *options)
{
  return (Rig){
    .tracker = fruit_tracker_new (NULL),
    .counter = fruit_counter_new (options, NULL),
    .interval = 1 / frame_rate,
    .next = { RIG_WIDTH, RIG_HEIGHT, .inferred = TRUE, .threshold = 0.3f },
    .objects = g_array_new (FALSE, FALSE, sizeof (FruitObject)),
  };
}

void
rig_clear (Rig *self)
{
  fruit_tracker_free (self->tracker);
  fruit_counter_free (self->counter);
  g_array_unref (self->objects);
}

FruitObject *
rig_add (Rig *self, double x, double y)
{
  const FruitBox box =
      fruit_box_around ((FruitPoint){ (float) x, (float) y }, RIG_FRUIT_SIZE, RIG_FRUIT_SIZE);
  const FruitObject object = { fruit_box_clip (&box, self->next.width, self->next.height), 0.9f,
                               g_quark_from_static_string ("apple") };

  if (x < 0 || y < 0 || x > self->next.width || y > self->next.height)
    return NULL;
  g_array_append_val (self->objects, object);
  return &g_array_index (self->objects, FruitObject, self->objects->len - 1);
}

void
rig_step (Rig *self, const FruitFrame *frame)
{
  self->next.objects = (FruitObject *) self->objects->data;
  self->next.n_objects = self->objects->len;
  self->tracked = fruit_tracker_update (self->tracker, &self->next, frame, self->time);
  self->counts = fruit_counter_update (self->counter, self->tracked, self->time);
  self->time += self->interval;
  g_array_set_size (self->objects, 0);
}
