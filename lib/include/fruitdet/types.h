/* Errors, and the results that pass from detector to tracker to counter. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define FRUIT_API __attribute__ ((visibility ("default")))

/* Files that cannot be opened are reported in G_FILE_ERROR instead. */
#define FRUIT_ERROR (fruit_error_quark ())
FRUIT_API GQuark fruit_error_quark (void);

typedef enum {
  FRUIT_ERROR_FORMAT,  /* a file is malformed or does not fit another */
  FRUIT_ERROR_SETTING, /* an option has a value that cannot be used */
  FRUIT_ERROR_LIMIT,   /* the input is larger than a documented limit */
} FruitError;

/* The top left corner and the size. */
typedef struct {
  float x, y, width, height;
} FruitBox;

typedef enum {
  FRUIT_STATE_DETECTED,
  FRUIT_STATE_WEAK,      /* under the threshold: may extend a track, never starts one */
  FRUIT_STATE_PREDICTED, /* placed by the tracker: hidden, or on a frame that was not inferred */
} FruitState;

/* The label of a fruit whose kind is in doubt. */
#define FRUIT_DOUBTFUL_LABEL "fruit"

typedef struct {
  FruitBox box; /* in pixels */
  float confidence;
  GQuark label;
  int label_id; /* index among the model's classes, or -1 */
  FruitState state;
  guint track;      /* 0 without a confirmed track */
  gboolean counted; /* set by the counter on fruit that is part of its total */
} FruitObject;

/* What is known about one frame. */
typedef struct {
  int width, height;
  gboolean inferred;      /* the detector ran: a skipped frame is not an empty one */
  gboolean truncated;     /* max_detections cut the list */
  gboolean blind;         /* too dark or too dazzled for an empty list to mean no fruit */
  float threshold;        /* that parts detected from weak boxes; 0 if the detector did not say */
  FruitBox region;        /* that was searched; empty for the whole frame */
  gboolean tracked;       /* a tracker has seen the frame, and set the three fields below */
  gboolean tracking_lost; /* the fruit in view could not be related to the frames before */
  float shift_x, shift_y; /* how far the fruit moved since the frame before, in pixels */
  guint n_objects;
  FruitObject *objects;
} FruitDetections;

G_END_DECLS
