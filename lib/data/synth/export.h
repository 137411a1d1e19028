/* Composed scenes as a data set in YOLO's layout. */
#pragma once

#include "data/synth/composer.h"

typedef struct {
  const char *folder;
  guint n_pictures;
  gboolean has_val; /* the last tenth of the scenes */
  int threads;
  void (*show_progress) (const char *what, double share); /* on any thread */
} FruitSceneExport;

gboolean fruit_scenes_export (FruitComposer *composer, const FruitSceneExport *export,
                              GError **error);
