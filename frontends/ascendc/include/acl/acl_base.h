/* ACL's types, its error codes, and the calls that need no device. A call that fails for the
 * program's own mistake is a finding, and every failure keeps a message for aclGetRecentErrMsg. */
#ifndef CUBEVEC_ACL_ACL_BASE_H
#define CUBEVEC_ACL_ACL_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CV_ACL_ __attribute__((visibility("default")))

typedef int aclError;
typedef uint16_t aclFloat16;
typedef void *aclrtContext;
typedef void *aclrtStream;
typedef void *aclrtEvent;
typedef void *aclmdlRI;

/* Macros and not an enum, since programs write `auto error = ACL_SUCCESS` and then assign to it. */
#define ACL_SUCCESS 0
#define ACL_ERROR_NONE 0
#define ACL_RT_SUCCESS 0
#define ACL_ERROR_INVALID_PARAM 100000
#define ACL_ERROR_UNINITIALIZE 100001
#define ACL_ERROR_REPEAT_INITIALIZE 100002
#define ACL_ERROR_INVALID_FILE 100003
#define ACL_ERROR_REPEAT_FINALIZE 100037
#define ACL_ERROR_RT_PARAM_INVALID 107000
#define ACL_ERROR_RT_INVALID_DEVICEID 107001
#define ACL_ERROR_RT_CONTEXT_NULL 107002
#define ACL_ERROR_RT_STREAM_CONTEXT 107003
#define ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID 107006
#define ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL 107007
#define ACL_ERROR_RT_INVALID_HANDLE 107017
#define ACL_ERROR_RT_WAIT_TIMEOUT 107019
#define ACL_ERROR_RT_CAPTURE_DEPENDENCY 107024
#define ACL_ERROR_RT_STREAM_UNJOINED 107025
#define ACL_ERROR_RT_MODEL_CAPTURED 107026
#define ACL_ERROR_RT_STREAM_CAPTURED 107027
#define ACL_ERROR_RT_EVENT_CAPTURED 107028
#define ACL_ERROR_RT_STREAM_NOT_CAPTURED 107029
#define ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT 107030
#define ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT 107031
#define ACL_ERROR_STREAM_CAPTURE_CONFLICT 107032
#define ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED 107036
#define ACL_ERROR_RT_MODEL_RUNNING 107037
#define ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD 107038
#define ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC 107041
#define ACL_ERROR_RT_SYMBOL_NOT_FOUND 107042
#define ACL_ERROR_BAD_ALLOC 200000
#define ACL_ERROR_API_NOT_SUPPORT 200001
#define ACL_ERROR_FEATURE_UNSUPPORTED 200006
#define ACL_ERROR_RT_FEATURE_NOT_SUPPORT 207000
#define ACL_ERROR_RT_MEMORY_ALLOCATION 207001
#define ACL_ERROR_INTERNAL_ERROR 500000
#define ACL_ERROR_FAILURE 500001
#define ACL_ERROR_RT_FAILURE 500003
#define ACL_ERROR_RT_MODEL_EXECUTE 507011
#define ACL_ERROR_RT_AICORE_TIMEOUT 507014
#define ACL_ERROR_RT_AICORE_EXCEPTION 507015
#define ACL_ERROR_RT_VECTOR_CORE_TIMEOUT 507034
#define ACL_ERROR_RT_VECTOR_CORE_EXCEPTION 507035
#define ACL_ERROR_RT_STREAM_SYNC_TIMEOUT 507046
#define ACL_ERROR_RT_EVENT_SYNC_TIMEOUT 507047
#define ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED 507903

/* The configuration file sets up dumps and profiling, which a CPU does not have; it must exist. */
CV_ACL_ aclError aclInit(const char *configPath);
CV_ACL_ aclError aclFinalize(void);

/* This thread's latest failure, once; NULL if there is none. The text lasts until the next. */
CV_ACL_ const char *aclGetRecentErrMsg(void);

CV_ACL_ const char *aclrtGetSocName(void);

CV_ACL_ float aclFloat16ToFloat(aclFloat16 value);
CV_ACL_ aclFloat16 aclFloatToFloat16(float value);

/* Notes the line of the call of that name which this thread is about to make. */
CV_ACL_ void cv_acl_note_(const char *name, const char *file, int line);

#ifdef __cplusplus
}
#endif

/* A call's macro gives its findings their line. The bare name is still the function. A source that
 * declares these calls again, or has members of the same names, needs -DCUBEVEC_NO_ACL_SITES. */
#ifdef __cplusplus
extern "C++" template <class Function>
Function *cv_acl_noted_(Function *function, const char *name, const char *file, int line) {
    cv_acl_note_(name, file, line);
    return function;
}
#define CV_ACL_AT_(call) cv_acl_noted_(call, #call, __FILE__, __LINE__)
#else
#define CV_ACL_AT_(call) (cv_acl_note_(#call, __FILE__, __LINE__), call)
#endif

#ifndef CUBEVEC_NO_ACL_SITES
#define aclInit(...) CV_ACL_AT_(aclInit)(__VA_ARGS__)
#define aclFinalize(...) CV_ACL_AT_(aclFinalize)(__VA_ARGS__)
#endif
#endif
