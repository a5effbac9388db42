/* Which bytes of one tensor in GM are undefined. These may outlive a launch. */
#ifndef STATE_GLOBAL_TAGS_H
#define STATE_GLOBAL_TAGS_H

#include "state/sources.h"

typedef struct GlobalTags {
    Tags *_Atomic tags; /* NULL while all bytes are alike */
    bool is_fresh;      /* then they are all unwritten, and otherwise all defined */
    uint8_t fill;       /* what an unwritten byte holds */
    uint8_t *host;
    int64_t bytes, spare_bytes;
    Sources *sources;
    TagSet held;                  /* the sources that its tags may name after the launch */
    cv_site store;                /* one of the latest launch that stored there */
    int64_t told_start, told_end; /* the latest range that was reported as unwritten */
} GlobalTags;

/* NULL if there is no memory. */
Tags *global_tags_make(GlobalTags *global);
void global_tags_define_all(GlobalTags *global);
/* Keeps a source from being used for another, as long as there are tags. */
void global_tags_hold(GlobalTags *global, Tag tag);
/* Lets go of the sources whose tags have all been overwritten. */
void global_tags_recount(GlobalTags *global);
/* Gives back the memory of the tags, if the tensor has come to be all defined. It looks only if
 * that costs little beside the stores that have just been made. */
void global_tags_shrink(GlobalTags *global, int64_t stored_bytes);

#endif
