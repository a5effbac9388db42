/* The signatures of the language's calls. */
#ifndef EASYASC_PARAMETERS_H
#define EASYASC_PARAMETERS_H

#include <stdbool.h>

/* What an argument may be. An int is a plain one, and a uint one past INT64_MAX. */
enum {
    IS_NONE = 1 << 0,
    IS_INT = 1 << 1,
    IS_UINT = 1 << 2,
    IS_REAL = 1 << 3,
    IS_TEXT = 1 << 4,
    IS_INT_VAR = 1 << 5,
    IS_REAL_VAR = 1 << 6,
    IS_TENSOR = 1 << 7,
    IS_SLOTS = 1 << 8,
    IS_GLOBAL = 1 << 9,
    IS_EVENT = 1 << 10,
    IS_MUTEX = 1 << 11,
    IS_REGISTER = 1 << 12,
    IS_MASK = 1 << 13,
    IS_NUMBER = IS_INT | IS_UINT | IS_REAL | IS_INT_VAR | IS_REAL_VAR,
};

/* X(type, what it accepts, its name in a message) */
/* clang-format off */
#define PARAMETER_TYPES(X)                                                                         \
    X(INT, IS_INT | IS_UINT | IS_INT_VAR, "an integer")                                            \
    X(INDEX, IS_INT | IS_UINT | IS_INT_VAR | IS_NONE, "an integer")                                \
    X(PLAIN, IS_INT, "a plain int")                                                                \
    X(NUMBER, IS_NUMBER, "a number")                                                               \
    X(VAR, IS_INT_VAR | IS_REAL_VAR, "a Var")                                                      \
    X(NAME, IS_TEXT, "a name or a constant of the language")                                       \
    X(TENSOR, IS_TENSOR, "an on-chip Tensor")                                                      \
    X(SLOTS, IS_SLOTS, "a DBuff, TBuff or QBuff")                                                  \
    X(GLOBAL, IS_GLOBAL, "a GMTensor")                                                             \
    X(ANY_TENSOR, IS_TENSOR | IS_GLOBAL, "a Tensor or a GMTensor")                                 \
    X(TENSOR_OR_NUMBER, IS_TENSOR | IS_NUMBER, "a Tensor or a number")                             \
    X(EVENT, IS_EVENT, "an event")                                                                 \
    X(MUTEX, IS_MUTEX, "a mutex")                                                                  \
    X(REG, IS_REGISTER, "a Reg")                                                                   \
    X(MASK, IS_MASK, "a MaskReg")                                                                  \
    X(REG_OR_NUMBER, IS_REGISTER | IS_NUMBER, "a Reg or a number")                                 \
    X(PRINTABLE, IS_TEXT | IS_NUMBER | IS_REGISTER | IS_MASK, "text, a number, a Var or a register")
/* clang-format on */

#define PARAMETER_CONSTANT(type, accepted, name) PARAMETER_##type,
typedef enum ParameterType { PARAMETER_TYPES(PARAMETER_CONSTANT) } ParameterType;

typedef struct Parameter {
    const char *name;
    ParameterType type;
    bool is_optional, repeats;
} Parameter;

/* In an Operation, a signature is TAKES(ARG(TENSOR, dst), OPT(INT, repeat)). An OPT may be None
 * or left out, and a last REST stands for any number of arguments. */
/* clang-format off */
#define TAKES(...) .parameters = (const Parameter[]){__VA_ARGS__, {0}}
#define TAKES_NOTHING .parameters = (const Parameter[]){{0}}
#define ARG(type, name) {#name, PARAMETER_##type, false, false}
#define OPT(type, name) {#name, PARAMETER_##type, true, false}
#define REST(type, name) {#name, PARAMETER_##type, false, true}
/* clang-format on */

#endif
