/* What a launch does to each tensor in GM. A replay must start from what the launch started from,
 * but only a tensor that is both read and written needs a copy for that. */
#include "check/undefined.h"

#include "base/math.h"
#include "base/names.h"
#include "base/system.h"

#include <sched.h>

static bool begin_tensor(LaunchTags *launch, TensorTags *tensor, const Buffer *buffer,
                         uint8_t fill) {
    if (tensor->global) return true;
    tensor->own = (GlobalTags){NULL,
                               buffer->is_fresh,
                               fill,
                               buffer->host,
                               buffer->bytes,
                               buffer->spare_bytes,
                               .sources = launch->sources};
    GlobalTags *global = buffer->kept ? buffer->kept : &tensor->own;
    tensor->was_fresh = !global->tags && global->is_fresh;
    tensor->was_defined = !global->tags && !global->is_fresh;
    if (tensor->was_fresh && !global_tags_make(global)) return false;
    tensor->global = global;
    return true;
}

/* With the lock held. Gives the page if its values are for the caller to save. */
static JournalPage *claim_page(LaunchTags *launch, TensorTags *tensor, int64_t number, bool *good) {
    GlobalTags *global = tensor->global;
    if (!tensor->saved)
        tensor->saved =
            calloc((size_t)(global->bytes + global->spare_bytes) / JOURNAL_PAGE_BYTES + 1,
                   sizeof *tensor->saved);
    if (!(*good = tensor->saved) || tensor->saved[number]) return NULL;
    JournalPage *page =
        journal_save(&launch->journal, global, number, tensor->was_fresh && !launch->replay);
    if (!(*good = page)) return NULL;
    page->owner = tensor;
    tensor->saved[number] = PAGE_BEING_SAVED;
    return page;
}

static bool save_pages(LaunchTags *launch, TensorTags *tensor, int64_t start, int64_t end,
                       bool has_lock) {
    bool good = true;
    for (int64_t number = start / JOURNAL_PAGE_BYTES; number * JOURNAL_PAGE_BYTES < end; number++) {
        if (tensor->saved && tensor->saved[number] == PAGE_SAVED) continue;
        if (!has_lock) mutex_take(&launch->lock);
        JournalPage *page = claim_page(launch, tensor, number, &good);
        if (!has_lock) mutex_give(&launch->lock);
        if (!good) return false;
        if (page) journal_save_values(page), tensor->saved[number] = PAGE_SAVED;
        while (tensor->saved[number] != PAGE_SAVED) sched_yield();
    }
    return true;
}

bool tensor_save(LaunchTags *launch, TensorTags *tensor, int64_t start, int64_t end) {
    return save_pages(launch, tensor, start, end, true);
}

static bool save_footprint(LaunchTags *launch, TensorTags *tensor, const Footprint *bytes) {
    if (!bytes->rank || bytes->strides[bytes->rank - 1].pitch_bytes <= JOURNAL_PAGE_BYTES)
        return save_pages(launch, tensor, bytes->start, footprint_end(bytes), false);
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        if (!save_pages(launch, tensor, run.start, run.start + bytes->run_bytes, false))
            return false;
    return true;
}

static void note_store(LaunchTags *launch, TensorTags *tensor, cv_site site) {
    mutex_take(&launch->lock);
    if (site.line > tensor->store_line && !launch->replay)
        tensor->global->store = (cv_site){name_kept(site.file), site.line},
        tensor->store_line = site.line;
    mutex_give(&launch->lock);
}

bool tensor_reach(LaunchTags *launch, const Platform *platform, int32_t number, AccessKind kind,
                  const Footprint *bytes, cv_site site) {
    TensorTags *tensor = &launch->tensors[number - 1];
    if (!tensor->global) {
        mutex_take(&launch->lock);
        bool good = begin_tensor(launch, tensor, &platform->tensors[number - 1], platform->fill);
        mutex_give(&launch->lock);
        if (!good) return false;
    }
    if (kind != ACCESS_WRITE && !tensor->read) tensor->read = true;
    if (kind == ACCESS_READ) return true;
    if (site.line > tensor->store_line) note_store(launch, tensor, site);
    return !(tensor->read || launch->replay) || save_footprint(launch, tensor, bytes);
}

void tally_hand_in(StoreTally *tally) {
    if (!tally->tensor) return;
    raise_to(&tally->tensor->written_end, tally->end);
    raise_to(&tally->tensor->widest_store_bytes, tally->widest_bytes);
    tally->tensor->stored_bytes += tally->bytes;
    *tally = (StoreTally){0};
}

void tally_store(StoreTally *tally, TensorTags *tensor, const Footprint *bytes) {
    if (tally->tensor != tensor) tally_hand_in(tally);
    *tally = (StoreTally){tensor, max64(tally->end, footprint_end(bytes)),
                          tally->bytes + footprint_bytes(bytes),
                          max64(tally->widest_bytes, bytes->extent_bytes)};
}

void tensor_note_garbage(TensorTags *tensor, int64_t start, int64_t end) {
    tensor->garbage_start = tensor->garbage_end ? min64(tensor->garbage_start, start) : start;
    tensor->garbage_end = max64(tensor->garbage_end, end);
}

void tensors_free(LaunchTags *launch, const Platform *platform) {
    journal_free(&launch->journal);
    for (int32_t i = 0; i < platform_tensors_in_use(platform); i++) {
        global_tags_define_all(&launch->tensors[i].own);
        free((void *)launch->tensors[i].saved);
    }
}
