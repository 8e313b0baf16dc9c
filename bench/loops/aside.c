/* Host loops in C that nothing is tuned on. Each row gives the nanoseconds of one step. */
#include "../device.h"
#include <math.h>
#include <sched.h>
#include <stdatomic.h>

/* Sets all of a kernel's arguments, each given as ARG(variable). */
#define ARG(variable) {sizeof(variable), &(variable)}
#define BIND(kernel, ...) bind_all(kernel, (Argument[]){__VA_ARGS__}, sizeof((Argument[]){__VA_ARGS__}) / sizeof(Argument))

enum { MOST_OBJECTS = 64, GROUP = 64 };

typedef struct {
    size_t size;
    const void *value;
} Argument;

static const char *const SOURCE =
    "kernel void echo(global const float *history, global const float *response, global float *out,\n"
    "                 uint head, uint mask, int taps) {\n"
    "    uint t = get_global_id(0);\n"
    "    float sum = 0;\n"
    "    for (int k = 0; k < taps; k++) sum += response[k] * history[(head + t - k) & mask];\n"
    "    out[t] = sum;\n"
    "}\n"
    "kernel void affinity(global const float *query, global const float *cache, global float *scores, int width) {\n"
    "    int past = get_global_id(0);\n"
    "    float sum = 0;\n"
    "    for (int i = 0; i < width; i++) sum += query[i] * cache[past * width + i];\n"
    "    scores[past] = exp(sum / width);\n"
    "}\n"
    "kernel void attend(global const float *scores, global const float *cache, global float *state, int length) {\n"
    "    int i = get_global_id(0), width = get_global_size(0);\n"
    "    float sum = 0, total = 0;\n"
    "    for (int past = 0; past < length; past++) sum += scores[past] * cache[past * width + i], total += scores[past];\n"
    "    state[i] = tanh(state[i] + sum / total);\n"
    "}\n"
    "kernel void select_rows(global const float *column, float low, float high, global uint *rows, global uint *count) {\n"
    "    uint row = get_global_id(0);\n"
    "    if (column[row] >= low && column[row] < high) rows[atomic_inc(count)] = row;\n"
    "}\n"
    "kernel void fetch(global const float *column, global const uint *rows, global float *out, uint count) {\n"
    "    uint i = get_global_id(0);\n"
    "    if (i < count) out[i] = column[rows[i]];\n"
    "}\n"
    "kernel void solve_panel(global float *a, int n, int corner, int block) {\n"
    "    global float *row = a + get_global_id(0) * n + corner, *factor = a + corner * n + corner;\n"
    "    for (int j = 0; j < block; j++) {\n"
    "        float sum = row[j];\n"
    "        for (int k = 0; k < j; k++) sum -= row[k] * factor[j * n + k];\n"
    "        row[j] = sum / factor[j * n + j];\n"
    "    }\n"
    "}\n"
    "kernel void downdate(global float *a, int n, int corner, int block) {\n"
    "    int j = get_global_id(0), i = get_global_id(1);\n"
    "    if (j > i) return;\n"
    "    float sum = 0;\n"
    "    for (int k = corner; k < corner + block; k++) sum += a[i * n + k] * a[j * n + k];\n"
    "    a[i * n + j] -= sum;\n"
    "}\n"
    "kernel void discount(global const float *flows, global float *values, float rate, int count) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i < count) values[i] = flows[i] * exp(-rate * i / 12);\n"
    "}\n"
    "kernel void count_digits(global const uint *keys, global uint *counts, int shift, int run) {\n"
    "    uint me = get_global_id(0), seen[16] = {0};\n"
    "    for (int i = 0; i < run; i++) seen[keys[me * run + i] >> shift & 15]++;\n"
    "    for (int d = 0; d < 16; d++) counts[d * get_global_size(0) + me] = seen[d];\n"
    "}\n"
    "kernel void offsets(global uint *counts, local uint *totals, int run) {\n"
    "    uint me = get_local_id(0), sum = 0;\n"
    "    for (int i = 0; i < run; i++) sum += counts[me * run + i];\n"
    "    totals[me] = sum, sum = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (uint i = 0; i < me; i++) sum += totals[i];\n"
    "    for (int i = 0; i < run; i++) {\n"
    "        uint count = counts[me * run + i];\n"
    "        counts[me * run + i] = sum, sum += count;\n"
    "    }\n"
    "}\n"
    "kernel void scatter(global const uint *keys, global const uint *counts, global uint *sorted, int shift, int run) {\n"
    "    uint me = get_global_id(0), next[16];\n"
    "    for (int d = 0; d < 16; d++) next[d] = counts[d * get_global_size(0) + me];\n"
    "    for (int i = 0; i < run; i++) sorted[next[keys[me * run + i] >> shift & 15]++] = keys[me * run + i];\n"
    "}\n"
    "kernel void parity(global const uint4 *stripe, global uint4 *p, global uint4 *q, int disks) {\n"
    "    size_t i = get_global_id(0);\n"
    "    uint4 plain = 0, weighted = 0;\n"
    "    for (int d = 0; d < disks; d++) {\n"
    "        uint4 data = stripe[d * get_global_size(0) + i];\n"
    "        plain ^= data;\n"
    "        weighted = (weighted << 1 & 0xfefefefeu) ^ (weighted >> 7 & 0x01010101u) * 0x1du ^ data;\n"
    "    }\n"
    "    p[i] = plain, q[i] = weighted;\n"
    "}\n"
    "kernel void propagate(global const float *present, global float *other, global const float *speed, int n) {\n"
    "    int at = (get_global_id(2) * n + get_global_id(1)) * n + get_global_id(0);\n"
    "    float around = present[at - 1] + present[at + 1] + present[at - n] + present[at + n] + present[at - n * n] +\n"
    "                   present[at + n * n];\n"
    "    other[at] = 2 * present[at] - other[at] + speed[at] * (around - 6 * present[at]);\n"
    "}\n"
    "kernel void inject(global float *field, int at, float amplitude) { field[at] += amplitude; }\n";

