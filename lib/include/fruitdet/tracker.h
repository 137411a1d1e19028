/* Boxes in, boxes with lasting ids out. */
#pragma once

#include <fruitdet/frame.h>

G_BEGIN_DECLS

/* Start from FRUIT_TRACKER_OPTIONS_INIT. */
typedef struct {
  double max_lost_time; /* seconds that a fruit in view may stay hidden and keep its id */
  guint min_hits; /* the fewest detections that make a track; 0: two, or a sure one at a low rate */
  float threshold; /* from which a box may start a track, if its detector did not say */
} FruitTrackerOptions;

#define FRUIT_TRACKER_OPTIONS_INIT                                                                 \
  {                                                                                                \
    .max_lost_time = 30, .threshold = 0.5f                                                         \
  }

typedef struct FruitTracker FruitTracker;

/* NULL options mean the defaults. */
FRUIT_API FruitTracker *fruit_tracker_new (const FruitTrackerOptions *options);
FRUIT_API void fruit_tracker_free (FruitTracker *self);
FRUIT_API void fruit_tracker_set_options (FruitTracker *self, const FruitTrackerOptions *options);

/* Forgets every fruit, as after a seek. Ids are never used again. */
FRUIT_API void fruit_tracker_reset (FruitTracker *self);

/* Returns the same objects in the same order, each with its track and the track's label, followed
 * by predicted ones. The result belongs to the tracker and lasts until its next update.
 *
 * `time` is in seconds from any origin. `frame` may be NULL; it helps when few fruit show. */
FRUIT_API FruitDetections *fruit_tracker_update (FruitTracker *self,
                                                 const FruitDetections *detections,
                                                 const FruitFrame *frame, double time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitTracker, fruit_tracker_free)

G_END_DECLS
