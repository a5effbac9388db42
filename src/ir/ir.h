/* The inside of a program: a tree of statements over numbered registers. */
#ifndef IR_IR_H
#define IR_IR_H

#include "base/math.h"
#include "ir/program.h"
#include "runtime/runtime.h"

#include <setjmp.h>

/* ---- Scalars ---- */

typedef union Cell {
    int64_t whole; /* extended from its type's width */
    double real;
} Cell;

/* X(constant, name) */
/* clang-format off */
#define SCALAR_OPS(X)                                                                              \
    X(ADD, "add") X(SUB, "sub") X(MUL, "mul") X(DIV, "div") X(MOD, "mod") X(MIN, "min")            \
    X(MAX, "max") X(CEIL_DIV, "ceil_div") X(AND, "and") X(OR, "or") X(LT, "lt") X(LE, "le")        \
    X(EQ, "eq") X(NE, "ne") X(SQRT, "sqrt") X(COPY, "copy")
/* clang-format on */

#define SCALAR_CONSTANT(constant, name) SCALAR_##constant,
typedef enum ScalarOp { SCALAR_OPS(SCALAR_CONSTANT) SCALAR_OP_COUNT } ScalarOp;

typedef struct Register {
    cv_dtype dtype;
    bool fixed;   /* holds `value` from the start, and is never assigned */
    bool literal; /* fixed, and a plain number in the source */
    bool known;   /* had `value` when it was traced, the same on every core */
    Cell value;
    bool is_condition;
    bool settled; /* a lowering's own result, which nothing assigns to */
    /* If `base` is set, it is base * scale + displacement, and that one is settled too. */
    Reg base;
    int64_t scale, displacement;
    int32_t arm; /* for a Var: the arm that made it */
    /* For writing the source: what gave its first value, and whether tracing depended on that. */
    ScalarOp op;
    cv_dtype from;
    Reg sources[2];
    bool was_read;
    uint8_t cores; /* it is the launch's cube cores, times this */
} Register;

/* Works in type `from`, and converts the result to `to`. A divisor must not be the integer 0. */
Cell scalar_compute(ScalarOp op, cv_dtype to, cv_dtype from, Cell a, Cell b);

/* Whether plain 64-bit arithmetic gives that result, once it is cut to `to`. */
static inline bool scalar_is_quick(ScalarOp op, cv_dtype to, cv_dtype from) {
    return (op == SCALAR_ADD || op == SCALAR_SUB || op == SCALAR_MUL || op == SCALAR_COPY) &&
           !dtype_is_real(from) && (to == CV_INT32 || to == CV_INT64);
}

/* Of two as wide, the unsigned one, as in C. */
static inline cv_dtype wider_integer(cv_dtype a, cv_dtype b) {
    if (dtype_bits(a) != dtype_bits(b)) return dtype_bits(a) > dtype_bits(b) ? a : b;
    return DTYPE(a) & SIGNED_DTYPES ? b : a;
}

static inline bool scalar_compares(ScalarOp op) {
    return op == SCALAR_LT || op == SCALAR_LE || op == SCALAR_EQ || op == SCALAR_NE;
}

static inline bool scalar_divides(ScalarOp op) {
    return op == SCALAR_DIV || op == SCALAR_MOD || op == SCALAR_CEIL_DIV;
}

/* ---- Memory ---- */

enum { MOST_BUFFER_SLOTS = 4 };

typedef struct Declaration {
    Allocation request;
    bool rewinds; /* reset_cache came before it */
    int32_t first_buffer;
    const char *source_name; /* the request has the one for findings */
    /* In L0A and L0B, by slot: the operand last loaded, as rows by k, or zeros. */
    Reg loaded[MOST_BUFFER_SLOTS][2];
} Declaration;

/* An operand, as registers that give a cv_ref. */
typedef struct Place {
    int32_t tensor;      /* from 1, for GM; or else */
    int32_t declaration; /* on chip */
    cv_dtype dtype;
    Reg tile, offset_bytes;
    Reg block_stride, repeat_stride; /* none for a dense operand */
} Place;

/* ---- Vector functions ---- */

enum { MOST_CAPTURED = 500, MOST_VECTOR_REGISTERS = 4096 };

enum { MOST_KEPT_TRANSFERS = 256 };

/* A register that a line reads, though no line above writes it. */
typedef struct EarlyRead {
    int32_t slot;
    cv_site site;
    const struct EarlyRead *next;
} EarlyRead;

typedef struct Function {
    const char *name;
    size_t first_register; /* among the program's vector_registers */
    Reg first_scalar;      /* the lower ones are its caller's */
    const Reg *captured;
    int captured_count, register_count;
    uint64_t mentioned[MOST_VECTOR_REGISTERS / 64 + 1]; /* so far: a bit for each slot */
    const EarlyRead *early_reads;
} Function;

