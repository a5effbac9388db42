#include "cc/words.h"

#include "cc/host.h"

#include <string.h>

void words_add(Words *words, const char *format, ...) {
    Text word = {0};
    va_list args;
    va_start(args, format);
    text_add_v(&word, format, args);
    va_end(args);
    char **added = word.failed || !word.chars ? NULL : VEC_PUSH(&words->list);
    words->failed |= !added;
    if (added)
        *added = word.chars;
    else
        text_free(&word);
}

void words_add_line(Words *words, const char *line) {
    Text word = {0};
    while (line && text_next_word(&line, &word)) words_add(words, "%s", text_string(&word));
    words->failed |= word.failed;
    text_free(&word);
}

void words_add_all(Words *words, const Words *more) {
    for (size_t i = 0; i < more->list.count; i++) words_add(words, "%s", more->list.items[i]);
    words->failed |= more->failed;
}

void words_free(Words *words) {
    for (size_t i = 0; words->list.items && i < words->list.count; i++) free(words->list.items[i]);
    VEC_FREE(&words->list);
}

int word_among(const char *word, const char *choices) {
    for (int place = 1; *choices; place++) {
        size_t length = strcspn(choices, " ");
        bool is_prefix = choices[length - 1] == '*';
        if (!strncmp(word, choices, length - is_prefix) && (is_prefix || !word[length]))
            return place;
        choices += length + (choices[length] == ' ');
    }
    return 0;
}

int words_run(Words *words) {
    char **end = words->failed ? NULL : VEC_PUSH(&words->list);
    if (end) *end = NULL;
    int status = end ? run_program(words->list.items, words->is_quiet) : complain("out of memory");
    words_free(words);
    return status > 128 ? status : status ? EXIT_USAGE : 0;
}
