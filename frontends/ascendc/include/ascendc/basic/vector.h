/* The memory vector API, and the high-level calls that are built on it. */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_H

#include "../library/routines.h"
#include "vector_arithmetic.h"
#include "vector_arrange.h"
#include "vector_operators.h"
#include "vector_reduce.h"
#include "vector_select.h"

#endif
