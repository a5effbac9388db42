/* One launch from Python, of a kernel that is traced or of one that was compiled. This is all that
 * the Python module calls. It is not installed, since the two are always built together. */
#ifndef API_SESSION_H
#define API_SESSION_H

#include "easyasc/tracer.h"

#include <cubevec/device.h>

/* A call that gives false or NULL has been refused, and the session's report says why. From then
 * on, or once it has run, the session is spent and can only give that report. */
typedef struct Session Session;

/* `preset` is a line of options that the environment can override. NULL if there is no memory. */
CV_API Session *cv_session_new_(const char *kernel_name, const char *preset);
CV_API void cv_session_free_(Session *session);
CV_API bool cv_session_set_(Session *session, const char *name, const char *value);
/* From another thread. The reason completes "the launch was ...". */
CV_API void cv_session_cancel_(Session *session, const char *reason);
/* Also from another thread. NULL, unless the launch cannot end; then the findings that it has not
 * printed. */
CV_API const char *cv_session_stuck_(const Session *session);

/* Its texts last until the next call. */
typedef struct SessionReport {
    const char *json, *findings_text, *profile_text;
    const char *kernel_output; /* of sim_print */
    bool is_printed, keeps_going, pauses;
} SessionReport;

/* False if there is no memory. */
CV_API bool cv_session_report_(Session *session, SessionReport *report);

/* The findings of the process's launches by <<<>>> that have had an error since the last call. They
 * last until the next. */
CV_API const char *cv_take_device_errors_(void);

/* Its cube cores, or 0 if there is no such chip. */
CV_API int cv_chip_cores_(const char *chip);
/* Of this chip, or of another of its design that the options name. */
CV_API int64_t cv_cube_cores_(const char *chip);

/* ---- A traced kernel: begin, call, finish, and then run it or write it as Ascend C ---- */

CV_API bool cv_session_begin_(Session *session, bool vector_only, bool for_source);
CV_API bool cv_session_call_(Session *session, const char *name, cv_site site,
                             const Argument *arguments, int count, Argument *result);
CV_API bool cv_session_finish_(Session *session);
/* Its tensors, with the workspaces among them; NULL past the last. */
CV_API const ProgramTensor *cv_session_tensor_(const Session *session, size_t index);
CV_API const char *cv_session_source_(Session *session, const TracedNames *source);

/* One for each tensor that is not a workspace. */
typedef struct TracedTensor {
    void *data;
    bool is_returned;
} TracedTensor;

/* Under `cubevec run`, a profile that only the script has asked for is the script's to print,
 * unless it says `shows_profile`. */
CV_API void cv_session_run_traced_(Session *session, const TracedTensor *tensors, size_t count,
                                   bool shows_profile);

/* ---- A compiled kernel, over the caller's memory ---- */

/* Bytes that the kernel may reach. They may overlap others. */
typedef struct LentMemory {
    const char *name; /* "" if the kernel gets only its address */
    uint8_t *start;
    int64_t bytes;
    bool is_written;
} LentMemory;

/* The outputs and workspaces that the caller makes for one call, which may run several kernels. */
typedef struct FreshTensors FreshTensors;

/* NULL and false mean that there is no memory. */
CV_API FreshTensors *cv_fresh_new_(void);
CV_API void cv_fresh_free_(FreshTensors *fresh);
CV_API bool cv_fresh_add_(FreshTensors *fresh, const char *name, void *start, int64_t bytes,
                          bool is_result);

/* Each argument is the low bytes of its word. The memories are sorted in place. */
CV_API void cv_session_run_compiled_(Session *session, const cv_entry_ *entry, int64_t blocks,
                                     const uint64_t *arguments, size_t argument_count,
                                     LentMemory *memories, size_t memory_count,
                                     FreshTensors *fresh);
/* In place of a launch, when the call returns its results. Gives whether there is a finding. */
CV_API bool cv_session_return_(Session *session, const char *chip, FreshTensors *fresh);

#endif
