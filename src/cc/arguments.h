/* The arguments of `cubevec cc`, sorted by the step of compilation that needs them. */
#ifndef CC_ARGUMENTS_H
#define CC_ARGUMENTS_H

#include "cc/words.h"
#include "chip/chip.h"

/* Where to stop, the earliest first. */
typedef enum {
    GOAL_DEPENDENCIES,
    GOAL_TEXT,
    GOAL_SYNTAX,
    GOAL_ASSEMBLY,
    GOAL_OBJECT,
    GOAL_PROGRAM
} Goal;

typedef enum { LANGUAGE_BY_NAME, LANGUAGE_C, LANGUAGE_ASCENDC } Language;

typedef struct Source {
    Language language;
    size_t link_index; /* its name is that word of `link`, where its object takes its place */
} Source;

typedef struct Arguments {
    Words given;  /* with files of arguments opened */
    Words inputs; /* the files that they name, to be read */
    Words common, preprocess, dependencies, link;
    VEC(Source) sources;
    const char *output, *dependency_file, *standard;
    Goal goal;
    bool is_ascendc; /* and not C alone */
    bool names_dependency_target;
    bool makes_library;
    const Chip *chip;
    const Architecture *architecture;
    bool no_auto_sync;
    bool is_cached, no_pointer_checks, has_launchers;
    const char *launcher_folder; /* for their headers, or NULL */
} Arguments;

/* Starts from all zeros. Gives an exit status, after a complaint if it is not 0. */
int arguments_read(Arguments *arguments, int count, char **words);
void arguments_free(Arguments *arguments);

static inline const char *source_path(const Arguments *arguments, size_t index) {
    return arguments->link.list.items[arguments->sources.items[index].link_index];
}

Language language_of(const char *path);

#endif
