/* A picture's size and orientation, without the cost of decoding it. */
#pragma once

#include <glib.h>

/* EXIF's orientations are 1 to 8. */
#define FRUIT_UPRIGHT 1
#define FRUIT_FIRST_SIDEWAYS_ORIENTATION 5

typedef struct {
  int width, height; /* as stored */
  int orientation;
} FruitPictureHeader;

gboolean fruit_picture_header_read (const char *path, FruitPictureHeader *header, GError **error);