static cl_program program;
static volatile double sink;

/* What lives until a row's end. */
static cl_kernel kernels[MOST_OBJECTS];
static cl_mem buffers[MOST_OBJECTS];
static void *allocations[MOST_OBJECTS];
static int kernel_count, buffer_count, allocation_count;

static cl_kernel kept_kernel(const char *name) {
    cl_int status;
    kernels[kernel_count] = clCreateKernel(program, name, &status);
    MUST(status);
    return kernels[kernel_count++];
}

static cl_mem new_buffer(cl_mem_flags flags, size_t bytes, void *host) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, bytes, host, &status);
    MUST(status);
    return buffer;
}

static cl_mem kept_buffer(cl_mem_flags flags, size_t bytes, void *host) {
    return buffers[buffer_count++] = new_buffer(flags, bytes, host);
}

/* The size is a multiple of a page. */
static void *kept_memory(size_t bytes) { return allocations[allocation_count++] = memset(aligned_alloc(4096, bytes), 0, bytes); }

static float fraction(void) { return rand() % 4096 / 4096.0f; }

static cl_mem noise(size_t count, float most) {
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = most * fraction();
    cl_mem buffer = kept_buffer(CL_MEM_COPY_HOST_PTR, count * sizeof *values, values);
    free(values);
    return buffer;
}

static void bind_all(cl_kernel kernel, const Argument *arguments, cl_uint count) {
    for (cl_uint i = 0; i < count; i++) MUST(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
}

static void run_groups(cl_kernel kernel, size_t items) {
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES((items + GROUP - 1) / GROUP * GROUP), SIZES(GROUP), 0, NULL, NULL));
}

enum { CHANNELS = 2, FRAMES = 192, HISTORY = 2048, TAPS = 128 };

static struct {
    cl_kernel echo;
    cl_mem history[CHANNELS], response[CHANNELS], wet[CHANNELS];
    cl_uint head;
} reverb;

