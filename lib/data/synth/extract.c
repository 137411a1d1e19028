/* Chooses which of a data set's fruit to cut out. */
#include "base/error.h"
#include "base/numbers.h"
#include "data/synth/batch.h"
#include "data/synth/cut.h"
#include "image/picture.h"

/* Twice what the networks see, so that small fruit have an outline to find. */
#define MAX_PHOTO_SIDE 1920

/* In pixels, and in shares of a box: smaller or more crowded fruit are not tried. */
#define MIN_SIDE 12
#define MAX_OVERLAP 0.25f

/* Pictures are taken this many at a time, whatever the number of threads. */
#define BATCH 16
#define MIN_PER_PICTURE 2
#define SPARE_PER_PICTURE 2 /* cut beyond its share, so that the least clear can go */
#define MAX_FOLIAGE_PER_PICTURE 8
#define TRIES_PER_FRUIT 4

typedef struct {
  const FruitDataset *dataset;
  const guint *samples; /* this batch's */
  guint per_picture;
  guint32 seed;
  FruitCutouts *found[BATCH];
} Extraction;

/* Large enough, not cut off by the picture's edge, and clear of the others. */
static gboolean
is_whole (const GArray *boxes, guint index, int width, int height)
{
  const FruitBox *box = &g_array_index (boxes, FruitBox, index);

  if (MIN (box->width, box->height) < MIN_SIDE || MIN (box->x, box->y) < 1 ||
      box->x + box->width > width - 1 || box->y + box->height > height - 1)
    return FALSE;
  for (guint i = 0; i < boxes->len; i++) {
    const FruitBox shared = fruit_box_intersect (box, &g_array_index (boxes, FruitBox, i));

    if (i != index && fruit_box_area (&shared) > MAX_OVERLAP * fruit_box_area (box))
      return FALSE;
  }
  return TRUE;
}

static int
compare_clarity (gconstpointer a, gconstpointer b)
{
  const FruitCutout *first = *(FruitCutout *const *) a, *second = *(FruitCutout *const *) b;

  return (first->clarity < second->clarity) - (first->clarity > second->clarity);
}

static gboolean
cut_picture (gpointer data, guint job, GError **error)
{
  Extraction *self = data;
  const FruitSample *sample = fruit_dataset_get (self->dataset, self->samples[job]);
  g_autoptr (GdkPixbuf) photo = fruit_picture_load_within (sample->path, MAX_PHOTO_SIDE, error);

  if (!photo)
    return FALSE;

  const int width = gdk_pixbuf_get_width (photo), height = gdk_pixbuf_get_height (photo);
  const guint n_labels = sample->labels->len;
  g_autoptr (GRand) random =
      g_rand_new_with_seed_array ((const guint32[]){ self->seed, self->samples[job] }, 2);
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (FruitBox));
  g_autofree guint *order = g_new (guint, n_labels);
  FruitCutouts *found = self->found[job] = fruit_cutouts_new ();

  for (guint i = 0; i < n_labels; i++) {
    const FruitBox box =
        fruit_box_scale (&g_array_index (sample->labels, FruitLabel, i).box, width, height);

    g_array_append_val (boxes, box);
    order[i] = i;
  }
  fruit_shuffle (order, n_labels, random);
  for (guint i = 0; i < n_labels && found->fruit->len < self->per_picture + SPARE_PER_PICTURE &&
                    found->n_discarded < TRIES_PER_FRUIT * self->per_picture;
       i++) {
    if (!is_whole (boxes, order[i], width, height))
      continue;

    FruitCutout *cutout =
        fruit_cut_labelled (photo, &g_array_index (boxes, FruitBox, order[i]),
                            g_array_index (sample->labels, FruitLabel, order[i]).class);
    found->n_discarded += cutout == NULL;
    if (cutout)
      g_ptr_array_add (found->fruit, cutout);
  }
  g_ptr_array_sort (found->fruit, compare_clarity);
  found->n_discarded += found->fruit->len - MIN (found->fruit->len, self->per_picture);
  g_ptr_array_set_size (found->fruit, (int) MIN (found->fruit->len, self->per_picture));
  fruit_cut_foliage (photo, boxes, MIN ((self->per_picture + 1) / 2, MAX_FOLIAGE_PER_PICTURE),
                     random, found->foliage);
  return TRUE;
}

static void
take (GPtrArray *kept, GPtrArray **found, guint limit)
{
  g_ptr_array_extend_and_steal (kept, *found);
  g_ptr_array_set_size (kept, (int) MIN (kept->len, limit));
  *found = g_ptr_array_new ();
}

FruitCutouts *
fruit_cutouts_extract (const FruitDataset *dataset, guint max_fruit, guint32 seed, int threads,
                       GError **error)
{
  g_autoptr (FruitCutouts) self = fruit_cutouts_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autofree guint *samples = g_new (guint, dataset->samples->len);
  guint n_samples = 0;
  gboolean ok = TRUE;

  for (int i = 0; i < dataset->n_classes; i++)
    g_ptr_array_add (self->classes, g_strdup (dataset->classes[i]));
  for (guint i = 0; i < dataset->samples->len; i++) {
    if (fruit_dataset_get (dataset, i)->labels->len > 0)
      samples[n_samples++] = i;
  }
  fruit_shuffle (samples, n_samples, random);
  n_samples = MIN (n_samples, MAX ((gsize) TRIES_PER_FRUIT * max_fruit, BATCH));

  for (guint first = 0; ok && first < n_samples && self->fruit->len < max_fruit; first += BATCH) {
    /* A picture may give half again its share, since others will fall short of theirs. */
    const guint share = (guint) ceil (1.5 * MIN (max_fruit, G_MAXINT / 8) / n_samples);
    Extraction batch = { dataset, samples + first, MAX (share, MIN_PER_PICTURE), seed };

    ok = fruit_batch_run (MIN (n_samples - first, BATCH), threads, cut_picture, &batch, error);
    for (int i = 0; i < BATCH; i++) {
      g_autoptr (FruitCutouts) found = batch.found[i];

      if (!found)
        continue;
      self->n_discarded += found->n_discarded;
      take (self->fruit, &found->fruit, max_fruit);
      take (self->foliage, &found->foliage, max_fruit);
    }
  }
  if (ok && self->fruit->len == 0)
    ok = fruit_fail (
        error, FORMAT,
        "no usable fruit: %u labelled ones have no distinct outline, and any others are "
        "under %d pixels across, overlap, or touch the picture's edge",
        self->n_discarded, MIN_SIDE);
  return ok ? g_steal_pointer (&self) : NULL;
}
