/* A tracker and a counter, fed with boxes that a test makes up. */
#pragma once

#include <fruitdet/fruitdet.h>

#define RIG_WIDTH 1280
#define RIG_HEIGHT 720
#define RIG_FRUIT_SIZE 40

typedef struct {
  FruitTracker *tracker;
  FruitCounter *counter;
  double time, interval;
  FruitDetections next; /* the flags of the next frame */
  GArray *objects;      /* its boxes */

  FruitDetections *tracked; /* the results of the last */
  const FruitCounts *counts;
} Rig;

Rig rig_new (double frame_rate, const FruitCounterOptions *options);
void rig_clear (Rig *self);

/* Adds a sure apple around this centre, if it is in view, and returns it or NULL. */
FruitObject *rig_add (Rig *self, double x, double y);

void rig_step (Rig *self, const FruitFrame *frame);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Rig, rig_clear)
