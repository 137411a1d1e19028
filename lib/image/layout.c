#include "image/layout.h"

#include <string.h>

#include "base/error.h"

#define PACKED_RGB(red, green, blue, step)                                                         \
  {                                                                                                \
    FALSE, 3,                                                                                      \
    {                                                                                              \
      { 0, red, step }, { 0, green, step },                                                        \
      {                                                                                            \
        0, blue, step                                                                              \
      }                                                                                            \
    }                                                                                              \
  }

const FruitLayout *
fruit_layout_get (FruitFormat format)
{
  static const FruitLayout layouts[FRUIT_N_FORMATS] = {
    [FRUIT_FORMAT_I420] = { TRUE, 3, { { 0, 0, 1 }, { 1, 0, 1, 1, 1 }, { 2, 0, 1, 1, 1 } } },
    [FRUIT_FORMAT_YV12] = { TRUE, 3, { { 0, 0, 1 }, { 2, 0, 1, 1, 1 }, { 1, 0, 1, 1, 1 } } },
    [FRUIT_FORMAT_NV12] = { TRUE, 3, { { 0, 0, 1 }, { 1, 0, 2, 1, 1 }, { 1, 1, 2, 1, 1 } } },
    [FRUIT_FORMAT_NV21] = { TRUE, 3, { { 0, 0, 1 }, { 1, 1, 2, 1, 1 }, { 1, 0, 2, 1, 1 } } },
    [FRUIT_FORMAT_YUY2] = { TRUE, 3, { { 0, 0, 2 }, { 0, 1, 4, 1, 0 }, { 0, 3, 4, 1, 0 } } },
    [FRUIT_FORMAT_UYVY] = { TRUE, 3, { { 0, 1, 2 }, { 0, 0, 4, 1, 0 }, { 0, 2, 4, 1, 0 } } },
    [FRUIT_FORMAT_Y42B] = { TRUE, 3, { { 0, 0, 1 }, { 1, 0, 1, 1, 0 }, { 2, 0, 1, 1, 0 } } },
    [FRUIT_FORMAT_Y444] = { TRUE, 3, { { 0, 0, 1 }, { 1, 0, 1 }, { 2, 0, 1 } } },
    [FRUIT_FORMAT_GRAY8] = { FALSE, 1, { { 0, 0, 1 } } },
    [FRUIT_FORMAT_RGB] = PACKED_RGB (0, 1, 2, 3),
    [FRUIT_FORMAT_BGR] = PACKED_RGB (2, 1, 0, 3),
    [FRUIT_FORMAT_RGBX] = PACKED_RGB (0, 1, 2, 4),
    [FRUIT_FORMAT_BGRX] = PACKED_RGB (2, 1, 0, 4),
    [FRUIT_FORMAT_XRGB] = PACKED_RGB (1, 2, 3, 4),
    [FRUIT_FORMAT_XBGR] = PACKED_RGB (3, 2, 1, 4),
  };

  return &layouts[format];
}

gboolean
fruit_frame_check (const FruitFrame *frame, GError **error)
{
  if ((guint) frame->format >= FRUIT_N_FORMATS || (guint) frame->matrix > FRUIT_MATRIX_BT2020)
    return fruit_fail (error, SETTING, "the frame's format (%d) or matrix (%d) is unknown",
                       frame->format, frame->matrix);
  if (MIN (frame->width, frame->height) < 1 ||
      MAX (frame->width, frame->height) > FRUIT_MAX_FRAME_SIDE)
    return fruit_fail (error, LIMIT, "the frame is %dx%d; a side must be 1 to %d", frame->width,
                       frame->height, FRUIT_MAX_FRAME_SIDE);

  const FruitLayout *layout = fruit_layout_get (frame->format);
  for (int i = 0; i < layout->n_components; i++) {
    const FruitComponent *component = &layout->components[i];
    const int needed = fruit_subsample (frame->width, component->shift_x) * component->step;

    if (!frame->planes[component->plane] || ABS (frame->strides[component->plane]) < needed)
      return fruit_fail (error, SETTING,
                         "plane %d of the frame is missing, or its stride of %d is under %d",
                         component->plane, frame->strides[component->plane], needed);
  }
  return TRUE;
}

typedef struct {
  float red, green, blue; /* shares of luma */
  float black, luma_span, chroma_span;
} Encoding;

static Encoding
encoding_of (const FruitFrame *frame)
{
  static const float shares[][2] = { { 0.299f, 0.114f },
                                     { 0.2126f, 0.0722f },
                                     { 0.2627f, 0.0593f } };
  const float red = shares[frame->matrix][0], blue = shares[frame->matrix][1];

  if (frame->full_range || frame->format == FRUIT_FORMAT_GRAY8)
    return (Encoding){ red, 1 - red - blue, blue, 0, 1, 1 };
  return (Encoding){ red, 1 - red - blue, blue, 16, 219 / 255.0f, 224 / 255.0f };
}

void
fruit_frame_get_rgb_matrix (const FruitFrame *frame, float matrix[3][4])
{
  memset (matrix, 0, 3 * sizeof *matrix);
  if (!fruit_layout_get (frame->format)->is_yuv) {
    matrix[0][0] = matrix[1][1] = matrix[2][2] = 1;
    return;
  }

  const Encoding encoding = encoding_of (frame);
  matrix[0][2] = 2 * (1 - encoding.red) / encoding.chroma_span;
  matrix[2][1] = 2 * (1 - encoding.blue) / encoding.chroma_span;
  matrix[1][1] = -matrix[2][1] * encoding.blue / encoding.green;
  matrix[1][2] = -matrix[0][2] * encoding.red / encoding.green;
  for (int i = 0; i < 3; i++) {
    matrix[i][0] = 1 / encoding.luma_span;
    matrix[i][3] = -encoding.black * matrix[i][0] - 128 * (matrix[i][1] + matrix[i][2]);
  }
}

void
fruit_frame_encode_colour (const FruitFrame *frame, FruitColour colour, guint8 samples[3])
{
  if (frame->format >= FRUIT_FORMAT_RGB) {
    memcpy (samples, &colour, 3);
    return;
  }

  const Encoding encoding = encoding_of (frame);
  const float luma =
      encoding.red * colour.red + encoding.green * colour.green + encoding.blue * colour.blue;

  samples[0] = (guint8) (encoding.black + luma * encoding.luma_span + 0.5f);
  samples[1] =
      (guint8) (128.49f + encoding.chroma_span * (colour.blue - luma) / (2 - 2 * encoding.blue));
  samples[2] =
      (guint8) (128.49f + encoding.chroma_span * (colour.red - luma) / (2 - 2 * encoding.red));
}
