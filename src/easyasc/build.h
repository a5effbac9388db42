/* What the lowerings share. A fault jumps out of the whole call, and the program owns every
 * allocation, so a lowering reads as straight-line code. */
#ifndef EASYASC_BUILD_H
#define EASYASC_BUILD_H

#include "base/math.h"
#include "ir/ir.h"

/* One checked argument. Which member is set follows from its letter in the signature. */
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

/* Its name runs on into the rest of the signature. */
static inline int name_length(const Given *given) { return (int)strcspn(given->name, " "); }

typedef struct Call {
    Program *program;
    int variant; /* from the operation's row */
    int count;
    Given given[MOST_ARGUMENTS];
    Argument result;
    bool declares; /* the result exists from the start, wherever the call stands */
} Call;

/* A signature is words such as "T:dst ?i:repeat". The letters:
 *   i an integer, n any number, each a Var or not     k a plain integer     s text     v a Var
 *   T an on-chip tensor     B a buffer of slots     G a global tensor     X a T or a G
 *   Y a T or a number       E an event              M a mutex
 *   R a Reg     P a MaskReg     Z a Reg or a number     W text, a number, a Reg or a MaskReg
 * "?" allows None, and "*" repeats the last word. */
typedef struct Operation {
    const char *name, *signature;
    void (*lower)(Call *call);
    int variant;
} Operation;

/* Each ends with a null name. */
extern const Operation global_operations[], scalar_operations[], control_operations[],
    view_operations[], copy_operations[], cube_operations[], vector_operations[], sync_operations[],
    bridge_operations[], function_operations[], register_move_operations[], print_operations[];

_Noreturn void fail(Program *program, Code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* With program->fault already set. */
_Noreturn void fail_as_set(Program *program);
_Noreturn void fail_no_memory(Program *program);
/* Zeroed. */
void *program_alloc(Program *program, size_t bytes);
const char *program_adopt_text(Program *program, Text *text);
const char *program_format(Program *program, const char *format, ...) PRINTF_LIKE(2, 3);

#define PROGRAM_PUSH(program, vec)                                                                 \
    (vec_reserve(&(vec)->items, &(vec)->capacity, (vec)->count + 1,                                \
                 sizeof(__typeof__(*(vec)->items)))                                                \
         ? (void)0                                                                                 \
         : fail_no_memory(program),                                                                \
     &(vec)->items[(vec)->count++])

bool handle_exists(const Program *program, const Argument *argument);

/* ---- The language's constants ---- */

/* The place of the argument's text in a list, which may have gaps. */
int take_choice(Program *program, const Given *given, const char *const *names, size_t count);
cv_round take_round(Program *program, const Given *given);
cv_relation take_relation(Program *program, const Given *given);
cv_pipe take_pipe(Program *program, const Given *given);
Sides sides_of_pipe(cv_pipe pipe);

/* ---- Statements ---- */

static inline Scope *current_scope(Program *program) { return &program->scopes[program->depth]; }
Statement *new_statement(Program *program, StatementKind kind, cv_site site);
/* Appends a statement that does something on these sides. */
Statement *emit(Program *program, StatementKind kind, Sides sides);
void open_if(Program *program, Reg condition);
/* Gives the loop's variable. */
Reg open_loop(Program *program, Reg start, Reg stop, Reg step);
Scope *open_scope(Program *program, ScopeKind kind, Statement *statement);
/* Makes the scope that has just opened an Arm. */
void begin_arm(Program *program);
void close_scope(Program *program);
void close_function(Program *program, Statement *statement);

/* ---- Registers. The arithmetic here is 64-bit, and folds what is fixed. ---- */

static inline Register *register_of(const Program *program, Reg reg) {
    return &program->registers.items[reg];
}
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

/* Also emits the bounds checks for that side. */
Place global_place(Program *program, const GlobalView *view, Side side, bool writes);
/* The same for a scalar load into `value`, on each side that needs the value. */
Place global_element(Program *program, const GlobalView *view, Reg value);

/* A global view as a matrix. A single slice of the last dimension is one row. */
typedef struct Window {
    Reg rows, cols, pitch;
} Window;
Window global_window(Program *program, const GlobalView *view);

/* ---- Instructions ---- */

/* Registers that the issue reads must be calculated first, so it is emitted last. */
Issue *new_issue(Program *program, const Family *family, cv_pipe pipe);
void set_field(Program *program, Issue *issue, const char *name, Reg reg);
void set_number(Program *program, Issue *issue, const char *name, int64_t value);
void set_place(Program *program, Issue *issue, const char *name, Place place);
void emit_issue(Program *program, Issue *issue, Side side);

/* Gives its number. */
int add_event(Program *program, EventPlan plan);

void lower_gm_to_l1(Call *call);
void lower_l1_to_l0(Call *call);
void lower_l0c_to_gm(Call *call);
void lower_l0c_to_l1(Call *call);
void lower_l0c_to_ub(Call *call);
void lower_ub_to_l1(Call *call);

Reg whole_fractals(Program *program, Reg rows);
/* The pitch of an NZ tile: the rows that are given, or else its own, in whole fractals. */
Reg tile_rows(Program *program, const Given *given, const View *view);

#endif
