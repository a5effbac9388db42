/* The latest small stores to GM, which polling.c lets a read see or not. */
#ifndef MACHINE_BOARD_H
#define MACHINE_BOARD_H

#include "machine/internal.h"
#include "machine/outbox.h"

/* The way onto it. */
Outboxes *board_outboxes(Core *core);
/* False if there is nothing that a read of these bytes of a tensor could fail to know. */
bool board_may_hold(const Core *core, int32_t buffer, int64_t start, int64_t bytes);

typedef struct BoardRead {
    cv_site site;
    cv_pipe pipe;
    uint64_t step;
    const uint8_t *address;
    int64_t bytes;
    bool polls;
} BoardRead;

/* In the core's `seen`, puts back what was there before the stores that the read may not see yet,
 * and gives whether there were any. A poll learns what the pipes of the others knew. */
bool board_read(Core *core, BoardRead read);
void board_free(Board *board);

/* With the machine's lock, which it takes. */
void note_site(Core *core, Sites *sites, cv_site site);

#endif