static void prepare_reverb(void) {
    cl_uint mask = HISTORY - 1;
    cl_int taps = TAPS;
    reverb.echo = kept_kernel("echo");
    SET_ARG(reverb.echo, 4, mask);
    SET_ARG(reverb.echo, 5, taps);
    for (int c = 0; c < CHANNELS; c++) {
        reverb.history[c] = noise(HISTORY, 0), reverb.response[c] = noise(TAPS, 1.0f / TAPS);
        reverb.wet[c] = kept_buffer(CL_MEM_WRITE_ONLY, FRAMES * sizeof(float), NULL);
    }
}

static void append_samples(cl_mem ring, size_t head, const float *samples) {
    size_t fitting = HISTORY - head < FRAMES ? HISTORY - head : FRAMES, size = sizeof *samples;
    MUST(clEnqueueWriteBuffer(queue, ring, CL_FALSE, head * size, fitting * size, samples, 0, NULL, NULL));
    if (fitting < FRAMES) MUST(clEnqueueWriteBuffer(queue, ring, CL_FALSE, 0, (FRAMES - fitting) * size, samples + fitting, 0, NULL, NULL));
}

static void audio_blocks(int steps) {
    float dry[CHANNELS][FRAMES], wet[CHANNELS][FRAMES];
    for (int i = 0; i < steps; i++) {
        cl_event played[CHANNELS];
        for (int c = 0; c < CHANNELS; c++) {
            for (int t = 0; t < FRAMES; t++) dry[c][t] = (i + t + c) % 50 / 50.0f;
            append_samples(reverb.history[c], reverb.head, dry[c]);
            BIND(reverb.echo, ARG(reverb.history[c]), ARG(reverb.response[c]), ARG(reverb.wet[c]), ARG(reverb.head));
            run_groups(reverb.echo, FRAMES);
            MUST(clEnqueueReadBuffer(queue, reverb.wet[c], CL_FALSE, 0, sizeof wet[c], wet[c], 0, NULL, &played[c]));
        }
        MUST(clWaitForEvents(CHANNELS, played));
        for (int c = 0; c < CHANNELS; c++) MUST(clReleaseEvent(played[c]));
        reverb.head = (reverb.head + FRAMES) % HISTORY;
        sink = wet[0][0] + wet[1][0];
    }
}

enum { BLOCKS = 6, WIDTH = 64, LONGEST = 48, STATE_BYTES = WIDTH * sizeof(float) };

static struct {
    cl_kernel affinity, attend;
    cl_mem embeddings, state, scores, caches[BLOCKS];
} decoder;

static void prepare_decoder(void) {
    decoder.affinity = kept_kernel("affinity"), decoder.attend = kept_kernel("attend");
    decoder.embeddings = noise(WIDTH * WIDTH, 1);
    decoder.state = kept_buffer(CL_MEM_READ_WRITE, STATE_BYTES, NULL);
    decoder.scores = kept_buffer(CL_MEM_HOST_NO_ACCESS, LONGEST * sizeof(float), NULL);
    for (int b = 0; b < BLOCKS; b++) decoder.caches[b] = kept_buffer(CL_MEM_HOST_NO_ACCESS, LONGEST * STATE_BYTES, NULL);
}

static void token_decoding(int steps) {
    float logits[WIDTH];
    cl_int width = WIDTH;
    for (int i = 0, token = 0; i < steps; i++) {
        cl_int position = i % LONGEST, length = position + 1;
        MUST(clEnqueueCopyBuffer(queue, decoder.embeddings, decoder.state, token * STATE_BYTES, 0, STATE_BYTES, 0, NULL, NULL));
        for (cl_mem *cache = decoder.caches; cache < decoder.caches + BLOCKS; cache++) {
            MUST(clEnqueueCopyBuffer(queue, decoder.state, *cache, 0, position * STATE_BYTES, STATE_BYTES, 0, NULL, NULL));
            BIND(decoder.affinity, ARG(decoder.state), ARG(*cache), ARG(decoder.scores), ARG(width));
            MUST(clEnqueueNDRangeKernel(queue, decoder.affinity, 1, NULL, SIZES(length), SIZES(1), 0, NULL, NULL));
            BIND(decoder.attend, ARG(decoder.scores), ARG(*cache), ARG(decoder.state), ARG(length));
            run_groups(decoder.attend, WIDTH);
        }
        MUST(clEnqueueReadBuffer(queue, decoder.state, CL_TRUE, 0, sizeof logits, logits, 0, NULL, NULL));
        token = i % WIDTH;
        for (int t = 0; t < WIDTH; t += 1 + i % 5)
            if (logits[t] > logits[token]) token = t;
    }
}

