#pragma once

#include "gstfruitfilter.h"

G_BEGIN_DECLS

#define GST_TYPE_FRUIT_COUNT (gst_fruit_count_get_type ())
G_DECLARE_FINAL_TYPE (GstFruitCount, gst_fruit_count, GST, FRUIT_COUNT, GstFruitFilter)

G_END_DECLS
