/* cubevec cc: the host's C compiler, with the engine's headers and library added. They are found
 * beside the command, so an installation can be moved. */
#include "cli/cli.h"

#include "base/vec.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    VEC(char *) words;
    bool failed;
} Command;

/* NULL ends the list. */
static void add(Command *command, const char *word) {
    char **added = VEC_PUSH(&command->words);
    if (added) *added = word ? strdup(word) : NULL;
    command->failed |= !added || (word && !*added);
}

static void add_all(Command *command, const char *line) {
    Text word = {0};
    while (line && text_next_word(&line, &word)) add(command, text_string(&word));
    text_free(&word);
}

bool find_installed(Text *path, const char *relative) {
    char self[PATH_MAX] = "";
    ssize_t length = readlink("/proc/self/exe", self, sizeof self - 1);
    char *slash = length > 0 ? strrchr(self, '/') : NULL;
    text_add(path, "%.*s/%s", slash ? (int)(slash - self) : 0, self, relative);
    return access(text_string(path), R_OK) == 0;
}

static bool add_installed(Command *command, const char *relative) {
    Text path = {0};
    bool found = find_installed(&path, relative);
    if (found)
        add(command, path.chars);
    else
        complain("the installation is incomplete: %s is missing", text_string(&path));
    text_free(&path);
    return found;
}

static bool is_one_of(const char *word, const char *const *list) {
    while (*list && strcmp(word, *list) != 0) list++;
    return *list;
}

static bool build(Command *command, int count, char **words) {
    static const char *const stop_early[] = {
        "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--version", "--help", NULL};
    static const char *const other_languages[] = {".cpp", ".cc", ".cxx", ".asc", NULL};
    add_all(command, getenv("CC"));
    if (!command->words.count) add(command, "cc");
    /* Fusing multiplies and adds would make a kernel's scalar arithmetic differ between hosts. */
    add_all(command, "-DCUBEVEC_CC -ffp-contract=off -pthread " CUBEVEC_BUILD_FLAGS " -isystem");
    if (!add_installed(command, CUBEVEC_INCLUDE_FROM_BIN)) return false;
    bool links = true;
    for (int i = 0; i < count; i++) {
        const char *suffix = strrchr(words[i], '.');
        if (suffix && words[i][0] != '-' && is_one_of(suffix, other_languages)) {
            complain("%s: this version compiles C only, not C++ or Ascend C", words[i]);
            return false;
        }
        links &= !is_one_of(words[i], stop_early);
        add(command, words[i]);
    }
    if (links) {
        add_all(command, "-x none");
        if (!add_installed(command, CUBEVEC_LIB_FROM_BIN "/libcubevec.a")) return false;
        add(command, "-lm");
    }
    add(command, NULL);
    if (command->failed) complain("out of memory");
    return !command->failed;
}

int command_cc(int count, char **words) {
    if (!count)
        return complain(
            "cc takes the compiler's arguments, such as: cubevec cc -O2 kernel.c -o kernel");
    Command command = {0};
    int status = build(&command, count, words) ? run_program(command.words.items) : -1;
    for (size_t i = 0; i < command.words.count; i++) free(command.words.items[i]);
    VEC_FREE(&command.words);
    return status > 128 ? status : status ? EXIT_USAGE : 0;
}
