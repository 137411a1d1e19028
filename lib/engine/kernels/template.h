/* Makes an instruction set's table of kernels from the primitives of vector.h and these settings:
 *
 *   KERNELS                    the table's name
 *   TILE_PIXELS, TILE_PLANES   the sums that stay in registers
 *   VECTOR_REGISTER            the asm constraint for a vector that is read and written
 *   BYTE_OFFSET, BYTES_ARE_FASTER, BYTES_SUIT_WINOGRAD   as in FruitKernels */
#pragma once

#include "engine/kernels/multiply.h"

#include "engine/kernels/direct.h"
#include "engine/kernels/pointwise.h"
#include "engine/kernels/winograd.h"

_Static_assert(FRUIT_TILE_MULTIPLE % TILE_PIXELS == 0 && TILE_PIXELS * PARTS % 4 == 0 &&
                   TILE_PLANES <= 2,
               "the tile must fit the layout of rows and of the scratch memory");

#define FOR_BOTH_STORAGES(kernel)                                                                  \
  static void kernel##_u8 (const FruitRowJob *job)                                                 \
  {                                                                                                \
    kernel (job, FRUIT_STORAGE_U8);                                                                \
  }                                                                                                \
  static void kernel##_f32 (const FruitRowJob *job)                                                \
  {                                                                                                \
    kernel (job, FRUIT_STORAGE_F32);                                                               \
  }

FOR_BOTH_STORAGES (convolve)
FOR_BOTH_STORAGES (gate)
FOR_BOTH_STORAGES (winograd)
FOR_BOTH_STORAGES (affine)
FOR_BOTH_STORAGES (max_pool)
FOR_BOTH_STORAGES (upsample)

static double
peak_u8 (int repeats)
{
  return peak (OPERANDS_BYTES, repeats);
}

static double
peak_f32 (int repeats)
{
  return peak (OPERANDS_FLOATS, repeats);
}

const FruitKernels KERNELS = {
  .conv = { convolve_u8, convolve_f32 },
  .gate = { gate_u8, gate_f32 },
  .winograd = { winograd_u8, winograd_f32 },
  .affine = { affine_u8, affine_f32 },
  .leak = leak,
  .max_pool = { max_pool_u8, max_pool_f32 },
  .upsample = { upsample_u8, upsample_f32 },
  .unpack_image = unpack_image,
  .peak = { peak_u8, peak_f32 },
  .byte_offset = BYTE_OFFSET,
  .bytes_are_faster = BYTES_ARE_FASTER,
  .bytes_suit_winograd = BYTES_SUIT_WINOGRAD,
};
