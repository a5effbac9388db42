/* Ends each process of a run that says it cannot stop a kernel; see api/gather.h. */
#ifndef CLI_STUCK_H
#define CLI_STUCK_H

#include <stdbool.h>

/* Makes the file, and watches it until the command exits. It fails with errno set. */
bool end_stuck_processes(const char *path);

#endif
