#pragma once

#include "model/model.h"

/* The network as an ONNX file: "image" in (1 x 3 x height x width, RGB from 0 to 1), and each
 * head's raw map out, under the head's name. The sides are multiples of FRUIT_INPUT_ALIGNMENT. */
GBytes *fruit_model_to_onnx (const FruitModel *model, int width, int height);
