/* One Ascend C source on its way to an object: preprocessed, rewritten, and compiled. */
#ifndef CC_COMPILE_H
#define CC_COMPILE_H

#include "cc/announce.h"
#include "cc/arguments.h"

/* One pass serves the host and both kinds of core, unless the source tells them apart at compile
 * time. */
typedef enum { PASS_HOST, PASS_CUBE, PASS_VECTOR, PASS_COUNT } CompilerPass;

typedef struct Unit {
    const Arguments *arguments;
    const char *source;
    Text stem;   /* the start of its temporary files' paths */
    Text output; /* empty for standard output */
    Text rewritten[PASS_COUNT];
    DeviceLines device_lines[PASS_COUNT];
    CompilerPass passes;
    bool host_is_apart; /* its pass has no __CCE_AICORE__ */
    bool by_clang;
} Unit;

/* Each gives an exit status. */
int unit_rewrite(Unit *unit);
int unit_compile(const Unit *unit);
void unit_free(Unit *unit);

/* To standard output if the path is empty or "-". */
int write_text(const char *path, const Text *text);

/* $CC or $CXX, with the options that every step takes. */
void add_compiler(Words *words, Language language);
/* The options that name a file of dependencies after the output, where the user has not. */
void add_dependency_options(Words *words, const Unit *unit);

#endif
