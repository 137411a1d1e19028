#pragma once

#include <fruitdet/frame.h>

/* Whether the frame is too dark or too dazzled for the absence of fruit to mean anything. */
gboolean fruit_frame_is_blind (const FruitFrame *frame);
