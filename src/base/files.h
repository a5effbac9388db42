/* Whole files, and which file a path means. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/text.h"

#include <sys/types.h>

/* Adds what the file holds, or fails with errno set. */
bool read_file(const char *path, Text *text);
/* Whether it is a regular file that begins with these bytes, of which there are at most 256. */
bool file_begins_with(const char *path, const char *bytes, size_t length);

/* The text replaces all that follows the offset, or this fails with errno set. The room is taken
 * first, so on a full disk the file stays as it was. A pipe or a device just gets the text. */
bool write_from(int descriptor, off_t offset, const Text *text);

/* A descriptor that shows whether any process reads the file from now on; or -1, with errno set. */
int watch_reads(const char *path);
bool was_read(int watch);

/* Adds the absolute path, without links. The file itself need not exist. */
void add_whole_path(Text *whole, const char *path);
/* Whether both name one regular file, or would once it is made. Either may be NULL. */
bool is_same_file(const char *one, const char *other);
/* By its ending, such as .cpp or .py. */
bool looks_like_source(const char *path);

#endif
