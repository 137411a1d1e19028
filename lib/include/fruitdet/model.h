/* A trained network: immutable, and shared by everything that uses it. */
#pragma once

#include <fruitdet/types.h>

G_BEGIN_DECLS

#define FRUIT_DEFAULT_MODEL "orchard"

typedef struct FruitModel FruitModel;

/* Opens a shipped model by name or a .safetensors file by path; NULL means the default.
 * Opening an unchanged file that is already open returns another reference to it. */
FRUIT_API FruitModel *fruit_model_open (const char *name, GError **error);
FRUIT_API FruitModel *fruit_model_ref (FruitModel *self);
FRUIT_API void fruit_model_unref (FruitModel *self);

/* A NULL-terminated list that belongs to the model. */
FRUIT_API const char *const *fruit_model_get_classes (const FruitModel *self);
FRUIT_API float fruit_model_get_threshold (const FruitModel *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitModel, fruit_model_unref)

G_END_DECLS
