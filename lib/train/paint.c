#include "train/paint.h"

#include <string.h>

#include "model/head.h"
#include "train/chance.h"
#include "train/vectorise.h"

/* Pixels go through in pieces that stay on the stack. */
#define PIECE 64

/* Shrinking further than this averages several samples, so it aliases no more than inference. */
#define MIN_ZOOM_PER_SAMPLE 0.6f
#define MAX_SAMPLES 6

#define TURN_CHANCE 0.4
#define BLUR_CHANCE 0.3
#define BLUR_REACH 2

typedef struct {
  float matrix[3][3];
  float gamma, haze;
  float yellow, purple; /* how far red turns to each, as fruit of other kinds and ripeness do */
} Tint;

typedef struct {
  const guint8 *pixels;
  int width, height, stride;
} Photo;

typedef struct {
  float u[PIECE], v[PIECE]; /* in the photo */
  float rgb[3][PIECE];
} Piece;

FruitEasel
fruit_easel_new (int side)
{
  return (FruitEasel){ side, g_new (float, (gsize) 3 * side * side) };
}

void
fruit_easel_clear (FruitEasel *self)
{
  g_free (self->values);
}

static float *
row_of (const FruitEasel *self, int channel, int y)
{
  return self->values + ((gsize) channel * self->side + y) * self->side;
}

FruitWarp
fruit_warp_draw (const FruitRecipe *recipe, GRand *random, FruitPoint zoom)
{
  const float turn = fruit_random (random, -1, 1) * (float) (recipe->turn * G_PI / 180);
  const gboolean turns = fruit_chance_of (random, TURN_CHANCE);
  FruitWarp warp = { .scale = zoom,
                     .cos = turns ? cosf (turn) : 1,
                     .sin = turns ? sinf (turn) : 0 };

  warp.scale.x *= fruit_chance_factor (random, 0.85, 1.18, 1);
  warp.scale.y *= fruit_chance_factor (random, 0.85, 1.18, 1);
  warp.scale.x *= fruit_chance_of (random, 0.5) ? -1 : 1;
  warp.scale.y *= fruit_chance_of (random, recipe->upside_down) ? -1 : 1;
  return warp;
}

FruitBox
fruit_warp_box (const FruitWarp *self, const FruitBox *box)
{
  const FruitPoint centre = fruit_box_centre (box);
  const float x = (centre.x - self->focus.x) * self->scale.x,
              y = (centre.y - self->focus.y) * self->scale.y;

  return fruit_box_around ((FruitPoint){ self->middle.x + self->cos * x - self->sin * y,
                                         self->middle.y + self->sin * x + self->cos * y },
                           box->width * fabsf (self->scale.x), box->height * fabsf (self->scale.y));
}

static Tint
draw_tint (const FruitRecipe *recipe, GRand *random)
{
  static const float luma[3] = { 0.299f, 0.587f, 0.114f };
  const float colour = (float) recipe->colour, light = (float) recipe->light;
  const float hue = logf (fruit_chance_factor (random, exp (-0.44), exp (0.44), colour));
  const float saturation = fruit_chance_factor (random, 0.35, 2.2, colour);
  const float brightness = fruit_chance_factor (random, 0.42, 1.55, light);
  float turned[3][3];
  Tint tint;

  /* Hue turns about the grey axis. */
  for (int i = 0; i < 9; i++)
    turned[i / 3][i % 3] =
        (1 - cosf (hue)) / 3 + (float[]){ cosf (hue), sinf (hue) / sqrtf (3),
                                          -sinf (hue) / sqrtf (3) }[(i / 3 - i % 3 + 3) % 3];
  for (int row = 0; row < 3; row++) {
    const float gain = brightness * fruit_chance_factor (random, 0.72, 1.38, colour);

    for (int c = 0; c < 3; c++) {
      const float grey = luma[0] * turned[0][c] + luma[1] * turned[1][c] + luma[2] * turned[2][c];

      tint.matrix[row][c] = gain * (grey + saturation * (turned[row][c] - grey));
    }
  }
  tint.gamma = fruit_chance_factor (random, 0.6, 2.1, light);
  tint.haze = 0.25f * light * powf (fruit_random (random, 0, 1), 4);
  tint.yellow =
      fruit_chance_of (random, 0.3 * colour) ? fruit_random (random, 0, MIN (colour, 1)) : 0;
  tint.purple =
      fruit_chance_of (random, 0.15 * colour) ? fruit_random (random, 0, MIN (colour, 1)) : 0;
  return tint;
}

