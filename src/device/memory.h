/* The allocations of the process's one device, and which of their bytes are undefined. */
#ifndef DEVICE_MEMORY_H
#define DEVICE_MEMORY_H

#include "device/progress.h"
#include "report/findings.h"
#include "state/global_tags.h"

/* Each allocation has so many unused bytes on both sides. An address there still belongs to it, so
 * a pointer that has just left it is reported by its name. */
enum { DEVICE_MARGIN_BYTES = 4096 };

typedef struct Region {
    uint8_t *start;
    int64_t bytes;
    uint64_t number;       /* in the order of allocation */
    bool is_shared;        /* the host may use it through a pointer, and is then not seen */
    char name[NAME_BYTES]; /* as the latest launch knew it */
    GlobalTags tags;
    Progress readers, writers; /* see users.h */
    /* Its place among the tensors of the launch that has this serial number. */
    uint32_t launch;
    int32_t tensor;
    uint32_t named_by; /* that launch's serial number */
} Region;

/* The device does one thing at a time. All that follows but region_copy_at needs this lock, which a
 * thread may take again. A kernel cannot take it: its launch has it. */
void device_lock(void);
void device_unlock(void);

/* NULL if there is no memory. */
Region *region_new(size_t size, bool is_shared, uint8_t fill);
void region_free(Region *region);
/* The one that an address belongs to, margins included; or NULL. */
Region *region_at(const void *address);
/* The same from any thread, even while a kernel runs. Gives only the members up to `is_shared`. */
bool region_copy_at(const void *address, Region *copy);
int32_t region_count(void);

/* What the tags of all allocations stand for. */
Sources *device_sources(void);
/* Before a launch. An allocation that lives long, as a pool does, would otherwise fill that table.
 */
void device_release_sources(void);

/* A copy or a memset calls these, so that the tags follow. A range lies within one allocation, or
 * on the host, where all is defined. False if there is no memory. */
bool memory_note_write(const void *to, size_t bytes);
bool memory_note_copy(const void *to, const void *from, size_t bytes);

/* `rows` runs of `bytes` each. */
typedef struct Rows {
    const void *start;
    size_t bytes, rows, pitch_bytes;
} Rows;

/* The call at `site` copies these to the host, so they are results: reports any that are undefined.
 */
void memory_check_result(Rows from, cv_site site, Findings *findings);

#endif
