/* Runs lists of statements, and vector functions. A function may have to wait for pipe V while the
 * core's scalars move on, so it is issued with a copy of those that it reads, and has cells of its
 * own. */
#include "interpret/frame.h"

#include "numeric/real.h"
#include "registers/quick.h"

typedef struct {
    Frame *frame;
    const Statement *statement;
    Cell captured[MOST_CAPTURED];
} Payload;

static void run_function(const void *arguments) {
    const Payload *payload = arguments;
    Frame *frame = payload->frame;
    const Function *function = payload->statement->function;
    for (int i = 0; i < function->captured_count; i++)
        frame->cells[function->captured[i]] = payload->captured[i];
    for (int i = 1; i <= function->register_count; i++) {
        memset(frame->registers[i].bytes, core_fill(frame->core), REGISTER_BYTES);
        frame->registers[i].follows_ = frame->registers[i].carries_ =
            frame->registers[i].undefined_.tag = 0;
    }
    frame->unit = core_registers(frame->core, payload->statement->site);
    for (const EarlyRead *read = function->early_reads; read; read = read->next)
        reg_undefine(frame->unit, &frame->registers[read->slot], read->site);
    run_statements(frame, payload->statement->body);
}

void issue_function(const Frame *frame, const Statement *statement) {
    const Function *function = statement->function;
    Payload payload;
    payload.frame = frame->function;
    payload.statement = statement;
    for (int i = 0; i < function->captured_count; i++)
        payload.captured[i] = frame->cells[function->captured[i]];
    size_t bytes = offsetof(Payload, captured) + (size_t)function->captured_count * sizeof(Cell);
    core_draft(frame->core, statement->site)->call =
        (cv_call_fields){run_function, &payload, (int64_t)bytes};
    core_issue(frame->core, &family_call);
}

/* An integer that an integer type cannot hold wraps, as in the C++ that easyasc generates. */
static inline bool scalar_bits(const Frame *frame, const Statement *statement, cv_dtype dtype,
                               uint64_t *bits) {
    Reg reg = statement->r[0];
    *bits = (uint64_t)frame->cells[reg].whole;
    return (dtype_is_integer(dtype) && !cell_is_real(frame, reg)) ||
           reg_take_scalar(frame->unit, dtype, cell_number(frame, reg), bits);
}

/* The language counts down from its start, and the chip down to it. */
static bool arange_start(const Frame *frame, const Statement *statement, uint64_t *bits) {
    const RegisterStep *step = statement->step;
    int64_t last = step->op ? REGISTER_BYTES / dtype_bytes(step->dtype) - 1 : 0;
    if (!dtype_is_integer(step->dtype))
        return reg_take_scalar(frame->unit, step->dtype,
                               cell_number(frame, statement->r[0]) - (double)last, bits);
    if (!scalar_bits(frame, statement, step->dtype, bits)) return false;
    *bits -= (uint64_t)last;
    return true;
}

static inline int64_t step_offset(const Frame *frame, const RegisterStep *step) {
    uint64_t offset = (uint64_t)frame->cells[step->place.offset_bytes].whole;
    return (int64_t)(offset * (uint64_t)step->scale + (uint64_t)step->displacement);
}

static inline const cv_mask *step_mask(const Frame *frame, const RegisterStep *step) {
    return step->mask ? (const cv_mask *)&frame->registers[step->mask] : NULL;
}

#define REGISTER(i) (&frame->registers[step->slots[i]])
#define MASK(i) ((cv_mask *)REGISTER(i))

static inline bool is_kept(const Frame *frame, const RegisterStep *step) {
    const KeptTransfer *kept = &frame->kept[step->kept];
    return kept->step == step && kept->tile == frame->cells[step->place.tile].whole;
}

static void keep_transfer(const Frame *frame, const RegisterStep *step) {
    KeptTransfer *kept = &frame->kept[step->kept];
    kept->step = step;
    kept->tile = frame->cells[step->place.tile].whole;
    kept->transfer = frame->unit->latest;
}

static inline bool transfer_again(const Frame *frame, const RegisterStep *step) {
    if (!is_kept(frame, step)) return false;
    const Repeatable *transfer = &frame->kept[step->kept].transfer;
    int64_t offset = step_offset(frame, step);
    return step->kind == REG_LOAD ? reg_load_again(frame->unit, transfer, REGISTER(0), offset)
                                  : reg_store_again(frame->unit, transfer, offset, REGISTER(0),
                                                    step_mask(frame, step));
}

