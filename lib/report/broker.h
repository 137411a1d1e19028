/* An MQTT broker's address, and how to sign in to it. */
#pragma once

#include "report/publisher.h"

typedef struct {
  char *host;
  int port;
  gboolean uses_tls;
  char *ca_file; /* NULL for the system's authorities */
  char *username, *password;
  char *topic; /* the prefix and the source */
} FruitBroker;

gboolean fruit_location_is_broker (const char *location);

/* `self` is zeroed memory, to be cleared even after an error. */
gboolean fruit_broker_init (FruitBroker *self, const FruitPublisherOptions *options,
                            GError **error);
void fruit_broker_clear (FruitBroker *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (FruitBroker, fruit_broker_clear)
