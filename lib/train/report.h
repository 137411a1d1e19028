/* One HTML page, needing no other file, on how a finished course went. */
#pragma once

#include "train/course.h"

GBytes *fruit_training_report (const FruitCourse *course, const char *model_name, GError **error);
