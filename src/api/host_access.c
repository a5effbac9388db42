#include "api/host_access.h"

#include "api/device.h"
#include "device/memory.h"
#include "device/pinned.h"
#include "device/task_race.h"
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

/* A loop in a library's function would otherwise take a backtrace for each element. */
static bool continues_a_loop(const void *address, size_t bytes, const void *from) {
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

/* ---- The device's memory ---- */

/* A line is reported once for its loads, and once for its stores. The names of files are not read,
 * since their library may have been closed. */
static bool is_first_report(cv_site site, bool write) {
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
    Finding *finding = region && is_first_report(site, write)
                           ? findings_add(&findings, &key, (Origin){0, -1, 0}, false)
                           : NULL;
    if (finding) describe(finding, region, address, write);
    if (finding && site.file)
        finding_add_site(finding, site, "", CV_PIPE_S, write ? "writes it" : "reads it");
    device_unlock();
    device_deliver("the host", &findings);
}

/* ---- Pinned memory ---- */

/* Pages in which this thread's loads, or its stores, race with nothing until a copy is queued. */
typedef struct {
    uintptr_t page;
    uint64_t pinned_changes;
} SafePage;
enum { PAGE_BYTES = 1 << WATCHED_PAGE_BITS, SAFE_PAGES = 64 };
static _Thread_local SafePage safe_pages[2][SAFE_PAGES];

static bool would_race(const void *address, size_t bytes, bool write) {
    Footprint touched = footprint_of_rows(address, bytes, 1, 0);
    return host_may_race(&touched, write ? ACCESS_WRITE : ACCESS_READ);
}

static bool races_with_copy(const void *address, size_t bytes, bool write) {
    uintptr_t page = (uintptr_t)address / PAGE_BYTES;
    device_lock();
    Pinned *pinned = pinned_at(address);
    if (pinned && host_has_awaited(&pinned->users)) pinned_unwatch(pinned);
    bool may_race = pinned && pinned->users.count;
    if (may_race && !would_race(bytes_at(page * PAGE_BYTES), PAGE_BYTES, write))
        safe_pages[write][page % SAFE_PAGES] = (SafePage){page, pinned_changes};
    bool races = may_race && would_race(address, bytes, write);
    device_unlock();
    return races;
}

static bool is_known_safe(const void *address, size_t bytes, bool write) {
    uintptr_t page = (uintptr_t)address / PAGE_BYTES;
    const SafePage *safe = &safe_pages[write][page % SAFE_PAGES];
    return safe->page == page && safe->pinned_changes == pinned_changes &&
           bytes <= PAGE_BYTES - (uintptr_t)address % PAGE_BYTES;
}

static void report_race(const void *address, size_t bytes, bool write, cv_site site) {
    DeviceCall call;
    device_call_begin(&call, TASK_HOST_CODE, (cv_host_call_){"the host", site});
    Footprint touched = footprint_of_rows(address, bytes, 1, 0);
    host_accesses(&call.host, &touched, write ? ACCESS_WRITE : ACCESS_READ);
    device_call_end(&call, CV_GRANTED_);
}

/* ---- Hooks ---- */

void host_will_access(const void *address, size_t bytes, bool write, const void *from) {
    if (!watch_may_cover(address, bytes) || is_known_safe(address, bytes, write) || current_core())
        return;
    int saved = errno;
    Region region;
    if (region_copy_at(address, &region)) {
        if (!region.is_shared && !continues_a_loop(address, bytes, from))
            report(address, write, users_site(from));
    } else if (races_with_copy(address, bytes, write) && !continues_a_loop(address, bytes, from)) {
        report_race(address, bytes, write, users_site(from));
    }
    errno = saved;
}

void cv_host_will_read_(const void *address, size_t bytes) {
    host_will_access(address, bytes, false, CALLER);
}

void cv_host_will_write_(const void *address, size_t bytes) {
    host_will_access(address, bytes, true, CALLER);
}

/* ---- Functions of the C library ---- */

static void check(const void *address, size_t bytes, bool write, const void *from) {
    if (!current_core()) return host_will_access(address, bytes, write, from);
    (write ? cv_will_write : cv_will_read)(address, bytes, marked_site(from));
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
