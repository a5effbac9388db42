/* The cubevec command. Each subcommand takes the words after its name and gives the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/text.h"

enum { EXIT_FINDINGS = 1, EXIT_USAGE = 2 };

int command_run(int count, char **words);
int command_cc(int count, char **words);
int command_chips(int count, char **words);
int command_explain(int count, char **words);
int command_help(int count, char **words);

/* Prints "cubevec: ..." to standard error, and gives EXIT_USAGE. */
int complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* Adds a path that is relative to the command's own folder, and gives whether it exists. */
bool find_installed(Text *path, const char *relative);

/* Runs a program and waits for it. Gives its status as a shell would, or -1, after a complaint, if
 * it could not start. */
int run_program(char *const *words);

#endif
