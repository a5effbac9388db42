/* Makes code announce its accesses through pointers.
 *
 * With -fsanitize=thread a compiler puts a call before each access. In its assembly, those in
 * device functions become calls of cv_will_read and cv_will_write with their lines. The host's
 * become a test of the address's page, for api/host_access.c. So no sanitizer's library is linked.
 */
#ifndef CC_ANNOUNCE_H
#define CC_ANNOUNCE_H

#include "cc/device_lines.h"

/* Whether this host's assembly is known. */
extern const bool can_announce;

/* False if the canary's store was not announced. */
bool announce(const DeviceLines *lines, const Text *assembly, Text *output);

#endif
