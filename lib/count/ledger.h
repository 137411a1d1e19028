/* What a counter remembers of each track, in bounded memory. */
#pragma once

#include "count/shapes.h"

typedef struct {
  guint id;
  guint period; /* of the level, plus one, in which it was last added */
  gboolean is_counted;
  guint label;   /* under which it is counted */
  guint32 zones; /* a bit for each that has counted it */

  int side; /* of the line; 0 until seen */
  FruitPoint last_on_side;
  gboolean is_crossing;    /* seen once on the other side */
  gboolean has_crossed[2]; /* backward, forward */
} FruitEntry;

typedef struct {
  GHashTable *recent, *older;
} FruitLedger;

void fruit_ledger_init (FruitLedger *self);
void fruit_ledger_clear (FruitLedger *self);

/* Makes a blank entry for a new id. It lasts until the next call. */
FruitEntry *fruit_ledger_get (FruitLedger *self, guint id);

void fruit_ledger_foreach (FruitLedger *self, GHFunc func, gpointer data);

/* Returns 1 if the fruit has now crossed forward, -1 if backward, and otherwise 0. A crossing takes
 * two sightings in a row on the other side, so one frame of jitter is none. */
int fruit_entry_follow_line (FruitEntry *self, const FruitShape *line, FruitPoint place);
