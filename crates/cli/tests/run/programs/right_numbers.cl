/* For each_kernel.c. Each kernel is correct, and tempts a false alarm. */
#define K(name) kernel void name(global float *in, global float *out, global int *ints, int n)
#define I int i = get_global_id(0);
typedef struct { float x; float3 v; int tag; } Body;

K(tested) { I float root = sqrt(in[i]); out[i] = isnan(root) ? 0 : root; }
K(selected) { I float4 v = log((float4)(in[i])); vstore4(select(v, (float4)0, isinf(v) | isnan(v)), i, out); }
K(absorbed) { I out[i] = fmax(sqrt(in[i]), 0.0f) + 1 / (1 + exp(100 * in[i])) + fmin(1 / fabs(in[i]), 9.0f); }
K(start_value) { I float best = INFINITY; for (int k = 0; k < i; k++) best = fmin(best, in[k]); out[i] = best; }
K(beside_a_dropped_one) { I float slope = 1 / in[i], t = INFINITY; if (slope < 0.3f && slope > 0) t = slope; out[i] = t; }
K(replaced) { I float t = 1 / in[i]; if (t > 9) t = INFINITY; out[i] = t; }
K(marker) { I float v = sqrt(in[i]); if (in[i] < 0) v = NAN; out[i] = v; }
K(constant_quotients) { I out[i] = i ? -1.0f / 0.0f : 0.0f / 0.0f; }
K(mask) { I out[i] = exp(in[i] + (i & 1 ? -INFINITY : 0)) + in[41]; }
K(copies) { I out[i] = in[i + 32]; }
K(copies_structs) { I if (i < 4) ((global Body *)out)[i] = ((global Body *)(in + 4))[i]; }
K(members) { I Body b; b.v = 1 / (float3)(in[i], 1, 2); b.x = INFINITY; b.tag = b.v.x > 5; out[i] = b.x; ints[i] = b.tag; }
K(unused_lane) { I float4 v = (float4)(1, 2, 3, 0) / (float4)(1, 2, i + 1, 0); out[i] = v.x + v.z; }
K(dropped_in_local) { I local float tile[8]; tile[i % 8] = sqrt(in[i]); barrier(CLK_LOCAL_MEM_FENCE); float v = tile[7 - i % 8]; out[i] = v == v ? v : 0; }
K(start_in_local) { I local float tile[8]; tile[i % 8] = i < 8 ? INFINITY : 1; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[0]; }
K(wraps) { I uint h = i * 2654435761u + 0xfffffff0u; h *= h; uchar low = h; ushort2 pair = (ushort2)(h, 65535); pair += pair; ints[i] = (h << 7) + low + pair.y; }
K(bytes) { I char c = 200 + i; short s = ints[i] << 14 | 3; ints[i] = c + s + (short)(n * n) + (int)((long)n << 40); }
K(saturates) { I ints[i] = convert_int_sat(1 / in[i]) / 2 + convert_uchar_sat(sqrt(in[i])) + add_sat(INT_MAX, i) / 4; }
K(just_fits) { I uchar top = 255.9f - i; uint zero = -0.9f * (i & 1); ints[i] = top + zero + (int)(-2147483648.0f * (i == 3)) / 2; }
K(guarded) { I ints[i] = ints[i] ? n / ints[i] : 0; if (i > 2 && n % (i - 2) == 0) ints[i] = 1; }
K(limits) { I ints[i] = mul24(8388607 - i, -2) + clamp(i, n, n) + (int)mad24(16777215u, (uint)i, 1u) + (INT_MIN + i) / 2; }
K(constants) { I const int side = 2 * 3, area = side * side; float room[area]; for (int k = 0; k < area; k++) room[k] = k; out[i] = room[i]; }
K(idle) { I int big = INT_MAX; if (get_group_id(0) == ints[3]) { big = 1; int next = big + n; barrier(CLK_LOCAL_MEM_FENCE); ints[i + 16] = next; } }
K(fused) { I float a = in[i] / 7, sum = 0.1f; for (int k = 0; k < 9; k++) { sum += a * sum; sum = a * a - sum * 0.3f; } out[i] = sum; }
K(long_search) { I float nowhere = 1 / in[2]; int k = 0; while (ints[k & 7] < 9) if (++k > 300 * n) break; ints[i + 16] = k + (nowhere > 0); }

/* Each of these is skimmed, leaves an infinity that is meant, and so runs again. */
typedef struct { float least, sum; int steps; } Tally;
void tally_up(Tally *tally, float x) { tally->sum += x * x; tally->least = fmin(tally->least, x > 1e9f ? x : INFINITY); tally->steps++; }
K(again_with_pointers) { I global float *at = in; float best = INFINITY, sum = i; int steps = 0;
    out[i] = 1;
    for (int k = 0; k < 8; k++) { sum += *at++ * 2; if (k == 3) at = out + 32; best = fmin(best, INFINITY); steps++; }
    out[i] = sum + steps + (at - out) + (best > 0);
}
K(again_with_arrays) { I float kept[2][2] = {{i, 1}, {2, -INFINITY}}; Tally tally = {INFINITY, i, 0};
    out[i] = 1;
    for (int k = 0; k < 8; k++) { kept[k & 1][0] += in[k] * 3; tally_up(&tally, in[k]); }
    out[i] = kept[0][0] + kept[1][0] + tally.sum + tally.steps;
}
K(again_with_hidden_names) { I float x = in[i];
    out[i] = 1;
    if (n) { float a = x * 2, b = a * a + 1, c = b * a, d = c - b, e = d * 2, top = INFINITY;
        float x = e + 1;
        float f = x * 2, g = f * f, h = g + f, Tally = h * 2;
        out[i] = x + Tally + (top > 0); }
}
K(again_with_a_table) { I float a[2] = {1, 2}, b[2] = {3, 4}, *rows[2];
    out[i] = 1;
    float c[2] = {5, 6}, top = INFINITY, sum = 0;
    for (int k = 0; k < 8; k++) { float *both[2] = {a, c}; sum += both[k & 1][1] * in[k]; }
    rows[0] = b, rows[1] = c;
    out[i] = sum + rows[i & 1][1] + (top > 0);
}
K(again_after_a_long_search) { I float limit = INFINITY, x = 0; int rounds = 0;
    out[i] = 1;
    while (x < limit) { x += 0.5f; if (++rounds == 70000) limit = x + i; }
    out[i] = x;
}
