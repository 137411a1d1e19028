#pragma once

#include "gstfruitfilter.h"

G_BEGIN_DECLS

#define GST_TYPE_FRUIT_TRACK (gst_fruit_track_get_type ())
G_DECLARE_FINAL_TYPE (GstFruitTrack, gst_fruit_track, GST, FRUIT_TRACK, GstFruitFilter)

G_END_DECLS
