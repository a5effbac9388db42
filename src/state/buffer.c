#include "state/buffer.h"

#include <stdio.h>

/* Far past any memory, and small enough that sums of offsets and strides cannot overflow. */
#define FARTHEST_BYTES (1LL << 48)

void buffer_set_name(Buffer *buffer, const char *name) {
    size_t length = strnlen(name, NAME_BYTES - 1);
    while (length && (name[length] & 0xC0) == 0x80) length--;
    memcpy(buffer->name, name, length);
    buffer->name[length] = '\0';
}

BufferLabel buffer_label(const Buffer *buffer) {
    BufferLabel label;
    if (buffer->slots > 1)
        snprintf(label.chars, sizeof label.chars, "%s slot %d (%s)", buffer->name, buffer->slot,
                 memory_name(buffer->memory));
    else
        snprintf(label.chars, sizeof label.chars, "%s (%s)", buffer->name,
                 memory_name(buffer->memory));
    return label;
}

static bool too_far(int64_t value) { return value < -FARTHEST_BYTES || value > FARTHEST_BYTES; }

cv_ref ref_moved_bytes(cv_ref ref, int64_t bytes) {
    if (too_far(bytes) || too_far(ref.offset_bytes) || too_far(ref.offset_bytes + bytes))
        ref.traits |= REF_TOO_FAR;
    else
        ref.offset_bytes += bytes;
    return ref;
}

cv_ref ref_moved(cv_ref ref, int64_t elements) {
    if (!dtype_is_valid(ref.dtype)) return ref;
    if (too_far(elements)) return ref_moved_bytes(ref, elements);
    int64_t bits = elements * dtype_bits(ref.dtype);
    if (bits % 8) ref.traits |= REF_HALF_BYTE;
    return ref_moved_bytes(ref, bits / 8);
}

cv_ref ref_strided(cv_ref ref, int64_t block_stride, int64_t repeat_stride) {
    ref.traits |= REF_STRIDED;
    ref.block_stride = block_stride;
    ref.repeat_stride = repeat_stride;
    return ref;
}

cv_ref ref_slot(cv_ref first, int64_t slots, int64_t tile) {
    first.tile = tile;
    if (tile < 0 || slots < 1)
        first.traits |= REF_BAD_SLOT;
    else
        first.buffer += (int32_t)(tile % slots);
    first.traits |= REF_HAS_TILE;
    return first;
}
