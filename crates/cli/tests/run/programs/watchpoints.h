/* The watchpoints of perf events, which many machines lack: REAL, REFUSED, or SIMULATED. For the last
 * two the program stands before the C library, and answers the probe's request in Linux's place. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef REAL
#define USE(address) (++*(volatile char *)(address))

static int lends_watchpoints(void) {
    struct perf_event_attr it = {.type = PERF_TYPE_BREAKPOINT, .size = sizeof it, .bp_type = 3,
        .bp_addr = (long)host, .bp_len = 8, .exclude_kernel = 1, .exclude_hv = 1};
    return !prctl(PR_GET_SECCOMP) && syscall(SYS_perf_event_open, &it, 0, -1, -1, 0) >= 0;
}
#else
#define USE(address) (touch(address), (void)*(volatile char *)(address))

static struct { char *start, *end; struct perf_event_mmap_page *page; } watched[64];
static int watched_count;

/* Writes a sample with the caller's address into the ring of each watchpoint that covers this byte. */
static void touch(char *byte) {
    TIMES(watched_count) {
        if (byte < watched[i].start || byte >= watched[i].end) continue;
        struct { struct perf_event_header header; void *instruction; } sample = {{PERF_RECORD_SAMPLE, 0, sizeof sample}, __builtin_return_address(0)};
        memcpy((char *)watched[i].page + getpagesize() + watched[i].page->data_head, &sample, sizeof sample);
        watched[i].page->data_head += sizeof sample;
    }
}

static long open_watchpoint(struct perf_event_attr *it) {
#ifdef REFUSED
    return errno = EACCES, -1;
#endif
    int file = memfd_create("ring", 0);
    must(ftruncate(file, 2 * getpagesize()), "the ring");
    watched[watched_count].start = (char *)it->bp_addr;
    watched[watched_count].end = (char *)it->bp_addr + it->bp_len;
    watched[watched_count++].page = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return file;
}

#define ARGUMENTS(last) va_list list; va_start(list, last); long a[6]; TIMES(6) a[i] = va_arg(list, long); va_end(list)

long syscall(long number, ...) {
    static __typeof__(syscall) *next;
    ARGUMENTS(number);
    if (number == SYS_perf_event_open) return open_watchpoint((void *)a[0]);
    return (next = next ?: NEXT(syscall))(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* The probe asks for no watchpoint under a seccomp filter, but no such request gets to Linux here. */
int prctl(int option, ...) {
    ARGUMENTS(option);
    return option == PR_GET_SECCOMP ? 0 : syscall(SYS_prctl, option, a[0], a[1], a[2], a[3]);
}
#endif
