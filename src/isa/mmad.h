/* What the files of Mmad share: mmad.c has the family, and mmad_follow.c its tags. */
#ifndef ISA_MMAD_H
#define ISA_MMAD_H

#include "isa/follow.h"

/* Its operands and layouts, with no scratch memory. */
Matmul mmad_job(const Work *work);
void mmad_follow(Flowing *flowing);

#endif