enum { COLUMNS = 5, RECORDS = 16384 };

static struct {
    cl_kernel select_rows, fetch;
    cl_mem columns[COLUMNS], rows, count;
    float *answer;
} table;

static void prepare_table(void) {
    table.select_rows = kept_kernel("select_rows"), table.fetch = kept_kernel("fetch");
    for (int c = 0; c < COLUMNS; c++) table.columns[c] = noise(RECORDS, 100);
    table.rows = kept_buffer(CL_MEM_READ_WRITE, RECORDS * sizeof(cl_uint), NULL);
    table.count = kept_buffer(CL_MEM_READ_WRITE, sizeof(cl_uint), NULL);
    table.answer = kept_memory(COLUMNS * RECORDS * sizeof(float));
}

static void range_queries(int steps) {
    for (int i = 0; i < steps; i++) {
        float low = i * 37 % 104, high = low + 1 + i % 9;
        cl_uint count = 0;
        MUST(clEnqueueFillBuffer(queue, table.count, &count, sizeof count, 0, sizeof count, 0, NULL, NULL));
        BIND(table.select_rows, ARG(table.columns[i % COLUMNS]), ARG(low), ARG(high), ARG(table.rows), ARG(table.count));
        run_groups(table.select_rows, RECORDS);
        MUST(clEnqueueReadBuffer(queue, table.count, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));
        for (int c = 0; count && c <= i % 3; c++) {
            cl_mem result = new_buffer(CL_MEM_WRITE_ONLY, count * sizeof(float), NULL);
            BIND(table.fetch, ARG(table.columns[(i + 1 + c) % COLUMNS]), ARG(table.rows), ARG(result), ARG(count));
            run_groups(table.fetch, count);
            MUST(clEnqueueReadBuffer(queue, result, CL_FALSE, 0, count * sizeof(float), table.answer + c * RECORDS, 0, NULL, NULL));
            MUST(clReleaseMemObject(result));
        }
        MUST(clFinish(queue));
        sink = table.answer[0];
    }
}

enum { ORDER = 192, PANEL = 16, MATRIX_BYTES = ORDER * ORDER * sizeof(float) };

static struct {
    cl_kernel solve_panel, downdate;
    cl_mem matrix;
    float *original, *factor;
} cholesky;

static void prepare_cholesky(void) {
    cholesky.solve_panel = kept_kernel("solve_panel"), cholesky.downdate = kept_kernel("downdate");
    cholesky.matrix = kept_buffer(CL_MEM_READ_WRITE, MATRIX_BYTES, NULL);
    cholesky.original = kept_memory(MATRIX_BYTES), cholesky.factor = kept_memory(MATRIX_BYTES);
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j <= i; j++) cholesky.original[i * ORDER + j] = i == j ? ORDER : fraction();
}

/* The host factors the diagonal blocks. */
static void factor_block(int corner) {
    float block[PANEL][PANEL];
    const size_t *origin = SIZES(corner * sizeof(float), corner, 0), *zero = SIZES(0, 0, 0), *region = SIZES(sizeof *block, PANEL, 1);
    size_t pitch = ORDER * sizeof(float);
    MUST(clEnqueueReadBufferRect(queue, cholesky.matrix, CL_TRUE, origin, zero, region, pitch, 0, 0, 0, block, 0, NULL, NULL));
    for (int i = 0; i < PANEL; i++)
        for (int j = 0; j <= i; j++) {
            for (int k = 0; k < j; k++) block[i][j] -= block[i][k] * block[j][k];
            block[i][j] = i == j ? sqrtf(block[i][j]) : block[i][j] / block[j][j];
        }
    MUST(clEnqueueWriteBufferRect(queue, cholesky.matrix, CL_TRUE, origin, zero, region, pitch, 0, 0, 0, block, 0, NULL, NULL));
}

