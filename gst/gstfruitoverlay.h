#pragma once

#include "gstfruitfilter.h"

G_BEGIN_DECLS

#define GST_TYPE_FRUIT_OVERLAY (gst_fruit_overlay_get_type ())
G_DECLARE_FINAL_TYPE (GstFruitOverlay, gst_fruit_overlay, GST, FRUIT_OVERLAY, GstFruitFilter)

G_END_DECLS
