/* Where the dashboard listens, and whom it answers. */
#pragma once

#include <libsoup/soup.h>

#define FRUIT_DEFAULT_LISTEN "127.0.0.1:8080"

/* Each may be NULL. */
typedef struct {
  const char *listen; /* [address:]port */
  const char *password_file;
  GStrv hosts; /* further names by which it is reached */
} FruitAccessOptions;

typedef struct FruitAccess FruitAccess;

/* Refuses to be reached from another machine without a password. */
FruitAccess *fruit_access_new (const FruitAccessOptions *options, GError **error);
void fruit_access_free (FruitAccess *self);

/* From then on, a request that is refused reaches no handler. Returns the address for a browser. */
char *fruit_access_listen (FruitAccess *self, SoupServer *server, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitAccess, fruit_access_free)
