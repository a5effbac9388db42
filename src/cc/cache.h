/* Programs that `cubevec run` has built, by a hash of all that went into them. A cache that cannot
 * be used only costs time, so nothing here complains. */
#ifndef CC_CACHE_H
#define CC_CACHE_H

#include "base/text.h"
#include "cc/words.h"

typedef struct CacheKey {
    unsigned __int128 hash;
} CacheKey;

CacheKey cache_key(void);
void cache_key_add(CacheKey *key, const char *bytes, size_t length);
void cache_key_add_words(CacheKey *key, const Words *words);

/* Copies the program to the path, and gives whether it was there. */
bool cache_fetch(CacheKey key, const char *path);
void cache_store(CacheKey key, const char *path);

/* Adds its path. False if the cache is off. */
bool cache_make_folder(Text *path);

#endif
