/* On-chip tensors and their windows. Every buffer is placed while tracing, in the order of its
 * declaration, so one declared inside a loop is still allocated once. */
#include "easyasc/lowering.h"

cv_dtype take_dtype(Program *program, const char *name) {
    for (cv_dtype dtype = 1; dtype_is_valid(dtype); dtype++)
        if (dtype_bits(dtype) >= 8 && (program->platform.architecture->dtypes & DTYPE(dtype)) &&
            strcmp(name, dtype_name(dtype)) == 0)
            return dtype;
    fail(program, CODE_UNSUPPORTED, "the type %s is not supported on %s", name,
         program->platform.chip->name);
}

static cv_memory take_memory(Program *program, const char *name) {
    for (cv_memory memory = CV_UB; memory <= CV_L0C; memory++)
        if (strcmp(name, memory_name(memory)) == 0) return memory;
    fail(program, strcmp(name, "BT") ? CODE_INVALID_ARGUMENT : CODE_UNSUPPORTED,
         "the position must be L1, L0A, L0B, L0C or UB, not %s", name);
}

/* The columns of one group of a fractal layout. */
static int64_t group_columns(const View *view) {
    return view->memory == CV_L0C ? FRACTAL_ROWS : c0_of(view->dtype);
}

/* A full window. A size that the source gave as a Var stays one, since strides are inferred only
 * from plain numbers. */
View *declare(Program *program, const char *name, cv_memory memory, cv_dtype dtype,
              const Reg shape[2], int slots) {
    View *view = program_alloc(program, sizeof *view);
    *view = (View){
        .declaration = (int32_t)program->declarations.count, .memory = memory, .dtype = dtype};
    for (int i = 0; i < 2; i++) {
        int64_t size = view->shape[i] = fixed_value(program, shape[i], "a size");
        if (size < 1 || size > INT32_MAX)
            fail(program, CODE_INVALID_ARGUMENT, "%s cannot have a size of %lld", name,
                 (long long)size);
        bool literal = register_of(program, shape[i])->literal;
        view->span[i] = number(program, size);
        register_of(program, view->span[i])->literal = literal;
    }
    int64_t elements = memory == CV_UB ? view->shape[0] * view->shape[1]
                                       : round_up(view->shape[0], FRACTAL_ROWS) *
                                             round_up(view->shape[1], group_columns(view));
    Declaration declaration = {
        .request = {program_format(program, "%s", name), memory, dtype, elements, slots,
                    program->site},
        .rewinds = tracer_of(program)->rewind_pending,
    };
    declaration.source_name = declaration.request.name;
    tracer_of(program)->rewind_pending = false;
    if (declaration.rewinds) core_rewind(&program->allocator);
    cv_ref first;
    if (!core_allocate(&program->allocator, &declaration.request, &first, &program->fault))
        fail_as_set(program);
    declaration.first_buffer = first.buffer;
    *PROGRAM_PUSH(program, &program->declarations) = declaration;
    return view;
}

const char *view_name(const Program *program, const View *view) {
    return program->declarations.items[view->declaration].request.name;
}

void need_position(Program *program, const Given *given, cv_memory memory) {
    if (given->view->memory != memory)
        fail(program, CODE_NO_SUCH_PATH, "%s must be in %s, but %s is in %s", given->name,
             memory_name(memory), view_name(program, given->view),
             memory_name(given->view->memory));
}

View view_window(Program *program, View view, int dimension, Reg start, Reg span) {
    view.origin[dimension] = calculate(program, SCALAR_ADD, view.origin[dimension], start);
    view.span[dimension] = span;
    return view;
}

Reg view_elements(Program *program, const View *view) {
    return calculate(program, SCALAR_MUL, view->span[0], view->span[1]);
}

