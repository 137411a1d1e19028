/* The .safetensors container: a JSON header of metadata and tensor places, then raw numbers. */
#pragma once

#include "model/graph.h"

typedef struct FruitSafetensors FruitSafetensors;

/* Errors from here do not name the file, which the caller knows. */
FruitSafetensors *fruit_safetensors_parse (GBytes *bytes, GError **error);
void fruit_safetensors_free (FruitSafetensors *self);

GBytes *fruit_safetensors_get_bytes (const FruitSafetensors *self);

/* NULL if absent. */
const char *fruit_safetensors_get_metadata (const FruitSafetensors *self, const char *key);

/* The tensor with this parameter's name and shape, as finite floats that the caller frees. */
float *fruit_safetensors_read (const FruitSafetensors *self, const FruitParam *param,
                               GError **error);

/* The same file with one metadata entry added or replaced. */
GBytes *fruit_safetensors_with_metadata (const FruitSafetensors *self, const char *key,
                                         const char *value);

/* Writes a file: metadata and tensors in any order, and then finish(), which frees the writer. */
typedef struct FruitSafetensorsWriter FruitSafetensorsWriter;

FruitSafetensorsWriter *fruit_safetensors_writer_new (void);
void fruit_safetensors_write_metadata (FruitSafetensorsWriter *self, const char *key,
                                       const char *value);
void fruit_safetensors_write_tensor (FruitSafetensorsWriter *self, const FruitParam *param,
                                     const float *values, gboolean as_halves);
GBytes *fruit_safetensors_writer_finish (FruitSafetensorsWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitSafetensors, fruit_safetensors_free)
