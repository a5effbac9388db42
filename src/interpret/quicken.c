/* Turns the commonest statements of one side into forms that the interpreter runs with less work.
 */
#include "interpret/interpret.h"

#include "ir/ir.h"
#include "numeric/real.h"
#include "registers/registers.h"

/* A register with the float in every lane. */
static const cv_reg *constant_register(Program *program, const Register *scalar) {
    uint8_t *memory = program_alloc(program, sizeof(cv_reg) + _Alignof(cv_reg));
    cv_reg *reg = (cv_reg *)(memory + (-(uintptr_t)memory & (_Alignof(cv_reg) - 1)));
    double value = dtype_is_real(scalar->dtype) ? scalar->value.real : (double)scalar->value.whole;
    program->platform.compute->registers.fill(reg->bytes, float_bits((float)value) * 0x100000001U);
    return reg;
}

static RegisterRoutine *routine_for(const RegisterRoutines *routines, const RegisterStep *step) {
    switch (step->kind) {
    case REG_COMPUTE:
    case REG_SCALAR: {
        cv_vector_op op = (cv_vector_op)step->op;
        bool plain = !vector_op_reads_dst(op) &&
                     (step->kind == REG_COMPUTE || (step->dtype == CV_FLOAT && op != CV_MOVE));
        return plain ? reg_arithmetic_routine(routines, op, step->dtype) : NULL;
    }
    case REG_CAST:
        return reg_cast_routine(routines, step->dtype, step->other, step->mode, (cv_round)step->op,
                                step->overflow);
    case REG_REDUCE:
        return reg_reduce_routine(routines, (cv_reduce_op)step->op, (cv_reduce_scope)step->mode,
                                  step->dtype);
    case REG_BROADCAST: return reg_broadcast_routine(routines, step->dtype, CV_PART_LOW);
    default: return NULL;
    }
}

/* Plain transfers run beside the arithmetic. */
static uint64_t weight_of(const RegisterStep *step) {
    switch (step->kind) {
    case REG_COMPUTE:
    case REG_SCALAR: return op_weight((cv_vector_op)step->op);
    case REG_LOAD:
    case REG_STORE:
    case REG_LOAD_BLOCKS:
    case REG_STORE_BLOCKS: return 0;
    default: return WEIGHT_PLAIN;
    }
}

static void quicken_step(Program *program, Statement *statement) {
    RegisterStep *step = statement->step;
    const Register *scalar = register_of(program, statement->r[0]);
    step->weight = weight_of(step);
    if (step->kind == REG_LOAD || step->kind == REG_STORE) {
        statement->kind = DO_TRANSFER;
        step->kept = program->transfer_count++ % MOST_KEPT_TRANSFERS;
    }
    step->routine = step->mask ? NULL : routine_for(&program->platform.compute->registers, step);
    if (!step->routine || (step->kind == REG_SCALAR && !scalar->fixed)) return;
    if (step->kind == REG_SCALAR) step->constant = constant_register(program, scalar);
    statement->kind = DO_ROUTINE;
    statement->op = step->constant || step->kind == REG_REDUCE;
    for (int i = 0; i < 3; i++)
        statement->r[i] = step->slots[step->slots[i] ? i : 1] * (Reg)sizeof(cv_reg);
}

static bool is_quick_scalar(const Program *program, const Statement *statement) {
    return statement->kind == DO_SCALAR &&
           scalar_is_quick((ScalarOp)statement->op, register_of(program, statement->r[0])->dtype,
                           (cv_dtype)statement->index);
}

/* A statement writes no scalar but its r0. */
static bool may_write(const Statement *list, Reg reg) {
    for (; list; list = list->next)
        if (list->r[0] == reg || may_write(list->body, reg)) return true;
    return false;
}

static bool product_fits_int32(const Register *a, const Register *b) {
    int32_t product;
    return a->fixed && !__builtin_mul_overflow(a->value.whole, b->value.whole, &product);
}

