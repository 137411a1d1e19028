/* A picture that is being pasted on, and how much of each fruit in it still shows. */
#pragma once

#include "data/synth/sprite.h"

typedef struct {
  FruitLabel label; /* in pixels */
  gboolean is_pasted;
  FruitRect place;
  guint8 *showing; /* for each pixel of its place, from 0 to 255 */
  float area;      /* their sum before anything hid it */
} FruitPiece;

typedef struct {
  FruitFrame frame; /* RGB */
  GArray *pieces;   /* of FruitPiece */
} FruitCollage;

FruitCollage fruit_collage_new (FruitFrame frame);
void fruit_collage_clear (FruitCollage *self);

/* A fruit that the picture came with, taken for the ellipse that fills its box. */
void fruit_collage_add_label (FruitCollage *self, FruitLabel label);

/* The hidden share that a piece would have under the sprite. */
float fruit_piece_predict (const FruitPiece *self, const FruitSprite *sprite);

/* Whether each fruit would be hidden by no more than that share, or else be gone. */
gboolean fruit_collage_allows (const FruitCollage *self, const FruitSprite *sprite,
                               float max_hidden);

/* Pastes a sprite of the cut-out in the light of the place, and labels it if it is a fruit. */
void fruit_collage_paste (FruitCollage *self, const FruitSprite *sprite, const FruitCutout *cutout);

/* Replaces `labels` with those of the fruit that still show, in fractions. */
void fruit_collage_get_labels (const FruitCollage *self, GArray *labels);

static inline FruitPiece *
fruit_collage_get (const FruitCollage *self, guint index)
{
  return &g_array_index (self->pieces, FruitPiece, index);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (FruitCollage, fruit_collage_clear)
