/* The command's own messages. */
#include "cc/host.h"

#include <stdio.h>

int complain(const char *format, ...) {
    Text raw = {0};
    Text shown = {0};
    va_list args;
    va_start(args, format);
    text_add_v(&raw, format, args);
    va_end(args);
    text_add_printable(&shown, text_string(&raw));
    fprintf(stderr, "cubevec: %s\n", shown.length ? shown.chars : "out of memory");
    text_free(&raw);
    text_free(&shown);
    return EXIT_USAGE;
}
