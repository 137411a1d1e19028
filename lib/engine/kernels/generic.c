/* For any CPU: whatever the compiler makes of four-word vectors. */
#include <math.h>

#define LANES 4
#include "engine/kernels/vector.h"

#define KERNELS fruit_kernels_generic
#define TILE_PIXELS 3
#define TILE_PLANES 1
#define BYTE_OFFSET 0
#define BYTES_ARE_FASTER false
#define BYTES_SUIT_WINOGRAD true

#if defined(__x86_64__)
#define VECTOR_REGISTER "+x"
#elif defined(__aarch64__)
#define VECTOR_REGISTER "+w"
#else
#define VECTOR_REGISTER "+m"
#endif

typedef uint32_t Bits __attribute__ ((vector_size (4 * LANES)));

INLINE Words
signed_field (Words words, int index, int bits)
{
  return (Words) ((Bits) words << (32 - (index + 1) * bits)) >> (32 - bits);
}

INLINE Words
dot_bytes (Words sum, Words x, Words w)
{
  for (int i = 0; i < 4; i++)
    sum += (x >> 8 * i & 0xff) * signed_field (w, i, 8);
  return sum;
}

INLINE Words
dot_shorts (Words sum, Words x, Words w)
{
  /* Unsigned, since the unused blocks of a tile may overflow. */
  for (int i = 0; i < 2; i++)
    sum = (Words) ((Bits) sum + (Bits) (signed_field (x, i, 16) * signed_field (w, i, 16)));
  return sum;
}

INLINE Words
dot_floats (Words sum, Words x, Words w)
{
  return (Words) ((Floats) sum + (Floats) x * (Floats) w);
}

INLINE Floats
max_floats (Floats a, Floats b)
{
  return (Floats) (((a > b) & (Words) a) | (~(a > b) & (Words) b));
}

INLINE Floats
min_floats (Floats a, Floats b)
{
  return -max_floats (-a, -b);
}

INLINE Bytes
max_bytes (Bytes a, Bytes b)
{
  return b + ((Bytes) (a > b) & (a - b));
}

INLINE Floats
bytes_to_floats (const uint8_t *bytes)
{
  return (Floats){ bytes[0], bytes[1], bytes[2], bytes[3] };
}

INLINE Shorts
bytes_to_shorts (const uint8_t *first, const uint8_t *second)
{
  return (Shorts){ first[0], first[1], first[2], first[3], first[4], first[5], first[6], first[7] };
}

INLINE Bytes
floats_to_bytes (const Floats values[4])
{
  Bytes bytes = { 0 };

  for (int i = 0; i < 4; i++) {
    const Floats clamped = min_floats (max_floats (values[i], splat (0)), splat (255));

    for (int lane = 0; lane < LANES; lane++)
      bytes[i * LANES + lane] = (uint8_t) lrintf (clamped[lane]);
  }
  return bytes;
}

#include "engine/kernels/template.h"
