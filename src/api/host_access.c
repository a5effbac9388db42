#include "api/host_access.h"

#include "api/device.h"
#include "device/memory.h"
#include "device/watch.h"
#include "simt/marks.h"
#include "simt/simt.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)

/* The innermost of the user's lines that has led here. */
static cv_site users_site(const void *from) {
    const cv_site *site = marked_site(from);
    void *frames[32];
    for (int i = 0, count = site ? 0 : backtrace(frames, COUNT_OF(frames)); !site && i < count; i++)
        site = marked_site(frames[i]);
    return site ? *site : (cv_site){0};
}

/* A line is reported once for its loads, and once for its stores. */
static bool is_news(cv_site site, bool write) {
    typedef struct {
        cv_site site;
        bool write;
    } Reported;
    static VEC(Reported) reported;
    for (size_t i = 0; i < reported.count; i++)
        if (reported.items[i].site.file == site.file && reported.items[i].site.line == site.line &&
            reported.items[i].write == write)
            return false;
    Reported *added = VEC_PUSH(&reported);
    if (added) *added = (Reported){site, write};
    return true;
}

static void describe(Finding *finding, const Region *region, const void *address, bool write) {
    text_add(&finding->message, "the host %s device memory through a pointer, at byte %td of %s",
             write ? "writes" : "reads", (const uint8_t *)address - region->start, region->name);
    text_add(&finding->note, "on a card that memory is not the host's, and the program crashes");
    text_add(&finding->hint, "%s",
             write ? "fill a buffer of the host's and copy it with aclrtMemcpy and "
                     "ACL_MEMCPY_HOST_TO_DEVICE, or use aclrtMemset"
                   : "copy it to a buffer of the host's first, with aclrtMemcpy and "
                     "ACL_MEMCPY_DEVICE_TO_HOST");
}

static void report(const void *address, bool write, cv_site site) {
    Findings findings = {0};
    FindingKey key = {CODE_OUT_OF_BOUNDS, SEVERITY_ERROR, write, {site}};
    device_lock();
    const Region *region = region_at(address);
    Finding *finding = region && is_news(site, write)
                           ? findings_add(&findings, &key, (Origin){0, -1, 0}, false)
                           : NULL;
    if (finding) describe(finding, region, address, write);
    if (finding && site.file)
        finding_add_site(finding, site, "", CV_PIPE_S, write ? "writes it" : "reads it");
    device_unlock();
    if (finding || findings.out_of_memory) device_deliver("the host", &findings);
}

/* A loop in a library's function would otherwise take a backtrace for each element. */
static bool goes_on(const void *address, size_t bytes, const void *from) {
    static _Thread_local struct {
        const void *from;
        uintptr_t next;
    } latest[64];
    size_t slot = (uintptr_t)from % COUNT_OF(latest);
    bool is_next = latest[slot].from == from && latest[slot].next == (uintptr_t)address;
    latest[slot].from = from;
    latest[slot].next = (uintptr_t)address + bytes;
    return is_next && bytes <= 16;
}

void host_will_access(const void *address, size_t bytes, bool write, const void *from) {
    if (!watch_may_cover(address, bytes) || current_core()) return;
    int saved = errno;
    Region region;
    if (region_copy_at(address, &region) && !region.is_shared && !goes_on(address, bytes, from))
        report(address, write, users_site(from));
    errno = saved;
}

void cv_host_will_read_(const void *address, size_t bytes) {
    host_will_access(address, bytes, false, CALLER);
}

void cv_host_will_write_(const void *address, size_t bytes) {
    host_will_access(address, bytes, true, CALLER);
}

/* ---- Functions of the C library ---- */

/* In a kernel only the place is checked, and not the order. */
static void check(const void *address, size_t bytes, bool write, const void *from) {
    Core *core = current_core();
    if (!core) return host_will_access(address, bytes, write, from);
    if ((uintptr_t)address - (uintptr_t)__builtin_frame_address(0) < FIBER_CLEARANCE_BYTES) return;
    const cv_site *site = marked_site(from);
    if (site && bytes && runtime_of(core))
        place_find(runtime_of(core), *site, (uintptr_t)address, bytes, write);
}

#define READS(address, bytes) check(address, bytes, false, CALLER)
#define WRITES(address, bytes) check(address, bytes, true, CALLER)
#define COPIES (READS(from, n), WRITES(to, n))
#define CHECKED(type, name, parameters, accesses, call)                                            \
    type cv_checked_##name##_ parameters {                                                         \
        accesses;                                                                                  \
        return call;                                                                               \
    }

/* clang-format off */
CHECKED(void *, memcpy, (void *to, const void *from, size_t n), COPIES, memcpy(to, from, n))
CHECKED(void *, memmove, (void *to, const void *from, size_t n), COPIES, memmove(to, from, n))
CHECKED(void *, memset, (void *to, int value, size_t n), WRITES(to, n), memset(to, value, n))
CHECKED(void *, memcpy_chk, (void *to, const void *from, size_t n, size_t room), COPIES,
        __builtin___memcpy_chk(to, from, n, room))
CHECKED(void *, memmove_chk, (void *to, const void *from, size_t n, size_t room), COPIES,
        __builtin___memmove_chk(to, from, n, room))
CHECKED(void *, memset_chk, (void *to, int value, size_t n, size_t room), WRITES(to, n),
        __builtin___memset_chk(to, value, n, room))
CHECKED(int, memcmp, (const void *a, const void *b, size_t n), (READS(a, n), READS(b, n)),
        memcmp(a, b, n))
CHECKED(int, bcmp, (const void *a, const void *b, size_t n), (READS(a, n), READS(b, n)),
        memcmp(a, b, n))
CHECKED(size_t, fread, (void *to, size_t size, size_t n, FILE *file), WRITES(to, size * n),
        fread(to, size, n, file))
CHECKED(size_t, fwrite, (const void *from, size_t size, size_t n, FILE *file),
        READS(from, size * n), fwrite(from, size, n, file))
CHECKED(ssize_t, read, (int file, void *to, size_t n), WRITES(to, n), read(file, to, n))
CHECKED(ssize_t, write, (int file, const void *from, size_t n), READS(from, n),
        write(file, from, n))
/* clang-format on */
