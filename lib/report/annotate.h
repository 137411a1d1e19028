/* Draws boxes, geometry and counts on a frame, at a size that suits it. */
#pragma once

#include <fruitdet/counter.h>
#include <fruitdet/frame.h>

typedef struct {
  gboolean labels, ids, counts;
  int line_width; /* 0 to follow the frame's size */
} FruitStyle;

#define FRUIT_STYLE_INIT                                                                           \
  {                                                                                                \
    TRUE, TRUE, TRUE, 0                                                                            \
  }

typedef struct {
  const FruitDetections *detections; /* scaled to the frame if they are for another size */
  const FruitCounts *counts;         /* or NULL */
  GBytes *shapes;                    /* the counter's, or NULL */
  gboolean is_misplaced;             /* the picture was cropped or turned since */
} FruitAnnotation;

typedef struct FruitAnnotator FruitAnnotator;

FruitAnnotator *fruit_annotator_new (void);
void fruit_annotator_free (FruitAnnotator *self);

void fruit_annotator_draw (FruitAnnotator *self, const FruitFrame *frame,
                           const FruitAnnotation *annotation, const FruitStyle *style);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitAnnotator, fruit_annotator_free)