/* Adds the photo's colours at (u + du, v + dv), interpolated, to the piece. */
FRUIT_INLINE void
add_samples (Piece *piece, int n, const Photo *photo, float du, float dv, float weight)
{
  /* The last pair of pixels starts one before the end. */
  const float last_u = (float) photo->width - 1, last_v = (float) photo->height - 1;
  const gssize down = photo->stride;
  float across[PIECE], below[PIECE];
  int offsets[PIECE];
  guint32 corners[4][PIECE];

  FRUIT_SIMD
  for (int i = 0; i < n; i++) {
    const float u = fminf (fmaxf (piece->u[i] + du - 0.5f, 0), last_u),
                v = fminf (fmaxf (piece->v[i] + dv - 0.5f, 0), last_v);
    const int x = MIN ((int) u, photo->width - 2), y = MIN ((int) v, photo->height - 2);

    across[i] = u - (float) x;
    below[i] = v - (float) y;
    offsets[i] = y * photo->stride + 3 * x;
  }
  /* Each pair's second word starts a byte early, so that none reads past the photo. */
  for (int i = 0; i < n; i++) {
    for (gssize corner = 0; corner < 4; corner++)
      memcpy (&corners[corner][i], photo->pixels + offsets[i] + corner / 2 * down + corner % 2 * 2,
              4);
  }
  for (int c = 0; c < 3; c++) {
    FRUIT_SIMD
    for (int i = 0; i < n; i++) {
      const float a = (float) (int) (corners[0][i] >> 8 * c & 0xff),
                  b = (float) (int) (corners[1][i] >> (8 * c + 8) & 0xff);
      const float d = (float) (int) (corners[2][i] >> 8 * c & 0xff),
                  e = (float) (int) (corners[3][i] >> (8 * c + 8) & 0xff);
      const float upper = a + across[i] * (b - a), lower = d + across[i] * (e - d);

      piece->rgb[c][i] += weight * (upper + below[i] * (lower - upper));
    }
  }
}

FRUIT_INLINE void
tint_piece (Piece *piece, int n, const Photo *photo, const Tint *tint, float *const out[3])
{
  FRUIT_SIMD
  for (int i = 0; i < n; i++) {
    const float redness = fmaxf (piece->rgb[0][i] - piece->rgb[1][i], 0);

    piece->rgb[0][i] -= 0.5f * tint->purple * redness;
    piece->rgb[1][i] += tint->yellow * redness;
    piece->rgb[2][i] +=
        0.6f * tint->purple * redness - 0.7f * tint->yellow * fminf (redness, piece->rgb[2][i]);
  }
  for (int c = 0; c < 3; c++) {
    const float *row = tint->matrix[c], width = (float) photo->width,
                height = (float) photo->height;
    float tinted[PIECE];

    /* Whole vectors, so that none of it falls to the scalar logf(). */
    FRUIT_SIMD
    for (int i = 0; i < ((n + 15) & ~15); i++) {
      const float mixed =
          row[0] * piece->rgb[0][i] + row[1] * piece->rgb[1][i] + row[2] * piece->rgb[2][i];
      const float value =
          tint->haze +
          (1 - tint->haze) * expf (tint->gamma * logf (fminf (fmaxf (mixed, 1e-6f), 1)));
      const float margin = fminf (fminf (piece->u[i], width - piece->u[i]),
                                  fminf (piece->v[i], height - piece->v[i]));

      tinted[i] = margin >= 0 ? value : FRUIT_PADDING_LEVEL / 255.0f;
    }
    memcpy (out[c], tinted, n * sizeof *tinted);
  }
}

