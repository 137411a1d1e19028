/* Crops, shrinks by area averaging and converts to RGBx, in one pass over the frame's rows. */
#pragma once

#include "base/box.h"
#include "image/layout.h"

typedef struct FruitScaler FruitScaler;

/* `source` lies inside the frames, and is no smaller than the output. */
FruitScaler *fruit_scaler_new (FruitFormat format, FruitRect source, int width, int height,
                               int threads);
void fruit_scaler_free (FruitScaler *self);

void fruit_scaler_run (FruitScaler *self, const FruitFrame *frame, guint8 *out, gsize stride);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitScaler, fruit_scaler_free)
