/* The files that `cubevec cc` is asked to make. A compiler or a linker that fails removes its
 * output, so the earlier file is set aside until there is a new one. If the build turns out to need
 * that file, as a header or a library, it then fails, and the file comes back. */
#ifndef CLI_PRODUCTS_H
#define CLI_PRODUCTS_H

#include "cli/arguments.h"

typedef struct Products {
    Words paths, asides;
} Products;

/* Where a source's object or assembly goes without -o. */
void add_default_product(Text *path, const char *source, Goal goal);

/* Starts from all zeros, and gives an exit status. It refuses to replace an input. */
int products_set_aside(Products *products, const Arguments *arguments);
/* Also frees them. */
void products_settle(Products *products, bool is_built);

#endif
