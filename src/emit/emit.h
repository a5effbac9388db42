/* Writes a program as one file of Ascend C. writer.h has what the parts share.
 *
 *   emit.c        the file, the kernel and its launcher
 *   text.c        lines, identifiers and string literals
 *   values.c      expressions, simplified as they are built
 *   variables.c   which registers become variables, and which are written where they are used
 *   control.c     loops, branches, prints and scalar accesses
 *   sync.c        events, mutexes, flags, and the order that Python kernels take for granted
 *   tensors.c     buffers and global tensors
 *   instructions.c  copies and the cube, and the choice of a writer
 *   vectors.c     the vector instructions of a2
 *   functions.c   the vector functions of a5, and steps.c what they do to registers
 *   helpers.c     the definitions that go at the top of the file
 */
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "ir/program.h"

/* For a finished program that has its names. The text belongs to it. NULL after a fault. */
const char *emit_source(Program *program);

#endif
