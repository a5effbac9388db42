/* The words of a command line, as it is put together. */
#ifndef CC_WORDS_H
#define CC_WORDS_H

#include "base/text.h"
#include "base/vec.h"

/* All zeros is an empty list. When memory runs out it stops growing and sets `failed`. */
typedef struct Words {
    VEC(char *) list;
    bool failed;
    bool is_quiet; /* the program's standard error is thrown away */
} Words;

void words_add(Words *words, const char *format, ...) PRINTF_LIKE(2, 3);
/* Splits the line as a shell would. It may be NULL. */
void words_add_line(Words *words, const char *line);
void words_add_all(Words *words, const Words *more);
void words_free(Words *words);

/* The place, from 1, of the word among the choices, or 0. A choice that ends in * is a prefix. */
int word_among(const char *word, const char *choices);

/* Runs them as run_program does, and frees them. Gives 0, EXIT_USAGE, or 128 and a signal. */
int words_run(Words *words);

#endif