typedef struct VectorRegister {
    const Function *function;
    int32_t slot; /* from 1 */
    cv_dtype dtype;
    bool is_mask;
} VectorRegister;

/* clang-format off */
typedef enum RegisterStepKind {
    REG_COMPUTE, REG_SCALAR, REG_ARANGE, REG_CAST, REG_REDUCE, REG_SELECT, REG_BROADCAST,
    REG_INTERLEAVE, REG_PERMUTE, REG_SQUEEZE, REG_FENCE,
    /* Those that make a mask: */
    REG_COMPARE, REG_COMPARE_SCALAR, REG_MASK_FIRST, REG_MASK_UPDATE, REG_MASK_EVERY,
    REG_MASK_LOGIC, REG_MASK_SELECT, REG_MASK_PACK, REG_MASK_INTERLEAVE,
    /* Those that have a place: */
    REG_LOAD, REG_STORE, REG_LOAD_BLOCKS, REG_STORE_BLOCKS, REG_GATHER, REG_SCATTER,
} RegisterStepKind;
/* clang-format on */

/* One call of the register unit. Its scalar is the statement's r0. */
typedef struct RegisterStep {
    RegisterStepKind kind;
    cv_dtype dtype, other; /* the other is a cast's source's, or an index's */
    int op, mode;
    cv_overflow overflow;
    int32_t slots[4], mask; /* 0 for none */
    Place place;
    /* The place's offset is so many times its register, and so much more. */
    int64_t scale, displacement;
    /* The interpreter fills in the rest: */
    RegisterRoutine *routine; /* if one does the whole step */
    const cv_reg *constant; /* that routine's second source, if it is a scalar that never changes */
    int kept; /* of a REG_LOAD or a REG_STORE: its place among a frame's kept transfers */
    uint64_t weight;
} RegisterStep;

/* ---- Statements ---- */

/* What an instruction is for. X(kind, its family) */
/* clang-format off */
#define ISSUE_KINDS(X)                                                                             \
    X(LOAD_ROWS, copy_pad) X(STORE_ROWS, copy_pad) X(COPY_BLOCKS, copy) X(LOAD_TILE, nd2nz)        \
    X(FILL, fill) X(LOAD_OPERAND, l1_to_l0) X(MULTIPLY, mmad) X(STORE_PRODUCT, fixpipe)            \
    X(LANEWISE, vector) X(CAST, cast) X(REDUCE, reduce) X(COMPARE, compare) X(SELECT, select)      \
    X(GATHER, gather) X(SCATTER, scatter) X(BRCB, brcb) X(SORT32, sort32) X(MERGE, merge)
/* clang-format on */

#define ISSUE_CONSTANT(kind, family) ISSUE_##kind,
typedef enum IssueKind { ISSUE_KINDS(ISSUE_CONSTANT) } IssueKind;

enum { MOST_ISSUE_VALUES = 12 };

/* An instruction, with a source for each field that is not zero. */
typedef struct Issue {
    IssueKind kind;
    const Family *family;
    cv_pipe pipe;
    cv_atomic atomic;
    int value_count, place_count;
    struct {
        const Field *field;
        Reg reg;
    } values[MOST_ISSUE_VALUES];
    struct {
        const Field *field;
        Place place;
    } places[MOST_OPERANDS];
} Issue;

typedef enum StatementKind {
    DO_SCALAR,   /* r0 = op(r1, r2) */
    DO_IDENTITY, /* r0 = identity number `op` */
    DO_LOAD,     /* r0 = the place */
    DO_STORE,    /* the place = r0 */
    DO_ISSUE,
    DO_WITHIN,  /* dimension `op` of tensor `text` has r2 elements, and must hold r1 from r0 on; if
                   there is an r3, only where that is needed */
    DO_REQUIRE, /* fails with `text` unless r0; only warns if `op` */
    DO_FITS, /* a piece of matmul's operand `text` takes r0 bytes, in a slot of r1 in memory `op` */
    DO_MASK, /* r0 high, r1 low */
    DO_LANES,    /* a mask of the first r0 lanes */
    DO_EVENT,    /* step `op` of event `index` */
    DO_MUTEX,    /* step `op` of mutex `index` */
    DO_SET_FLAG, /* r0 is the id */
    DO_WAIT_FLAG,
    DO_BARRIER,
    DO_CLEAN,     /* the core's whole scalar cache */
    DO_CROSS_SET, /* mode `op`, id `index` */
    DO_CROSS_WAIT,
    DO_LOOP,   /* r0 from r1 to r2 by r3 */
    DO_IF,     /* r0 */
    DO_REGION, /* of auto_sync; `op` is true if it leaves M and FIX alone */
    DO_BREAK,
    DO_CONTINUE,
    DO_FUNCTION,
    DO_REGISTER,
    DO_PRINT, /* a word: `text`, r0, or the register of `step`; or the tile at `place` */
    /* Only the interpreter makes these: */
    DO_QUICK_SCALAR, /* a DO_SCALAR whose result is `index` bits short of 64 */
    /* A DO_REGISTER whose step has a routine. r0 to r2 are the offsets of its
     * registers in bytes, and op says whether it reduces or has a constant. */
    DO_ROUTINE,
    DO_TRANSFER, /* and one that is a REG_LOAD or a REG_STORE */
} StatementKind;

