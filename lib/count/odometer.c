#include "count/odometer.h"

#include <math.h>

/* So the slowest camera that moves at all takes ten minutes to cross its frame. */
#define STRIDE 0.05f
#define FADE_SECONDS 30.0f

#define TRAVEL 0.24f /* five strides */
#define PARKED_SECONDS 10

/* A camera that moved less than this and then stood that long was a fixed one being knocked. */
#define KNOCK 1.0f
#define KNOCK_SECONDS 300

void
fruit_odometer_update (FruitOdometer *self, FruitPoint shift, float dt)
{
  const float fade = FADE_SECONDS / (FADE_SECONDS + dt);

  self->stride = (FruitPoint){ self->stride.x * fade + shift.x, self->stride.y * fade + shift.y };
  self->still_time = MIN (self->still_time + dt, KNOCK_SECONDS);
  if (hypotf (self->stride.x, self->stride.y) > STRIDE) {
    self->place = (FruitPoint){ self->place.x + self->stride.x, self->place.y + self->stride.y };
    self->low = (FruitPoint){ MIN (self->low.x, self->place.x), MIN (self->low.y, self->place.y) };
    self->high =
        (FruitPoint){ MAX (self->high.x, self->place.x), MAX (self->high.y, self->place.y) };
    self->stride = (FruitPoint){ 0, 0 };
    self->still_time = 0;
  }

  const float extent = hypotf (self->high.x - self->low.x, self->high.y - self->low.y);
  if (self->still_time >= KNOCK_SECONDS && extent < KNOCK)
    self->low = self->high = self->place = (FruitPoint){ 0, 0 };
  self->has_travelled = extent > TRAVEL;
}

gboolean
fruit_odometer_is_parked (const FruitOdometer *self)
{
  return self->still_time > PARKED_SECONDS;
}
