/* Models, frames and checks that several tests need. */
#pragma once

#include <fruitdet/fruitdet.h>

#include "model/model.h"

/* A file of random weights for a config, with classes "a" and "b". Its norms are far from the
 * identity, and the values stay near unit size through any depth. */
GBytes *test_model_file (const char *config);
FruitModel *test_model_new (const char *config);

/* The contents of configs/networks/NAME.yaml. */
char *test_read_config (const char *name);

/* A BGRX frame of the test orchard, with its truth. */
typedef struct {
  FruitFrame frame;
  GArray *truth; /* of FruitObject */
} TestScene;

TestScene test_scene_new (guint32 seed, double density, int width, int height);
void test_scene_clear (TestScene *self);

/* A part of a BGRX frame, sharing its pixels. */
FruitFrame test_crop (const FruitFrame *frame, int x, int y, int width, int height);

/* How many objects overlap the box by at least this IoU. */
guint test_count_overlapping (const FruitDetections *detections, const FruitBox *box, float iou);

/* Checks that the message holds the text, and frees the error. */
#define assert_error_says(error, text)                                                             \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_assert_nonnull (error);                                                                      \
    if (!strstr ((error)->message, text))                                                          \
      g_error ("'%s' does not say '%s'", (error)->message, text);                                  \
    g_clear_error (&(error));                                                                      \
  }                                                                                                \
  G_STMT_END

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TestScene, test_scene_clear)
