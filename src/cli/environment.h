/* Puts this installation into the environment of what `cubevec run` starts. */
#ifndef CLI_ENVIRONMENT_H
#define CLI_ENVIRONMENT_H

#include <stdbool.h>

/* Offers the module that makes `import easyasc` give cubevec, and outside a wheel the package
 * itself. False if it was not built. */
bool offer_python_package(void);
void offer_toolkit(void);

#endif
