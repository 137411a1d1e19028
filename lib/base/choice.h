/* One word out of a list, which ends with NULL. */
#pragma once

#include <glib.h>

/* Its index, ignoring letter case; or -1. */
int fruit_choice_find (const char *const *choices, const char *word);

/* As "a, b or c". */
char *fruit_choice_list (const char *const *choices);