static void blocked_cholesky(int steps) {
    cl_int order = ORDER, panel = PANEL;
    for (int i = 0; i < steps; i++) {
        MUST(clEnqueueWriteBuffer(queue, cholesky.matrix, CL_FALSE, 0, MATRIX_BYTES, cholesky.original, 0, NULL, NULL));
        for (cl_int corner = 0; corner < ORDER; corner += PANEL) {
            size_t next = corner + PANEL, rest = ORDER - next;
            factor_block(corner);
            if (!rest) break;
            BIND(cholesky.solve_panel, ARG(cholesky.matrix), ARG(order), ARG(corner), ARG(panel));
            MUST(clEnqueueNDRangeKernel(queue, cholesky.solve_panel, 1, &next, &rest, SIZES(PANEL), 0, NULL, NULL));
            BIND(cholesky.downdate, ARG(cholesky.matrix), ARG(order), ARG(corner), ARG(panel));
            MUST(clEnqueueNDRangeKernel(queue, cholesky.downdate, 2, SIZES(next, next), SIZES(rest, rest), SIZES(16, 8), 0, NULL, NULL));
        }
        MUST(clEnqueueReadBuffer(queue, cholesky.matrix, CL_TRUE, 0, MATRIX_BYTES, cholesky.factor, 0, NULL, NULL));
    }
}

enum { IN_FLIGHT = 32, MONTHS = 360 };

typedef struct {
    cl_mem flows, values;
    float asked[MONTHS], answered[MONTHS], price;
    int months;
    atomic_int is_busy;
} Request;

static struct {
    cl_kernel discount;
    Request requests[IN_FLIGHT];
} service;

/* Out of order, where the device allows it. */
static cl_command_queue unordered_queue;

static void prepare_service(void) {
    service.discount = kept_kernel("discount");
    for (Request *request = service.requests; request < service.requests + IN_FLIGHT; request++) {
        request->flows = kept_buffer(CL_MEM_READ_ONLY, sizeof request->asked, NULL);
        request->values = kept_buffer(CL_MEM_WRITE_ONLY, sizeof request->answered, NULL);
    }
}

static void CL_CALLBACK reply(cl_event event, cl_int status, void *data) {
    Request *request = data;
    (void)event;
    MUST(status);
    request->price = 0;
    for (int m = 0; m < request->months; m++) request->price += request->answered[m];
    request->is_busy = 0;
}

static void await_reply(Request *request) {
    while (request->is_busy) sched_yield();
    sink = request->price;
}

static void pricing_service(int steps) {
    for (int i = 0; i < steps; i++) {
        Request *request = &service.requests[i % IN_FLIGHT];
        cl_event stages[3];
        cl_int months = 12 * (1 + i * 7 % 30);
        float rate = 0.02f + i % 40 * 0.001f;
        size_t bytes = months * sizeof(float), items = (months + GROUP - 1) / GROUP * GROUP;
        await_reply(request);
        request->months = months, request->is_busy = 1;
        for (int m = 0; m < months; m++) request->asked[m] = m == months - 1 ? 100 : 0.4f;
        MUST(clEnqueueWriteBuffer(unordered_queue, request->flows, CL_FALSE, 0, bytes, request->asked, 0, NULL, &stages[0]));
        BIND(service.discount, ARG(request->flows), ARG(request->values), ARG(rate), ARG(months));
        MUST(clEnqueueNDRangeKernel(unordered_queue, service.discount, 1, NULL, &items, SIZES(GROUP), 1, &stages[0], &stages[1]));
        MUST(clEnqueueReadBuffer(unordered_queue, request->values, CL_FALSE, 0, bytes, request->answered, 1, &stages[1], &stages[2]));
        MUST(clSetEventCallback(stages[2], CL_COMPLETE, reply, request));
        MUST(clFlush(unordered_queue));
        for (int s = 0; s < 3; s++) MUST(clReleaseEvent(stages[s]));
    }
    MUST(clFinish(unordered_queue));
    for (int r = 0; r < IN_FLIGHT; r++) await_reply(&service.requests[r]);
}

