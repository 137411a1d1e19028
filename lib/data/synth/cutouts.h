/* Fruit, leaves and branches, cut out of photos to be pasted into scenes. */
#pragma once

#include <gdk-pixbuf/gdk-pixbuf.h>

#include "data/dataset.h"
#include "data/synth/light.h"

/* The class of what is no fruit. */
#define FRUIT_FOLIAGE (-1)

/* Larger ones are shrunk: the networks know fruit up to about 120 pixels. */
#define FRUIT_MAX_CUTOUT_SIDE 192

typedef struct {
  GdkPixbuf *picture; /* RGBA, without empty rows or columns at its sides */
  guint32 *texels;    /* the same times alpha, red lowest, in an empty border one texel wide */
  int width, height;
  int class;
  FruitLight light; /* around it in its photo */
  float slack;      /* how much larger than its outline it was labelled, on each axis */
  float clarity; /* of a labelled one: higher if it is plump, sharply outlined and smooth within */
} FruitCutout;

/* From a picture with alpha, of any size. NULL if it is empty. */
FruitCutout *fruit_cutout_new (GdkPixbuf *picture, int class);
void fruit_cutout_free (FruitCutout *self);

typedef struct {
  GPtrArray *classes;
  GPtrArray *fruit, *foliage; /* of FruitCutout */
  guint n_discarded;          /* poor cuts of fruit */
} FruitCutouts;

FruitCutouts *fruit_cutouts_new (void);
void fruit_cutouts_free (FruitCutouts *self);

/* Up to `max_fruit` good cuts of labelled fruit from all over the set, with the set's classes, and
 * up to as many of the foliage around them. Fails if there is not one. */
FruitCutouts *fruit_cutouts_extract (const FruitDataset *dataset, guint max_fruit, guint32 seed,
                                     int threads, GError **error);

/* As fruit/CLASS/N.png and foliage/N.png below the folder. */
gboolean fruit_cutouts_save (const FruitCutouts *self, const char *folder, GError **error);

/* Reads such a folder, whatever the files in it are called and whoever made them. */
FruitCutouts *fruit_cutouts_load (const char *folder, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitCutouts, fruit_cutouts_free)
