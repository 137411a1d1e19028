#include "data/synth/collage.h"

#include "base/numbers.h"

/* A fruit of the picture's own that is hidden by this share has lost its label. */
#define GONE 0.9f

/* So has one of which less than this share is within the picture. */
#define MIN_WITHIN 0.25f

static void
clear_piece (gpointer piece)
{
  g_free (((FruitPiece *) piece)->showing);
}

FruitCollage
fruit_collage_new (FruitFrame frame)
{
  const FruitCollage self = { frame, g_array_new (FALSE, FALSE, sizeof (FruitPiece)) };

  g_array_set_clear_func (self.pieces, clear_piece);
  return self;
}

void
fruit_collage_clear (FruitCollage *self)
{
  g_array_unref (self->pieces);
}

void
fruit_collage_add_label (FruitCollage *self, FruitLabel label)
{
  const FruitBox whole = label.box;
  const FruitPoint centre = fruit_box_centre (&whole);

  label.box = fruit_box_clip (&whole, self->frame.width, self->frame.height);
  if (fruit_box_area (&label.box) <= MIN_WITHIN * fruit_box_area (&whole))
    return;

  FruitPiece piece = { label, .place = fruit_box_round (&label.box) };
  piece.showing = g_malloc0_n (piece.place.width, piece.place.height);
  for (int y = 0; y < piece.place.height; y++) {
    const float down = 2 * (piece.place.y + y + 0.5f - centre.y) / whole.height;
    const float reach = whole.width / 2 * sqrtf (MAX (1 - down * down, 0));
    const int end = MIN ((int) (centre.x + reach + 0.5f) - piece.place.x, piece.place.width);

    for (int x = MAX ((int) (centre.x - reach + 0.5f) - piece.place.x, 0); x < end; x++) {
      piece.showing[y * piece.place.width + x] = 255;
      piece.area += 255;
    }
  }
  piece.area = MAX (piece.area, 1) / (1 - MIN (label.hidden, GONE));
  g_array_append_val (self->pieces, piece);
}

float
fruit_piece_predict (const FruitPiece *self, const FruitSprite *sprite)
{
  const FruitRect part = fruit_rect_intersect (self->place, sprite->place);
  guint64 covered = 0;

  for (int y = part.y; part.width > 0 && y < part.y + part.height; y++) {
    const guint8 *showing = self->showing + fruit_rect_index (self->place, part.x, y);
    const guint32 *texels = sprite->texels + fruit_rect_index (sprite->place, part.x, y);
    guint32 row = 0;

    for (int x = 0; x < part.width; x++)
      row += (guint16) (showing[x] * (texels[x] >> 24));
    covered += row;
  }
  return MIN (self->label.hidden + covered / (255 * self->area), 1);
}

gboolean
fruit_collage_allows (const FruitCollage *self, const FruitSprite *sprite, float max_hidden)
{
  for (guint i = 0; i < self->pieces->len; i++) {
    const FruitPiece *piece = fruit_collage_get (self, i);
    const float hidden = fruit_piece_predict (piece, sprite);

    if (hidden > MAX (max_hidden, piece->label.hidden) &&
        (piece->is_pasted || hidden < GONE || max_hidden == 0))
      return FALSE;
  }
  return TRUE;
}

static void
cover (FruitPiece *self, const FruitSprite *sprite)
{
  const FruitRect part = fruit_rect_intersect (self->place, sprite->place);

  self->label.hidden = fruit_piece_predict (self, sprite);
  for (int y = part.y; y < part.y + part.height; y++) {
    for (int x = part.x; x < part.x + part.width; x++) {
      guint8 *showing = &self->showing[fruit_rect_index (self->place, x, y)];
      const guint alpha = sprite->texels[fruit_rect_index (sprite->place, x, y)] >> 24;

      *showing = (*showing * (255 - alpha) + 127) / 255;
    }
  }
}

void
fruit_collage_paste (FruitCollage *self, const FruitSprite *sprite, const FruitCutout *cutout)
{
  const FruitBox outline = fruit_sprite_get_box (sprite);
  const FruitBox box = fruit_box_around (fruit_box_centre (&outline), outline.width * cutout->slack,
                                         outline.height * cutout->slack);
  float gains[3];

  fruit_light_find_gains (cutout->light, fruit_light_around (&self->frame, &box), gains);
  fruit_sprite_paste (sprite, &self->frame, gains);
  for (guint i = 0; i < self->pieces->len; i++)
    cover (fruit_collage_get (self, i), sprite);
  if (cutout->class == FRUIT_FOLIAGE)
    return;

  const int n_texels = sprite->place.width * sprite->place.height;
  FruitPiece piece = { { fruit_box_clip (&box, self->frame.width, self->frame.height),
                         cutout->class },
                       TRUE,
                       sprite->place,
                       g_malloc (n_texels) };
  guint area = 0;

  for (int i = 0; i < n_texels; i++)
    area += piece.showing[i] = sprite->texels[i] >> 24;
  piece.area = area;
  g_array_append_val (self->pieces, piece);
}

void
fruit_collage_get_labels (const FruitCollage *self, GArray *labels)
{
  g_array_set_size (labels, 0);
  for (guint i = 0; i < self->pieces->len; i++) {
    const FruitPiece *piece = fruit_collage_get (self, i);
    FruitLabel label = piece->label;

    label.box = fruit_box_scale (&label.box, 1.0f / self->frame.width, 1.0f / self->frame.height);
    if (piece->is_pasted || label.hidden < GONE)
      g_array_append_val (labels, label);
  }
}
