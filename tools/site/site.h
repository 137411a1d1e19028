/* A running site: its data folder, its archive and its cameras. */
#pragma once

#include "site/camera.h"

typedef struct FruitSite FruitSite;

/* Starts every camera. Only one process may do so for a data folder. */
FruitSite *fruit_site_start (const FruitSiteConfig *config, GError **error);

/* Counts videos with one camera's settings, beside any process that runs the cameras. */
FruitSite *fruit_site_import (const FruitSiteConfig *config, const FruitCameraConfig *camera,
                              const GPtrArray *footage, GError **error);

void fruit_site_free (FruitSite *self);

/* Of FruitCamera. */
const GPtrArray *fruit_site_get_cameras (const FruitSite *self);

/* To be called now and then: logs what has changed. Returns whether any camera is still at work. */
gboolean fruit_site_poll (FruitSite *self);

/* When none is: fails if any camera did. */
gboolean fruit_site_check_outcome (FruitSite *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitSite, fruit_site_free)
