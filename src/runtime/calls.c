/* What the files behind calls.h share. */
#include "runtime/calls.h"

void call_refuse(Core *core, cv_site site, Code code, const char *format, ...) {
    Fault *fault = core_fault(core);
    fault_set(fault, code, "%s", "");
    va_list args;
    va_start(args, format);
    text_add_v(&fault->message, format, args);
    va_end(args);
    core_stop(core, site);
}
