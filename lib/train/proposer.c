#include "train/proposer.h"

#include "detect/view.h"
#include "image/picture.h"

struct FruitProposer {
  FruitModel *cascade;
  int stage;
  GAsyncQueue *idle; /* of FruitView */
};

FruitProposer *
fruit_proposer_new (FruitModel *cascade, int stage)
{
  FruitProposer *self = g_new (FruitProposer, 1);

  *self = (FruitProposer){ fruit_model_ref (cascade), stage,
                           g_async_queue_new_full ((GDestroyNotify) fruit_view_free) };
  return self;
}

void
fruit_proposer_free (FruitProposer *self)
{
  g_async_queue_unref (self->idle);
  fruit_model_unref (self->cascade);
  g_free (self);
}

void
fruit_proposer_run (FruitProposer *self, FruitPhoto *photo)
{
  const FruitFrame frame = fruit_picture_get_frame (photo->picture);
  FruitView *view = g_async_queue_try_pop (self->idle);

  if (!view)
    view = fruit_view_new (self->cascade, FRUIT_PRECISION_AUTO, 1);
  fruit_view_load (view, &frame, (FruitRect){ 0, 0, frame.width, frame.height },
                   MAX (frame.width, frame.height));
  fruit_cascade_propose (view->cascade, self->stage, view->candidates);

  photo->proposals = g_array_sized_new (FALSE, FALSE, sizeof (FruitBox), view->candidates->len);
  for (guint i = 0; i < view->candidates->len; i++)
    g_array_append_val (photo->proposals, g_array_index (view->candidates, FruitCandidate, i).box);
  g_async_queue_push (self->idle, view);
}
