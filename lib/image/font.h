/* Text as coverage masks, rendered by Pango once and then reused on every frame. */
#pragma once

#include <glib.h>

typedef struct {
  int width, stride;
  int top, bottom; /* the rows that hold ink */
  guint8 coverage[];
} FruitWord;

typedef struct FruitFont FruitFont;

/* `height` is that of a line, in pixels. */
FruitFont *fruit_font_new (int height);
void fruit_font_free (FruitFont *self);
int fruit_font_get_height (const FruitFont *self);

/* Splits the text into up to `capacity` masks to place side by side, and returns how many.
 * They last until the next call. */
int fruit_font_set_line (FruitFont *self, const char *text, const FruitWord **words, int capacity);
