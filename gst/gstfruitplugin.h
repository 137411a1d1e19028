#pragma once

#include <gst/gst.h>

/* For the command, which carries the elements within it. */
GST_PLUGIN_STATIC_DECLARE (fruitdet);
