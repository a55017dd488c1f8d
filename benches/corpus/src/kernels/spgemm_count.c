#define SLOTS 128
#define MOST 96
#define EMPTY 0xffffffffu

HELPER bool insert(uint* table, uint column) {
    int slot = column * 107 % SLOTS;
    while (table[slot] != EMPTY) {
        if (table[slot] == column) return false;
        slot = (slot + 1) & (SLOTS - 1);
    }
    table[slot] = column;
    return true;
}

KERNEL_OF(64, 1) spgemm_count(OUT(int) counts, IN(uint) starts, IN(uint) columns, uint rows) {
    int row = global_x;
    if (row >= rows) return;
    uint table[SLOTS];
    for (int slot = 0; slot < SLOTS; slot++) table[slot] = EMPTY;
    int count = 0;
    for (int entry = starts[row], end = starts[row + 1]; entry < end; entry++) {
        int k = columns[entry];
        for (int other = starts[k], last = starts[k + 1]; other < last; other++) {
            if (insert(table, columns[other]) && ++count > MOST) {
                counts[row] = -1;
                return;
            }
        }
    }
    counts[row] = count;
}
