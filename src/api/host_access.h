/* The hooks that only `cubevec cc` calls, most of them in the host's own code; see cc/announce.h.
 */
#ifndef API_HOST_ACCESS_H
#define API_HOST_ACCESS_H

#include <cubevec/simt.h>
#include <stdio.h>
#include <sys/types.h>

CV_API void cv_host_will_read_(const void *address, size_t bytes);
CV_API void cv_host_will_write_(const void *address, size_t bytes);

/* For a struct's copy in device code, of which GCC names the target first. The store is announced
 * after the load. A store to the stack, followed by any load, comes this way too. */
CV_API void cv_will_copy_to_(const void *address, size_t bytes, const cv_site *site);
CV_API void cv_will_copy_from_(const void *address, size_t bytes, const cv_site *site);

/* Each checks its accesses, and then calls the C library's function. */
CV_API void *cv_checked_memcpy_(void *to, const void *from, size_t n);
CV_API void *cv_checked_memmove_(void *to, const void *from, size_t n);
CV_API void *cv_checked_memset_(void *to, int value, size_t n);
CV_API void *cv_checked_memcpy_chk_(void *to, const void *from, size_t n, size_t room);
CV_API void *cv_checked_memmove_chk_(void *to, const void *from, size_t n, size_t room);
CV_API void *cv_checked_memset_chk_(void *to, int value, size_t n, size_t room);
CV_API int cv_checked_memcmp_(const void *a, const void *b, size_t n);
CV_API int cv_checked_bcmp_(const void *a, const void *b, size_t n);
CV_API size_t cv_checked_fread_(void *to, size_t size, size_t n, FILE *file);
CV_API size_t cv_checked_fwrite_(const void *from, size_t size, size_t n, FILE *file);
CV_API ssize_t cv_checked_read_(int file, void *to, size_t n);
CV_API ssize_t cv_checked_write_(int file, const void *from, size_t n);

/* `from` is the return address of the hook that the program has called. */
void host_will_access(const void *address, size_t bytes, bool write, const void *from);

#endif
