/* What the host copies from the device is a result, so garbage in it is reported then. */
#include "device/memory.h"

#include "check/undefined.h"

void memory_check_result(Rows from, cv_site site, Findings *findings) {
    Region *region = region_at(from.start);
    if (!region || region->is_shared || !from.bytes || !from.rows) return;
    Footprint bytes;
    footprint_init(&bytes, (const uint8_t *)from.start - region->start, (int64_t)from.bytes);
    footprint_repeat(&bytes, (int64_t)from.rows, (int64_t)from.pitch_bytes);
    Buffer tensor = {.dtype = CV_UINT8,
                     .bytes = region->bytes,
                     .is_copied_out = true,
                     .is_shapeless = true,
                     .kept = &region->tags};
    memcpy(tensor.name, region->name, NAME_BYTES);
    undefined_report_result(findings, &tensor, &bytes, site);
}