enum { KEYS = 4096, SORTERS = 128, DIGITS = 16 };

static struct {
    cl_kernel count_digits, offsets, scatter;
    cl_mem unsorted, halves[2], counts;
} sorter;

static void prepare_sorter(void) {
    sorter.count_digits = kept_kernel("count_digits"), sorter.offsets = kept_kernel("offsets"), sorter.scatter = kept_kernel("scatter");
    sorter.unsorted = noise(KEYS, 1000);
    for (int h = 0; h < 2; h++) sorter.halves[h] = kept_buffer(CL_MEM_READ_WRITE, KEYS * sizeof(cl_uint), NULL);
    sorter.counts = kept_buffer(CL_MEM_READ_WRITE, DIGITS * SORTERS * sizeof(cl_uint), NULL);
}

/* Positive floats sort as their bits do. */
static void radix_sort(int steps) {
    cl_int run = KEYS / SORTERS, counts_each = DIGITS * SORTERS / GROUP;
    float median;
    for (int i = 0; i < steps; i++) {
        cl_mem from = sorter.unsorted;
        for (cl_int shift = 0; shift < 32; shift += 4) {
            cl_mem to = sorter.halves[shift / 4 % 2];
            BIND(sorter.count_digits, ARG(from), ARG(sorter.counts), ARG(shift), ARG(run));
            run_groups(sorter.count_digits, SORTERS);
            BIND(sorter.offsets, ARG(sorter.counts), {GROUP * sizeof(cl_uint), NULL}, ARG(counts_each));
            run_groups(sorter.offsets, GROUP);
            BIND(sorter.scatter, ARG(from), ARG(sorter.counts), ARG(to), ARG(shift), ARG(run));
            run_groups(sorter.scatter, SORTERS);
            from = to;
        }
        MUST(clEnqueueReadBuffer(queue, from, CL_TRUE, KEYS / 2 * sizeof median, sizeof median, &median, 0, NULL, NULL));
        sink = median;
    }
}

enum { DISKS = 8, STRIPES = 3, CHUNK = 2 << 20, STRIPE_BYTES = DISKS * CHUNK };

static struct {
    cl_kernel parity;
    cl_mem codes[2];
    char *file, *stored;
} archive;

static void prepare_archive(void) {
    archive.parity = kept_kernel("parity");
    for (int c = 0; c < 2; c++) archive.codes[c] = kept_buffer(CL_MEM_WRITE_ONLY | CL_MEM_HOST_READ_ONLY, CHUNK, NULL);
    archive.file = kept_memory(STRIPES * STRIPE_BYTES), archive.stored = kept_memory(2 * CHUNK);
    for (int i = 0; i < STRIPES * STRIPE_BYTES; i += 61) archive.file[i] = i % 127;
}

static void large_parity(int steps) {
    cl_int disks = DISKS;
    for (int i = 0; i < steps; i++) {
        cl_mem stripe = new_buffer(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, STRIPE_BYTES, archive.file + i % STRIPES * STRIPE_BYTES);
        BIND(archive.parity, ARG(stripe), ARG(archive.codes[0]), ARG(archive.codes[1]), ARG(disks));
        run_groups(archive.parity, CHUNK / sizeof(cl_uint4));
        for (int c = 0; c < 2; c++)
            MUST(clEnqueueReadBuffer(queue, archive.codes[c], c == 1, 0, CHUNK, archive.stored + c * CHUNK, 0, NULL, NULL));
        MUST(clReleaseMemObject(stripe));
        sink = archive.stored[i];
    }
}

enum { EDGE = 130, INNER = EDGE - 2, POINTS = EDGE * EDGE * EDGE, LINE_BYTES = EDGE * sizeof(float), STEPS_PER_SHOT = 32 };

