#pragma once

#include <fruitdet/types.h>

/* Sets a FRUIT_ERROR and is FALSE, so that a check and its message are one statement. */
#define fruit_fail(error, code, ...)                                                               \
  (g_set_error (error, FRUIT_ERROR, FRUIT_ERROR_##code, __VA_ARGS__), FALSE)
