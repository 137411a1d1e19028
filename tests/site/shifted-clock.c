/* Preloaded, it moves the time of day by the seconds in the file SHIFTED_CLOCK, which a test may
 * change at any moment. The machine's own clock is left alone. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shift;

__attribute__ ((constructor)) static void
map_shift (void)
{
  const char *path = getenv ("SHIFTED_CLOCK");

  if (path)
    shift = mmap (NULL, sizeof *shift, PROT_READ, MAP_SHARED, open (path, O_RDONLY), 0);
}

__attribute__ ((visibility ("default"))) int
clock_gettime (clockid_t clock_id, struct timespec *tp)
{
  const long status = syscall (SYS_clock_gettime, clock_id, tp);

  if (status == 0 && clock_id == CLOCK_REALTIME && shift)
    tp->tv_sec += *shift;
  return (int) status;
}

__attribute__ ((visibility ("default"))) int
gettimeofday (struct timeval *restrict tv, void *restrict tz)
{
  struct timespec now;
  const int status = clock_gettime (CLOCK_REALTIME, &now);

  *tv = (struct timeval){ now.tv_sec, now.tv_nsec / 1000 };
  return status;
}
