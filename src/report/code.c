#include "report/code.h"

#include <string.h>

#define ROW(constant, name, reported) {name, reported},
static const struct {
    const char *name;
    bool reported;
} codes[] = {FINDING_CODES(ROW)};

const char *code_name(Code code) { return codes[code].name; }
bool code_is_reported(Code code) { return codes[code].reported; }

Code code_named(const char *name, size_t length) {
    Code code = 0;
    while (code < CODE_COUNT &&
           (strlen(codes[code].name) != length || strncmp(codes[code].name, name, length) != 0))
        code++;
    return code;
}

void codes_describe(Text *text) {
    for (Code code = 0; code < CODE_COUNT; code++)
        if (codes[code].reported) text_add(text, "%s%s", code ? ", " : "", codes[code].name);
}
