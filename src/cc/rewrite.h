/* The rewriter, which turns preprocessed Ascend C into C++. It adds no line and removes none, so
 * the compiler, the findings and the debugger all point into the user's file.
 *
 * ascendc/prelude.h lets the vendor's keywords through the preprocessor. In short, with the
 * functions of ascendc/host/launch.h:
 *
 *   __global__ void add(T *x) { BODY }
 *       void add(T *x) { struct S { static void add(T *x) { BODY } }; launch<S>(S::add, x); }
 *   add<<<8, 0, stream>>>(x)     (Configuration(8, 0, stream), add(x))
 *   __ubuf__ float a[64];        typedef float A[64]; auto &a = array<A>(CV_UB, &key, "a");
 *   float b[99];                 float b[99]; OnStack<float> counted(site, "b", sizeof b);
 *                                counted.fill(b, sizeof b);
 *   (__ubuf__ T *)64             (T *)ub_address(64)
 *   __simd_vf__ void f() {BODY}  void f() { vector_function(site, [=]() mutable {BODY}); }
 *   __VEC_SCOPE__ { BODY }       vector_scope(site, [&] { BODY });
 */
#ifndef CC_REWRITE_H
#define CC_REWRITE_H

#include "cc/tokens.h"

#include <cubevec/cubevec.h>

/* The numbers of a function's tokens; 0 for what it lacks. */
typedef struct Function {
    int start, name, parameters, body;
} Function;

typedef struct Parameter {
    int first, end; /* without a default argument */
    int name;
    bool is_pack;
} Parameter;

typedef struct Insertion {
    int place; /* twice the token's number to go before it, and one more to go after */
    int order;
    Text text;
} Insertion;

typedef struct Declarations Declarations;

typedef struct Rewrite {
    bool is_one_of_passes;  /* given: this is the host's pass, and the cores have their own */
    bool is_without_device; /* given: and it has no __CCE_AICORE__, so no kernel's body counts */
    Tokens tokens;
    VEC(Function) kernels; /* those that are defined here */
    Text errors;           /* one on each line, as a compiler writes them */

    bool *erased;
    VEC(Insertion) insertions;
    Declarations *declarations;
    Text maths;       /* the functions that rewrite_maths renames, with spaces between */
    Text spare;       /* stands in for an insertion when there is no memory */
    int counted_body; /* the latest function that rewrite_locals has seen */
    bool failed;
} Rewrite;

/* Starts from zeros, but for what is given. False if there are errors. The text must outlive
 * `rewrite`. */
bool rewrite_source(Rewrite *rewrite, const char *text, size_t length, Text *output);
void rewrite_free(Rewrite *rewrite);

/* The parameter after this one, or the first after all zeros. False past the last. */
bool next_parameter(const Tokens *tokens, const Function *function, Parameter *parameter);
/* The tokens from `first` up to `end` on one line, without the vendor's keywords. */
void add_tokens(Text *text, const Rewrite *rewrite, int first, int end);

/* ---- Between the rewriter's parts ---- */

#define MEMORY_KEYWORDS "__ubuf__ __cbuf__ __ca__ __cb__ __cc__ __biasbuf__ __fbuf__"

/* The text may be added to until the next insertion. */
Text *insert_before(Rewrite *rewrite, int token);
Text *insert_after(Rewrite *rewrite, int token);
void erase(Rewrite *rewrite, int first, int end);
void rewrite_error(Rewrite *rewrite, int token, const char *message);

/* The next comma that is not among template arguments, or the next `or_else`, or `end`. */
int comma_after(const Tokens *tokens, int index, int end, const char *or_else);
/* Whether it makes a function the device's. */
bool is_device_keyword(const Tokens *tokens, int index);
/* The function that this keyword qualifies. */
Function function_of(const Tokens *tokens, int keyword);
/* Whether the macro was defined where this __global__ was written. */
bool kernel_sees_macro(const Tokens *tokens, int global, const char *macro);

/* Whether the token is the first of a launch's <<<. */
bool opens_launch(const Tokens *tokens, int angles);

void rewrite_kernel(Rewrite *rewrite, int global);
void rewrite_launch(Rewrite *rewrite, int angles);
void rewrite_address(Rewrite *rewrite, int keyword);
void rewrite_array(Rewrite *rewrite, int keyword);
void rewrite_vector_function(Rewrite *rewrite, int keyword);
void rewrite_vector_scope(Rewrite *rewrite, int keyword);
void rewrite_stranded(Rewrite *rewrite, int keyword);
void rewrite_locals(Rewrite *rewrite, int keyword);
void rewrite_copy(Rewrite *rewrite, int name);
void rewrite_printf(Rewrite *rewrite, int keyword);
void find_maths(Rewrite *rewrite);
void rewrite_maths(Rewrite *rewrite, int keyword);
void add_buffer_names(const Rewrite *rewrite, Text *output);

/* The cores that a kernel asks for, and those that its code needs; either may be 0. */
typedef struct KernelCores {
    cv_cores stated, used;
} KernelCores;
KernelCores kernel_cores(Rewrite *rewrite, int global, const Function *kernel);
void declarations_free(Declarations *declarations);

#endif
