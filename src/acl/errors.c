/* How a call fails. */
#include "acl/internal.h"

#include <stdio.h>

enum { MESSAGE_BYTES = 1024 };
static _Thread_local char recent[MESSAGE_BYTES];
static _Thread_local bool unread;

aclError acl_answer(aclError code, const char *message) {
    if (!code) return code;
    snprintf(recent, sizeof recent, "%s: %s", acl_call().name, message);
    unread = true;
    return code;
}

const char *aclGetRecentErrMsg(void) {
    const char *text = unread ? recent : NULL;
    unread = false;
    return text;
}

static aclError blame(cv_blame_ kind, aclError code, const char *hint, const char *message) {
    Text text = {0};
    text_add(&text, "%s", acl_call().name);
    if (code) text_add(&text, " fails with error %d", code);
    text_add(&text, ": %s", message);
    cv_blame_call_(acl_call(), kind, (cv_reason_){text_string(&text), hint});
    text_free(&text);
    return acl_answer(code, message);
}

#define FORMAT_MESSAGE(message, format)                                                            \
    char message[MESSAGE_BYTES / 2];                                                               \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    vsnprintf(message, sizeof(message), format, args);                                             \
    va_end(args)

aclError acl_fail(aclError code, const char *hint, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    return blame(CV_WRONG_CALL_, code, hint, message);
}

aclError acl_warn(aclError code, const char *hint, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    return blame(CV_DOUBTFUL_CALL_, code, hint, message);
}

aclError acl_tell(aclError code, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    fflush(stdout);
    fprintf(stderr, "cubevec: %s: %s (error %d)\n", acl_call().name, message, code);
    return acl_answer(code, message);
}

aclError acl_unsupported(const char *hint, const char *message) {
    return blame(CV_UNSUPPORTED_CALL_, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, hint, message);
}

aclError acl_null(const char *name) {
    return acl_fail(ACL_ERROR_INVALID_PARAM,
                    "give it an address; if that comes from an allocation, check that it succeeded",
                    "%s is a null pointer", name);
}

aclError acl_no_memory(void) { return acl_tell(ACL_ERROR_BAD_ALLOC, "out of memory"); }

static aclError code_of(cv_refusal_ refusal) {
    switch (refusal) {
    case CV_GRANTED_: return ACL_SUCCESS;
    case CV_OUT_OF_MEMORY_: return ACL_ERROR_BAD_ALLOC;
    case CV_STREAM_CAPTURED_: return ACL_ERROR_RT_STREAM_CAPTURED;
    case CV_EVENT_CAPTURED_: return ACL_ERROR_RT_EVENT_CAPTURED;
    case CV_GRAPH_CAPTURED_: return ACL_ERROR_RT_MODEL_CAPTURED;
    case CV_NOT_CAPTURED_: return ACL_ERROR_RT_STREAM_NOT_CAPTURED;
    case CV_DEFAULT_STREAM_: return ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT;
    case CV_BLOCKS_CAPTURE_: return ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT;
    case CV_PAGEABLE_BLOCKS_CAPTURE_: return ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC;
    case CV_NOT_PINNED_: return ACL_ERROR_RT_PARAM_INVALID;
    case CV_OUTSIDE_EVENT_: return ACL_ERROR_RT_CAPTURE_DEPENDENCY;
    case CV_OTHER_CAPTURE_: return ACL_ERROR_STREAM_CAPTURE_CONFLICT;
    case CV_OTHER_STREAM_: return ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED;
    case CV_OTHER_THREAD_: return ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD;
    case CV_UNJOINED_: return ACL_ERROR_RT_STREAM_UNJOINED;
    case CV_INVALIDATED_: return ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED;
    case CV_GRAPH_LACKS_MEMORY_: return ACL_ERROR_RT_MODEL_EXECUTE;
    case CV_REFUSALS_: break;
    }
    return ACL_ERROR_INTERNAL_ERROR;
}

aclError acl_refused(cv_refusal_ refusal) {
    cv_reason_ reason = cv_refusal_reason_(refusal);
    if (refusal == CV_OUT_OF_MEMORY_) return acl_no_memory();
    if (!refusal || refusal == CV_GRAPH_LACKS_MEMORY_) /* which the engine has reported */
        return acl_answer(code_of(refusal), reason.message);
    return blame(CV_WRONG_CALL_, code_of(refusal), reason.hint, reason.message);
}
