#define MAX_ALERTS 4
#define NO_RULE -1

typedef struct {
    uint offset;
    ushort size, port;
} Packet;

/* `next` is the rule of the longest signature that this one ends with. */
typedef struct {
    ushort low_port, high_port;
    short next, severity;
} Rule;

typedef struct {
    int count, worst;
    short rules[MAX_ALERTS];
    ushort ends[MAX_ALERTS];
} Verdict;

/* Aho-Corasick with the failure links folded in. Bytes map to a few classes, which keeps the table small. */
kernel void inspect(global const uchar *payloads, global const Packet *packets, constant uchar *byte_class,
                    global const ushort *transitions, int classes, global const short *accepted, global const Rule *rules,
                    global uint *hits, global Verdict *verdicts, int count) {
    local uchar class_of[256];
    for (int i = get_local_id(0); i < 256; i += get_local_size(0)) class_of[i] = byte_class[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    const int id = get_global_id(0);
    if (id >= count) return;

    const Packet packet = packets[id];
    global Verdict *verdict = &verdicts[id];
    int state = 0, alerts = 0, worst = 0;
    for (int i = 0; i < packet.size; i++) {
        state = transitions[state * classes + class_of[payloads[packet.offset + i]]];
        for (int r = accepted[state]; r != NO_RULE; r = rules[r].next) {
            if (packet.port < rules[r].low_port || packet.port > rules[r].high_port) continue;
            atomic_inc(&hits[r]);
            worst = max(worst, (int)rules[r].severity);
            if (alerts < MAX_ALERTS) verdict->rules[alerts] = r, verdict->ends[alerts] = i;
            alerts++;
        }
    }
    verdict->count = alerts;
    verdict->worst = worst;
}