enum { EVERY_LANE = REPEAT_BYTES / sizeof(uint16_t) }; /* for DO_LANES */
enum { IDENTITY_CUBE, IDENTITY_VECTOR, IDENTITY_SUB_BLOCK };
enum { FIRST_WORD = 1, LAST_WORD = 2 }; /* bits of a print's `op` */
enum { EVENT_SET, EVENT_WAIT, EVENT_SET_ALL, EVENT_RELEASE };

/* A set of sides. */
typedef uint8_t Sides;
enum { ON_CUBE = 1 << SIDE_CUBE, ON_VECTOR = 1 << SIDE_VECTOR, ON_BOTH = ON_CUBE | ON_VECTOR };

static inline Sides only_on(Side side) { return (Sides)(1 << side); }

typedef struct Statement {
    struct Statement *next, *body;
    struct Statement *previous; /* in the traced tree only */
    StatementKind kind;
    Sides sides;
    bool kept;     /* by the side that is being split off */
    bool is_users; /* a division that the kernel wrote, not one of a lowering */
    int op, index;
    cv_pipe from, to;
    Reg r[4];
    cv_site site;
    const char *text;
    Issue *issue;
    const Place *place;
    RegisterStep *step;
    Function *function;
} Statement;

typedef struct EventPlan {
    cv_site site;
    cv_pipe from, to;
    int depth;
    bool preset;
    Sides sides;
} EventPlan;

typedef struct MutexPlan {
    int64_t id;
    Mutex mutex;
} MutexPlan;

/* ---- The program ---- */

enum { MOST_SCOPES = 100 /* so deep may statements nest */, MOST_EVENTS = 128 };

/* One of the kernel's own: a tensor, from 1, or else a scalar. */
typedef struct KernelParameter {
    const char *name;
    int32_t tensor;
    Reg reg;
} KernelParameter;

/* The user's names, for writing the program out. */
typedef struct SourceNames {
    const char *kernel;
    const KernelParameter *parameters;
    size_t parameter_count;
    const char **variables, **events, **mutexes, **registers; /* by number; NULL for none */
} SourceNames;

struct Program {
    Platform platform;
    int64_t cubes;
    bool vector_only, for_source;
    VEC(void *) allocations; /* of program_alloc */

    VEC(Register) registers;
    VEC(Declaration) declarations;
    CoreState
        allocator; /* has no memories: it places the declarations, and tells what does not fit */
    VEC(ProgramTensor) tensors;
    VEC(EventPlan) events;
    VEC(MutexPlan) mutexes;
    VEC(const VectorRegister *) vector_registers;
    int most_vector_registers; /* of one function */
    int transfer_count;        /* of its REG_LOAD and REG_STORE steps */
    Text *printed;             /* by core, once the kernel prints */
    Statement *sides[SIDE_COUNT];
    SourceNames names;

    /* What is being worked on, for a fault to name: */
    const char *operation;
    cv_site site;
    Fault fault;
    bool spoilt;
    jmp_buf on_fault;
};

/* Over zeroed memory. False if there is no more. */
bool program_init(Program *program, const ProgramTarget *target);
void program_release(Program *program);

/* ---- Faults and memory ----
 * A fault jumps to on_fault, and the program owns every allocation, so the code that works on a
 * program reads straight through. */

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

/* ---- Reading and making its parts ---- */

static inline Register *register_of(const Program *program, Reg reg) {
    return &program->registers.items[reg];
}

static inline int64_t program_vector_cores(const Program *program) {
    return VECTORS_A_CUBE * program->cubes;
}

/* Makes room for program_printed. */
void program_prepare_printing(Program *program);

Statement *new_statement(Program *program, StatementKind kind, cv_site site);

enum {
    PLACE_REGISTERS = 4,
    MOST_MENTIONS = 4 + MOST_ISSUE_VALUES + PLACE_REGISTERS * (1 + MOST_OPERANDS)
};
/* Lists the registers that a statement reads or writes, with r0 first, and gives how many. Its
 * body's are not among them. */
int statement_mentions(const Statement *statement, Reg mentions[MOST_MENTIONS]);

Issue *new_issue(Program *program, IssueKind kind, cv_pipe pipe);
void set_field(Program *program, Issue *issue, const char *name, Reg reg);
void set_place(Program *program, Issue *issue, const char *name, Place place);
/* The register that gives a field; 0 if the field is zero. */
Reg field_of(const Issue *issue, const char *name);
/* NULL if the operand is left out. */
const Place *operand_of(const Issue *issue, const char *name);

#endif
