#include "data/synth/sprite.h"

#include "base/numbers.h"
#include "data/synth/mask.h"

/* Shrinking takes up to this many samples a pixel along each axis. */
#define MAX_SAMPLES 8

/* A texel's four bytes in 16 bits each, so that one multiplication serves them all. */
#define LANES G_GUINT64_CONSTANT (0x00ff00ff00ff00ff)
#define HALVES G_GUINT64_CONSTANT (0x0080008000800080)

static inline guint64
spread (guint32 texel)
{
  return (texel | (guint64) texel << 24) & LANES;
}

static inline guint32
gather (guint64 lanes)
{
  return (guint32) (lanes | lanes >> 24);
}

/* `share` is that of `b`, out of 256. */
static inline guint64
mix (guint64 a, guint64 b, guint share)
{
  return (a * (256 - share) + b * share + HALVES) >> 8 & LANES;
}

static inline guint64
average (guint64 sum, guint n)
{
  const guint factor = 65536 / n + 1;
  guint64 mean = 0;

  for (int shift = 0; shift < 64; shift += 16)
    mean |= (sum >> shift & 0xffff) * factor >> 16 << shift;
  return mean;
}

/* At a point among the texels with their border, in 16.16 bits. */
static inline guint64
interpolate (const FruitCutout *cutout, int x, int y)
{
  if ((guint) (x >> 16) > (guint) cutout->width || (guint) (y >> 16) > (guint) cutout->height)
    return 0;

  const int stride = cutout->width + 2;
  const guint32 *texel = cutout->texels + (y >> 16) * stride + (x >> 16);
  return mix (mix (spread (texel[0]), spread (texel[1]), x >> 8 & 255),
              mix (spread (texel[stride]), spread (texel[stride + 1]), x >> 8 & 255), y >> 8 & 255);
}

FruitSprite
fruit_sprite_new (const FruitCutout *cutout, FruitPose pose)
{
  const float cosine = cosf (pose.angle), sine = sinf (pose.angle);
  const int width =
      (int) (pose.scale * (cutout->width * fabsf (cosine) + cutout->height * fabsf (sine))) + 2;
  const int height =
      (int) (pose.scale * (cutout->width * fabsf (sine) + cutout->height * fabsf (cosine))) + 2;
  const int n = CLAMP ((int) (1 / pose.scale + 0.6f), 1, MAX_SAMPLES);
  /* What a step from sample to sample, across or down, is along the cut-out's x and y. */
  const float unit = 65536 / (pose.scale * n), x_unit = pose.is_mirrored ? -unit : unit;
  const int across[] = { (int) (x_unit * cosine), (int) (-unit * sine) },
            down[] = { (int) (x_unit * sine), (int) (unit * cosine) };
  const int sides[] = { cutout->width, cutout->height };
  FruitSprite self = { g_new (guint32, (gsize) width * height), { 0, 0, width, height } };
  int first[2];

  for (int axis = 0; axis < 2; axis++)
    first[axis] = (sides[axis] + 1) * 32768 - across[axis] / 2 * (width * n - 1) -
                  down[axis] / 2 * (height * n - 1);
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      guint64 sum = 0;

      for (int row = y * n; row < (y + 1) * n; row++) {
        for (int column = x * n; column < (x + 1) * n; column++)
          sum += interpolate (cutout, first[0] + column * across[0] + row * down[0],
                              first[1] + column * across[1] + row * down[1]);
      }
      self.texels[y * width + x] = gather (n == 1 ? sum : average (sum, n * n));
    }
  }

  const FruitMask alpha = { (guint8 *) self.texels + (G_BYTE_ORDER == G_LITTLE_ENDIAN ? 3 : 0),
                            width, height };
  FruitRect extent;

  fruit_mask_measure (alpha, sizeof *self.texels, 128, &extent);
  self.extent = (FruitBox){ extent.x, extent.y, extent.width, extent.height };
  return self;
}

void
fruit_sprite_clear (FruitSprite *self)
{
  g_clear_pointer (&self->texels, g_free);
}

void
fruit_sprite_move (FruitSprite *self, FruitPoint centre)
{
  const FruitPoint middle = fruit_box_centre (&self->extent);

  self->place.x = (int) lroundf (centre.x - middle.x);
  self->place.y = (int) lroundf (centre.y - middle.y);
}

FruitBox
fruit_sprite_get_box (const FruitSprite *self)
{
  return (FruitBox){ self->place.x + self->extent.x, self->place.y + self->extent.y,
                     self->extent.width, self->extent.height };
}

void
fruit_sprite_paste (const FruitSprite *self, const FruitFrame *frame, const float gains[3])
{
  const FruitRect part =
      fruit_rect_intersect (self->place, (FruitRect){ 0, 0, frame->width, frame->height });
  const guint factors[] = { (guint) (gains[0] * 255), (guint) (gains[1] * 255),
                            (guint) (gains[2] * 255) };

  for (int y = part.y; y < part.y + part.height; y++) {
    for (int x = part.x; x < part.x + part.width; x++) {
      const guint32 texel = self->texels[fruit_rect_index (self->place, x, y)], alpha = texel >> 24;
      guint8 *pixel = frame->planes[0] + (gsize) y * frame->strides[0] + 3 * x;

      for (int c = 0; alpha && c < 3; c++)
        pixel[c] = (MIN ((texel >> 8 * c & 255) * factors[c], 255 * alpha) +
                    pixel[c] * (255 - alpha) + 127) /
                   255;
    }
  }
}
