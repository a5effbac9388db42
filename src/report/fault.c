#include "report/fault.h"

bool fault_set(Fault *fault, Code code, const char *format, ...) {
    fault->code = code;
    text_clear(&fault->message);
    text_clear(&fault->hint);
    va_list args;
    va_start(args, format);
    text_add_v(&fault->message, format, args);
    va_end(args);
    return false;
}

bool fault_hint(Fault *fault, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_add_v(&fault->hint, format, args);
    va_end(args);
    return false;
}

bool fault_no_memory(Fault *fault) {
    fault->code = CODE_LIMIT;
    text_clear(&fault->message);
    fault->message.failed = true;
    return false;
}

bool fault_is_no_memory(const Fault *fault) { return fault->message.failed; }

void fault_free(Fault *fault) {
    text_free(&fault->message);
    text_free(&fault->hint);
}
