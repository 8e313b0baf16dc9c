/* For each_kernel.c. A comment has the finding of its line. */
#define K(name) kernel void name(global float *in, global float *out, global int *ints, int n)
#define I int i = get_global_id(0);
typedef struct { float x; float3 v; int tag; } Body;

K(root) { I float left = in[i], v = sqrt(left); out[i] = v * 2; } // => first-nan | launch 1 of `root` | stores it in out[0] | left is -2, in work-item 0 | 2 of 16 work-items
K(ratio) { I out[i] = 1 + in[i] / (float)ints[i]; } // => first-nan | in[i] is 0 and (float)ints[i] is 0 | work-item 2 | divides by zero
K(logarithm) { I out[i] = log(fabs(in[i])); } // => first-infinity | fabs(in[i]) is 0 | out[2]
K(softmax) { I
    float e = exp(in[i] * 10); // => first-nan | makes an infinity that becomes a NaN | is 90 | line 11
    out[i] = e / (e + 1);
}
float inverse(float x) {
    return native_rsqrt(x); // => first-nan | (in `inverse`) | x is -2
}
K(helper) { I float sum = 0; for (int k = 0; k < 3; k++) sum += inverse(in[i] + 7 * k * (i > 1) + (i == 2)); out[i] = sum; }
K(lanes) { I float4 v = (float4)(0.5f, 0, in[i], 1); vstore4(acos(v), i, out); } // => first-nan | v is -2 in lane 2 | out[0]
K(dropped_first) { I
    float unused = sqrt(-1 - fabs(in[i]));
    float bad = pow(in[i], 0.5f); // => first-nan | negative base
    float other = log(-1 - fabs(in[i]));
    out[i] = isnan(unused + other) ? bad : 0;
}
K(array) { I float kept[4];
    for (int k = 0; k < 4; k++) kept[k] = sqrt(in[i] + k); // => first-nan | in[i] + k is -2
    out[i] = kept[i & 3];
}
void move(Body *body, float by) {
    body->v.y = asin(by); // => first-nan | by is -2 | out[0]
}
K(structs) { I Body body = {0}; move(&body, in[i]); if (i < 2) ((global Body *)out)[i] = body; }
K(through_local) { I local float tile[8];
    tile[i % 8] = sqrt(12 - in[i]); // => first-nan | work-item 15 | out[1]
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i % 8 == 0) { float sum = 0; for (int k = 0; k < 8; k++) sum += tile[k]; out[i / 8] = sum; }
}
K(grows) { I float x = in[i]; for (int k = 0; k < 6; k++) x = x * x; out[i] = x; } // => first-infinity | work-item 6 | x is 1.8446744e19
K(accumulates) { I out[i] = 3e38f; out[i] += 2e37f * in[i]; } // => first-infinity | too large
K(narrowed) { I double wide = 1e38 * in[i]; out[i] = wide; } // => first-infinity | wide is 4
K(doubles) { I ((global double *)out)[i] = sqrt((double)in[i]); } // => first-nan | is -2
K(halves) { I vstore_half(in[i] * 1e4f, i, (global half *)out); } // => first-infinity | 70000 | 65504
K(meant_minus_meant) { I float top = -INFINITY; out[i] = (i ? in[i] : -INFINITY) - (i ? 0 : top); } // => first-nan | -infinity
K(to_int) { I ints[i] = (int)(9 / in[i]); } // => first-infinity | converts it to int
K(uploaded) { I out[i] = in[i + 32] * 2; } // => first-nan | arrives in in[40] | this call put it into `in`
K(never_converges) { I float x = in[i], error = 1;
    while (!(error < 1e-3f) && n-- > -1000000) { x = sqrt(x); error = fabs(x - 1) * (i != 2); } // => first-nan | keeps a loop from ever ending
    ints[i] = 1;
}

K(divides) { I ints[i] = n / ints[i]; } // => division-by-zero | ints[i] is 0, in work-item 2
K(remainder_of) { I uint r = 7; r %= (uint)ints[i]; ints[i] = r; } // => division-by-zero | work-item 2
K(divides_lanes) { I vstore2((int2)n / (int2)(1, ints[i]), i, ints + 32); } // => division-by-zero | lane 1
K(least_quotient) { I ints[i] = (INT_MIN + (i != 1)) / (ints[i] | 1); } // => signed-overflow | 2147483648
K(product) { I ints[i] = n * n * n * i; } // => signed-overflow | 3000000000 | work-item 3
K(sum) { I int total = INT_MAX - 5; total += i; ints[i] = total; } // => signed-overflow | total is 2147483642 and i is 6
K(counts) { I short count = 32760; for (int k = 0; k < i; k++) count++; ints[i] = count; } // => signed-overflow | a short
K(negates) { I int least = INT_MIN + i; ints[i] = -least; } // => signed-overflow | least is -2147483648
K(longs) { I long big = (long)n << 50; ints[i] = big * i >> 32; } // => signed-overflow | a long | work-item 9
K(vectors) { I int4 v = (int4)(1, 2, n << 20, 4) * i; ints[i] = v.z; } // => signed-overflow | lane 2
K(large) { I ints[i] = in[i] * 1e9f; } // => conversion-range | converts 3000000000 to int
K(negative) { I ints[i] = convert_uchar4_rtn((float4)(1, in[i] / 8, 2, 3)).y; } // => conversion-range | -0.25 to uchar | convert_uchar4_sat
K(meant_to_int) { I float best = INFINITY; if (i) best = 1; ints[i] = best; } // => conversion-range | infinity to int
K(shortened) { I short s = n * i * 3; ints[i] = s; } // => conversion-range | 33000 to short
K(factors) { I ints[i] = mad24(i * n * n, 2, 1); } // => operand-range | mad24 | 9000000
K(limits) { I out[i] = clamp(1.0f, in[i], 10.0f); } // => operand-range | in[i] is 11

void pull(Body *body, float apart) { body->x += rsqrt(apart) - 1 / (apart * apart); } // => first-nan | (in `pull`) | apart is -2
K(skimmed_loop) { I Body body = {0}; out[i] = 0; for (int k = 0; k < 4; k++) pull(&body, in[i] + (i == 2) + 9 * k); out[i] = body.x; }
K(skimmed_run) { I float a = in[i] * 2, b = a + 1, c = b * b, d = log(c - 2), e = d * 2, f = e + a; out[i] = f; } // => first-nan | c - 2 is -1
K(skimmed_overflow) { I int sum = 0; float x = 0; for (int k = 0; k < 8; k++) { sum += n * n * 500; x += in[k]; } out[i] = x; ints[i] = sum; } // => signed-overflow | sum is 2000000000
float scaled(float x) { float root = sqrt(x); return root * 3; } // => first-nan | (in `scaled`) | x is -2
K(skimmed_value) { I out[i] = 1 + scaled(in[i]); }
