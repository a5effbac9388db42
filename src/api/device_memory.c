/* device.h and streams.h: the memory of the process's one device, and pinned memory. */
#include "api/device.h"
#include "device/pinned.h"
#include "device/retired.h"
#include "device/task_race.h"
#include "device/transfer.h"
#include "device/users.h"

static uint8_t fresh_byte(void) {
    Options options;
    device_options(&options);
    uint8_t fill = options.fill;
    options_free(&options);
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

static Footprint whole_of(const Region *region) {
    return footprint_of_rows(region->start, (size_t)(region->bytes + region->tags.spare_bytes), 1,
                             0);
}

bool cv_device_free(void *start) {
    if (current_core()) return false;
    device_lock();
    Region *region = region_at(start);
    bool found = region && region->start == start;
    if (found) {
        Footprint bytes = whole_of(region);
        users_forget(&bytes);
        region_free(region);
    }
    device_unlock();
    return found;
}

bool cv_free_now_(cv_host_call_ given, void *start) {
    DeviceCall call;
    device_call_begin(&call, TASK_FREE, given);
    Region *region = region_at(start);
    Pinned *pinned = pinned_at(start);
    bool found = region ? region->start == start : pinned && pinned->start == start;
    if (found) {
        Footprint bytes = region ? whole_of(region) : footprint_of_rows(start, pinned->bytes, 1, 0);
        host_accesses(&call.host, &bytes, ACCESS_WRITE);
        call.findings.out_of_memory |= !users_forget(&bytes);
        region ? region_free(region) : pinned_free(pinned);
    }
    device_call_end(&call, CV_GRANTED_);
    return found;
}

bool cv_was_freed_(const void *address) {
    device_lock();
    bool was_freed = is_retired(address);
    device_unlock();
    return was_freed;
}

bool cv_device_find_near_(const void *address, void **start, size_t *bytes) {
    Region region;
    if (!region_copy_at(address, &region)) return false;
    *start = region.start, *bytes = (size_t)region.bytes;
    return true;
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

void *cv_pinned_alloc_(size_t bytes) {
    device_lock();
    const Pinned *pinned = pinned_new(bytes);
    void *start = pinned ? pinned->start : NULL;
    device_unlock();
    return start;
}

bool cv_pinned_find_(const void *address, void **start, size_t *bytes) {
    device_lock();
    const Pinned *pinned = pinned_at(address);
    if (pinned) *start = pinned->start, *bytes = pinned->bytes;
    device_unlock();
    return pinned;
}

cv_refusal_ cv_transfer_(cv_host_call_ given, cv_stream_ *stream,
                         const cv_transfer_fields_ *fields) {
    DeviceCall call;
    device_call_begin(&call, TASK_TRANSFER, given);
    return device_call_end(&call, transfer_give(&call.host, stream, fields));
}
