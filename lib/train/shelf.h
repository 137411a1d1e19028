/* The photos that a step may draw from: the latest of an endless series that fit a memory limit.
 * A few more come with each step, so a short run reads only as much of a large set as it can use,
 * and none waits for a disk. What is there depends on the step's number alone. */
#pragma once

#include <gdk-pixbuf/gdk-pixbuf.h>

typedef struct {
  GdkPixbuf *picture; /* RGB without alpha, at least two pixels a side */
  GArray *labels;     /* of FruitLabel */
  GArray *proposals;  /* of FruitBox, in pixels, from a cascade's earlier stages; or NULL */
} FruitPhoto;

/* Gives references to the series' photo number `index`. Any thread may call it. */
typedef gboolean (*FruitPhotoFunc) (gpointer data, guint index, FruitPhoto *photo, GError **error);

typedef struct {
  FruitPhotoFunc fetch;
  gpointer data;
  guint n_slots;
  gboolean repeats; /* the series has only `n_slots` photos, so a full shelf needs no more */
  guint n_first;    /* fetched before the first step */
  double per_step;
  gsize max_bytes;
  int threads;
} FruitShelfOptions;

typedef struct FruitShelf FruitShelf;

FruitShelf *fruit_shelf_new (const FruitShelfOptions *options);
void fruit_shelf_free (FruitShelf *self);

/* Takes everything off, to begin again at any step. */
void fruit_shelf_empty (FruitShelf *self);

/* Steps come in order, but need not start at 0. */
gboolean fruit_shelf_stock (FruitShelf *self, int step, GError **error);

/* It lasts until the next stocking. */
const FruitPhoto *fruit_shelf_draw (const FruitShelf *self, GRand *random);

void fruit_photo_clear (FruitPhoto *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (FruitPhoto, fruit_photo_clear)
