/* Where each pixel format keeps its samples, and what they mean. */
#pragma once

#include <fruitdet/frame.h>

#define FRUIT_N_FORMATS (FRUIT_FORMAT_XBGR + 1)

typedef struct {
  int plane, offset, step; /* the last two in bytes */
  int shift_x, shift_y;    /* subsampling */
} FruitComponent;

typedef struct {
  gboolean is_yuv;
  int n_components;
  FruitComponent components[3]; /* Y, U, V; or R, G, B; or grey */
} FruitLayout;

typedef struct {
  guint8 red, green, blue;
} FruitColour;

const FruitLayout *fruit_layout_get (FruitFormat format);

/* Whether a frame that came from outside can be read at all. */
gboolean fruit_frame_check (const FruitFrame *frame, GError **error);

/* RGB is `matrix` times (the frame's three components, 1). Grey stands for all three. */
void fruit_frame_get_rgb_matrix (const FruitFrame *frame, float matrix[3][4]);

/* A colour as the frame's components. */
void fruit_frame_encode_colour (const FruitFrame *frame, FruitColour colour, guint8 samples[3]);

/* `x` and `y` count this component's samples. */
static inline guint8 *
fruit_frame_sample_at (const FruitFrame *frame, const FruitComponent *component, int x, int y)
{
  return frame->planes[component->plane] + (gssize) y * frame->strides[component->plane] +
         (gssize) x * component->step + component->offset;
}

/* The samples that cover this many pixels. */
static inline int
fruit_subsample (int pixels, int shift)
{
  return (pixels + (1 << shift) - 1) >> shift;
}
