#include "cli/environment.h"

#include "cc/host.h"

#include <stdlib.h>

/* Puts an installed folder at the front of a list in the environment. */
static bool offer_folder(const char *variable, const char *relative) {
    Text path = {0};
    bool found = find_installed(&path, relative);
    const char *inherited = getenv(variable);
    if (inherited && *inherited) text_add(&path, ":%s", inherited);
    found = found && !path.failed && setenv(variable, path.chars, 1) == 0;
    text_free(&path);
    return found;
}

bool offer_python_package(void) {
    return offer_folder("PYTHONPATH", CUBEVEC_LIB_FROM_BIN "/cubevec/python");
}

/* Build scripts look for the toolkit under any of these names, and may find a real one there. */
void offer_toolkit(void) {
    static const char *const homes[] = {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME",
                                        "ASCEND_INSTALL_PATH"};
    Text home = {0};
    find_installed(&home, ASCEND_HOME_FROM_BIN);
    for (size_t i = 0; i < COUNT_OF(homes); i++) setenv(homes[i], text_string(&home), 1);
    text_free(&home);
    offer_folder("PATH", ASCEND_HOME_FROM_BIN "/bin");
    offer_folder("PKG_CONFIG_PATH", CUBEVEC_LIB_FROM_BIN "/pkgconfig");
    offer_folder("CMAKE_PREFIX_PATH", CUBEVEC_LIB_FROM_BIN "/cmake/cubevec");
    offer_folder("CMAKE_PREFIX_PATH", ASCEND_HOME_FROM_BIN);
    offer_folder("LD_LIBRARY_PATH", CUBEVEC_LIB_FROM_BIN);
    offer_folder("LD_LIBRARY_PATH", ASCEND_HOME_FROM_BIN "/lib64");
}
