/* The counting of one camera: its elements, which outlast each connection, and its passes. Any
 * thread may call. */
#pragma once

#include "site/config.h"

typedef struct {
  gboolean has_counts;
  FruitCounts counts;
  int width, height;
  double frame_rate;
  double silence; /* seconds since the latest frame */

  guint64 n_frames, n_inferred, n_late;
  double inference_ms, delay_ms;
  FruitPublisherStatus publishing; /* of all destinations together */
  gboolean is_unsaved;             /* the database is one of those in trouble */

  gboolean is_fixed;   /* by its settings, so that it makes no passes */
  gboolean is_driven;  /* a driver started this pass */
  gboolean has_gap;    /* the camera was away during it */
  gboolean has_moved;  /* during it */
  gint64 pass_started; /* by the monotonic clock */
  char block[FRUIT_MAX_NAME + 1], row[FRUIT_MAX_NAME + 1], side[FRUIT_MAX_NAME + 1];

  guint last_total; /* of the pass before this one */
  gboolean was_complete;
} FruitAnalysisStatus;

typedef struct FruitAnalysis FruitAnalysis;

FruitAnalysis *fruit_analysis_new (const FruitSiteConfig *site, const FruitCameraConfig *camera,
                                   GstClockTime epoch, GError **error);
/* A pass that is still going is filed as incomplete. */
void fruit_analysis_free (FruitAnalysis *self);

/* The frames that follow are of this footage, which began at `time`. */
void fruit_analysis_set_footage (FruitAnalysis *self, const char *key, gint64 time);

/* Returns the frame with its metadata. */
GstSample *fruit_analysis_push (FruitAnalysis *self, GstSample *frame, gboolean is_live,
                                GError **error);

/* Ends the pass along with its stream. */
void fruit_analysis_end_stream (FruitAnalysis *self, gboolean is_whole);

/* For a driver. Starting a pass ends the one before; until the next start, counts have no row. */
gboolean fruit_analysis_start_pass (FruitAnalysis *self, const FruitPlace *place, GError **error);
void fruit_analysis_end_pass (FruitAnalysis *self, gboolean is_abandoned);

void fruit_analysis_get_status (FruitAnalysis *self, FruitAnalysisStatus *status);

/* The latest frame, or the latest that the detector ran on. NULL before the first. */
GstSample *fruit_analysis_get_frame (FruitAnalysis *self, gboolean inferred);
