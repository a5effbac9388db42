/* Reads single instructions in a compiler's assembly, for x86-64 in both syntaxes and AArch64. */
#ifndef CC_ASSEMBLY_H
#define CC_ASSEMBLY_H

#include <stdbool.h>

/* What the thread sanitizer's calls begin with. */
#define HOOK "__tsan_"

typedef struct Call {
    const char *start, *word, *end; /* of the line, its first word, and the next line */
    const char *name, *after_name;  /* the symbol that it calls */
} Call;

/* With no name unless the instruction names a hook, or calls or jumps to a symbol. */
Call read_call(const char *line, const char *word, const char *end);
bool call_returns(const Call *call);

/* The call that is reached from this line with no branch, and no store but to the stack. Otherwise
 * it has no name. */
Call call_before_any_store(const char *line, bool is_intel);

#endif
