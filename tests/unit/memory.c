/* A memory that is used again holds only its fill, and shares no byte with another. */
#include "unit.h"

#include "state/memory.h"

#include <string.h>

enum { HELD = 12 };

static bool holds_only(const Memory *memory, uint8_t byte) {
    return memory->bytes[0] == byte &&
           memcmp(memory->bytes, memory->bytes + 1, (size_t)memory->capacity_bytes - 1) == 0;
}

int main(void) {
    static const int64_t sizes[] = {100, 4096, 70000, 1 << 20, 5 << 20};
    static const uint8_t fills[] = {0, FILL_JUNK, 0xFF};
    Memory held[HELD] = {0};
    for (int round = 0; round < 400; round++) {
        int index = (int)between(0, HELD - 1);
        Memory *memory = &held[index];
        uint8_t mark = (uint8_t)(index + 1), fill = fills[between(0, 2)];
        if (memory->bytes) {
            CHECK(holds_only(memory, mark), "round %d", round);
            memory_free(memory);
            continue;
        }
        bool is_on_chip = memory->is_on_chip = index % 3 == 0;
        int64_t bytes = sizes[between(0, round % 8 ? 2 : 4)];
        CHECK(memory_refresh(memory, bytes, fill), "round %d", round);
        CHECK(memory->capacity_bytes == bytes && memory->is_on_chip == is_on_chip &&
                  holds_only(memory, fill),
              "round %d", round);
        memset(memory->bytes, mark, (size_t)bytes);
        if (is_on_chip) memory->stale_bytes = bytes; /* which nothing counts for a workspace */
    }
    for (int i = 0; i < HELD; i++) memory_free(&held[i]);
    return 0;
}
