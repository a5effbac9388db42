/* Turns the commonest statements of one side into forms that the interpreter runs with less work.
 */
#include "easyasc/build.h"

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

static void quicken_step(Program *program, Statement *statement) {
    RegisterStep *step = statement->step;
    const Register *scalar = register_of(program, statement->r[0]);
    step->weight = step->kind == REG_COMPUTE || step->kind == REG_SCALAR
                       ? op_weight((cv_vector_op)step->op)
                   : step->kind >= REG_LOAD && step->kind < REG_GATHER ? 0
                                                                       : WEIGHT_PLAIN;
    if (step->kind == REG_LOAD || step->kind == REG_STORE) statement->kind = DO_TRANSFER;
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

void quicken(Program *program, Statement **list, const int32_t *mentions) {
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
