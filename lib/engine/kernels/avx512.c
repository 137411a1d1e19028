/* AVX-512 with VNNI: Zen 4 and later, Ice Lake and later. */
#include <immintrin.h>

#define LANES 16
#include "engine/kernels/vector.h"

#define KERNELS fruit_kernels_avx512
#define TILE_PIXELS 12
#define TILE_PLANES 2
#define VECTOR_REGISTER "+v"
#define BYTE_OFFSET 0
#define BYTES_ARE_FASTER true
#define BYTES_SUIT_WINOGRAD true

/* Given the intrinsics for these three, GCC 12 copies every sum in and out of another register. */
INLINE Words
dot_bytes (Words sum, Words x, Words w)
{
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(w));
  return sum;
}

INLINE Words
dot_shorts (Words sum, Words x, Words w)
{
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(w));
  return sum;
}

INLINE Words
dot_floats (Words sum, Words x, Words w)
{
  __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(x), "v"(w));
  return sum;
}

INLINE Floats
max_floats (Floats a, Floats b)
{
  return _mm512_max_ps (a, b);
}

INLINE Floats
min_floats (Floats a, Floats b)
{
  return _mm512_min_ps (a, b);
}

INLINE Bytes
max_bytes (Bytes a, Bytes b)
{
  return (Bytes) _mm512_max_epu8 ((__m512i) a, (__m512i) b);
}

INLINE Floats
bytes_to_floats (const uint8_t *bytes)
{
  return _mm512_cvtepi32_ps (_mm512_cvtepu8_epi32 (_mm_loadu_si128 ((const __m128i *) bytes)));
}

INLINE Shorts
bytes_to_shorts (const uint8_t *first, const uint8_t *second)
{
  return (Shorts) _mm512_cvtepu8_epi16 (
      _mm256_loadu2_m128i ((const __m128i *) second, (const __m128i *) first));
}

INLINE Bytes
floats_to_bytes (const Floats values[4])
{
  const __m512i order = _mm512_setr_epi32 (0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  const __m512i low =
      _mm512_packs_epi32 (_mm512_cvtps_epi32 (values[0]), _mm512_cvtps_epi32 (values[1]));
  const __m512i high =
      _mm512_packs_epi32 (_mm512_cvtps_epi32 (values[2]), _mm512_cvtps_epi32 (values[3]));

  return (Bytes) _mm512_permutexvar_epi32 (order, _mm512_packus_epi16 (low, high));
}

#include "engine/kernels/template.h"
