#pragma once

#include <gst/base/gstpushsrc.h>

G_BEGIN_DECLS

#define GST_TYPE_FRUIT_TEST_SRC (gst_fruit_test_src_get_type ())
G_DECLARE_FINAL_TYPE (GstFruitTestSrc, gst_fruit_test_src, GST, FRUIT_TEST_SRC, GstPushSrc)

G_END_DECLS
