/* The state is a position and a velocity in the plane. */
#define N 4

typedef struct {
    float x[N], P[N][N];
    int misses;
} Track;

/* c = a * transpose(b) */
void times_transposed(float a[N][N], float b[N][N], float c[N][N]) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            c[i][j] = 0.0f;
            for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[j][k];
        }
}

__kernel void predict(__global Track *tracks, float dt, float process_noise, int count) {
    const int id = get_global_id(0);
    if (id >= count) return;
    Track t = tracks[id];
    float F[N][N] = {{1, 0, dt, 0}, {0, 1, 0, dt}, {0, 0, 0.95f, 0}, {0, 0, 0, 0.95f}}, FP[N][N], x[N];
    for (int i = 0; i < N; i++) {
        x[i] = 0.0f;
        for (int k = 0; k < N; k++) x[i] += F[i][k] * t.x[k];
    }
    times_transposed(F, t.P, FP);
    times_transposed(FP, F, t.P);
    for (int i = 0; i < N; i++) t.x[i] = x[i], t.P[i][i] += process_noise;
    tracks[id] = t;
}

/* Corrects each track with the nearest detection inside its gate. */
__kernel void update(__global Track *tracks, __global const float2 *detections, int first, int detection_count, float noise,
                     float gate, int count) {
    const int id = get_global_id(0);
    if (id >= count) return;
    __global Track *t = &tracks[id];
    int nearest = -1;
    for (int d = first; d < first + detection_count; d++) {
        float dx = detections[d].x - t->x[0], dy = detections[d].y - t->x[1];
        float score = dx * dx / (t->P[0][0] + noise) + dy * dy / (t->P[1][1] + noise);
        if (score < gate) gate = score, nearest = d;
    }
    if (nearest < 0) {
        t->misses++;
        return;
    }
    float z[2] = {detections[nearest].x, detections[nearest].y};
    for (int m = 0; m < 2; m++) {
        float column[N], s = t->P[m][m] + noise, innovation = z[m] - t->x[m];
        for (int i = 0; i < N; i++) column[i] = t->P[i][m];
        for (int i = 0; i < N; i++) {
            t->x[i] += column[i] * innovation / s;
            for (int j = 0; j < N; j++) t->P[i][j] -= column[i] * column[j] / s;
        }
    }
    t->misses = 0;
}
