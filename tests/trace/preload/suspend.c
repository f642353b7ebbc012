// Acts out a suspend. A call to `sleep` is hidden from CLOCK_MONOTONIC, while the CPU's
// counter and the boot clock run on.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic long seconds_suspended;

int clock_gettime(clockid_t clock, struct timespec *now) {
    long failed = syscall(SYS_clock_gettime, clock, now);
    now->tv_sec -= clock == CLOCK_MONOTONIC ? seconds_suspended : 0;
    return failed;
}

unsigned sleep(unsigned seconds) {
    syscall(SYS_nanosleep, &(struct timespec){seconds, 0}, 0);
    seconds_suspended += seconds;
    return 0;
}
