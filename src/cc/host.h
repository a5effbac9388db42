/* What the compiler driver needs of the machine that it runs on: messages, files and processes. */
#ifndef CC_HOST_H
#define CC_HOST_H

#include "api/gather.h"
#include "base/files.h"

#include <sys/types.h>

/* What build scripts know as ASCEND_HOME_PATH. */
#define ASCEND_HOME_FROM_BIN CUBEVEC_LIB_FROM_BIN "/cubevec/ascend"

/* Prints "cubevec: ..." to standard error, and gives EXIT_USAGE. */
int complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same for what is no failure. */
#define remark(...) ((void)complain(__VA_ARGS__))

/* Adds a path that is relative to the command's own folder, and gives whether it exists. The second
 * complains if it does not. */
bool find_installed(Text *path, const char *relative);
bool need_installed(Text *path, const char *relative);

/* NULL after a complaint. Removing it also removes what is in it, and frees the name. */
char *make_temporary_folder(void);
void remove_temporary_folder(char *folder);

/* It fails with errno set. */
bool write_file(const char *path, const Text *text, mode_t mode);
bool file_mentions(const char *path, const char *word);
size_t length_without_suffix(const char *path);

/* Runs a program and waits for it. Gives its status as a shell would, or -1, after a complaint, if
 * it could not start. */
int run_program(char *const *words, bool is_quiet);
/* Whether orphans that the command has adopted are still running, after a moment to end in. */
bool leaves_processes(void);
/* The signal that has asked the command or its latest program to end, such as Ctrl-C's; or 0. */
int ending_signal(void);

#endif
