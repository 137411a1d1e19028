#include "train/feed.h"

#include "base/error.h"
#include "image/picture.h"
#include "train/chance.h"
#include "train/survey.h"

/* What is decoded before the first step, and then for each: about a second, and a millisecond. */
#define FIRST_PIXELS 100e6
#define PIXELS_PER_STEP 0.25e6

#define MIN_FIRST_PHOTOS 8

struct FruitFeed {
  const FruitJob *job;
  guint *order;
  FruitShelf *real;
  FruitProposer *proposer; /* or NULL */
};

static gboolean
fetch_real (gpointer data, guint index, FruitPhoto *photo, GError **error)
{
  const FruitFeed *self = data;
  const FruitDataset *train = self->job->train;
  const FruitSample *sample = fruit_dataset_get (train, self->order[index % train->samples->len]);

  photo->picture = fruit_picture_load_within (sample->path, self->job->recipe.input_size, error);
  photo->labels = g_array_copy (sample->labels);
  if (photo->picture &&
      MIN (gdk_pixbuf_get_width (photo->picture), gdk_pixbuf_get_height (photo->picture)) < 2)
    return fruit_fail (error, FORMAT, "%s: a picture one pixel across is too thin to train on",
                       sample->path);
  if (photo->picture && self->proposer)
    fruit_proposer_run (self->proposer, photo);
  return photo->picture != NULL;
}

static guint *
shuffle (guint n, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  guint *order = g_new0 (guint, n);

  for (guint i = 0; i < n; i++) {
    const guint other = g_rand_int_range (random, 0, (int) i + 1);

    order[i] = order[other];
    order[other] = i;
  }
  return order;
}

FruitFeed *
fruit_feed_new (const FruitJob *job, GError **error)
{
  FruitFeed *self = g_new (FruitFeed, 1);
  const guint n = job->train->samples->len;
  const double pixels = MAX (fruit_survey_mean_pixels (job->train), 1e4);

  *self = (FruitFeed){ job, shuffle (n, job->seed) };
  self->real = fruit_shelf_new (&(FruitShelfOptions){
      .fetch = fetch_real,
      .data = self,
      .n_slots = n,
      .repeats = TRUE,
      .n_first = MAX ((guint) (FIRST_PIXELS / pixels), MIN_FIRST_PHOTOS),
      .per_step = PIXELS_PER_STEP / pixels,
      .max_bytes = (gsize) job->recipe.cache << 20,
      .threads = job->threads,
  });
  return self;
}

void
fruit_feed_free (FruitFeed *self)
{
  fruit_shelf_free (self->real);
  g_clear_pointer (&self->proposer, fruit_proposer_free);
  g_free (self->order);
  g_free (self);
}

void
fruit_feed_restart (FruitFeed *self, FruitProposer *proposer)
{
  g_clear_pointer (&self->proposer, fruit_proposer_free);
  self->proposer = proposer;
  fruit_shelf_empty (self->real);
}

gboolean
fruit_feed_stock (FruitFeed *self, int step, GError **error)
{
  return fruit_shelf_stock (self->real, step, error);
}

const FruitPhoto *
fruit_feed_draw (const FruitFeed *self, GRand *random)
{
  return fruit_shelf_draw (self->real, random);
}
