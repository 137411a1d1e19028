/* What a camera's `source` stands for. */
#pragma once

#include <gst/gst.h>

typedef enum {
  FRUIT_SOURCE_FOOTAGE, /* a video, or a folder of them */
  FRUIT_SOURCE_ADDRESS,
  FRUIT_SOURCE_DEVICE,
  FRUIT_SOURCE_LAUNCH_LINE,
} FruitSourceKind;

FruitSourceKind fruit_source_classify (const char *source);

/* A pipeline, at rest, of the source and then `rest`, which is a launch line. */
GstElement *fruit_source_build (const char *source, const char *rest, GError **error);