static Reg offset_bytes(Program *program, const View *view) {
    int64_t width = group_columns(view);
    Reg row = view->origin[0];
    Reg column = view->origin[1];
    if (view->memory == CV_UB) {
        row = calculate_with(program, SCALAR_MUL, row, view->shape[1]);
    } else {
        row = calculate_with(program, SCALAR_MUL, row, width);
        Reg group =
            calculate_with(program, SCALAR_MUL, calculate_with(program, SCALAR_DIV, column, width),
                           round_up(view->shape[0], FRACTAL_ROWS) * width);
        column = calculate(program, SCALAR_ADD, group,
                           calculate_with(program, SCALAR_MOD, column, width));
    }
    Reg bytes = calculate_with(program, SCALAR_MUL, calculate(program, SCALAR_ADD, row, column),
                               dtype_bytes(view->dtype));
    return calculate(program, SCALAR_ADD, view->base_bytes, bytes);
}

Place view_place(Program *program, const View *view) {
    return (Place){.declaration = view->declaration,
                   .dtype = view->dtype,
                   .tile = view->tile,
                   .offset_bytes = offset_bytes(program, view)};
}

static void give(Call *call, ArgumentKind kind, View view) {
    Program *program = call->program;
    View *kept = program_alloc(program, sizeof *kept);
    *kept = view;
    call->result = (Argument){.kind = kind, .whole = (int64_t)tracer_of(program)->views.count};
    *PROGRAM_PUSH(program, &tracer_of(program)->views) = kept;
}

static void lower_declaration(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    if (call->count != 5)
        fail(program, CODE_INVALID_ARGUMENT, "an on-chip tensor has 2 dimensions, not %d",
             call->count - 3);
    cv_dtype dtype = take_dtype(program, g[1].text);
    View *view = declare(program, g[0].text, take_memory(program, g[2].text), dtype,
                         (Reg[]){g[3].reg, g[4].reg}, call->variant);
    call->declares = true;
    give(call, call->variant > 1 ? ARGUMENT_SLOTS : ARGUMENT_TENSOR, *view);
}

static void lower_slot(Call *call) {
    View view = *call->given[0].view;
    view.tile = snapshot(call->program, call->given[1].reg);
    give(call, ARGUMENT_TENSOR, view);
}

static void check_plain_slice(Program *program, const View *view, int dimension, Reg start,
                              Reg stop) {
    const Register *first = register_of(program, start);
    const Register *last = register_of(program, stop);
    int64_t size = view->shape[dimension];
    if (first->literal && last->literal && !current_scope(program)->dead &&
        (first->value.whole < 0 || last->value.whole < first->value.whole ||
         last->value.whole > size))
        fail(program, CODE_OUT_OF_BOUNDS, "%lld:%lld is outside the %lld %s of %s",
             (long long)first->value.whole, (long long)last->value.whole, (long long)size,
             dimension ? "columns" : "rows", view_name(program, view));
}

static void lower_slice(Call *call) {
    Program *program = call->program;
    View view = *call->given[0].view;
    for (int dimension = 0; dimension < 2; dimension++) {
        Reg start = call->given[1 + 2 * dimension].reg;
        Reg stop = given_or(&call->given[2 + 2 * dimension], view.span[dimension]);
        check_plain_slice(program, &view, dimension, start, stop);
        view = view_window(program, view, dimension, start,
                           calculate(program, SCALAR_SUB, stop, start));
    }
    give(call, ARGUMENT_TENSOR, view);
}

static void lower_move(Call *call) {
    Program *program = call->program;
    View view = *call->given[0].view;
    view.base_bytes =
        calculate(program, SCALAR_ADD, view.base_bytes,
                  calculate_with(program, SCALAR_MUL, call->given[1].reg, dtype_bytes(view.dtype)));
    give(call, ARGUMENT_TENSOR, view);
}

static void lower_transpose(Call *call) {
    need_position(call->program, &call->given[0], CV_L1);
    View view = *call->given[0].view;
    view.transposed = !view.transposed;
    give(call, ARGUMENT_TENSOR, view);
}

