#pragma once

#include "gstfruitfilter.h"

G_BEGIN_DECLS

#define GST_TYPE_FRUIT_DET (gst_fruit_det_get_type ())
G_DECLARE_FINAL_TYPE (GstFruitDet, gst_fruit_det, GST, FRUIT_DET, GstFruitFilter)

G_END_DECLS
