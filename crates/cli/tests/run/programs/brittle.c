/* A layer that stands for a compiler with faults. In clwhy's instrumented kernels alone, it puts $MISCOMPILE in
 * place of the number 12345, and with $IN_BUILD it crashes or hangs. */
#include "layer.h"

static cl_program create(cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
    if (lengths || !strstr(texts[0], "clwhy_begin")) return below->clCreateProgramWithSource(context, count, texts, lengths, status);
    const char *in_build = getenv("IN_BUILD"), *wrong = getenv("MISCOMPILE");
    if (in_build && strcmp(in_build, "crash") == 0) abort();
    while (in_build) pause();
    char *text = (char *)texts[0];
    size_t done = 0;
    for (char *number; wrong && (number = strstr(text + done, "12345")); done += strlen(wrong)) {
        done = number - text;
        asprintf(&text, "%.*s(%s)%s", (int)done, text, wrong, number + 5);
    }
    return below->clCreateProgramWithSource(context, 1, (const char **)&text, NULL, status);
}

static void hook(void) {
    table.clCreateProgramWithSource = create;
}
