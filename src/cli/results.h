/* The files that --json, --trace and --html name. None is touched until the run has ended with a
 * new result, and none that the program itself has used. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "api/options.h"

#include <sys/stat.h>

typedef struct ResultFile {
    const char *given; /* NULL if it is not wanted */
    Text path;         /* whole, since the program may change folder */
    bool is_outer;     /* a run around this one writes it */
    struct stat before;
    int watch; /* for reads of what the file held, or -1 */
} ResultFile;

typedef struct Results {
    ResultFile files[DOCUMENT_COUNT];
} Results;

/* Starts from all zeros, and refuses now what would fail later. `words` are the program and its
 * arguments. These two give an exit status. */
int results_prepare(Results *results, const Options *options, char *const *words, size_t count);
/* The text is empty if no launch has added to it. Unless it `is_new`, it replaces nothing. */
int results_write(const Results *results, Document document, const Text *text, bool is_new);
void results_free(Results *results);

#endif
