/* Tracks in, counts and yield out. */
#pragma once

#include <fruitdet/types.h>

G_BEGIN_DECLS

/* Further labels are added up under the last. */
#define FRUIT_MAX_LABELS 32
#define FRUIT_MAX_ZONES 32

typedef enum {
  FRUIT_MODE_AUTO,   /* as a count's kind: no tracker ran, so there is no total */
  FRUIT_MODE_FIXED,  /* the total is a level: the steady number in view */
  FRUIT_MODE_MOVING, /* the total is the distinct fruit of one pass */
} FruitMode;

/* Which way fruit moves in the picture. */
typedef enum {
  FRUIT_DIRECTION_ANY,
  FRUIT_DIRECTION_LEFT,
  FRUIT_DIRECTION_RIGHT,
  FRUIT_DIRECTION_UP,
  FRUIT_DIRECTION_DOWN,
} FruitDirection;

/* Start from FRUIT_COUNTER_OPTIONS_INIT. The strings are read at once, and may be NULL.
 * A shape is "x,y,width,height" or "x1,y1,x2,y2,x3,y3,...", in fractions of the frame. */
typedef struct {
  FruitMode mode;
  const char *line; /* "x1,y1,x2,y2": only fruit that crosses it is counted */
  FruitDirection direction;
  const char *zones;       /* "name:shape;name:shape" */
  const char *exclude;     /* "shape;shape" */
  double occlusion_factor; /* fruit on the trees for each one seen */
  double fruit_mass;       /* in kilograms; 0 if unknown */
} FruitCounterOptions;

#define FRUIT_COUNTER_OPTIONS_INIT                                                                 \
  {                                                                                                \
    .occlusion_factor = 1                                                                          \
  }

typedef struct {
  GQuark name;
  guint count, total;
} FruitTally;

/* Plain data, which may be copied. */
typedef struct {
  FruitMode kind;
  gboolean known;    /* if not, as at night, the totals mean nothing */
  gboolean complete; /* nothing was missed through lost tracking, blindness or a cut list */
  guint pass;        /* from 1 */
  guint count;       /* in the latest frame that the detector ran on */
  guint total;
  guint forward, backward; /* fruit that crossed the line, each way */
  double estimate, mass;   /* the total times the occlusion factor, and its kilograms */
  guint n_labels, n_zones;
  FruitTally labels[FRUIT_MAX_LABELS], zones[FRUIT_MAX_ZONES];
} FruitCounts;

typedef struct FruitCounter FruitCounter;

/* NULL options mean the defaults. */
FRUIT_API FruitCounter *fruit_counter_new (const FruitCounterOptions *options, GError **error);
FRUIT_API void fruit_counter_free (FruitCounter *self);

/* The pass goes on, and a zone that keeps its name keeps its total. On error nothing changes. */
FRUIT_API gboolean fruit_counter_set_options (FruitCounter *self,
                                              const FruitCounterOptions *options, GError **error);

/* Also sets each object's `counted`. `time` is in seconds from any origin.
 * The result belongs to the counter and lasts until its next call. */
FRUIT_API const FruitCounts *fruit_counter_update (FruitCounter *self, FruitDetections *detections,
                                                   double time);

/* Ends the pass, returns its counts, and starts the next. A fixed camera's are its last known
 * level. */
FRUIT_API FruitCounts fruit_counter_end_pass (FruitCounter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitCounter, fruit_counter_free)

G_END_DECLS
