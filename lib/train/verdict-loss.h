/* A cascade stage's loss: softmax for fruit or not, squared error for the edges, and centre loss.
 */
#pragma once

#include "train/windows.h"

/* The width of the last hidden layer, and so of each class's centre. */
int fruit_verdict_count_features (const FruitGraph *graph);

typedef struct {
  /* [class][feature], which move toward the batch. Without them there is no centre loss, and the
   * edges weigh more, as in the first stage. */
  float *centres;
  float centre_gain;
  gboolean is_last; /* its confidence is to say whether the box that it gives is right */
} FruitVerdictOptions;

/* Returns the batch's loss, and adds its gradients. */
double fruit_verdict_loss (FruitBackprop *backprop, const FruitGraph *graph,
                           const FruitLesson *lessons, int batch,
                           const FruitVerdictOptions *options);

/* Above zero if the network takes the image for a fruit. */
float fruit_verdict_get_logit (const FruitBackprop *backprop, const FruitGraph *graph, int image);
