/* Measures the range of every activation on sample pictures, for the integer kernels. */
#pragma once

#include "detect/view.h"

typedef struct FruitCalibration FruitCalibration;

/* The model must outlive it. */
FruitCalibration *fruit_calibration_new (FruitModel *model);
void fruit_calibration_free (FruitCalibration *self);

void fruit_calibration_add (FruitCalibration *self, const FruitFrame *frame);

/* For a picture that was run elsewhere: where to put the highest value of each of a norm's
 * channels. It is valid until the next call. */
float *fruit_calibration_add_peaks (FruitCalibration *self, int norm);

/* The model's file, with the ranges measured so far. It needs at least one picture. */
GBytes *fruit_calibration_finish (const FruitCalibration *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitCalibration, fruit_calibration_free)
