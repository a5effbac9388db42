/* Runs need no lock. An entry appears whole, by a rename, and is copied out before it is run, so
 * removing one disturbs nobody. It ends with its own checksum, which shows up a damaged one. */
#include "cc/cache.h"

#include "cc/host.h"

#include <cubevec/cubevec.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ENTRIES = 256 };
#define PREFIX "program-"

/* FNV-1a, of 128 bits. */
void cache_key_add(CacheKey *key, const char *bytes, size_t length) {
    unsigned __int128 hash = key->hash;
    for (size_t i = 0; i <= length; i++) {
        hash ^= i < length ? (unsigned char)bytes[i] : 0x100;
        hash = (hash << 88) + hash * 0x13B;
    }
    key->hash = hash;
}

CacheKey cache_key(void) {
    CacheKey key = {(unsigned __int128)0x6C62272E07BB0142 << 64 | 0x62B821756295C58D};
    cache_key_add(&key, cv_version(), strlen(cv_version()));
    return key;
}

void cache_key_add_words(CacheKey *key, const Words *words) {
    for (size_t i = 0; i < words->list.count; i++)
        cache_key_add(key, words->list.items[i], strlen(words->list.items[i]));
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool find_folder(Text *path) {
    const char *own = setting("CUBEVEC_CACHE");
    if (own && strcmp(own, "off") == 0) return false;
    if (own)
        text_add(path, "%s", own);
    else if (setting("XDG_CACHE_HOME"))
        text_add(path, "%s/cubevec", setting("XDG_CACHE_HOME"));
    else if (setting("HOME"))
        text_add(path, "%s/.cache/cubevec", setting("HOME"));
    return path->length && !path->failed;
}

static void add_entry_name(Text *path, CacheKey key) {
    text_add(path, "/" PREFIX "%016llx%016llx", (unsigned long long)(key.hash >> 64),
             (unsigned long long)key.hash);
}

bool cache_fetch(CacheKey key, const char *path) {
    Text entry = {0};
    Text program = {0};
    bool found = find_folder(&entry);
    add_entry_name(&entry, key);
    found = found && read_file(text_string(&entry), &program) && program.length > sizeof key;
    if (found) {
        program.length -= sizeof key;
        cache_key_add(&key, program.chars, program.length);
        found = !memcmp(&key, program.chars + program.length, sizeof key) &&
                write_file(path, &program, 0777);
        utimensat(AT_FDCWD, entry.chars, NULL, 0);
    }
    text_free(&entry);
    text_free(&program);
    return found;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

bool cache_make_folder(Text *path) {
    if (!find_folder(path)) return false;
    make_folders(path->chars);
    return true;
}

/* Removes the entry that has gone unused the longest, and gives true, if there are too many. */
static bool evict(DIR *folder) {
    char oldest[sizeof(struct dirent)] = "";
    time_t oldest_time = 0;
    int count = 0;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0 ||
            strspn(entry->d_name + strlen(PREFIX), "0123456789abcdef") != 32 ||
            fstatat(dirfd(folder), entry->d_name, &status, 0) != 0)
            continue;
        if (count++ && status.st_mtime >= oldest_time) continue;
        oldest_time = status.st_mtime;
        snprintf(oldest, sizeof oldest, "%s", entry->d_name);
    }
    return count >= MOST_ENTRIES && unlinkat(dirfd(folder), oldest, 0) == 0;
}

void cache_store(CacheKey key, const char *path) {
    Text entry = {0};
    Text partial = {0};
    Text program = {0};
    if (cache_make_folder(&entry) && read_file(path, &program)) {
        DIR *folder = opendir(entry.chars);
        while (folder && evict(folder)) continue;
        if (folder) closedir(folder);
        add_entry_name(&entry, key);
        text_add(&partial, "%s.XXXXXX", text_string(&entry));
        cache_key_add(&key, program.chars, program.length);
        text_add_bytes(&program, (const char *)&key, sizeof key);
        int file = entry.failed || partial.failed ? -1 : mkstemp(partial.chars);
        if (file >= 0 && (close(file) != 0 || !write_file(partial.chars, &program, 0600) ||
                          rename(partial.chars, entry.chars) != 0))
            unlink(partial.chars);
    }
    text_free(&entry);
    text_free(&partial);
    text_free(&program);
}
