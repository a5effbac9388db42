/* The compiler driver. Each of these gives an exit status. */
#ifndef CC_CC_H
#define CC_CC_H

/* Takes the words after `cubevec cc`. */
int command_cc(int count, char **words);
/* Compiles one source for `cubevec run`. */
int build_to_run(const char *source, const char *program);

#endif
