/* What the lowerings share. A fault jumps out of the whole call. */
#ifndef EASYASC_LOWERING_H
#define EASYASC_LOWERING_H

#include "easyasc/parameters.h"
#include "easyasc/tracer.h"
#include "ir/ir.h"

/* ---- What only tracing needs to know ---- */

/* A window on an on-chip buffer. Shape, origin and span are in storage order, even if transposed.
 */
typedef struct View {
    int32_t declaration;
    cv_memory memory;
    cv_dtype dtype;
    bool transposed;
    bool is_nz; /* in UB: it is published as it is, and not converted */
    Reg tile, base_bytes;
    int64_t shape[2];
    Reg origin[2], span[2];
    int32_t arm;
} View;

typedef struct GlobalView {
    int32_t tensor;
    cv_dtype dtype;
    int rank;
    Reg size[MOST_DIMENSIONS]; /* plain numbers, unless the program is for source */
    Reg origin[MOST_DIMENSIONS], span[MOST_DIMENSIONS];
    bool sliced[MOST_DIMENSIONS];
    bool whole; /* it was never indexed */
    bool transposed;
    int32_t arm;
} GlobalView;

typedef enum ScopeKind {
    SCOPE_KERNEL,
    SCOPE_LOOP,
    SCOPE_IF,
    SCOPE_REGION,
    SCOPE_FUNCTION,
    SCOPE_PLAIN
} ScopeKind;

/* A block whose Vars and windows have no value after it: an arm of a branch, which may not run, or
 * a vector function, which has cells of its own. */
typedef struct Arm {
    int line;
    bool is_function, closed;
} Arm;

/* A block that is being traced. A plain one has no statement, and only changes the settings. */
typedef struct Scope {
    ScopeKind kind;
    cv_site site;
    Statement **tail, *last;
    Sides sides;
    cv_atomic atomic;
    int32_t arm;         /* the nearest Arm, from 1; or 0 */
    bool dead;           /* under a condition that is a literal false */
    bool breaks;         /* the nearest loop is a run-time one */
    Reg taken;           /* for an `if`: whether it or an earlier arm of its chain ran */
    Reg chain;           /* the same for the arm that has just ended inside this scope */
    Statement *function; /* the vector function that it is in, or NULL */
} Scope;

struct Tracer {
    Program program;
    Statement *traced; /* for both sides */
    size_t statement_count;
    bool finished;
    VEC(char *) files;
    VEC(View *) views;
    VEC(GlobalView *) globals;
    Scope scopes[MOST_SCOPES];
    int depth;
    VEC(Arm) arms;
    bool rewind_pending;
    View *hidden[2]; /* the buffers of matmul in L0A and L0B; `tile` is their counter */
};

/* Every program in this folder is the first member of a tracer. */
static inline Tracer *tracer_of(const Program *program) { return (Tracer *)program; }

/* ---- Calls ---- */

/* One checked argument. Which member is set follows from its parameter's type. */
typedef struct Given {
    const char *name;
    bool present;
    Reg reg;
    int64_t whole;
    const char *text;
    View *view;
    GlobalView *global;
    const VectorRegister *vector;
} Given;

typedef struct Call {
    Program *program;
    int variant, subvariant; /* from the operation's row */
    int count;
    Given given[MOST_ARGUMENTS];
    Argument result;
    bool declares; /* the result exists from the start, wherever the call stands */
} Call;

typedef struct Operation {
    const char *name;
    void (*lower)(Call *call);
    const Parameter *parameters; /* ends with a null name */
    int variant, subvariant;     /* for a lowering that serves several rows */
} Operation;

/* Each ends with a null name. */
extern const Operation global_operations[], scalar_operations[], control_operations[],
    view_operations[], copy_operations[], cube_operations[], vector_operations[], sync_operations[],
    bridge_operations[], function_operations[], register_operations[], matmul_operations[],
    register_move_operations[], print_operations[];

/* Fills in the call's `given`. */
void check_arguments(Call *call, const Parameter *parameters, const Argument *arguments, int count);
bool handle_exists(const Program *program, const Argument *argument);
/* Where a Var or a window notes the arm that made it; NULL for anything else. */
int32_t *arm_of(const Program *program, const Argument *handle);

/* ---- The language's constants ---- */

/* The place of the argument's text in a list, which may have gaps. */
int take_choice(Program *program, const Given *given, const char *const *names, size_t count);
cv_round take_round(Program *program, const Given *given);
cv_relation take_relation(Program *program, const Given *given);
cv_pipe take_pipe(Program *program, const Given *given);
Sides sides_of_pipe(cv_pipe pipe);

