/* Which lines of a source are device code, for announce.c to tell its accesses from the host's. */
#ifndef CC_DEVICE_LINES_H
#define CC_DEVICE_LINES_H

#include "cc/device_globals.h"

enum { MOST_LINES = 1 << 22, CANARY_LINE = MOST_LINES + 1 };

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

void device_lines_find(DeviceLines *lines, const Tokens *tokens);
void device_lines_free(DeviceLines *lines);
/* Ends the source with a store that must be announced, as a test of the whole method. */
void add_canary(const DeviceLines *lines, Text *source);
/* As a string that both the compiler and the assembler read. */
void add_quoted(Text *text, const char *string);

#endif
