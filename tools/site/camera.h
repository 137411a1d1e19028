/* One camera of a site, on a thread of its own: it connects, reconnects, and fails alone. */
#pragma once

#include "site/analysis.h"

typedef enum {
  FRUIT_CAMERA_CONNECTING,
  FRUIT_CAMERA_ONLINE,
  FRUIT_CAMERA_OFFLINE,  /* and trying again */
  FRUIT_CAMERA_FINISHED, /* its stream was not live, and is counted */
  FRUIT_CAMERA_FAILED,   /* likewise, but some or all of it could not be */
} FruitCameraState;

typedef struct {
  const char *name;
  FruitCameraState state;
  char trouble[256]; /* why it is offline or failed; never with a password */
  gboolean is_footage, is_recording;
  guint n_drop_outs;
  FruitAnalysisStatus analysis;
  FruitRecorderStatus recording; /* of both kinds together */
} FruitCameraStatus;

typedef struct FruitCamera FruitCamera;

/* Starts at once. `footage` is a list of videos to count in place of its source, or NULL. All must
 * outlast it. */
FruitCamera *fruit_camera_new (const FruitSiteConfig *site, const FruitCameraConfig *config,
                               const GPtrArray *footage, FruitArchive *archive, GError **error);
/* Waits for its recordings and its records. */
void fruit_camera_free (FruitCamera *self);

const char *fruit_camera_get_name (const FruitCamera *self);
FruitAnalysis *fruit_camera_get_analysis (FruitCamera *self);
void fruit_camera_get_status (FruitCamera *self, FruitCameraStatus *status);

const char *fruit_camera_state_name (FruitCameraState state);
