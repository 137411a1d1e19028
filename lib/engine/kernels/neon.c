/* 64-bit Arm. Built a second time for the CPUs with dot products (Raspberry Pi 5, Jetson Orin).
 * The two preferences below follow from counting instructions, not from timing. */
#include <arm_neon.h>

#define LANES 4
#include "engine/kernels/vector.h"

#define TILE_PIXELS 4
#define TILE_PLANES 1
#define VECTOR_REGISTER "+w"

#ifdef __ARM_FEATURE_DOTPROD
#define KERNELS fruit_kernels_neon_dot
#define BYTE_OFFSET 128 /* sdot wants both sides signed */
#define BYTES_ARE_FASTER true
#define BYTES_SUIT_WINOGRAD false

INLINE Words
dot_bytes (Words sum, Words x, Words w)
{
  return vdotq_s32 (sum, (int8x16_t) ((Bytes) x ^ BYTE_OFFSET), (int8x16_t) w);
}
#else
#define KERNELS fruit_kernels_neon
#define BYTE_OFFSET 0
#define BYTES_ARE_FASTER false
#define BYTES_SUIT_WINOGRAD true

INLINE Words
dot_bytes (Words sum, Words x, Words w)
{
  const uint16x8_t pairs = (uint16x8_t) x;
  const int16x8_t weights = (int16x8_t) w;
  const int16x8_t even =
      vmulq_s16 ((int16x8_t) (pairs & 0xff), vshrq_n_s16 (vshlq_n_s16 (weights, 8), 8));

  return vpadalq_s16 (sum, vmlaq_s16 (even, (int16x8_t) (pairs >> 8), vshrq_n_s16 (weights, 8)));
}
#endif

INLINE Words
dot_shorts (Words sum, Words x, Words w)
{
  sum = vmlal_laneq_s16 (sum, vmovn_s32 (w), (int16x8_t) x, 0);
  return vmlal_laneq_s16 (sum, vshrn_n_s32 (w, 16), (int16x8_t) x, 1);
}

INLINE Words
dot_floats (Words sum, Words x, Words w)
{
  __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(sum) : "w"(x), "w"(w));
  return sum;
}

INLINE Floats
max_floats (Floats a, Floats b)
{
  return vmaxq_f32 (a, b);
}

INLINE Floats
min_floats (Floats a, Floats b)
{
  return vminq_f32 (a, b);
}

INLINE Bytes
max_bytes (Bytes a, Bytes b)
{
  return vmaxq_u8 (a, b);
}

INLINE Floats
bytes_to_floats (const uint8_t *bytes)
{
  const uint8x8_t four = vget_low_u8 ((uint8x16_t) splat_word (bytes));

  return vcvtq_f32_u32 (vmovl_u16 (vget_low_u16 (vmovl_u8 (four))));
}

INLINE Shorts
bytes_to_shorts (const uint8_t *first, const uint8_t *second)
{
  return (Shorts) vmovl_u8 (vld1_u8 (first));
}

INLINE Bytes
floats_to_bytes (const Floats values[4])
{
  const int16x8_t low =
      vqmovn_high_s32 (vqmovn_s32 (vcvtnq_s32_f32 (values[0])), vcvtnq_s32_f32 (values[1]));
  const int16x8_t high =
      vqmovn_high_s32 (vqmovn_s32 (vcvtnq_s32_f32 (values[2])), vcvtnq_s32_f32 (values[3]));

  return vqmovun_high_s16 (vqmovun_s16 (low), high);
}

#include "engine/kernels/template.h"