/* ---- Statements ---- */

static inline Scope *current_scope(Program *program) {
    Tracer *tracer = tracer_of(program);
    return &tracer->scopes[tracer->depth];
}
/* A copy that lasts. */
const Place *kept_place(Program *program, Place place);
/* Appends a statement that does something on these sides. */
Statement *append(Program *program, StatementKind kind, Sides sides);
void open_if(Program *program, Reg condition);
/* Gives the loop's variable. */
Reg open_loop(Program *program, Reg start, Reg stop, Reg step);
Scope *open_scope(Program *program, ScopeKind kind, Statement *statement);
/* Makes the scope that has just opened an Arm. */
void begin_arm(Program *program);
void close_scope(Program *program);
void close_function(Program *program, Statement *statement);

/* ---- Registers. The arithmetic here is 64-bit, and folds what is fixed. ---- */

Reg new_register(Program *program, cv_dtype dtype);
Reg constant(Program *program, cv_dtype dtype, Cell value);
Reg number(Program *program, int64_t value);
Reg calculate(Program *program, ScalarOp op, Reg a, Reg b);
Reg calculate_with(Program *program, ScalarOp op, Reg a, int64_t b);
void assign(Program *program, Reg to, Reg from);
/* The value that it has now, whatever is assigned to it later. */
Reg snapshot(Program *program, Reg reg);
bool is_literal(const Program *program, Reg reg, int64_t value);
/* For a size, which must be settled before the kernel runs. */
int64_t known_value(Program *program, Reg reg, const char *what);
/* The same, where source that is written from the program has the number and not the Var. */
int64_t fixed_value(Program *program, Reg reg, const char *what);

static inline Reg given_or(const Given *given, Reg otherwise) {
    return given->present ? given->reg : otherwise;
}

/* ---- Views ---- */

static inline int64_t c0_of(cv_dtype dtype) { return BLOCK_BYTES / dtype_bytes(dtype); }

cv_dtype take_dtype(Program *program, const char *name);
View *declare(Program *program, const char *name, cv_memory memory, cv_dtype dtype,
              const Reg shape[2], int slots);
const char *view_name(const Program *program, const View *view);
/* So many further along one dimension, and `span` long. */
View view_window(Program *program, View view, int dimension, Reg start, Reg span);
/* The same bytes as another type. */
View view_as(Program *program, View view, cv_dtype dtype);
Place view_place(Program *program, const View *view);
Reg view_elements(Program *program, const View *view);
void need_position(Program *program, const Given *given, cv_memory memory);

/* Checks at run time: where `holds` is zero, the first stops the core and the second warns. */
void require_at_run(Program *program, Sides sides, Reg holds, const char *text);
void warn_unless(Program *program, Sides sides, Reg holds, const char *text);

/* Also appends the bounds checks for that side. */
Place global_place(Program *program, const GlobalView *view, Side side, bool writes);
/* The same for a scalar load into `value`, on each side that needs the value. */
Place global_element(Program *program, const GlobalView *view, Reg value);

/* A global view as a matrix. A single slice of the last dimension is one row. */
typedef struct Window {
    Reg rows, cols, pitch;
} Window;
Window global_window(Program *program, const GlobalView *view);

/* ---- Instructions ---- */

void set_number(Program *program, Issue *issue, const char *name, int64_t value);
/* Registers that the issue reads must be calculated first, so it is appended last. */
void append_issue(Program *program, Issue *issue, Side side);

/* Gives its number. */
int add_event(Program *program, EventPlan plan);

void lower_gm_to_l1(Call *call);
void lower_l1_to_l0(Call *call);
void lower_l0c_to_gm(Call *call);
void lower_l0c_to_l1(Call *call);
void lower_l0c_to_ub(Call *call);
void lower_ub_to_l1(Call *call);

/* From L1 to L0, in a tile of so many rows. */
void append_load(Program *program, const View *dst, const View *src, const Reg size[2], Reg tile);
void append_mmad(Program *program, const View *dst, const View *a, const View *b, const Reg mnk[3],
                 Reg initialises);

Reg whole_fractals(Program *program, Reg rows);
/* The pitch of an NZ tile: the rows that are given, or else its own, in whole fractals. */
Reg tile_rows(Program *program, const Given *given, const View *view);

/* ---- When tracing has ended ---- */

Statement *split_side(Program *program, Side side);
void auto_sync(Program *program, Side side);

#endif
