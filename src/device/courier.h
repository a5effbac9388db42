/* A thread that brings held-back results to a host that does not wait for them. Without it, a loop
 * that polls pinned memory where no check sees it would never end. */
#ifndef DEVICE_COURIER_H
#define DEVICE_COURIER_H

#include <stdbool.h>

/* Starts it, if need be. It ends when no result is held. False if no thread can be made. */
bool courier_call(void);

#endif
