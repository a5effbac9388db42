/* Global tensors and their windows. A window is checked against each dimension where it is used,
 * so a core with no work may make one that lies outside. */
#include "easyasc/lowering.h"

static const char *tensor_name(const Program *program, const GlobalView *view) {
    return program->tensors.items[view->tensor - 1].name;
}

static Reg stride_of(Program *program, const GlobalView *view, int dimension) {
    Reg stride = number(program, 1);
    for (int i = dimension + 1; i < view->rank; i++)
        stride = calculate(program, SCALAR_MUL, stride, view->size[i]);
    return stride;
}

static void need_untransposed(Program *program, const GlobalView *view) {
    if (view->transposed)
        fail(program, CODE_UNSUPPORTED,
             "%s.T can only be loaded to L1, and not sliced, stored to or loaded to UB",
             tensor_name(program, view));
}

static Place checked_place(Program *program, const GlobalView *view, Sides sides, Reg only_for) {
    need_untransposed(program, view);
    Reg offset = 0;
    for (int i = 0; i < view->rank && !view->whole; i++) {
        Statement *check = append(program, DO_WITHIN, sides);
        memcpy(check->r, (Reg[]){view->origin[i], view->span[i], view->size[i], only_for},
               sizeof check->r);
        check->op = i;
        check->index = view->sliced[i];
        check->text = tensor_name(program, view);
        Reg pitch = calculate_with(program, SCALAR_MUL, stride_of(program, view, i),
                                   dtype_bytes(view->dtype));
        offset = calculate(program, SCALAR_ADD, offset,
                           calculate(program, SCALAR_MUL, view->origin[i], pitch));
    }
    return (Place){.tensor = view->tensor, .dtype = view->dtype, .offset_bytes = offset};
}

Place global_place(Program *program, const GlobalView *view, Side side, bool writes) {
    program->tensors.items[view->tensor - 1].is_written |= writes;
    return checked_place(program, view, only_on(side), 0);
}

Place global_element(Program *program, const GlobalView *view, Reg value) {
    return checked_place(program, view, ON_BOTH, value);
}

Window global_window(Program *program, const GlobalView *view) {
    int last = view->rank - 1;
    Reg one = number(program, 1);
    Window window = {one, one, view->size[last]};
    int outer = 0;
    for (int i = 0; i <= last; i++) {
        if (!view->sliced[i]) continue;
        if (i != last) outer++;
        if (i == last ||
            (outer == 2 && fixed_value(program, stride_of(program, view, i), "a size") == 1)) {
            window.cols = view->span[i];
        } else if (outer > 1) {
            fail(program, CODE_INVALID_ARGUMENT,
                 "a transfer takes at most two slices of %s, and the second must be of its last "
                 "dimension",
                 tensor_name(program, view));
        } else {
            window.rows = view->span[i];
            window.pitch = stride_of(program, view, i);
        }
    }
    return window;
}

static void give(Call *call, GlobalView view) {
    Program *program = call->program;
    GlobalView *kept = program_alloc(program, sizeof *kept);
    *kept = view;
    call->result =
        (Argument){.kind = ARGUMENT_GLOBAL, .whole = (int64_t)tracer_of(program)->globals.count};
    *PROGRAM_PUSH(program, &tracer_of(program)->globals) = kept;
}

/* Source follows a size that is a Var, if every core works that out once. */
static Reg take_size(Program *program, Reg given) {
    const Tracer *tracer = tracer_of(program);
    bool follows = program->for_source && current_scope(program)->sides == tracer->scopes[0].sides;
    for (int i = 1; i <= tracer->depth; i++)
        follows &= tracer->scopes[i].kind == SCOPE_REGION || tracer->scopes[i].kind == SCOPE_PLAIN;
    return follows ? snapshot(program, given)
                   : number(program, fixed_value(program, given, "a size"));
}

