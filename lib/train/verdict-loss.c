#include "train/verdict-loss.h"

#include "base/numbers.h"
#include "train/loss.h"

#define SOFTMAX_GAIN 0.45f
#define EDGE_GAIN 0.5f
#define FIRST_EDGE_GAIN 1.0f
#define CENTRE_RATE 0.5f

static int
hidden_node (const FruitGraph *graph)
{
  return graph->nodes[graph->heads->node].inputs[0];
}

int
fruit_verdict_count_features (const FruitGraph *graph)
{
  return graph->nodes[hidden_node (graph)].channels;
}

float
fruit_verdict_get_logit (const FruitBackprop *backprop, const FruitGraph *graph, int image)
{
  const FruitSpot spot = { graph->heads->node, image };

  return fruit_backprop_get (backprop, spot, FRUIT_VERDICT_FRUIT) -
         fruit_backprop_get (backprop, spot, FRUIT_VERDICT_BACKGROUND);
}

static double
add_softmax (FruitBackprop *backprop, const FruitGraph *graph, int image, gboolean is_fruit,
             float weight)
{
  const FruitSpot spot = { graph->heads->node, image };
  const float logit = fruit_verdict_get_logit (backprop, graph, image);
  const float gradient = weight * (fruit_sigmoid (logit) - (float) is_fruit);

  *fruit_backprop_gradient (backprop, spot, FRUIT_VERDICT_FRUIT) += gradient;
  *fruit_backprop_gradient (backprop, spot, FRUIT_VERDICT_BACKGROUND) -= gradient;
  return weight * fruit_cross_entropy (logit, (float) is_fruit);
}

/* The mean of the squares of what some of a spot's channels miss `wanted` by. */
static double
add_squares (FruitBackprop *backprop, FruitSpot spot, int first, int n, const float *wanted,
             float weight)
{
  double sum = 0;

  for (int i = 0; i < n; i++) {
    const float miss = fruit_backprop_get (backprop, spot, first + i) - wanted[i];

    *fruit_backprop_gradient (backprop, spot, first + i) += 2 * weight / n * miss;
    sum += miss * miss;
  }
  return weight / n * sum;
}

static void
move_centres (const FruitBackprop *backprop, const FruitGraph *graph, const FruitLesson *lessons,
              int batch, const int *counts, float *centres)
{
  const int n = fruit_verdict_count_features (graph);

  for (int i = 0; i < 2 * n; i++) {
    const int class = i / n;
    float gap = 0;

    for (int image = 0; image < batch; image++) {
      if ((int) lessons[image].kind == class)
        gap += centres[i] -
               fruit_backprop_get (backprop, (FruitSpot){ hidden_node (graph), image }, i % n);
    }
    centres[i] -= CENTRE_RATE * gap / (float) (1 + counts[class]);
  }
}

double
fruit_verdict_loss (FruitBackprop *backprop, const FruitGraph *graph, const FruitLesson *lessons,
                    int batch, float *centres, float centre_gain)
{
  const int n_features = fruit_verdict_count_features (graph);
  int counts[FRUIT_WINDOW_UNCLEAR + 1] = { 0 };
  double loss = 0;

  for (int image = 0; image < batch; image++)
    counts[(int) lessons[image].kind]++;

  const float n_judged = MAX (counts[FRUIT_WINDOW_NEGATIVE] + counts[FRUIT_WINDOW_POSITIVE], 1);
  const float n_placed = MAX (counts[FRUIT_WINDOW_POSITIVE] + counts[FRUIT_WINDOW_PARTIAL], 1);
  for (int image = 0; image < batch; image++) {
    const FruitWindowKind kind = (FruitWindowKind) lessons[image].kind;
    const gboolean is_judged = kind == FRUIT_WINDOW_NEGATIVE || kind == FRUIT_WINDOW_POSITIVE;

    if (is_judged)
      loss += add_softmax (backprop, graph, image, kind == FRUIT_WINDOW_POSITIVE,
                           SOFTMAX_GAIN / n_judged);
    if (is_judged && centres)
      loss += add_squares (backprop, (FruitSpot){ hidden_node (graph), image }, 0, n_features,
                           centres + (gsize) kind * n_features,
                           centre_gain * n_features / 2 / n_judged);
    if (kind == FRUIT_WINDOW_POSITIVE || kind == FRUIT_WINDOW_PARTIAL)
      loss +=
          add_squares (backprop, (FruitSpot){ graph->heads->node, image }, FRUIT_VERDICT_EDGES, 4,
                       lessons[image].edges, (centres ? EDGE_GAIN : FIRST_EDGE_GAIN) / n_placed);
  }
  if (centres)
    move_centres (backprop, graph, lessons, batch, counts, centres);
  return loss;
}
