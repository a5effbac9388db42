#include "../ascendc/simt/simt.h"
