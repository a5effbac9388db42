#include "device/covers.h"

#include "check/byte_set.h"

/* A list's offsets have two bits less, which leaves room for lists whose origins differ. */
enum { KEY_OFFSET_BITS = 66 - OFFSET_SHIFT };

/* The touches of one line of launches, one kind and one shape. */
typedef struct Cover {
    cv_site site;
    uint8_t kind;
    Footprint shape;
    int64_t origin;
    ByteSet keys; /* one for each start and extent */
} Cover;

static Cover *cover_for(const Covers *covers, cv_site site, const Scattered *list) {
    const Footprint *shape = &list->model.bytes;
    for (size_t i = 0; i < covers->count; i++) {
        Cover *cover = &covers->items[i];
        if (cover->kind == list->model.kind && sites_equal(cover->site, site) &&
            (uint64_t)(list->origin - cover->origin) >> (KEY_OFFSET_BITS - 1) == 0 &&
            (!(cover->shape.rank | shape->rank) || footprint_same_shape(&cover->shape, shape)))
            return cover;
    }
    return NULL;
}

static int64_t key_of(const Cover *cover, const Scattered *list, const Touch *touch) {
    return touch_extent_bytes(touch) << KEY_OFFSET_BITS |
           (touch_start(list, touch) - cover->origin);
}

static void add_list(Covers *covers, cv_site site, const Scattered *list) {
    Cover *cover = cover_for(covers, site, list);
    if (!cover) {
        if (!(cover = VEC_PUSH(covers))) return;
        *cover = (Cover){site, list->model.kind, list->model.bytes,
                         .origin = list->origin - (1LL << (KEY_OFFSET_BITS - 2))};
    }
    for (size_t i = 0; i < list->touches.count; i++)
        if (!byte_set_add_one(&cover->keys, key_of(cover, list, &list->touches.items[i]))) return;
}

void covers_add(Covers *covers, cv_site site, const AccessLog *log) {
    for (const BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++)
        for (size_t i = 0; i < of->scattered.count; i++)
            add_list(covers, site, of->scattered.items[i]);
}

static void drop_covered(const Cover *cover, Scattered *list) {
    Touch *touches = list->touches.items;
    size_t kept = 0, at = 0;
    for (size_t header = 0; header < list->headers.count; header++) {
        size_t end = header + 1 < list->headers.count ? list->headers.items[header + 1].first
                                                      : list->touches.count;
        list->headers.items[header].first = (uint32_t)kept;
        for (; at < end; at++) {
            if (byte_set_has(&cover->keys, key_of(cover, list, &touches[at]))) continue;
            if (list->has_digests) list->digests.items[kept] = list->digests.items[at];
            touches[kept++] = touches[at];
        }
    }
    scattered_truncate(list, kept);
}

void covers_drop_from(const Covers *covers, cv_site site, AccessLog *log) {
    for (BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++) {
        size_t kept = 0;
        for (size_t i = 0; i < of->scattered.count; i++) {
            Scattered *list = of->scattered.items[i];
            const Cover *cover = cover_for(covers, site, list);
            if (cover) drop_covered(cover, list);
            if (list->touches.count)
                of->scattered.items[kept++] = list;
            else
                scattered_release(list);
        }
        of->scattered.count = kept;
    }
}

void covers_free(Covers *covers) {
    for (size_t i = 0; i < covers->count; i++) byte_set_free(&covers->items[i].keys);
    VEC_FREE(covers);
}
