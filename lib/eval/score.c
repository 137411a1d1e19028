#include "eval/score.h"

#include "base/box.h"
#include "base/rank.h"

/* The bit after those of the IoUs. */
#define VOC_HIT (1 << FRUIT_N_IOUS)
#define VOC_POINTS 11

typedef struct {
  float confidence;
  guint16 hits; /* a bit for each IoU at which it found a label */
} Outcome;

typedef struct {
  FruitBox box;
  guint16 taken; /* likewise */
} Target;

struct FruitScorer {
  int class;
  GQuark label;
  guint n_labels;
  GArray *outcomes;
};

FruitScorer *
fruit_scorer_new (int class, GQuark label)
{
  FruitScorer *self = g_new (FruitScorer, 1);

  *self = (FruitScorer){ class, label, 0, g_array_new (FALSE, FALSE, sizeof (Outcome)) };
  return self;
}

void
fruit_scorer_free (FruitScorer *self)
{
  g_array_unref (self->outcomes);
  g_free (self);
}

static float
iou_at (int index)
{
  return index == FRUIT_IOU_20 ? 0.2f : 0.5f + 0.05f * (index - FRUIT_IOU_50);
}

/* At each IoU, the box takes the free label that it overlaps most. By VOC's rule it has only the
 * one that it overlaps most of all. */
static guint16
claim_targets (const FruitBox *box, Target *targets, guint n_targets)
{
  Target *best[FRUIT_N_IOUS] = { NULL }, *nearest = NULL;
  float best_iou[FRUIT_N_IOUS] = { 0 }, nearest_iou = iou_at (FRUIT_IOU_20);
  guint16 hits = 0;

  for (guint k = 0; k < n_targets; k++) {
    const float iou = fruit_box_iou (box, &targets[k].box);

    if (iou >= nearest_iou) {
      nearest = &targets[k];
      nearest_iou = iou;
    }
    for (int i = 0; i < FRUIT_N_IOUS && iou >= iou_at (i); i++) {
      if (!(targets[k].taken >> i & 1) && iou >= best_iou[i]) {
        best[i] = &targets[k];
        best_iou[i] = iou;
      }
    }
  }
  for (int i = 0; i < FRUIT_N_IOUS; i++) {
    if (best[i]) {
      best[i]->taken |= 1 << i;
      hits |= 1 << i;
    }
  }
  if (nearest && !(nearest->taken & VOC_HIT)) {
    nearest->taken |= VOC_HIT;
    hits |= VOC_HIT;
  }
  return hits;
}

void
fruit_scorer_add (FruitScorer *self, const FruitDetections *detections, const GArray *labels)
{
  const gboolean takes_all = self->class == FRUIT_ANY_CLASS;
  g_autofree Target *targets = g_new (Target, labels->len);
  guint n_targets = 0;

  for (guint i = 0; i < labels->len; i++) {
    const FruitLabel *label = &g_array_index (labels, FruitLabel, i);

    if (takes_all || label->class == self->class)
      targets[n_targets++] =
          (Target){ fruit_box_scale (&label->box, detections->width, detections->height) };
  }
  self->n_labels += n_targets;

  for (guint i = 0; i < detections->n_objects; i++) {
    const FruitObject *object = &detections->objects[i];

    if (takes_all || object->label == self->label) {
      const Outcome outcome = { object->confidence,
                                claim_targets (&object->box, targets, n_targets) };

      g_array_append_val (self->outcomes, outcome);
    }
  }
}

/* Returns the curve's mean: the average precision. */
static double
trace_curve (const FruitScorer *self, const guint *order, int iou, FruitCurve *curve)
{
  double sum = 0;
  int reached = -1;

  for (guint rank = 0, found = 0; rank < self->outcomes->len; rank++) {
    const Outcome *outcome = &g_array_index (self->outcomes, Outcome, order[rank]);

    found += outcome->hits >> iou & 1;
    while (reached + 1 < FRUIT_RECALL_POINTS &&
           (double) found / self->n_labels >= (reached + 1) * 0.01)
      curve->confidence[++reached] = outcome->confidence;
    if (reached >= 0)
      curve->precision[reached] = MAX (curve->precision[reached], (double) found / (rank + 1));
  }
  for (int point = reached; point >= 0; point--) {
    if (point < reached)
      curve->precision[point] = MAX (curve->precision[point], curve->precision[point + 1]);
    sum += curve->precision[point];
  }
  return 100 * sum / FRUIT_RECALL_POINTS;
}

static void
score_as_voc (const FruitScorer *self, const guint *order, float threshold, FruitScore *score)
{
  double precisions[VOC_POINTS] = { 0 };

  for (guint rank = 0; rank < self->outcomes->len; rank++) {
    const Outcome *outcome = &g_array_index (self->outcomes, Outcome, order[rank]);

    if (outcome->confidence < threshold)
      break;
    score->n_over_threshold++;
    score->n_voc_hits += (outcome->hits & VOC_HIT) != 0;
    for (guint64 point = 0;
         point < VOC_POINTS &&
         point * self->n_labels <= (guint64) score->n_voc_hits * (VOC_POINTS - 1);
         point++)
      precisions[point] = MAX (precisions[point], (double) score->n_voc_hits / (rank + 1));
  }
  for (int point = 0; point < VOC_POINTS; point++)
    score->voc_ap20 += 100 * precisions[point] / VOC_POINTS;
}

void
fruit_scorer_finish (FruitScorer *self, float threshold, FruitScore *score)
{
  FruitRanking ranking = { 0 };
  const guint *order = fruit_rank (&ranking, (const float *) self->outcomes->data, sizeof (Outcome),
                                   self->outcomes->len);

  *score = (FruitScore){ self->n_labels };
  for (int iou = 0; iou < FRUIT_N_IOUS && self->n_labels > 0; iou++) {
    const double ap = trace_curve (self, order, iou, &score->curves[iou]);

    if (iou == FRUIT_IOU_20)
      score->ap20 = ap;
    else
      score->ap50_95 += ap / (FRUIT_N_IOUS - FRUIT_IOU_50);
    if (iou == FRUIT_IOU_50)
      score->ap50 = ap;
  }
  score_as_voc (self, order, threshold, score);
  fruit_ranking_clear (&ranking);

  const FruitCurve *curve = &score->curves[FRUIT_IOU_50];
  for (int point = 1; point < FRUIT_RECALL_POINTS; point++) {
    const double precision = 100 * curve->precision[point], recall = point;
    const double f1 = 2 * precision * recall / (precision + recall);

    if (f1 > score->f1) {
      score->f1 = f1;
      score->precision = precision;
      score->recall = recall;
      score->threshold = curve->confidence[point];
    }
  }
}
