/* device.h: the allocations of the process's one device. */
#include "api/device.h"

static uint8_t fresh_byte(void) {
    Options options;
    Fault fault = {0}; /* a launch will report it */
    uint8_t fill = options_init(&options, "", &fault) ? options.fill : 0;
    options_free(&options);
    fault_free(&fault);
    return fill;
}

static void *allocate(size_t bytes, bool is_shared) {
    if (current_core()) return NULL;
    uint8_t fill = fresh_byte();
    device_lock();
    Region *region = region_new(bytes, is_shared, fill);
    void *start = region ? region->start : NULL;
    device_unlock();
    return start;
}

void *cv_device_alloc(size_t bytes) { return allocate(bytes, true); }
void *cv_device_alloc_apart_(size_t bytes) { return allocate(bytes, false); }

bool cv_device_free(void *start) {
    if (current_core()) return false;
    device_lock();
    Region *region = region_at(start);
    bool found = region && region->start == start;
    if (found) region_free(region);
    device_unlock();
    return found;
}

bool cv_device_find(const void *address, void **start, size_t *bytes) {
    Region region;
    if (!region_copy_at(address, &region) ||
        (uintptr_t)address - (uintptr_t)region.start > (size_t)region.bytes)
        return false;
    if (start) *start = region.start;
    if (bytes) *bytes = (size_t)region.bytes;
    return true;
}

bool cv_device_copy_(cv_site site, const char *call, void *to, size_t to_pitch_bytes,
                     const void *from, size_t from_pitch_bytes, size_t bytes, size_t rows) {
    Findings findings = {0};
    bool good = true;
    device_lock();
    if (!region_at(to))
        memory_check_result((Rows){from, bytes, rows, from_pitch_bytes}, site, &findings);
    for (size_t row = 0; row < rows && good; row++) {
        char *target = (char *)to + row * to_pitch_bytes;
        const char *source = (const char *)from + row * from_pitch_bytes;
        good = memory_note_copy(target, source, bytes);
        memmove(target, source, bytes);
    }
    device_unlock();
    device_deliver(call, &findings);
    return good;
}

bool cv_device_set_(void *to, int value, size_t bytes) {
    device_lock();
    bool good = memory_note_write(to, bytes);
    memset(to, value, bytes);
    device_unlock();
    return good;
}
