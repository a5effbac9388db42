/* The options of a launch. The command, CUBEVEC_OPTIONS and cv_launch_set all come through here. */
#ifndef API_OPTIONS_H
#define API_OPTIONS_H

#include "api/documents.h"
#include "machine/machine.h"

#define OPTIONS_VARIABLE "CUBEVEC_OPTIONS"

typedef enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } Colour;

typedef struct Options {
    const Chip *chip;
    bool names_chip; /* it is not just the default */
    int cores;       /* cube cores; 0 for as many as the chip has */
    int threads;     /* 0 for one for each CPU */
    Filter filter;
    bool keep_going, pauses;
    bool print, shows_progress; /* set together, but a device launch prints later by itself */
    int limit_seconds;          /* 0 for none */
    int shown;                  /* findings in a text */
    Colour colour;
    uint8_t fill;
    SyncPolicy policy;
    const Compute *compute;
    bool profiles, skips_arithmetic;
    bool keeps_profile;          /* for the caller to print */
    char *paths[DOCUMENT_COUNT]; /* NULL for those that are not wanted */
} Options;

static inline bool options_show_profile(const Options *options) {
    return options->profiles || options->skips_arithmetic;
}

/* The defaults, then the options in `preset`, those of a `cubevec run` above this process, and
 * CUBEVEC_OPTIONS. Free the options whatever this gives. */
bool options_init(Options *options, const char *preset, Fault *fault);
void options_free(Options *options);

bool options_set(Options *options, const char *name, const char *value, Fault *fault);

/* Takes --name, --name=value and --name value from the front of the words, up to a word that is
 * "--" or has no dash. Gives how many it took, or -1. */
int options_parse(Options *options, int count, char *const *words, Fault *fault);

void options_help(Text *text);

#endif
