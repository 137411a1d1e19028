/* Runs a cascade's trained stages on training photos, for the next stage to learn from. */
#pragma once

#include "model/model.h"
#include "train/shelf.h"

typedef struct FruitProposer FruitProposer;

FruitProposer *fruit_proposer_new (FruitModel *cascade, int stage);
void fruit_proposer_free (FruitProposer *self);

/* Sets the photo's proposals. Any thread may call this. */
void fruit_proposer_run (FruitProposer *self, FruitPhoto *photo);
