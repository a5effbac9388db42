/* What the files that write a program as Ascend C share. All text belongs to the program, and what
 * cannot be written jumps out as any fault of a program does. */
#ifndef EMIT_WRITER_H
#define EMIT_WRITER_H

#include "ir/ir.h"

/* ---- Text ---- */

typedef struct Line {
    struct Line *next;
    const char *text; /* indented, and with its newline */
} Line;

typedef struct Lines {
    Line *first, *last;
} Lines;

/* Their names are free again once they have closed. */
typedef struct Braces {
    struct Braces *outer;
    bool closed;
} Braces;

enum { NAME_BUCKETS = 256 };

typedef struct Names {
    struct Name *buckets[NAME_BUCKETS];
} Names;

/* Something that a routine declares on first use, such as a buffer or a parameter. */
typedef struct Declared {
    struct Declared *next;
    const char *key, *name;
} Declared;

/* One C++ function that is being written. */
typedef struct Routine {
    Lines head, body, tail; /* declarations, statements, and what ends it */
    Names names;
    Braces outermost, *block;
    int depth;
    Declared *declared;
    const char *parameters, *arguments; /* of a vector function so far, or NULL */
} Routine;

/* ---- Expressions ---- */

/* From the tightest. A relation is 0 or 1, and so is what && and || make. */
typedef enum Binding {
    BINDS_ALONE,
    BINDS_PRODUCT,
    BINDS_SUM,
    BINDS_RELATION,
    BINDS_LOGIC,
    BINDS_LOOSELY
} Binding;

typedef struct Term {
    const char *text;
    Binding binding;
    cv_dtype dtype;
    int64_t factor;
    bool positive;        /* it is known to be */
    const char *opposite; /* if it is a condition: its negation */
} Term;

enum { MOST_TERMS = 8 };

/* A sum. Anything but an int32 or an int64 is one term with a factor of 1. */
typedef struct Value {
    int count;
    Term terms[MOST_TERMS];
    int64_t constant;
} Value;

/* What is known of a register on one side. Places count the side's statements from 1. */
typedef struct Variable {
    int32_t writes, reads;
    int32_t first_write, block_end; /* of the block that holds that write */
    int32_t needed_until, next_write;
    bool hoisted;  /* it is mentioned outside that block, or before that write */
    bool movable;  /* its expression has the same value wherever it is read */
    bool is_count; /* UpdateMask lowers it */
    const Value *value;
} Variable;

/* What helpers.c can define, by its name in the source. */
/* clang-format off */
#define HELPERS(X)                                                                                 \
    X(MIN_OF) X(MAX_OF) X(CEIL_DIV) X(Event) X(Producer) X(Consumer) X(AfterScalarAccess)          \
    X(VectorMask) X(LoadRows) X(StoreRows) X(CopyBlocks) X(LoadTile) X(LoadTransposedTile)         \
    X(FillBlocks) X(LoadOperand) X(LoadTransposedOperand) X(Multiply) X(StoreProduct)              \
    X(MergeRuns)
/* clang-format on */

#define HELPER_CONSTANT(name) HELPER_##name,
typedef enum Helper { HELPERS(HELPER_CONSTANT) HELPER_COUNT } Helper;

typedef struct Writer {
    Program *program;
    const Architecture *architecture;
    const SourceNames *names;
    bool *is_parameter; /* by register */

    Routine file; /* its head has the constants, and its body the vector functions */
    bool helpers[HELPER_COUNT];

    /* The side that is being written: */
    Side side;
    Routine *routine, *caller; /* the second only inside a vector function */
    const Function *function;
    Variable *variables;
    const char **tensor_arguments;
    uint64_t loading; /* see sync.c */
    bool tracks_mask, casts_saturate;
} Writer;

#define FORMAT(w, ...) program_format((w)->program, __VA_ARGS__)

/* ---- text.c ---- */

Routine *new_routine(Writer *w);
void add_text(Writer *w, Lines *lines, const char *text);
/* A long one is broken after a comma. */
void add_line(Writer *w, Lines *lines, int depth, const char *text);
void write_line(Writer *w, const char *format, ...) PRINTF_LIKE(2, 3);
/* Around what a loop declares before its braces. */
void begin_names(Writer *w);
void end_names(Writer *w);
void open_block(Writer *w, const char *opening);
void close_block(Writer *w);
const char *joined(Writer *w, const Lines *lines);
const char *routine_text(Writer *w, const char *signature, const Routine *routine);
/* `list` may be NULL. */
const char *listed(Writer *w, const char *list, const char *item);

