/* Drops the scattered accesses that later tasks of the same stream make again.
 *
 * As in a backlog's index, an access replaces one of the same kind and bytes that a launch from the
 * same line made: whatever races with the older races with it too, and the newer is reported.
 */
#ifndef DEVICE_COVERS_H
#define DEVICE_COVERS_H

#include "check/access_log.h"

/* What the later tasks touched. All zeros is nothing. */
typedef VEC(struct Cover) Covers;

/* `site` is the launch's. Without memory, fewer are dropped later. */
void covers_add(Covers *covers, cv_site site, const AccessLog *log);
void covers_drop_from(const Covers *covers, cv_site site, AccessLog *log);
void covers_free(Covers *covers);

#endif