/* It moves nothing, and only chooses how `<<=` takes the tile from UB to L1. */
static void lower_layout(Call *call) {
    View view = *call->given[0].view;
    if (!call->variant && view.memory != CV_UB)
        fail(call->program, CODE_UNSUPPORTED, "Layout.ND in Position.%s is not supported",
             memory_name(view.memory));
    view.is_nz = call->variant;
    give(call, ARGUMENT_TENSOR, view);
}

View view_as(Program *program, View view, cv_dtype dtype) {
    int64_t old_size = dtype_bytes(view.dtype);
    if (view.memory == CV_L0C)
        fail(program, CODE_INVALID_ARGUMENT, "%s is in L0C, whose type is fixed",
             view_name(program, &view));
    if (view.shape[1] * old_size % dtype_bytes(dtype))
        fail(program, CODE_INVALID_ARGUMENT, "a row of %s is not a whole number of %s",
             view_name(program, &view), dtype_name(dtype));
    view.base_bytes = offset_bytes(program, &view);
    view.origin[0] = view.origin[1] = 0;
    view.shape[1] = view.shape[1] * old_size / dtype_bytes(dtype);
    view.span[1] = calculate_with(program, SCALAR_DIV,
                                  calculate_with(program, SCALAR_MUL, view.span[1], old_size),
                                  dtype_bytes(dtype));
    view.dtype = dtype;
    return view;
}

static void lower_reinterpret(Call *call) {
    cv_dtype dtype = take_dtype(call->program, call->given[1].text);
    give(call, ARGUMENT_TENSOR, view_as(call->program, *call->given[0].view, dtype));
}

static void lower_shape(Call *call) {
    call->result = (Argument){.kind = ARGUMENT_INT,
                              .whole = call->given[0].view->shape[call->given[1].whole != 0]};
}

/* A plain number if the source gave one, and otherwise a new Var. */
static void lower_span(Call *call) {
    Program *program = call->program;
    Reg span = call->given[0].view->span[call->given[1].whole != 0];
    call->result =
        (Argument){.kind = ARGUMENT_INT, .whole = register_of(program, span)->value.whole};
    if (register_of(program, span)->literal) return;
    call->result = (Argument){.kind = ARGUMENT_VAR, .whole = new_register(program, CV_INT32)};
    assign(program, (Reg)call->result.whole, span);
}

static void lower_reset(Call *call) { tracer_of(call->program)->rewind_pending = true; }

#define DECLARATION ARG(NAME, name), ARG(NAME, dtype), ARG(NAME, position), REST(INT, size)
const Operation view_operations[] = {
    {"Tensor", lower_declaration, TAKES(DECLARATION), 1},
    {"DBuff", lower_declaration, TAKES(DECLARATION), 2},
    {"TBuff", lower_declaration, TAKES(DECLARATION), 3},
    {"QBuff", lower_declaration, TAKES(DECLARATION), 4},
    {"slot", lower_slot, TAKES(ARG(SLOTS, buffer), ARG(INT, index))},
    {"slice", lower_slice,
     TAKES(ARG(TENSOR, tensor), OPT(INT, start), OPT(INT, stop), OPT(INT, start), OPT(INT, stop))},
    {"index", lower_move, TAKES(ARG(TENSOR, tensor), ARG(INT, index))},
    {".T", lower_transpose, TAKES(ARG(TENSOR, tensor))},
    {"nz", lower_layout, TAKES(ARG(TENSOR, tensor)), true},
    {"nd", lower_layout, TAKES(ARG(TENSOR, tensor)), false},
    {"reinterpret", lower_reinterpret, TAKES(ARG(TENSOR, tensor), ARG(NAME, dtype))},
    {"shape", lower_shape, TAKES(ARG(TENSOR, tensor), ARG(PLAIN, dimension))},
    {"span", lower_span, TAKES(ARG(TENSOR, tensor), ARG(PLAIN, dimension))},
    {"reset_cache", lower_reset, TAKES_NOTHING},
    {0},
};
