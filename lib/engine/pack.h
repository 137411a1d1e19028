/* Fills in a step's weights, scale and bias: folded, quantised, and in the kernels' order. */
#pragma once

#include "engine/plan.h"

/* `norm`, or NULL, is folded in. The step's planes must have their units. */
void fruit_pack_conv (FruitStep *step, const FruitPlan *plan, const FruitNode *norm);
void fruit_pack_affine (FruitStep *step, const FruitModel *model, const FruitNode *norm);
void fruit_pack_slopes (FruitStep *step, const FruitModel *model);

void fruit_pack_clear (FruitStep *step);
