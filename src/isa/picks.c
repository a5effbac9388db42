#include "isa/picks.h"

/* Runs that touch are declared as one. */
static bool touch_each(Executor *executor, const Operand *operand, AccessKind kind,
                       const Picks *picks) {
    int shift = __builtin_ctzll((uint64_t)picks->run_bytes);
    int64_t places = ((picks->highest - picks->lowest) >> shift) + 1;
    uint8_t *used = memset(executor->scratch, 0, (size_t)places + 1);
    for (int64_t i = 0; i < picks->count; i++)
        used[(pick_at(picks, i) - picks->lowest) >> shift] = 1;
    for (int64_t at = 0, end; at < places; at = end + 1) {
        at = (uint8_t *)memchr(used + at, 1, (size_t)(places - at)) - used;
        for (end = at; used[end];) end++;
        if (!touch_run(executor, operand, kind, picks->base_bytes + picks->lowest + (at << shift),
                       (end - at) << shift))
            return false;
    }
    return true;
}

bool touch_picks(Executor *executor, const Operand *operand, AccessKind kind, const Picks *picks) {
    return touch_each(executor, operand, kind, picks);
}
