#include "state/journal.h"

#include "base/math.h"
#include "base/system.h"

/* New memory costs more than the copy into it, so some pages wait for the next launch. */
enum { MOST_SPARE_PAGES = 4096 };
static JournalPage *spare;
static int spare_count;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

static JournalPage *new_page(bool was_fresh) {
    if (was_fresh) return malloc(sizeof(JournalPage));
    mutex_take(&spare_lock);
    JournalPage *page = spare;
    if (page) spare = page->next, spare_count--;
    mutex_give(&spare_lock);
    return page ? page : malloc(sizeof(JournalPage) + JOURNAL_PAGE_BYTES);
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
    JournalPage *page = new_page(was_fresh);
    if (!page) return NULL;
    page->next = *list;
    page->global = global;
    page->start = number * JOURNAL_PAGE_BYTES;
    page->bytes = min64(JOURNAL_PAGE_BYTES, global->bytes + global->spare_bytes - page->start);
    page->was_fresh = was_fresh;
    page->tags = NULL;
    *list = page;
    if (was_fresh) return page;
    copy_racing(page->values, global->host + page->start, (size_t)page->bytes);
    return save_tags(page, global->tags) ? page : NULL;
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
        if (page->was_fresh || spare_count == MOST_SPARE_PAGES)
            free(page);
        else
            page->next = spare, spare = page, spare_count++;
    }
    pthread_mutex_unlock(&spare_lock);
}