FRUIT_VECTORISED static void
paint_piece (FruitEasel *self, int x, int y, int n, const Photo *photo, const FruitWarp *warp,
             const Tint *tint)
{
  const float zoom = fminf (fabsf (warp->scale.x), fabsf (warp->scale.y));
  const int samples = MIN ((int) ceilf (MIN_ZOOM_PER_SAMPLE / zoom), MAX_SAMPLES);
  const float dy = (float) y + 0.5f - warp->middle.y;
  Piece piece;

  FRUIT_SIMD
  for (int i = 0; i < PIECE; i++) {
    const float dx = (float) (x + i) + 0.5f - warp->middle.x;

    piece.u[i] = warp->focus.x + (warp->cos * dx + warp->sin * dy) / warp->scale.x;
    piece.v[i] = warp->focus.y + (warp->cos * dy - warp->sin * dx) / warp->scale.y;
    piece.rgb[0][i] = piece.rgb[1][i] = piece.rgb[2][i] = 0;
  }
  for (int row = 0; row < samples; row++) {
    for (int column = 0; column < samples; column++)
      add_samples (
          &piece, (n + 15) & ~15, photo, ((column + 0.5f) / samples - 0.5f) / warp->scale.x,
          ((row + 0.5f) / samples - 0.5f) / warp->scale.y, 1.0f / (255 * samples * samples));
  }
  tint_piece (
      &piece, n, photo, tint,
      (float *[]){ row_of (self, 0, y) + x, row_of (self, 1, y) + x, row_of (self, 2, y) + x });
}

void
fruit_easel_paint (FruitEasel *self, FruitRect part, GdkPixbuf *picture, const FruitWarp *warp,
                   const FruitRecipe *recipe, GRand *random)
{
  const Photo photo = { gdk_pixbuf_read_pixels (picture), gdk_pixbuf_get_width (picture),
                        gdk_pixbuf_get_height (picture), gdk_pixbuf_get_rowstride (picture) };
  const Tint tint = draw_tint (recipe, random);

  for (int y = part.y; y < part.y + part.height; y++) {
    for (int x = part.x; x < part.x + part.width; x += PIECE)
      paint_piece (self, x, y, MIN (PIECE, part.x + part.width - x), &photo, warp, &tint);
  }
}

typedef struct {
  float blur[2]; /* along x and y: the share of a five-pixel mean; below zero it sharpens */
  float noise;
} Faults;

/* `line` has room for a row and its margins. */
FRUIT_VECTORISED static void
degrade_row (const FruitEasel *self, int channel, int y, const Faults *faults, guint32 seed,
             float *line, float *out)
{
  const int side = self->side;
  const float *rows[2 * BLUR_REACH + 1];

  for (int i = 0; i <= 2 * BLUR_REACH; i++)
    rows[i] = row_of (self, channel, CLAMP (y + i - BLUR_REACH, 0, side - 1));
  line += BLUR_REACH;
  FRUIT_SIMD
  for (int x = 0; x < side; x++)
    line[x] =
        rows[2][x] +
        faults->blur[1] *
            ((rows[0][x] + rows[1][x] + rows[2][x] + rows[3][x] + rows[4][x]) / 5 - rows[2][x]);
  line[-2] = line[-1] = line[0];
  line[side + 1] = line[side] = line[side - 1];

  FRUIT_SIMD
  for (int x = 0; x < side; x++) {
    const float mean = (line[x - 2] + line[x - 1] + line[x] + line[x + 1] + line[x + 2]) / 5;
    guint32 hash = (seed + (guint32) x) * 0x9e3779b1u;

    /* The sum of a hash's four bytes is near enough to normal. */
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    hash ^= hash >> 13;
    const float normal =
        (float) ((int) ((hash & 0xff) + (hash >> 8 & 0xff) + (hash >> 16 & 0xff) + (hash >> 24)) -
                 510) /
        148;

    out[x] =
        fminf (fmaxf (line[x] + faults->blur[0] * (mean - line[x]) + faults->noise * normal, 0), 1);
  }
}

void
fruit_easel_deliver (const FruitEasel *self, FruitBackprop *backprop, int image,
                     const FruitRecipe *recipe, GRand *random)
{
  const gsize side = self->side;
  g_autofree float *rows = g_new (float, 4 * (side + BLUR_REACH));
  guint32 seed = g_rand_int (random);
  Faults faults;

  for (int axis = 0; axis < 2; axis++) {
    const float blur = fruit_chance_of (random, BLUR_CHANCE) ? fruit_random (random, 0, 1) : 0;

    faults.blur[axis] =
        (float) recipe->degrade * (blur - 0.6f * powf (fruit_random (random, 0, 1), 3));
  }
  faults.noise = (float) recipe->degrade * 0.05f * powf (fruit_random (random, 0, 1), 4);

  for (int y = 0; y < self->side; y++) {
    for (int c = 0; c < 3; c++, seed += side)
      degrade_row (self, c, y, &faults, seed, rows + 3 * side, rows + c * side);
    fruit_backprop_set_row (backprop, image, y,
                            (const float *[]){ rows, rows + side, rows + 2 * side });
  }
}
