#define SECTIONS 4

/* The phase and its increment have 12 bits of fraction. */
typedef struct {
    uint start, length, phase, increment;
    float left, right;
} Voice;

typedef struct {
    float b0, b1, b2, a1, a2, z1, z2;
} Biquad;

kernel void resample(global const short *bank, global const Voice *voices, global float *tracks, int voice_count) {
    int v = get_global_id(0), t = get_global_id(1);
    global const Voice *voice = voices + v;
    uint position = voice->phase + t * voice->increment;
    float f = (position & 4095) / 4096.0f, p[4];
    for (int k = 0; k < 4; k++) p[k] = bank[voice->start + ((position >> 12) + k) % voice->length] / 32768.0f;
    float cubic = 3 * (p[1] - p[2]) + p[3] - p[0], square = 2 * p[0] - 5 * p[1] + 4 * p[2] - p[3];
    tracks[t * voice_count + v] = p[1] + 0.5f * f * (p[2] - p[0] + f * (square + f * cubic));
}

float tick(Biquad *s, float x) {
    float y = s->b0 * x + s->z1;
    s->z1 = s->b1 * x - s->a1 * y + s->z2;
    s->z2 = s->b2 * x - s->a2 * y;
    return y;
}

kernel void equalize(global float *tracks, global Biquad *filters, global Voice *voices, int voice_count, int frames) {
    int v = get_global_id(0);
    Biquad chain[SECTIONS];
    for (int s = 0; s < SECTIONS; s++) chain[s] = filters[v * SECTIONS + s];
    for (int t = 0; t < frames; t++) {
        float x = tracks[t * voice_count + v];
        for (int s = 0; s < SECTIONS; s++) x = tick(&chain[s], x);
        tracks[t * voice_count + v] = x;
    }
    for (int s = 0; s < SECTIONS; s++) filters[v * SECTIONS + s] = chain[s];
    voices[v].phase = (voices[v].phase + frames * voices[v].increment) % (voices[v].length << 12);
}

kernel void mix_down(global const float *tracks, global const Voice *voices, global short *pcm, int voice_count, float gain) {
    int t = get_global_id(0);
    float left = 0, right = 0;
    for (int v = 0; v < voice_count; v++) {
        left += tracks[t * voice_count + v] * voices[v].left;
        right += tracks[t * voice_count + v] * voices[v].right;
    }
    pcm[2 * t] = (short)(32767 * clamp(gain * left, -1.0f, 1.0f));
    pcm[2 * t + 1] = (short)(32767 * clamp(gain * right, -1.0f, 1.0f));
}
