/* The command's files: those installed beside it, temporary ones, and whole files in memory. */
#include "cc/host.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool find_installed(Text *path, const char *relative) {
    char self[PATH_MAX] = "";
    ssize_t length = readlink("/proc/self/exe", self, sizeof self - 1);
    char *slash = length > 0 ? strrchr(self, '/') : NULL;
    if (slash) *slash = '\0';
    for (; strncmp(relative, "../", 3) == 0 && (slash = strrchr(self, '/')); relative += 3)
        *slash = '\0';
    text_add(path, "%s/%s", self, relative);
    return access(text_string(path), R_OK) == 0;
}

bool need_installed(Text *path, const char *relative) {
    if (find_installed(path, relative)) return true;
    complain("the installation is incomplete: %s is missing", text_string(path));
    return false;
}

char *make_temporary_folder(void) {
    const char *temporary = getenv("TMPDIR");
    Text text = {0};
    text_add(&text, "%s/cubevec-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    char *folder = !text.failed && mkdtemp(text.chars) ? realpath(text.chars, NULL) : NULL;
    if (!folder) complain("cannot make %s: %s", text_string(&text), strerror(errno));
    text_free(&text);
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void remove_temporary_folder(char *folder) {
    if (folder) nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

bool write_file(const char *path, const Text *text, mode_t mode) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    if (file < 0) return false;
    bool written = write_from(file, 0, text);
    return close(file) == 0 && written;
}

bool file_mentions(const char *path, const char *word) {
    Text text = {0};
    bool found =
        read_file(path, &text) && memmem(text_string(&text), text.length, word, strlen(word));
    text_free(&text);
    return found;
}

size_t length_without_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
}