/* Makes the view whole, with the sizes from argument `first` on. Gives its elements. */
static int64_t take_shape(Call *call, GlobalView *view, int first) {
    Program *program = call->program;
    view->rank = call->count - first;
    view->whole = true;
    if (view->rank < 1 || view->rank > MOST_DIMENSIONS)
        fail(program, CODE_INVALID_ARGUMENT, "a global tensor has 1 to %d dimensions, not %d",
             MOST_DIMENSIONS, view->rank);
    int64_t elements = 1;
    int64_t bound = 1; /* as if no size were 0, so that no stride can overflow */
    for (int i = 0; i < view->rank; i++) {
        int64_t size = known_value(program, call->given[first + i].reg, "a size");
        int64_t bytes;
        if (size < 0)
            fail(program, CODE_INVALID_ARGUMENT, "a size cannot be %lld", (long long)size);
        if (__builtin_mul_overflow(bound, max64(size, 1), &bound) ||
            !dtype_size(view->dtype, bound, &bytes))
            fail(program, CODE_INVALID_ARGUMENT, "the size overflows");
        elements *= size;
        view->origin[i] = 0;
        view->span[i] = view->size[i] = take_size(program, call->given[first + i].reg);
        view->sliced[i] = true;
    }
    return elements;
}

static void lower_tensor(Call *call) {
    Program *program = call->program;
    GlobalView view = {.tensor = (int32_t)program->tensors.count + 1,
                       .dtype = take_dtype(program, call->given[1].text)};
    int64_t elements = take_shape(call, &view, 2);
    int64_t cols = register_of(program, view.size[view.rank - 1])->value.whole;
    ProgramTensor tensor = {.name = program_format(program, "%s", call->given[0].text),
                            .dtype = view.dtype,
                            .rows = cols ? elements / cols : 0,
                            .cols = cols,
                            .is_workspace = call->variant,
                            .rank = view.rank};
    memcpy(tensor.size, view.size, sizeof tensor.size);
    *PROGRAM_PUSH(program, &program->tensors) = tensor;
    call->declares = true;
    give(call, view);
}

/* Three arguments for each dimension: whether it is a slice, its start and its stop. */
static void lower_index(Call *call) {
    Program *program = call->program;
    GlobalView view = *call->given[0].global;
    need_untransposed(program, &view);
    if (call->count != 1 + 3 * view.rank)
        fail(program, CODE_INVALID_ARGUMENT, "%s has %d dimension%s, but got %d ind%s",
             tensor_name(program, &view), view.rank, plural(view.rank), call->count / 3,
             call->count / 3 == 1 ? "ex" : "ices");
    view.whole = false;
    for (int i = 0; i < view.rank; i++) {
        const Given *g = &call->given[1 + 3 * i];
        view.sliced[i] = g[0].whole;
        view.span[i] = view.sliced[i]
                           ? calculate(program, SCALAR_SUB, given_or(&g[2], view.span[i]), g[1].reg)
                           : number(program, 1);
        view.origin[i] = calculate(program, SCALAR_ADD, view.origin[i], g[1].reg);
    }
    give(call, view);
}

static void lower_reshape(Call *call) {
    Program *program = call->program;
    GlobalView view = *call->given[0].global;
    const ProgramTensor *tensor = &program->tensors.items[view.tensor - 1];
    need_untransposed(program, &view);
    if (!view.whole)
        fail(program, CODE_INVALID_ARGUMENT, "only the whole of %s can be reshaped, not a slice",
             tensor->name);
    int64_t elements = take_shape(call, &view, 1);
    int64_t held = tensor->rows * tensor->cols;
    if (elements != held)
        fail(program, CODE_INVALID_ARGUMENT, "%s has %lld elements, not %lld", tensor->name,
             (long long)held, (long long)elements);
    give(call, view);
}

static void lower_transpose(Call *call) {
    if (!call->program->platform.architecture->has_dn)
        fail(call->program, CODE_UNSUPPORTED, "it is a transposing load, which only a5 has");
    GlobalView view = *call->given[0].global;
    view.transposed = !view.transposed;
    give(call, view);
}

const Operation global_operations[] = {
    {"GMTensor.T", lower_transpose, TAKES(ARG(GLOBAL, tensor))},
    {"GMTensor", lower_tensor, TAKES(ARG(NAME, name), ARG(NAME, dtype), REST(INT, size)), false},
    {"split_workspace", lower_tensor, TAKES(ARG(NAME, name), ARG(NAME, dtype), REST(INT, size)),
     true},
    {"GMTensor index", lower_index, TAKES(ARG(GLOBAL, tensor), REST(INDEX, index))},
    {"reshape", lower_reshape, TAKES(ARG(GLOBAL, tensor), REST(INT, size))},
    {0},
};
