#include "count/odometer.h"

#include <math.h>

#define FADE_SECONDS 5.0f
#define MOVING_OFFSET 0.05f /* so, from a hundredth of the frame a second */
#define TRAVEL 0.25f
#define PARKED_SECONDS 10

/* A camera that moved less than this and then stood that long was a fixed one being knocked. */
#define KNOCK 1.0f
#define KNOCK_SECONDS 300

void
fruit_odometer_update (FruitOdometer *self, FruitPoint shift, float dt)
{
  const float fade = FADE_SECONDS / (FADE_SECONDS + dt);

  self->offset =
      (FruitPoint){ (self->offset.x + shift.x) * fade, (self->offset.y + shift.y) * fade };
  self->still_time = hypotf (self->offset.x, self->offset.y) > MOVING_OFFSET
                         ? 0
                         : MIN (self->still_time + dt, KNOCK_SECONDS);
  if (!fruit_odometer_is_parked (self)) {
    self->place = (FruitPoint){ self->place.x + shift.x, self->place.y + shift.y };
    self->low = (FruitPoint){ MIN (self->low.x, self->place.x), MIN (self->low.y, self->place.y) };
    self->high =
        (FruitPoint){ MAX (self->high.x, self->place.x), MAX (self->high.y, self->place.y) };
  }

  const float extent = MAX (self->high.x - self->low.x, self->high.y - self->low.y);
  if (self->still_time >= KNOCK_SECONDS && extent < KNOCK)
    self->low = self->high = self->place = (FruitPoint){ 0, 0 };
  self->has_travelled = extent > TRAVEL;
}

gboolean
fruit_odometer_is_parked (const FruitOdometer *self)
{
  return self->still_time > PARKED_SECONDS;
}
