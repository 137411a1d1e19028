#include "train/shelf.h"

#include "base/pool.h"

/* The most that are fetched before any is put away, and so the most beyond the limit. */
#define ARMFUL 8

struct FruitShelf {
  FruitShelfOptions options;
  FruitPhoto *slots; /* photo i is in slot i modulo their number */
  guint first, end;
  gsize bytes;
};

typedef struct {
  const FruitShelf *shelf;
  guint first, n;
  FruitPhoto photos[ARMFUL];
  GError *errors[ARMFUL];
} Armful;

void
fruit_photo_clear (FruitPhoto *self)
{
  g_clear_object (&self->picture);
  g_clear_pointer (&self->labels, g_array_unref);
  g_clear_pointer (&self->proposals, g_array_unref);
}

FruitShelf *
fruit_shelf_new (const FruitShelfOptions *options)
{
  FruitShelf *self = g_new (FruitShelf, 1);

  *self = (FruitShelf){ *options, g_new0 (FruitPhoto, options->n_slots) };
  return self;
}

void
fruit_shelf_empty (FruitShelf *self)
{
  for (guint i = 0; i < self->options.n_slots; i++)
    fruit_photo_clear (&self->slots[i]);
  self->bytes = self->first = self->end = 0;
}

void
fruit_shelf_free (FruitShelf *self)
{
  fruit_shelf_empty (self);
  g_free (self->slots);
  g_free (self);
}

static void
fetch_one (gpointer data, int i)
{
  Armful *armful = data;
  const FruitShelfOptions *options = &armful->shelf->options;

  options->fetch (options->data, armful->first + i, &armful->photos[i], &armful->errors[i]);
}

static void
armful_clear (Armful *self)
{
  for (int i = 0; i < ARMFUL; i++) {
    fruit_photo_clear (&self->photos[i]);
    g_clear_error (&self->errors[i]);
  }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Armful, armful_clear)

static gboolean
fetch (Armful *armful, GError **error)
{
  fruit_pool_share (armful->shelf->options.threads, (int) armful->n, fetch_one, armful);
  for (guint i = 0; i < armful->n; i++) {
    if (armful->errors[i]) {
      g_propagate_error (error, g_steal_pointer (&armful->errors[i]));
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
has_room (const FruitShelf *self, const FruitPhoto *photo)
{
  const guint n = self->end - self->first;

  return n == 0 ||
         (n < self->options.n_slots &&
          self->bytes + gdk_pixbuf_get_byte_length (photo->picture) <= self->options.max_bytes);
}

static void
put (FruitShelf *self, guint index, FruitPhoto *photo)
{
  self->bytes += gdk_pixbuf_get_byte_length (photo->picture);
  self->slots[index % self->options.n_slots] = *photo;
  *photo = (FruitPhoto){ NULL };
}

static gboolean
is_complete (const FruitShelf *self)
{
  return self->options.repeats && self->end - self->first == self->options.n_slots;
}

static gboolean
fill_backward (FruitShelf *self, guint end, GError **error)
{
  self->first = self->end = end;
  while (self->first > 0 && self->end - self->first < self->options.n_slots) {
    const guint n =
        MIN (MIN (ARMFUL, self->first), self->options.n_slots - (self->end - self->first));
    g_auto (Armful) armful = { self, self->first - n, n };

    if (!fetch (&armful, error))
      return FALSE;
    for (guint i = n; i-- > 0; put (self, --self->first, &armful.photos[i])) {
      if (!has_room (self, &armful.photos[i]))
        return TRUE;
    }
  }
  return TRUE;
}

gboolean
fruit_shelf_stock (FruitShelf *self, int step, GError **error)
{
  const guint end = self->options.n_first + (guint) (self->options.per_step * step);

  if (self->end == 0)
    return fill_backward (self, end, error);
  while (self->end < end && !is_complete (self)) {
    g_auto (Armful) armful = { self, self->end, MIN (ARMFUL, end - self->end) };

    if (!fetch (&armful, error))
      return FALSE;
    for (guint i = 0; i < armful.n; i++) {
      while (!has_room (self, &armful.photos[i])) {
        FruitPhoto *oldest = &self->slots[self->first++ % self->options.n_slots];

        self->bytes -= gdk_pixbuf_get_byte_length (oldest->picture);
        fruit_photo_clear (oldest);
      }
      put (self, self->end++, &armful.photos[i]);
    }
  }
  return TRUE;
}

const FruitPhoto *
fruit_shelf_draw (const FruitShelf *self, GRand *random)
{
  const guint place = g_rand_int_range (random, 0, (int) (self->end - self->first));

  return &self->slots[((is_complete (self) ? 0 : self->first) + place) % self->options.n_slots];
}
