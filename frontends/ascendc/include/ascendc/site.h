/* Where a call is. */
#ifndef CUBEVEC_ASCENDC_SITE_H
#define CUBEVEC_ASCENDC_SITE_H

#include <cubevec/device.h>

/* For a function that takes an element. The element may be behind a pointer, and that load is
 * checked only inside the caller's own function. */
#define CUBEVEC_INLINE inline __attribute__((always_inline))

/* For a function that lends the engine a struct of its own, or only copies a tensor. Inlined into a
 * kernel, each word that it moves would be checked as one of the kernel's accesses. What it calls
 * must be CUBEVEC_INLINE, or stays a call. */
#define CUBEVEC_UNCHECKED __attribute__((noinline, no_sanitize("thread"))) inline

namespace cubevec {

/* As a defaulted last parameter, it is the caller's line. Generated code calls through templates,
 * so there it is the line of the latest CUBEVEC_STATEMENT. */
struct Site : cv_site {
    struct Here {
        explicit Here() = default;
    };
#ifdef CUBEVEC_STATEMENTS
    Site(Here = Here(), const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : cv_site(cv_statement_ ? *cv_statement_ : cv_site{file, line}) {}
#else
    constexpr Site(Here = Here(), const char *file = __builtin_FILE(), int line = __builtin_LINE())
        : cv_site{file, line} {}
#endif
};

inline void note_statement(const cv_site *site) { cv_statement_ = site; }

} // namespace cubevec

#define CUBEVEC_STATEMENT                                                                          \
    do {                                                                                           \
        static constexpr cv_site cubevec_site = {__FILE__, __LINE__};                              \
        ::cubevec::note_statement(&cubevec_site);                                                  \
    } while (false)

#endif
