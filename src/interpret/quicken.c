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

/* A product that only the next statement's offset reads becomes part of that offset's scale. */
static bool fold_into_offset(const Program *program, const Statement *product,
                             const int32_t *mentions) {
    RegisterStep *step = product->next ? product->next->step : NULL;
    const Register *factor = register_of(program, product->r[2]);
    if (product->op != SCALAR_MUL || register_of(program, product->r[0])->dtype != CV_INT64 ||
        !factor->fixed || !step || step->place.offset_bytes != product->r[0] ||
        mentions[product->r[0]] != 2)
        return false;
    step->place.offset_bytes = product->r[1];
    step->scale = (int64_t)((uint64_t)step->scale * (uint64_t)factor->value.whole);
    return true;
}

/* `mentions` counts, for each register, how often the side reads or writes it. */
static void quicken(Program *program, Statement **list, const int32_t *mentions) {
    while (*list) {
        Statement *statement = *list;
        cv_dtype result = register_of(program, statement->r[0])->dtype;
        if (statement->kind == DO_SCALAR &&
            scalar_is_quick((ScalarOp)statement->op, result, (cv_dtype)statement->index)) {
            if (fold_into_offset(program, statement, mentions)) {
                *list = statement->next;
                continue;
            }
            statement->kind = DO_QUICK_SCALAR;
            statement->index = 64 - (int)dtype_bits(result);
        }
        if (statement->kind == DO_REGISTER) quicken_step(program, statement);
        quicken(program, &statement->body, mentions);
        list = &statement->next;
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
        quicken(program, &program->sides[side], counts);
    }
    return true;
}
