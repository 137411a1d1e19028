/* A MOTChallenge sequence: seqinfo.ini, and a detector's boxes in det/det.txt. */
#pragma once

#include <fruitdet/types.h>

typedef struct {
  int frame; /* from 1 */
  FruitObject object;
} FruitSequenceRow;

typedef struct {
  int width, height, n_frames, n_columns;
  double frame_rate;
  GArray *rows; /* of FruitSequenceRow, in order of frames */
} FruitSequence;

FruitSequence *fruit_sequence_open (const char *folder, GError **error);
void fruit_sequence_free (FruitSequence *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitSequence, fruit_sequence_free)
