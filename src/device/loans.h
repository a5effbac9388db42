/* The pinned bytes that queued copies have borrowed from the host.
 *
 * Most host code does not announce its accesses. So the bytes are hashed when they are lent, and a
 * change is reported when they come back. And a copy's result is held back until then, so that a
 * program which does not wait sees the old bytes, as it may on a card. courier.h ends
 * a wait that would otherwise be endless.
 */
#ifndef DEVICE_LOANS_H
#define DEVICE_LOANS_H

#include "device/task.h"

#include <sys/queue.h>

/* Those of one stream, oldest first. */
typedef TAILQ_HEAD(Loans, Loan) Loans;

/* For the task with that number, which has recalled the bytes and reads them. False if there is no
 * memory. */
bool loans_lend_source(const HostCall *call, Loans *loans, uint32_t number, const Footprint *bytes);
/* For one that writes them. Gives where to put them meanwhile, one run after another, or NULL. */
uint8_t *loans_lend_target(const HostCall *call, Loans *loans, uint32_t number,
                           const Footprint *bytes);

/* The host has waited for the tasks up to that number. */
void loans_return(const HostCall *call, Loans *loans, uint32_t number);
/* For each round of the courier: gives the host the results that are some seconds old. True if
 * others are still held back. */
bool loans_age(Loans *loans);
/* Gives it those in these bytes now, so that a digest of them does not depend on the courier. */
void loans_store_results(const Footprint *bytes);
/* Before an access that has been seen: ends the loans that it conflicts with. */
void loans_recall(const HostCall *call, const Footprint *bytes, bool is_write);

#endif
