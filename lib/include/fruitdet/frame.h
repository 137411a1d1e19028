/* A view of pixels that somebody else owns. */
#pragma once

#include <fruitdet/types.h>

G_BEGIN_DECLS

#define FRUIT_MAX_FRAME_SIDE 16384

/* Named as in GStreamer. X stands for alpha or padding, which is left alone. */
typedef enum {
  FRUIT_FORMAT_I420,
  FRUIT_FORMAT_YV12,
  FRUIT_FORMAT_NV12,
  FRUIT_FORMAT_NV21,
  FRUIT_FORMAT_YUY2,
  FRUIT_FORMAT_UYVY,
  FRUIT_FORMAT_Y42B,
  FRUIT_FORMAT_Y444,
  FRUIT_FORMAT_GRAY8,
  FRUIT_FORMAT_RGB,
  FRUIT_FORMAT_BGR,
  FRUIT_FORMAT_RGBX,
  FRUIT_FORMAT_BGRX,
  FRUIT_FORMAT_XRGB,
  FRUIT_FORMAT_XBGR,
} FruitFormat;

typedef enum {
  FRUIT_MATRIX_BT601,
  FRUIT_MATRIX_BT709,
  FRUIT_MATRIX_BT2020,
} FruitMatrix;

typedef struct {
  FruitFormat format;
  int width, height;
  guint8 *planes[3];
  int strides[3];      /* in bytes */
  FruitMatrix matrix;  /* YUV formats only */
  gboolean full_range; /* YUV formats only; grey and RGB always span 0 to 255 */
} FruitFrame;

G_END_DECLS
