#include "base/files.h"

#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

bool read_file(const char *path, Text *text) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    char block[1 << 14];
    for (size_t count; !text->failed && (count = fread(block, 1, sizeof block, file));)
        text_add_bytes(text, block, count);
    int error = text->failed ? ENOMEM : ferror(file) ? errno : 0;
    fclose(file);
    errno = error;
    return !error;
}

bool file_begins_with(const char *path, const char *bytes, size_t length) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file) return false;
    char start[256];
    bool is_read = fread(start, 1, sizeof start, file) >= length;
    fclose(file);
    return is_read && !memcmp(start, bytes, length);
}

static bool write_fully(int descriptor, const char *bytes, size_t length) {
    while (length) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        length -= (size_t)written;
    }
    return true;
}

bool write_from(int descriptor, off_t offset, const Text *text) {
    struct stat before;
    if (text->failed) return errno = ENOMEM, false;
    if (fstat(descriptor, &before) != 0) return false;
    if (!S_ISREG(before.st_mode)) return write_fully(descriptor, text->chars, text->length);
    off_t end = offset + (off_t)text->length;
    int error = end > before.st_size
                    ? posix_fallocate(descriptor, before.st_size, end - before.st_size)
                    : 0;
    if (!error && lseek(descriptor, offset, SEEK_SET) == offset &&
        write_fully(descriptor, text->chars, text->length))
        return end >= before.st_size || ftruncate(descriptor, end) == 0;
    if (!error) error = errno;
    if (ftruncate(descriptor, before.st_size) == 0) errno = error;
    return false;
}

int watch_reads(const char *path) {
    int watch = inotify_init1(IN_CLOEXEC);
    if (watch < 0 || inotify_add_watch(watch, path, IN_ACCESS | IN_CLOSE_NOWRITE) >= 0)
        return watch;
    close(watch);
    return -1;
}

/* The other event that can come says that the file has been removed. */
bool was_read(int watch) {
    int bytes = 0;
    struct inotify_event first;
    return watch >= 0 && ioctl(watch, FIONREAD, &bytes) == 0 && bytes &&
           read(watch, &first, sizeof first) > 0 && first.mask & (IN_ACCESS | IN_CLOSE_NOWRITE);
}

void add_whole_path(Text *whole, const char *path) {
    char *found = realpath(path, NULL);
    if (found) {
        text_add(whole, "%s", found);
        return free(found);
    }
    const char *name = basename(path);
    Text folder = {0};
    text_add(&folder, "%.*s.", (int)(name - path), path);
    found = realpath(text_string(&folder), NULL);
    if (!found && *path != '/') found = realpath(".", NULL), name = path;
    if (found)
        text_add(whole, "%s/%s", found, name);
    else
        text_add(whole, "%s", path);
    text_free(&folder);
    free(found);
}

bool is_same_file(const char *one, const char *other) {
    if (!one || !other) return false;
    struct stat a, b;
    if (stat(one, &a) == 0)
        return stat(other, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
               a.st_ino == b.st_ino;
    if (strcmp(basename(one), basename(other)) != 0) return false;
    Text first = {0}, second = {0};
    add_whole_path(&first, one);
    add_whole_path(&second, other);
    bool is_same = !strcmp(text_string(&first), text_string(&second));
    text_free(&first);
    text_free(&second);
    return is_same;
}

bool looks_like_source(const char *path) {
    static const char *const suffixes[] = {".asc", ".c", ".cc",  ".cce", ".cpp",
                                           ".cxx", ".h", ".hpp", ".py",  ".sh"};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++)
        if (!strcmp(suffix, suffixes[i])) return true;
    return false;
}
