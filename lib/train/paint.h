/* Paints training pictures from photos: moved, scaled, turned, recoloured, blurred and noisy. */
#pragma once

#include <gdk-pixbuf/gdk-pixbuf.h>

#include "base/box.h"
#include "train/backprop.h"
#include "train/recipe.h"

/* A photo's `focus` comes to `middle` on the easel, scaled (mirrored, if negative) and then turned.
 */
typedef struct {
  FruitPoint focus, middle, scale;
  float cos, sin;
} FruitWarp;

/* Square planes of red, green and blue, from 0 to 1. */
typedef struct {
  int side;
  float *values;
} FruitEasel;

FruitEasel fruit_easel_new (int side);
void fruit_easel_clear (FruitEasel *self);

/* Turned and mirrored at random, and stretched a little from `zoom`. */
FruitWarp fruit_warp_draw (const FruitRecipe *recipe, GRand *random, FruitPoint zoom);

/* Fruit is round, so turning keeps the box's size. */
FruitBox fruit_warp_box (const FruitWarp *self, const FruitBox *box);

/* Fills a part of the easel, in random colours. Beyond the photo it is padded. */
void fruit_easel_paint (FruitEasel *self, FruitRect part, GdkPixbuf *picture, const FruitWarp *warp,
                        const FruitRecipe *recipe, GRand *random);

/* Makes it an image of the batch, with a camera's faults at random. */
void fruit_easel_deliver (const FruitEasel *self, FruitBackprop *backprop, int image,
                          const FruitRecipe *recipe, GRand *random);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (FruitEasel, fruit_easel_clear)
