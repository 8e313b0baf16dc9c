#define HEAD 64
#define PAGE 16

typedef struct {
    int heads, kv_heads, pages_per_sequence;
    float scale;
} Model;

/* The cache is laid out as [page][kv head][token][HEAD]. */
size_t cache_offset(global const int *pages, int token, int kv_head, int kv_heads) {
    return (((size_t)pages[token / PAGE] * kv_heads + kv_head) * PAGE + token % PAGE) * HEAD;
}

/* The newest token's projection holds its queries, keys and values, in that order. An item turns one pair. */
kernel void rope_and_append(global const float2 *projected, global const int *page_table, global const int *lengths,
                            global float2 *queries, global float2 *keys, global float2 *values, Model m) {
    const int pair = get_global_id(0), head = get_global_id(1), sequence = get_global_id(2);
    const int position = lengths[sequence] - 1;
    float2 v = projected[(sequence * (m.heads + 2 * m.kv_heads) + head) * (HEAD / 2) + pair];
    if (head < m.heads + m.kv_heads) {
        float angle = position * pow(10000.0f, -2.0f * pair / HEAD), c = cos(angle), s = sin(angle);
        v = (float2)(v.x * c - v.y * s, v.x * s + v.y * c);
    }
    if (head < m.heads) {
        queries[(sequence * m.heads + head) * (HEAD / 2) + pair] = v;
        return;
    }
    global float2 *cache = head < m.heads + m.kv_heads ? keys : values;
    global const int *pages = page_table + sequence * m.pages_per_sequence;
    cache[cache_offset(pages, position, (head - m.heads) % m.kv_heads, m.kv_heads) / 2 + pair] = v;
}

/* A group of HEAD items serves one head of one sequence. A running softmax saves storing all the scores. */
kernel void attend(global const float *queries, global const float *keys, global const float *values, global const int *page_table,
                   global const int *lengths, global float *output, Model m) {
    local float query[HEAD];
    local float scores[HEAD];
    local float weights[HEAD];
    const int lane = get_local_id(0), head = get_group_id(0), sequence = get_group_id(1);
    const int kv_head = head / (m.heads / m.kv_heads), tokens = lengths[sequence], at = (sequence * m.heads + head) * HEAD + lane;
    global const int *pages = page_table + sequence * m.pages_per_sequence;
    query[lane] = queries[at] * m.scale;
    barrier(CLK_LOCAL_MEM_FENCE);

    float highest = -1e30f, total = 0.0f, sum = 0.0f;
    for (int first = 0; first < tokens; first += HEAD) {
        const int chunk = min(HEAD, tokens - first);
        if (lane < chunk) {
            global const float4 *key = (global const float4 *)(keys + cache_offset(pages, first + lane, kv_head, m.kv_heads));
            float score = 0.0f;
            for (int d = 0; d < HEAD; d += 4) {
                float4 k = key[d / 4];
                score += k.x * query[d] + k.y * query[d + 1] + k.z * query[d + 2] + k.w * query[d + 3];
            }
            scores[lane] = score;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        const float previous = highest;
        for (int t = 0; t < chunk; t++) highest = fmax(highest, scores[t]);
        if (lane < chunk) weights[lane] = exp(scores[lane] - highest);
        barrier(CLK_LOCAL_MEM_FENCE);

        const float decay = exp(previous - highest);
        total *= decay, sum *= decay;
        for (int t = 0; t < chunk; t++) {
            total += weights[t];
            sum = mad(weights[t], values[cache_offset(pages, first + t, kv_head, m.kv_heads) + lane], sum);
        }
    }
    output[at] = sum / total;
}
