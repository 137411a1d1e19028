/* What the filters share: formats, frame times, and properties that change while playing.
 *
 * It is no GstVideoFilter, which drops late frames before they are counted, and maps for writing,
 * which copies every frame after a tee. */
#pragma once

#include <fruitdet/frame.h>
#include <gst/base/gstbasetransform.h>

#include "gstfruitmeta.h"

G_BEGIN_DECLS

#define GST_FRUIT_FORMATS                                                                          \
  "{ I420, YV12, NV12, NV21, YUY2, UYVY, Y42B, Y444, GRAY8, RGB, BGR, RGBx, BGRx, xRGB, xBGR, "    \
  "RGBA, BGRA, ARGB, ABGR }"

/* For elements that read or draw pixels, and for those that can do without. */
#define GST_FRUIT_PIXEL_CAPS                                                                       \
  "video/x-raw, format = (string) " GST_FRUIT_FORMATS                                              \
  ", width = (int) [ 1, 16384 ], height = (int) [ 1, 16384 ]"
#define GST_FRUIT_ANY_CAPS "video/x-raw(ANY)"

/* Properties with these flags are kept by the base class, and reach the subclass through
 * configure(). */
#define GST_FRUIT_SETTING                                                                          \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_FRUIT_READING (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)
#define GST_FRUIT_MAX_PROPERTIES 24

#define GST_TYPE_FRUIT_FILTER (gst_fruit_filter_get_type ())
#define GST_FRUIT_FILTER(object)                                                                   \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_FRUIT_FILTER, GstFruitFilter)

typedef struct {
  GstBaseTransform parent;

  /* Under the object lock: */
  GValue settings[GST_FRUIT_MAX_PROPERTIES];
  gboolean settings_changed;

  /* For the streaming thread: */
  GstVideoInfo info;
  gboolean has_pixels; /* in system memory, and in a format that the library knows */
  FruitFrame layout;
  GstFruitRecord record;
  double time; /* of the buffer in hand: its running time in seconds, or an estimate */
} GstFruitFilter;

typedef struct {
  GstBaseTransformClass parent;

  /* Called without the lock, on starting and before the first frame after a change. `settings` is a
   * copy, indexed by property id. An error stops the pipeline. */
  gboolean (*configure) (GstFruitFilter *self, const GValue *settings, GError **error);
  gboolean (*process) (GstFruitFilter *self, GstBuffer *buffer, GError **error);

  /* Optional. The next frame does not follow from the last: the stream ended, or else was flushed.
   */
  void (*interrupt) (GstFruitFilter *self, gboolean has_ended);
  /* Optional. A property that is no setting, called with the lock held. */
  void (*read) (GstFruitFilter *self, guint id, GValue *value);
} GstFruitFilterClass;

GType gst_fruit_filter_get_type (void);

/* For a subclass's class_init(): sets its pads, and takes over its properties. */
void gst_fruit_filter_class_set_up (GstFruitFilterClass *class, const char *caps,
                                    GParamSpec **properties, guint n_properties);

/* On success, `mapping` is to be unmapped with gst_video_frame_unmap(). */
gboolean gst_fruit_filter_map (GstFruitFilter *self, GstBuffer *buffer, GstMapFlags flags,
                               GstVideoFrame *mapping, FruitFrame *frame, GError **error);

/* Reads the buffer's record into `record`. Another detector does not say when it is night, so that
 * is seen to here. */
void gst_fruit_filter_read_record (GstFruitFilter *self, GstBuffer *buffer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstFruitFilter, gst_object_unref)

G_END_DECLS
