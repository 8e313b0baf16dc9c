#define EMPTY 0u
#define NATIONS 25
#define YEARS 7
#define GROUPS (NATIONS * YEARS)

typedef struct {
    uint key, nation;
} Slot;

int probe(global const Slot *table, uint mask, uint key) {
    for (uint at = (key * 2654435761u >> 8) & mask;; at = (at + 1) & mask) {
        uint found = table[at].key;
        if (found == key) return table[at].nation;
        if (found == EMPTY) return -1;
    }
}

kernel void reset(global uint *revenue) {
    if (get_global_id(0) < GROUPS) revenue[get_global_id(0)] = 0;
}

/* SELECT nation, year, sum(price * (100 - discount) / 100) FROM sales JOIN customers WHERE day BETWEEN ... GROUP BY 1, 2 */
kernel void revenue_by_nation(global const uint *customer, global const ushort *day, global const uint *price,
                              global const uchar *discount, uint rows, global const Slot *table, uint mask, int first_day,
                              int last_day, global uint *revenue) {
    local uint sums[GROUPS];
    for (int g = get_local_id(0); g < GROUPS; g += get_local_size(0)) sums[g] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t row = get_global_id(0); row < rows; row += get_global_size(0)) {
        int d = day[row];
        if (d < first_day || d > last_day) continue;
        int nation = probe(table, mask, customer[row]);
        if (nation >= 0) atomic_add(&sums[nation * YEARS + d / 365], price[row] * (100 - discount[row]) / 100);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int g = get_local_id(0); g < GROUPS; g += get_local_size(0))
        if (sums[g]) atomic_add(&revenue[g], sums[g]);
}
