#include "state/journal.h"

#include "base/math.h"
#include "base/system.h"

/* New memory costs more than the copy into it. So a list's pages follow one another in slabs, and
 * some slabs wait for the next launch. */
enum { SLAB_BYTES = 2 << 20, MOST_SPARE_SLABS = 128 };
static void *spares[MOST_SPARE_SLABS];
static int spare_count;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t size_of_page(bool was_fresh) {
    return sizeof(JournalPage) + (was_fresh ? 0 : JOURNAL_PAGE_BYTES);
}

static JournalPage *new_page(JournalPage *last, bool was_fresh) {
    size_t used = last ? (uintptr_t)last % SLAB_BYTES + size_of_page(last->was_fresh) : SLAB_BYTES;
    if (used + size_of_page(was_fresh) <= SLAB_BYTES)
        return (JournalPage *)((char *)last + size_of_page(last->was_fresh));
    mutex_take(&spare_lock);
    void *slab = spare_count ? spares[--spare_count] : NULL;
    mutex_give(&spare_lock);
    return slab ? slab : aligned_alloc(SLAB_BYTES, SLAB_BYTES);
}

static size_t state_count(const JournalPage *page) {
    return (size_t)ceil_div(page->bytes, TAG_BLOCK_BYTES);
}

static bool save_tags(JournalPage *page, const Tags *tags) {
    if (!tags) return memset(page->states, TAGS_DEFINED, sizeof page->states), true;
    memcpy(page->states, tags->states + page->start / TAG_BLOCK_BYTES, state_count(page));
    if (!memchr(page->states, TAGS_BY_BYTE, state_count(page))) return true;
    page->tags = malloc((size_t)page->bytes);
    if (page->tags) memcpy(page->tags, tags->bytes + page->start, (size_t)page->bytes);
    return page->tags;
}

JournalPage *journal_save(JournalPage **list, GlobalTags *global, int64_t number, bool was_fresh) {
    JournalPage *page = new_page(*list, was_fresh);
    if (!page) return NULL;
    page->next = *list;
    page->global = global;
    page->start = number * JOURNAL_PAGE_BYTES;
    page->bytes = min64(JOURNAL_PAGE_BYTES, global->bytes + global->spare_bytes - page->start);
    page->was_fresh = was_fresh;
    page->tags = NULL;
    *list = page;
    return was_fresh || save_tags(page, global->tags) ? page : NULL;
}

void journal_save_values(JournalPage *page) {
    if (!page->was_fresh)
        copy_racing(page->values, page->global->host + page->start, (size_t)page->bytes);
}

void journal_restore_tags(const JournalPage *page) {
    Tags *tags = page->global->tags;
    if (!tags) return;
    uint8_t *states = tags->states + page->start / TAG_BLOCK_BYTES;
    if (page->was_fresh)
        memset(states, TAGS_UNWRITTEN, state_count(page));
    else
        memcpy(states, page->states, state_count(page));
    if (page->tags) memcpy(tags->bytes + page->start, page->tags, (size_t)page->bytes);
}

void journal_restore_values(const JournalPage *page) {
    uint8_t *host = page->global->host + page->start;
    if (page->was_fresh)
        memset(host, page->global->fill, (size_t)page->bytes);
    else
        memcpy(host, page->values, (size_t)page->bytes);
}

void journal_free(JournalPage **list) {
    if (!*list) return;
    pthread_mutex_lock(&spare_lock);
    for (JournalPage *page; (page = *list);) {
        *list = page->next;
        free(page->tags);
        if ((uintptr_t)page % SLAB_BYTES) continue;
        if (spare_count == MOST_SPARE_SLABS)
            free(page);
        else
            spares[spare_count++] = page;
    }
    pthread_mutex_unlock(&spare_lock);
}
