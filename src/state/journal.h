/* Keeps what parts of GM held before they were changed, values and tags, so that a launch can be
 * run again. */
#ifndef STATE_JOURNAL_H
#define STATE_JOURNAL_H

#include "state/global_tags.h"

enum { JOURNAL_PAGE_BYTES = 16 << 10 };

typedef enum PageState { PAGE_UNSAVED, PAGE_BEING_SAVED, PAGE_SAVED } PageState;

typedef struct JournalPage {
    struct JournalPage *next;
    GlobalTags *global;
    void *owner; /* for the caller */
    int64_t start, bytes;
    bool was_fresh; /* then it has none of what follows */
    Tag *tags;      /* NULL unless some state is TAGS_BY_BYTE */
    uint8_t states[JOURNAL_PAGE_BYTES / TAG_BLOCK_BYTES];
    uint8_t values[];
} JournalPage;

/* Adds a page, by its number in the tensor, to the front of the list, and saves its tags. NULL if
 * there is no memory. Its values are saved apart, since that needs no lock. */
JournalPage *journal_save(JournalPage **list, GlobalTags *global, int64_t number, bool was_fresh);
void journal_save_values(JournalPage *page);
void journal_restore_tags(const JournalPage *page);
void journal_restore_values(const JournalPage *page);
void journal_free(JournalPage **list);

#endif
