/* Stands where OpenCL would: prints its callers, each as a module and an offset. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

int trace(void) {
    void *addresses[33];
    int count = backtrace(addresses, 33);
    for (int i = 1; i < count; i++) {
        Dl_info info;
        struct link_map *map;
        if (!dladdr1(addresses[i], &info, (void **)&map, RTLD_DL_LINKMAP))
            break;
        const char *module = *map->l_name ? map->l_name : (const char *)getauxval(AT_EXECFN);
        printf("%lu %s\n", (unsigned long)addresses[i] - map->l_addr, module);
    }
    return 0;
}
