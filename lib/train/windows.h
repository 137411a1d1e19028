/* A cascade stage's training windows. */
#pragma once

#include "train/backprop.h"
#include "train/feed.h"

/* By a window's IoU with the square around the nearest fruit. */
typedef enum {
  FRUIT_WINDOW_NEGATIVE,
  FRUIT_WINDOW_POSITIVE,
  FRUIT_WINDOW_PARTIAL, /* it teaches only where the edges are */
  FRUIT_WINDOW_UNCLEAR,
} FruitWindowKind;

/* Floats alone, so that a checkpoint can hold it. */
typedef struct {
  float kind;
  float edges[4]; /* as the head should give them */
} FruitLesson;

/* Paints an image of the batch with a window of this kind, or of another if the photos are short
 * of them. It is one of a photo's proposals, if it has such, or else cut at random. */
FruitLesson fruit_windows_draw (const FruitFeed *feed, const FruitRecipe *recipe,
                                const FruitStages *stages, int stage, FruitWindowKind kind,
                                GRand *random, FruitBackprop *backprop, int image);
