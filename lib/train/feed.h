/* A job's training photos, real and composed, at its input size and within its memory limit. */
#pragma once

#include "base/box.h"
#include "train/job.h"
#include "train/proposer.h"

/* Of the photos drawn, when scenes are composed and the recipe names no share. */
#define FRUIT_SYNTH_SHARE 0.5

typedef struct FruitFeed FruitFeed;

/* The job must outlive it. */
FruitFeed *fruit_feed_new (const FruitJob *job, GError **error);
void fruit_feed_free (FruitFeed *self);

/* Begins again, with photos that have this one's proposals. Takes the proposer. */
void fruit_feed_restart (FruitFeed *self, FruitProposer *proposer);

/* The fruit that scenes are composed from; 0 if none are. */
guint fruit_feed_count_cutouts (const FruitFeed *self);

/* Before each step. */
gboolean fruit_feed_stock (FruitFeed *self, int step, GError **error);

/* Any thread may call this. */
const FruitPhoto *fruit_feed_draw (const FruitFeed *self, GRand *random);

/* In the photo's pixels. */
static inline FruitBox
fruit_photo_place (const FruitPhoto *self, const FruitLabel *label)
{
  return fruit_box_scale (&label->box, gdk_pixbuf_get_width (self->picture),
                          gdk_pixbuf_get_height (self->picture));
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitFeed, fruit_feed_free)