static void run_transfer(const Frame *frame, const Statement *statement, const cv_mask *mask) {
    const RegisterStep *step = statement->step;
    RegisterUnit *unit = frame->unit;
    cv_ref at = place_at(frame, &step->place, step_offset(frame, step));
    int64_t stride = frame->cells[statement->r[0]].whole;
    switch (step->kind) {
    case REG_LOAD:
    case REG_STORE:
        if (step->kind == REG_LOAD)
            reg_load(unit, REGISTER(0), &at, (cv_load_mode)step->op);
        else
            reg_store(unit, &at, REGISTER(0), (cv_store_mode)step->op, mask);
        if (!unit->failed) keep_transfer(frame, step);
        break;
    case REG_LOAD_BLOCKS: reg_load_blocks(unit, REGISTER(0), &at, stride, mask); break;
    case REG_STORE_BLOCKS: reg_store_blocks(unit, &at, REGISTER(0), stride, mask); break;
    case REG_GATHER: reg_gather(unit, REGISTER(0), &at, step->other, REGISTER(1), mask); break;
    default: reg_scatter(unit, &at, REGISTER(0), step->other, REGISTER(1), mask);
    }
}

static void run_mask_step(const Frame *frame, const Statement *statement, const cv_mask *mask) {
    const RegisterStep *step = statement->step;
    RegisterUnit *unit = frame->unit;
    int64_t *count = &frame->cells[statement->r[0]].whole;
    uint64_t bits;
    switch (step->kind) {
    case REG_COMPARE:
        reg_compare(unit, (cv_relation)step->op, step->dtype, MASK(0), REGISTER(1), REGISTER(2),
                    mask);
        break;
    case REG_COMPARE_SCALAR:
        if (scalar_bits(frame, statement, step->dtype, &bits))
            reg_compare_scalar(unit, (cv_relation)step->op, step->dtype, MASK(0), REGISTER(1), bits,
                               mask);
        break;
    case REG_MASK_FIRST: mask_first(unit, step->dtype, MASK(0), step->op); break;
    case REG_MASK_UPDATE: *count = mask_first(unit, step->dtype, MASK(0), *count); break;
    case REG_MASK_EVERY: mask_every(unit, step->dtype, MASK(0), step->op); break;
    case REG_MASK_LOGIC:
        mask_logic(unit, (cv_vector_op)step->op, MASK(0), MASK(1), step->slots[2] ? MASK(2) : NULL,
                   mask);
        break;
    case REG_MASK_SELECT: mask_select(unit, MASK(0), MASK(1), MASK(2), mask); break;
    case REG_MASK_PACK: mask_pack(unit, step->op, MASK(0), MASK(1), (cv_part)step->mode); break;
    default: mask_interleave(unit, step->op, step->dtype, MASK(0), MASK(1), MASK(2), MASK(3));
    }
}

static inline void run_with_float(const Frame *frame, const RegisterStep *step, float value) {
    cv_reg *scalar = &frame->registers[0];
    frame->unit->routines->fill(scalar->bytes, float_bits(value) * 0x100000001U);
    scalar->follows_ = scalar->carries_ = scalar->undefined_.tag = 0;
    if (REGISTER(1)->undefined_.tag)
        return reg_compute(frame->unit, (cv_vector_op)step->op, step->dtype, REGISTER(0),
                           REGISTER(1), scalar, NULL, 0);
    REGISTER(0)->undefined_.tag = TAG_DEFINED;
    reg_run_routine(step->routine, REGISTER(0), REGISTER(1), scalar);
}

