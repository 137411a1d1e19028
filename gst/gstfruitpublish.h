#pragma once

#include "gstfruitfilter.h"

G_BEGIN_DECLS

#define GST_TYPE_FRUIT_PUBLISH (gst_fruit_publish_get_type ())
G_DECLARE_FINAL_TYPE (GstFruitPublish, gst_fruit_publish, GST, FRUIT_PUBLISH, GstFruitFilter)

G_END_DECLS
