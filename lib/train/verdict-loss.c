#include "train/verdict-loss.h"

#include "base/numbers.h"
#include "train/loss.h"

#define SOFTMAX_GAIN 0.45f
#define EDGE_GAIN 0.5f
#define FIRST_EDGE_GAIN 1.0f
#define CENTRE_RATE 0.5f

/* The last stage should doubt a box of this IoU, and be sure of one of that. */
#define DOUBTFUL_IOU 0.3f
#define SURE_IOU 0.7f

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
add_softmax (FruitBackprop *backprop, const FruitGraph *graph, int image, float target,
             float weight)
{
  const FruitSpot spot = { graph->heads->node, image };
  const float logit = fruit_verdict_get_logit (backprop, graph, image);
  const float gradient = weight * (fruit_sigmoid (logit) - target);

  *fruit_backprop_gradient (backprop, spot, FRUIT_VERDICT_FRUIT) += gradient;
  *fruit_backprop_gradient (backprop, spot, FRUIT_VERDICT_BACKGROUND) -= gradient;
  return weight * fruit_cross_entropy (logit, target);
}

static FruitBox
box_of_edges (const float edges[4])
{
  return (FruitBox){ edges[0], edges[1], 1 / FRUIT_EDGE_UNIT + edges[2] - edges[0],
                     1 / FRUIT_EDGE_UNIT + edges[3] - edges[1] };
}

static float
rate_box (const FruitBackprop *backprop, FruitSpot spot, const FruitLesson *lesson)
{
  float edges[4];

  for (int i = 0; i < 4; i++)
    edges[i] = fruit_backprop_get (backprop, spot, FRUIT_VERDICT_EDGES + i);

  const FruitBox given = box_of_edges (edges), wanted = box_of_edges (lesson->edges);
  const float share = (fruit_box_iou (&given, &wanted) - DOUBTFUL_IOU) / (SURE_IOU - DOUBTFUL_IOU);
  return CLAMP (share, 0, 1);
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
                    int batch, const FruitVerdictOptions *options)
{
  float *centres = options->centres;
  const int n_features = fruit_verdict_count_features (graph);
  int counts[FRUIT_WINDOW_UNCLEAR + 1] = { 0 };
  double loss = 0;

  for (int image = 0; image < batch; image++)
    counts[(int) lessons[image].kind]++;

  const float n_judged = MAX (counts[FRUIT_WINDOW_NEGATIVE] + counts[FRUIT_WINDOW_POSITIVE], 1);
  const float n_placed = MAX (counts[FRUIT_WINDOW_POSITIVE] + counts[FRUIT_WINDOW_PARTIAL], 1);
  for (int image = 0; image < batch; image++) {
    const FruitWindowKind kind = (FruitWindowKind) lessons[image].kind;
    const FruitSpot spot = { graph->heads->node, image };
    const gboolean is_placed = kind == FRUIT_WINDOW_POSITIVE || kind == FRUIT_WINDOW_PARTIAL;
    const gboolean is_judged = kind == FRUIT_WINDOW_NEGATIVE || kind == FRUIT_WINDOW_POSITIVE;

    if (options->is_last && is_placed)
      loss += add_softmax (backprop, graph, image, rate_box (backprop, spot, &lessons[image]),
                           SOFTMAX_GAIN / n_judged);
    else if (is_judged)
      loss += add_softmax (backprop, graph, image, kind == FRUIT_WINDOW_POSITIVE,
                           SOFTMAX_GAIN / n_judged);
    if (is_judged && centres)
      loss += add_squares (backprop, (FruitSpot){ hidden_node (graph), image }, 0, n_features,
                           centres + (gsize) kind * n_features,
                           options->centre_gain * n_features / 2 / n_judged);
    if (is_placed)
      loss += add_squares (backprop, spot, FRUIT_VERDICT_EDGES, 4, lessons[image].edges,
                           (centres ? EDGE_GAIN : FIRST_EDGE_GAIN) / n_placed);
  }
  if (centres)
    move_centres (backprop, graph, lessons, batch, counts, centres);
  return loss;
}
