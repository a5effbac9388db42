/* Makes code announce its accesses through pointers.
 *
 * With -fsanitize=thread a compiler puts a call before each access. In its assembly, those in
 * device functions become calls of cv_will_read and cv_will_write with their lines. The host's
 * become a test of the address's page, for api/host_access.c. So no sanitizer's library is linked.
 */
#ifndef CC_ANNOUNCE_H
#define CC_ANNOUNCE_H

#include "cc/device_globals.h"

typedef struct DeviceFile {
    Text path;
    bool is_system, is_standard; /* the second is for the libraries of C and C++ */
    VEC(bool) lines;             /* whether each is in a device function */
} DeviceFile;

typedef struct DeviceLines {
    VEC(DeviceFile) files;
    bool any, failed;
    bool declares_acl;
    size_t canary_file;
    DeviceGlobals globals;
} DeviceLines;

/* Whether this host's assembly is known. */
extern const bool can_announce;

void device_lines_find(DeviceLines *lines, const Tokens *tokens);
void device_lines_free(DeviceLines *lines);
/* Ends the source with a store that must be announced, as a test of the whole method. */
void add_canary(const DeviceLines *lines, Text *source);
/* False if the canary's store was not. */
bool announce(const DeviceLines *lines, const Text *assembly, Text *output);

#endif
