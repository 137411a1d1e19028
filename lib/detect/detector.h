/* What the command needs of a detector beyond the public API. */
#pragma once

#include "detect/view.h"

/* Every fruit gets its likeliest class, however doubtful. */
void fruit_detector_trust_model (FruitDetector *self);

/* Holds the last frame as its input. */
FruitView *fruit_detector_get_view (const FruitDetector *self);

/* Reads "auto" or a number of pixels. NULL means auto. */
gboolean fruit_input_size_parse (const char *text, int *size, GError **error);
