/* Real pipelines with the built plugin, read through the documented metadata alone. */
#pragma once

#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#include "support/support.h"

void test_init_gstreamer (int *argc, char ***argv);

typedef struct {
  GstElement *pipeline;
  GPtrArray *buffers;  /* that reached the element named "sink" */
  GPtrArray *messages; /* the structures of element messages */
  GError *error;
  guint n_warnings;
} TestRun;

/* Builds the pipeline. test_run_play() then runs it to its end or its first error. */
TestRun *test_run_new (const char *format, ...) G_GNUC_PRINTF (1, 2);
TestRun *test_run_play (TestRun *self);
void test_run_free (TestRun *self);

/* The messages of this name. The caller frees the array, not its items. */
GPtrArray *test_run_get_messages (const TestRun *self, const char *name);

int test_get_int (const GstStructure *structure, const char *field);

/* An array of FruitObject, with boxes in fractions of the frame. */
GArray *test_read_regions (GstBuffer *buffer);

/* Every sure fruit of either is in the other too. */
void test_assert_same_fruit (GstBuffer *a, GstBuffer *b, float min_iou);

gboolean test_pixels_are_equal (GstBuffer *a, GstBuffer *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestRun, test_run_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, gst_harness_teardown)
