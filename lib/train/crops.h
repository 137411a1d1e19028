/* The one-stage detector's training pictures: a crop of one photo, or a mosaic of four. */
#pragma once

#include "train/feed.h"
#include "train/loss.h"

/* Paints an image of the batch, and replaces `targets` with its fruit. */
void fruit_crops_draw (const FruitFeed *feed, const FruitRecipe *recipe, GRand *random,
                       FruitBackprop *backprop, int image, GArray *targets);
