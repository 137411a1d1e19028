/* Drawing on a frame in its own format. Everything is clipped to the frame. */
#pragma once

#include "base/box.h"
#include "image/font.h"
#include "image/layout.h"

/* A colour in the terms of one frame. */
typedef struct {
  guint8 samples[3];
} FruitPaint;

static inline FruitPaint
fruit_paint (const FruitFrame *frame, FruitColour colour)
{
  FruitPaint paint;

  fruit_frame_encode_colour (frame, colour, paint.samples);
  return paint;
}

void fruit_canvas_fill (const FruitFrame *frame, FruitRect rect, FruitPaint paint);

/* The outline lies inside `rect`. */
void fruit_canvas_outline (const FruitFrame *frame, FruitRect rect, int thickness,
                           FruitPaint paint);

void fruit_canvas_line (const FruitFrame *frame, FruitPoint from, FruitPoint to, int thickness,
                        FruitPaint paint);

/* One line of text on an opaque tag as high as the font, moved into the frame if it sticks out. */
void fruit_canvas_tag (const FruitFrame *frame, FruitFont *font, const char *text, int x, int y,
                       FruitPaint ink, FruitPaint paper);