const char *identifier(Writer *w, const char *wanted);
/* One that nothing else has: in the open block, or with `lasting` in the whole routine. */
const char *new_name(Writer *w, Routine *routine, const char *wanted, bool lasting);
/* Where the routine keeps the name of this; it is NULL the first time. */
const char **declared(Writer *w, Routine *routine, const char *key);
const char *string_literal(Writer *w, const char *string);
const char *type_name(cv_dtype dtype);

/* ---- values.c ---- */

Value named_value(const char *name, cv_dtype dtype);
/* So many times the launch's cube cores, which the file names. */
Value core_count(int times);
Value constant_value(Writer *w, cv_dtype dtype, Cell cell);
/* The operands are held in the types given. A `wide` result must not be worked out in 32 bits. */
Value compute_value(Writer *w, ScalarOp op, cv_dtype to, cv_dtype from, Value a, Value b,
                    bool wide);
Value divided_value(Writer *w, Value value, int64_t divisor);
Value scaled_value(Value value, int64_t factor);
Value sum_of(Writer *w, Value a, Value b);
bool is_positive(const Value *value);
/* In parentheses if it binds more loosely than `loosest`. */
const char *value_text(Writer *w, Value value, Binding loosest, bool wide);
const char *negation_text(Writer *w, Value value);

static inline bool is_constant(const Value *value, int64_t constant) {
    return !value->count && value->constant == constant;
}

/* ---- variables.c ---- */

void study_variables(Writer *w, const Statement *list);
const Value *kept_value(Writer *w, Value value);
Value value_of(Writer *w, Reg reg);
/* As an argument. */
const char *text_of(Writer *w, Reg reg);
/* As an instruction's scalar of that type. */
const char *scalar_text(Writer *w, Reg reg, cv_dtype dtype);
const char *number_text(Writer *w, double number, cv_dtype dtype);

void write_assignment(Writer *w, Reg reg, Value value);
/* The start of `reg = ...`, which declares it if that is due. */
const char *assignment_target(Writer *w, Reg reg);
void write_scalar(Writer *w, const Statement *statement);
void write_identity(Writer *w, const Statement *statement);

/* ---- The statements ---- */

void write_statements(Writer *w, const Statement *list);

void open_synchronisation(Writer *w);
void write_sync(Writer *w, const Statement *statement);
/* What may still be loading after this statement, given what may before it. */
uint64_t loading_after(const Writer *w, const Statement *statement, uint64_t loading);
void order_load(Writer *w, const Statement *statement);
void order_scalar_access(Writer *w, const Statement *statement);

int64_t choice_of(const Writer *w, const Issue *issue, const char *name);
cv_memory memory_at(const Writer *w, const Place *place);
/* Slot `tile` of the buffer, or the global tensor, as it was declared. */
const char *buffer_text(Writer *w, const Place *place, Value tile);
const char *tensor_text(Writer *w, Place place, cv_dtype dtype);
int64_t slot_bytes(const Writer *w, const Declaration *declaration);
void write_issue(Writer *w, const Issue *issue);

bool needs_mask_as_argument(const Writer *w, const Statement *list);
typedef struct VectorCall VectorCall;
typedef void VectorWriter(const VectorCall *call);
VectorWriter write_lanewise, write_vector_cast, write_vector_reduction, write_compare, write_select,
    write_gather, write_scatter, write_brcb, write_sort32;
void write_vector(Writer *w, const Issue *issue, VectorWriter *write);
void write_mask(Writer *w, const Statement *statement);
/* NULL if the API has no such form. */
const char *operation_name(cv_vector_op op, bool with_scalar);
const char *round_name(cv_round round);
const char *relation_name(cv_relation relation);
const char *reduction_name(cv_reduce_op op);

void write_function(Writer *w, const Statement *statement);
/* A value of the caller, as the vector function sees it. */
Value passed_value(Writer *w, Value value);
const char *pointer_text(Writer *w, const RegisterStep *step, cv_dtype dtype);
const char *register_text(Writer *w, int32_t slot, cv_dtype dtype);
/* Slot 0 gives one with every lane enabled. */
const char *mask_text(Writer *w, int32_t slot);
void write_step(Writer *w, const Statement *statement);

/* Gives its name. */
const char *use_helper(Writer *w, Helper helper);
void add_helpers(Writer *w, Lines *lines);

#endif
