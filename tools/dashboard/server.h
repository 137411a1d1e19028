/* The dashboard's HTTP server, on the default main context. */
#pragma once

#include "dashboard/access.h"

typedef struct FruitDashboard FruitDashboard;

/* Takes `access`. `cameras` is of FruitCamera, or NULL, and must outlast the server. */
FruitDashboard *fruit_dashboard_start (const char *database, FruitAccess *access,
                                       const GPtrArray *cameras, GError **error);
void fruit_dashboard_free (FruitDashboard *self);

/* Makes local time the site's, if the database names its zone. To be called before any thread. */
gboolean fruit_dashboard_adopt_timezone (const char *database, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitDashboard, fruit_dashboard_free)
