#include "count/ledger.h"

/* An entry goes once this many other fruit have been seen since: more than a tracker recalls. */
#define GENERATION_SIZE 50000

static GHashTable *
generation_new (void)
{
  return g_hash_table_new_full (g_int_hash, g_int_equal, g_free, NULL);
}

void
fruit_ledger_init (FruitLedger *self)
{
  *self = (FruitLedger){ generation_new (), generation_new () };
}

void
fruit_ledger_clear (FruitLedger *self)
{
  g_hash_table_unref (self->recent);
  g_hash_table_unref (self->older);
}

FruitEntry *
fruit_ledger_get (FruitLedger *self, guint id)
{
  FruitEntry *entry = g_hash_table_lookup (self->recent, &id);

  if (entry)
    return entry;
  if (!g_hash_table_steal_extended (self->older, &id, (gpointer *) &entry, NULL)) {
    entry = g_new0 (FruitEntry, 1);
    entry->id = id;
  }
  if (g_hash_table_size (self->recent) >= GENERATION_SIZE) {
    g_hash_table_unref (self->older);
    *self = (FruitLedger){ generation_new (), self->recent };
  }
  g_hash_table_add (self->recent, entry);
  return entry;
}

void
fruit_ledger_foreach (FruitLedger *self, GHFunc func, gpointer data)
{
  g_hash_table_foreach (self->recent, func, data);
  g_hash_table_foreach (self->older, func, data);
}

int
fruit_entry_follow_line (FruitEntry *self, const FruitShape *line, FruitPoint place)
{
  const int side = fruit_shape_side_of_line (line, place);
  const gboolean is_beyond = self->side == -side;

  if (is_beyond && !self->is_crossing) {
    self->is_crossing = TRUE;
    return 0;
  }

  const gboolean has_crossed =
      is_beyond && fruit_shape_line_is_met (line, self->last_on_side, place);
  self->side = side;
  self->last_on_side = place;
  self->is_crossing = FALSE;
  return has_crossed ? side : 0;
}
