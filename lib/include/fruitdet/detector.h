/* Frames in, boxes out. */
#pragma once

#include <fruitdet/frame.h>
#include <fruitdet/model.h>

G_BEGIN_DECLS

#define FRUIT_INPUT_SIZE_AUTO 0
#define FRUIT_MIN_INPUT_SIZE 32
#define FRUIT_MAX_INPUT_SIZE 4096
#define FRUIT_MAX_THREADS 64

typedef enum {
  FRUIT_PRECISION_AUTO, /* whichever of the next two is faster on this CPU */
  FRUIT_PRECISION_INT8,
  FRUIT_PRECISION_FP32,
  FRUIT_PRECISION_PORTABLE, /* fp32 on OpenBLAS: slow, and there to check the others */
} FruitPrecision;

/* Start from FRUIT_DETECTOR_OPTIONS_INIT. The strings are read at once and not kept. */
typedef struct {
  float threshold;     /* negative: the model's own */
  float iou_threshold; /* of two boxes that overlap by more, the weaker goes */
  guint max_detections;
  int input_size;      /* the longest side that the network sees, or FRUIT_INPUT_SIZE_AUTO */
  const char *region;  /* "x,y,width,height" in fractions of the frame; NULL for all of it */
  const char *classes; /* the kinds in view, separated by commas; NULL if unknown */
  float min_size;      /* of a box's longer side, in fractions of the frame's longer side */
  float max_size;
  FruitPrecision precision;
  int threads;        /* 0: one for each processor, up to 4 */
  gboolean keep_weak; /* also return boxes under the threshold, for a tracker */
  gboolean still;     /* the frames are unrelated photos, not video */
} FruitDetectorOptions;

#define FRUIT_DETECTOR_OPTIONS_INIT                                                                \
  {                                                                                                \
    .threshold = -1, .iou_threshold = 0.5f, .max_detections = 10000, .max_size = 1                 \
  }

typedef struct FruitDetector FruitDetector;

/* Takes its own reference to the model. NULL options mean the defaults. */
FRUIT_API FruitDetector *fruit_detector_new (FruitModel *model, const FruitDetectorOptions *options,
                                             GError **error);
FRUIT_API void fruit_detector_free (FruitDetector *self);

/* Scales the frame into the network's input and returns the fruit found, best first.
 * The result belongs to the detector and lasts until its next run. */
FRUIT_API const FruitDetections *fruit_detector_run (FruitDetector *self, const FruitFrame *frame,
                                                     GError **error);

/* The longer side of the picture that the network last saw, before padding. */
FRUIT_API int fruit_detector_get_input_size (const FruitDetector *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitDetector, fruit_detector_free)

G_END_DECLS
