#include "base/box.h"

#include "base/error.h"
#include "base/numbers.h"

gboolean
fruit_box_parse (const char *text, FruitBox *box, GError **error)
{
  const double rounding = 1e-6;
  double n[4];

  if (fruit_parse_numbers (text, n, 4) != 4)
    return fruit_fail (error, SETTING, "'%s' must be four numbers: x,y,width,height", text);
  if (n[0] < 0 || n[1] < 0 || n[2] <= 0 || n[3] <= 0 || n[0] + n[2] > 1 + rounding ||
      n[1] + n[3] > 1 + rounding)
    return fruit_fail (
        error, SETTING,
        "'%s' must be x,y,width,height in fractions of the frame (0 to 1), and lie inside it",
        text);
  *box = (FruitBox){ (float) n[0], (float) n[1], (float) n[2], (float) n[3] };
  return TRUE;
}
