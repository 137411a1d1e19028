#include "base/error.h"

GQuark
fruit_error_quark (void)
{
  return g_quark_from_static_string ("fruit-error-quark");
}
