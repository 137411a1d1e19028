#include "base/numbers.h"

#include <string.h>

float
fruit_select (float *values, guint n, guint rank)
{
  const gssize wanted = rank;

  for (gssize low = 0, high = (gssize) n - 1; low < high;) {
    const float pivot = values[(low + high) / 2];
    gssize left = low, right = high;

    while (left <= right) {
      while (values[left] < pivot)
        left++;
      while (values[right] > pivot)
        right--;
      if (left <= right) {
        const float moved = values[left];

        values[left++] = values[right];
        values[right--] = moved;
      }
    }
    if (right < wanted)
      low = left;
    if (wanted < left)
      high = right;
  }
  return values[rank];
}

int
fruit_parse_numbers (const char *text, double *numbers, int capacity)
{
  static const char separators[] = ",; \t\n";
  int n = 0;

  for (text += strspn (text, separators); *text; text += strspn (text, separators), n++) {
    char *end;
    const double value = g_ascii_strtod (text, &end);

    if (end == text || !isfinite (value) || !strchr (separators, *end))
      return -1;
    if (n < capacity)
      numbers[n] = value;
    text = end;
  }
  return n;
}

double
fruit_parse_number (const char *text)
{
  g_autofree char *pointed = g_strdup (text ? text : "");
  const char *comma = strchr (pointed, ',');
  double value;

  /* Before exactly three digits, a comma may part thousands. */
  if (comma && strspn (comma + 1, G_CSET_DIGITS) == 3)
    return NAN;
  return fruit_parse_numbers (g_strdelimit (pointed, ",", '.'), &value, 1) == 1 ? value : NAN;
}

void
fruit_shuffle (guint *items, guint n, GRand *random)
{
  for (guint i = n; i > 1; i--) {
    const guint other = g_rand_int_range (random, 0, (int) i), item = items[other];

    items[other] = items[i - 1];
    items[i - 1] = item;
  }
}
