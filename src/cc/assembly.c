#include "cc/assembly.h"

#include "cc/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SYMBOL_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

bool call_returns(const Call *call) {
    return !strncmp(call->word, "call", 4) || !strncmp(call->word, "bl", 2);
}

Call read_call(const char *line, const char *word, const char *end) {
    Call call = {line, word, end, memmem(line, (size_t)(end - line), HOOK, strlen(HOOK)), NULL};
    size_t length = strcspn(word, " \t\n");
    bool jumps = !strncmp(word, "jmp", 3) || (*word == 'b' && length == 1);
    if (call.name && memchr(line, '"', (size_t)(call.name - line))) call.name = NULL;
    if (!call.name && (jumps || call_returns(&call))) {
        call.name = word + length + strspn(word + length, " \t*");
        if (!strncmp(call.name, "[QWORD PTR ", 11)) call.name += 11;
    }
    if (call.name) call.after_name = call.name + strspn(call.name, SYMBOL_LETTERS);
    return call;
}

/* Those that a compiler computes an address with. */
#define ADDRESS_INSTRUCTIONS                                                                       \
    "mov* lea* add* sub* imul* and* or* xor* sal* sh* sar* clt* cdq* " /* x86-64 */                \
    "ld* adr* ls* asr sxt* uxt* sbf* ubf* mul madd smadd* umadd*"

static bool only_computes(const char *word, bool is_intel) {
    char name[16];
    size_t length = strcspn(word, " \t\n");
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    if (!word_among(name, ADDRESS_INSTRUCTIONS)) return false;
#if defined(__x86_64__)
    const char *first = word + length, *end = word + strcspn(word, "#\n");
    const char *comma = memchr(first, ',', (size_t)(end - first));
    if (!comma) return *word == 'c'; /* a string's move has no operands either */
    if (is_intel)
        return !memchr(first, ']', (size_t)(comma - first)) ||
               memmem(first, (size_t)(comma - first), "[rsp", 4);
    while (isspace((unsigned char)end[-1])) end--;
    return end[-1] != ')' || !strncmp(end - 6, "(%rsp)", 6);
#else
    return (void)is_intel, true;
#endif
}

/* Only the compiler's numbered labels are jumped to; the rest are for debuggers. */
static bool is_branch_target(const char *line) {
    return !strncmp(line, ".L", 2) && line[2] >= '0' && line[2] <= '9';
}

Call call_before_any_store(const char *line, bool is_intel) {
    for (const char *end; (end = strchr(line, '\n')) && !is_branch_target(line); line = end + 1) {
        const char *word = line + strspn(line, " \t");
        if (strchr(".#/\n", *word) || only_computes(word, is_intel)) continue;
        return read_call(line, word, end + 1);
    }
    return (Call){0};
}