/* Whether it gives the same in 64 bits. A narrower one must be of the variable of its loop. */
static bool never_wraps(const Program *program, const Statement *product, const Statement *loop) {
    if (register_of(program, product->r[0])->dtype == CV_INT64) return true;
    const Register *factor = register_of(program, product->r[2]);
    return loop && loop->r[0] == product->r[1] &&
           product_fits_int32(register_of(program, loop->r[1]), factor) &&
           product_fits_int32(register_of(program, loop->r[2]), factor);
}

static bool has_offset(const Statement *statement, Reg offset) {
    return statement->kind == DO_REGISTER && statement->step->place.offset_bytes == offset;
}

/* Whether so many offsets read the product before its source can change. */
static bool feeds_offsets(const Statement *product, int32_t readers) {
    enum { FARTHEST_READER = 64 }; /* or a long unrolled function would take quadratic time */
    Reg source = product->r[1];
    const Statement *later = product->next;
    for (int distance = 0; later && readers && distance < FARTHEST_READER;
         later = later->next, distance++) {
        if ((later->kind != DO_SCALAR && later->kind != DO_REGISTER) || later->r[0] == source)
            return false;
        readers -= has_offset(later, product->r[0]);
    }
    return !readers;
}

/* A multiple that only offsets read becomes part of their scales. `mentions` counts, for each
 * register, how often the side reads or writes it. */
static bool fold_into_offsets(const Program *program, const Statement *product,
                              const Statement *loop, int32_t *mentions) {
    if (!is_quick_scalar(program, product) || product->op != SCALAR_MUL) return false;
    Reg result = product->r[0], source = product->r[1];
    const Register *factor = register_of(program, product->r[2]);
    int32_t readers = mentions[result] - 1;
    if (!factor->fixed || !feeds_offsets(product, readers) || !never_wraps(program, product, loop))
        return false;
    mentions[source] += readers - 1;
    for (const Statement *later = product->next; readers; later = later->next) {
        if (!has_offset(later, result)) continue;
        RegisterStep *step = later->step;
        step->place.offset_bytes = source;
        step->scale = (int64_t)((uint64_t)step->scale * (uint64_t)factor->value.whole);
        readers--;
    }
    return true;
}

/* `loop` is the one whose body this is, if that leaves its variable alone; or else NULL. A fold can
 * free the product before it. */
static void fold_products(const Program *program, Statement **list, const Statement *loop,
                          int32_t *mentions) {
    for (bool has_folded = true; has_folded;) {
        has_folded = false;
        for (Statement **link = list; *link;) {
            bool folds = fold_into_offsets(program, *link, loop, mentions);
            if (folds)
                *link = (*link)->next, has_folded = true;
            else
                link = &(*link)->next;
        }
    }
    for (Statement *each = *list; each; each = each->next) {
        bool counts = each->kind == DO_LOOP && !may_write(each->body, each->r[0]);
        fold_products(program, &each->body, counts ? each : NULL, mentions);
    }
}

static void quicken(Program *program, Statement *statement) {
    for (; statement; statement = statement->next) {
        if (is_quick_scalar(program, statement)) {
            statement->kind = DO_QUICK_SCALAR;
            statement->index = 64 - (int)dtype_bits(register_of(program, statement->r[0])->dtype);
        }
        if (statement->kind == DO_REGISTER) quicken_step(program, statement);
        quicken(program, statement->body);
    }
}

static void count_mentions(const Statement *list, int32_t *counts) {
    for (; list; list = list->next) {
        Reg mentions[MOST_MENTIONS];
        for (int i = statement_mentions(list, mentions); i--;) counts[mentions[i]]++;
        count_mentions(list->body, counts);
    }
}

bool interpret_prepare(Program *program) {
    if (program->spoilt) return false;
    if (setjmp(program->on_fault)) return false;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        int32_t *counts = program_alloc(program, program->registers.count * sizeof *counts);
        count_mentions(program->sides[side], counts);
        fold_products(program, &program->sides[side], NULL, counts);
        quicken(program, program->sides[side]);
    }
    return true;
}
