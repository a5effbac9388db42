#include "../../ascendc/basic/system.h"