static inline __attribute__((always_inline)) void run_register_step(const Frame *frame,
                                                                    const Statement *statement) {
    const RegisterStep *step = statement->step;
    RegisterUnit *unit = frame->unit;
    const cv_mask *mask = step_mask(frame, step);
    cv_dtype dtype = step->dtype;
    uint64_t bits;

    unit->site = statement->site;
    switch (step->kind) {
    case REG_COMPUTE:
        reg_compute(unit, (cv_vector_op)step->op, dtype, REGISTER(0), REGISTER(1),
                    step->slots[2] ? REGISTER(2) : NULL, mask, 0);
        break;
    case REG_SCALAR:
        if (step->routine)
            run_with_float(frame, step, (float)cell_number(frame, statement->r[0]));
        else if (scalar_bits(frame, statement, reg_scalar_dtype((cv_vector_op)step->op, dtype),
                             &bits))
            reg_scalar(unit, (cv_vector_op)step->op, dtype, REGISTER(0), REGISTER(1), bits, mask,
                       0);
        break;
    case REG_ARANGE:
        if (arange_start(frame, statement, &bits))
            reg_arange(unit, dtype, REGISTER(0), bits, step->op);
        break;
    case REG_CAST:
        reg_cast(unit, dtype, REGISTER(0), step->other, REGISTER(1), step->mode, (cv_round)step->op,
                 step->overflow, mask);
        break;
    case REG_REDUCE:
        reg_reduce(unit, (cv_reduce_op)step->op, (cv_reduce_scope)step->mode, dtype, REGISTER(0),
                   REGISTER(1), mask);
        break;
    case REG_SELECT: reg_select(unit, dtype, REGISTER(0), REGISTER(1), REGISTER(2), mask); break;
    case REG_BROADCAST:
        reg_broadcast(unit, dtype, REGISTER(0), REGISTER(1), CV_PART_LOW, mask);
        break;
    case REG_INTERLEAVE:
        reg_interleave(unit, step->op, dtype, REGISTER(0), REGISTER(1), REGISTER(2), REGISTER(3));
        break;
    case REG_PERMUTE: reg_permute(unit, dtype, REGISTER(0), REGISTER(1), REGISTER(2)); break;
    case REG_SQUEEZE: reg_squeeze(unit, dtype, REGISTER(0), REGISTER(1), mask); break;
    case REG_FENCE: reg_barrier(unit, (cv_accesses)step->op, (cv_accesses)step->mode); break;
    case REG_COMPARE:
    case REG_COMPARE_SCALAR:
    case REG_MASK_FIRST:
    case REG_MASK_UPDATE:
    case REG_MASK_EVERY:
    case REG_MASK_LOGIC:
    case REG_MASK_SELECT:
    case REG_MASK_PACK:
    case REG_MASK_INTERLEAVE: run_mask_step(frame, statement, mask); break;
    case REG_LOAD:
    case REG_STORE:
    case REG_LOAD_BLOCKS:
    case REG_STORE_BLOCKS:
    case REG_GATHER:
    case REG_SCATTER: run_transfer(frame, statement, mask); break;
    }
    if (unit->failed) registers_refuse(unit);
}

static __attribute__((noinline)) void run_on_undefined(const Frame *frame,
                                                       const Statement *statement) {
    const RegisterStep *step = statement->step;
    frame->unit->site = statement->site;
    if (step->constant)
        reg_compute(frame->unit, (cv_vector_op)step->op, step->dtype, REGISTER(0), REGISTER(1),
                    step->constant, NULL, 0);
    else
        run_register_step(frame, statement);
}

static inline void run_routine(const Frame *frame, const Statement *statement) {
    char *registers = (char *)frame->registers;
    const cv_reg *a = (const cv_reg *)(registers + statement->r[1]);
    const cv_reg *b = (const cv_reg *)(registers + statement->r[2]);
    cv_reg *dst = (cv_reg *)(registers + statement->r[0]);
    if (a->undefined_.tag | b->undefined_.tag) return run_on_undefined(frame, statement);
    dst->undefined_.tag = TAG_DEFINED;
    if (statement->op && statement->step->constant)
        b = statement->step->constant;
    else if (statement->op)
        use_all_lanes(frame->unit, a->carries_);
    reg_run_routine(statement->step->routine, dst, a, b);
}

static inline void run_quick_scalar(Cell *cells, const Statement *statement) {
    uint64_t a = (uint64_t)cells[statement->r[1]].whole;
    uint64_t b = (uint64_t)cells[statement->r[2]].whole; /* 0 for a copy */
    uint64_t result = a + b;
    if (statement->op == SCALAR_MUL) result = a * b;
    if (statement->op == SCALAR_SUB) result = a - b;
    cells[statement->r[0]].whole = (int64_t)(result << statement->index) >> statement->index;
}

/* The loop of the whole interpreter. It is here so that the quickest statements need no call. */
Exit run_statements(Frame *frame, const Statement *list) {
    for (const Statement *statement = list; statement; statement = statement->next) {
        if (statement->kind == DO_ROUTINE) {
            frame->unit->weight += statement->step->weight;
            run_routine(frame, statement);
        } else if (statement->kind == DO_TRANSFER && transfer_again(frame, statement->step)) {
            continue; /* it has no weight */
        } else if (statement->kind == DO_QUICK_SCALAR) {
            run_quick_scalar(frame->cells, statement);
        } else if (statement->kind == DO_TRANSFER || statement->kind == DO_REGISTER) {
            frame->unit->weight += statement->step->weight;
            run_register_step(frame, statement);
        } else if (statement->kind == DO_LOAD || statement->kind == DO_STORE) {
            run_access(frame, statement);
        } else {
            Exit left = run_statement(frame, statement);
            if (left != WENT_ON) return left;
        }
    }
    return WENT_ON;
}
