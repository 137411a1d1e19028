/* AVX2 with FMA. Built a second time for the CPUs that add AVX-VNNI but not AVX-512. */
#include <immintrin.h>

#define LANES 8
#include "engine/kernels/vector.h"

#define TILE_PIXELS 6
#define TILE_PLANES 1
#define VECTOR_REGISTER "+x"
#define BYTE_OFFSET 0
#define BYTES_ARE_FASTER true
#define BYTES_SUIT_WINOGRAD true

/* The products are in assembly because the tile takes all sixteen registers, and GCC 12 spills it
 * when given the intrinsics. */
#ifdef __AVXVNNI__
#define KERNELS fruit_kernels_avx_vnni

INLINE Words
dot_bytes (Words sum, Words x, Words w)
{
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(x), "x"(w));
  return sum;
}

INLINE Words
dot_shorts (Words sum, Words x, Words w)
{
  __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(x), "x"(w));
  return sum;
}
#else
#define KERNELS fruit_kernels_avx2

INLINE Words
dot_bytes (Words sum, Words x, Words w)
{
  static const __m256i ones = { 0x0001000100010001, 0x0001000100010001, 0x0001000100010001,
                                0x0001000100010001 };
  Words product;

  __asm__("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
          : "+x"(sum), "=&x"(product)
          : "x"(x), "x"(w), "m"(ones));
  return sum;
}

INLINE Words
dot_shorts (Words sum, Words x, Words w)
{
  Words product;

  __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(sum), "=&x"(product) : "x"(x), "x"(w));
  return sum;
}
#endif

INLINE Words
dot_floats (Words sum, Words x, Words w)
{
  __asm__("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(x), "x"(w));
  return sum;
}

INLINE Floats
max_floats (Floats a, Floats b)
{
  return _mm256_max_ps (a, b);
}

INLINE Floats
min_floats (Floats a, Floats b)
{
  return _mm256_min_ps (a, b);
}

INLINE Bytes
max_bytes (Bytes a, Bytes b)
{
  return (Bytes) _mm256_max_epu8 ((__m256i) a, (__m256i) b);
}

INLINE Floats
bytes_to_floats (const uint8_t *bytes)
{
  return _mm256_cvtepi32_ps (_mm256_cvtepu8_epi32 (_mm_loadl_epi64 ((const __m128i *) bytes)));
}

INLINE Shorts
bytes_to_shorts (const uint8_t *first, const uint8_t *second)
{
  return (Shorts) _mm256_cvtepu8_epi16 (_mm_loadu_si128 ((const __m128i *) first));
}

INLINE Bytes
floats_to_bytes (const Floats values[4])
{
  const __m256i order = _mm256_setr_epi32 (0, 4, 1, 5, 2, 6, 3, 7);
  const __m256i low =
      _mm256_packs_epi32 (_mm256_cvtps_epi32 (values[0]), _mm256_cvtps_epi32 (values[1]));
  const __m256i high =
      _mm256_packs_epi32 (_mm256_cvtps_epi32 (values[2]), _mm256_cvtps_epi32 (values[3]));

  return (Bytes) _mm256_permutevar8x32_epi32 (_mm256_packus_epi16 (low, high), order);
}

#include "engine/kernels/template.h"
