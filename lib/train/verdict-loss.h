/* A cascade stage's loss: softmax for fruit or not, squared error for the edges, and centre loss.
 */
#pragma once

#include "train/windows.h"

/* The width of the last hidden layer, and so of each class's centre. */
int fruit_verdict_count_features (const FruitGraph *graph);

/* Returns the batch's loss, and adds its gradients. `centres` is [class][feature], and moves toward
 * the batch; with NULL there is no centre loss, and the edges weigh more, as in the first stage. */
double fruit_verdict_loss (FruitBackprop *backprop, const FruitGraph *graph,
                           const FruitLesson *lessons, int batch, float *centres,
                           float centre_gain);

/* Above zero if the network takes the image for a fruit. */
float fruit_verdict_get_logit (const FruitBackprop *backprop, const FruitGraph *graph, int image);
