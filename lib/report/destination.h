/* Where a publisher's records go. All but `format` runs on the publisher's thread, and may wait. */
#pragma once

#include "report/publisher.h"

typedef struct {
  gboolean ends_pass; /* so it is never dropped to make room */
  gsize length;
  char text[];
} FruitLine;

typedef struct FruitDestination FruitDestination;
struct FruitDestination {
  void (*format) (const FruitRecord *record, GString *line);
  /* Stores all of the lines, or none. */
  gboolean (*write) (FruitDestination *self, const GQueue *lines, GError **error);
  /* Optional. Called many times a second, to pass on what was stored. */
  gboolean (*forward) (FruitDestination *self, GError **error);
  void (*close) (FruitDestination *self);

  guint64 n_waiting, n_dropped; /* of the lines that it stored */
};

/* Standard output, JSON Lines or CSV. */
FruitDestination *fruit_text_destination_open (const FruitPublisherOptions *options,
                                               GError **error);
FruitDestination *fruit_store_destination_open (const FruitPublisherOptions *options,
                                                GError **error);
FruitDestination *fruit_mqtt_destination_open (const FruitPublisherOptions *options,
                                               GError **error);
