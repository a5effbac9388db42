/* The files that `cubevec cc` is asked to make. A compiler or a linker that fails removes its
 * output, and one will write over a header that it includes, so each earlier file is held in memory
 * until there is a good new one. */
#ifndef CC_PRODUCTS_H
#define CC_PRODUCTS_H

#include "cc/arguments.h"

#include <sys/stat.h>

typedef struct EarlierProduct {
    Text path, bytes;
    struct stat status;
    int watch; /* for reads of it, or -1 */
} EarlierProduct;

typedef VEC(EarlierProduct) Products;

/* Where a source's object or assembly goes without -o. */
void add_default_product(Text *path, const char *source, Goal goal);

/* Starts from all zeros, and gives an exit status. It refuses to replace an input. */
int products_hold(Products *products, const Arguments *arguments);
/* Frees them. Takes the build's exit status, and gives the command's. */
int products_settle(Products *products, int status);

#endif
