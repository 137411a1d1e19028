/* Training's loops over memory are plain C, which the compiler vectorises for each CPU. */
#pragma once

/* The loop's turns do not depend on each other. */
#define FRUIT_SIMD _Pragma ("omp simd")

#define FRUIT_UNROLL _Pragma ("GCC unroll 16")

/* ThreadSanitizer is not yet up when the loader chooses among a function's copies. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FRUIT_VECTORISED __attribute__ ((target_clones ("avx512f", "avx2", "default")))
#else
#define FRUIT_VECTORISED
#endif

#define FRUIT_INLINE static inline __attribute__ ((always_inline))
