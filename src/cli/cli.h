/* The cubevec command. Each subcommand takes the words after its name and gives the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "cc/cc.h"
#include "cc/host.h"

int command_run(int count, char **words);
int command_chips(int count, char **words);
int command_explain(int count, char **words);
int command_help(int count, char **words);

#endif