static struct {
    cl_kernel propagate, inject;
    cl_mem fields[2], speed, traces;
} survey;

static void prepare_survey(void) {
    survey.propagate = kept_kernel("propagate"), survey.inject = kept_kernel("inject");
    for (int f = 0; f < 2; f++) survey.fields[f] = kept_buffer(CL_MEM_READ_WRITE, POINTS * sizeof(float), NULL);
    survey.speed = noise(POINTS, 0.2f);
    survey.traces = kept_buffer(CL_MEM_READ_WRITE, STEPS_PER_SHOT * LINE_BYTES, NULL);
}

static void shoot(cl_int source) {
    static float traces[STEPS_PER_SHOT][EDGE], snapshot[POINTS];
    const size_t receivers = (2 * EDGE + EDGE / 2) * LINE_BYTES;
    cl_int edge = EDGE;
    for (int f = 0; f < 2; f++)
        MUST(clEnqueueFillBuffer(queue, survey.fields[f], &(float){0}, sizeof(float), 0, sizeof snapshot, 0, NULL, NULL));
    for (int t = 0; t < STEPS_PER_SHOT; t++) {
        cl_mem present = survey.fields[t % 2], next = survey.fields[1 - t % 2];
        float amplitude = sinf(t * 0.5f);
        if (t < 13) {
            BIND(survey.inject, ARG(present), ARG(source), ARG(amplitude));
            MUST(clEnqueueTask(queue, survey.inject, 0, NULL, NULL));
        }
        BIND(survey.propagate, ARG(present), ARG(next), ARG(survey.speed), ARG(edge));
        MUST(clEnqueueNDRangeKernel(queue, survey.propagate, 3, SIZES(1, 1, 1), SIZES(INNER, INNER, INNER), SIZES(32, 4, 2), 0, NULL, NULL));
        MUST(clEnqueueCopyBuffer(queue, next, survey.traces, receivers, t * LINE_BYTES, LINE_BYTES, 0, NULL, NULL));
    }
    MUST(clEnqueueReadBuffer(queue, survey.traces, CL_FALSE, 0, sizeof traces, traces, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, survey.fields[STEPS_PER_SHOT % 2], CL_TRUE, 0, sizeof snapshot, snapshot, 0, NULL, NULL));
    sink = traces[STEPS_PER_SHOT - 1][EDGE / 2] + snapshot[source];
}

static void large_seismic(int steps) {
    for (int shot = 0; shot < steps / STEPS_PER_SHOT; shot++) shoot((4 * EDGE + EDGE / 2) * EDGE + 1 + shot * 17 % INNER);
}

static void row(const char *name, void (*prepare)(void), void (*work)(int steps), int steps) {
    if (!is_wanted(name)) return;
    srand(1);
    prepare();
    measure(name, work, steps);
    while (buffer_count) MUST(clReleaseMemObject(buffers[--buffer_count]));
    while (kernel_count) MUST(clReleaseKernel(kernels[--kernel_count]));
    while (allocation_count) free(allocations[--allocation_count]);
}

int main(void) {
    cl_command_queue_properties supported;
    cl_int status;
    open_device();
    program = build(SOURCE);
    MUST(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof supported, &supported, NULL));
    unordered_queue = clCreateCommandQueue(context, device, supported & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status);
    MUST(status);

    row("audio-blocks", prepare_reverb, audio_blocks, 400);
    row("token-decoding", prepare_decoder, token_decoding, 4 * LONGEST);
    row("range-queries", prepare_table, range_queries, 200);
    row("blocked-cholesky", prepare_cholesky, blocked_cholesky, 30);
    row("pricing-service", prepare_service, pricing_service, 256);
    row("radix-sort", prepare_sorter, radix_sort, 100);
    row("large-parity", prepare_archive, large_parity, 9);
    row("large-seismic", prepare_survey, large_seismic, 6 * STEPS_PER_SHOT);

    MUST(clReleaseCommandQueue(unordered_queue));
    MUST(clReleaseProgram(program));
    close_device();
    return 0;
}
