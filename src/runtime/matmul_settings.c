/* A matmul object's settings, and the product and the output that they make. They are checked when
 * they are used, since a kernel may set them in any order, and an idle core sets nonsense. */
#include "runtime/matmul_object.h"

#include "base/math.h"

enum { M, N, K, KA = K, KB, C_N };

static const char *const operand_names[] = {"the matmul's a", "the matmul's b", "the matmul's bias",
                                            "the matmul's quantisation vector",
                                            "the matmul's workspace"};

void call_fail(const Call *call, Code code, const char *hint, const char *format, ...) {
    Fault *fault = core_fault(call->core);
    fault_set(fault, code, "%s", "");
    va_list args;
    va_start(args, format);
    text_add_v(&fault->message, format, args);
    va_end(args);
    fault_hint(fault, "%s", hint);
    core_stop(call->core, call->site);
}

/* ---- Setting ---- */

static void restart(Object *object) { object->serial = 0, object->next = 0; }

void matmul_set_tiling(cv_matmul *mm, const cv_matmul_tiling *t) {
    Object *object = object_of(mm);
    object->tiling = *t;
    object->has_tiling = true;
    memcpy(object->share, (int32_t[]){t->single_m, t->single_n, t->single_k}, sizeof object->share);
    memcpy(object->whole, (int32_t[]){t->m, t->n, t->ka, t->kb, 0}, sizeof object->whole);
    restart(object);
}

void matmul_set_share(cv_matmul *mm, const int32_t sizes[3]) {
    for (int i = 0; i < 3; i++)
        if (sizes[i] != -1) object_of(mm)->share[i] = sizes[i];
    restart(object_of(mm));
}

void matmul_set_whole(cv_matmul *mm, const int32_t sizes[5]) {
    for (int i = 0; i < 5; i++)
        if (sizes[i] != -1) object_of(mm)->whole[i] = sizes[i];
    restart(object_of(mm));
}

void matmul_set(cv_matmul *mm, cv_matmul_operand operand, cv_ref ref, bool transposed) {
    Object *object = object_of(mm);
    object->operands[operand] = ref;
    if (operand == CV_MATMUL_WORKSPACE) return;
    object->kept[operand].bytes = 0;
    object->serial = 0;
    if (operand > CV_MATMUL_B) return;
    object->transposed[operand] = transposed;
    restart(object);
}

/* ---- What a configuration leaves out ---- */

void call_need_part(const Call *call, unsigned part, const char *name, const char *setting) {
    if (call->mm->omitted & part)
        call_fail(call, CODE_INVALID_ARGUMENT, "leave that setting at its default",
                  "the matmul uses %s, which %s in its MatmulConfig compiles out", name, setting);
}

/* A call that would have changed nothing is not missed. */
static void check_configuration(const Call *call) {
    Object *object = call->object;
    const cv_matmul_tiling *t = &object->tiling;
    const int32_t *share = object->share, *whole = object->whole;
    const Platform *platform = core_state(call->core)->platform;
    if (share[M] != t->single_m || share[N] != t->single_n || share[K] != t->single_k)
        call_need_part(call, CV_MATMUL_NO_SHARE, "SetTail or SetSingleShape", "enableSetTail");
    if (whole[M] != t->m || whole[N] != t->n || whole[KA] != t->ka || whole[KB] != t->kb ||
        (whole[C_N] && whole[C_N] != t->n))
        call_need_part(call, CV_MATMUL_NO_WHOLE, "SetOrgShape", "enableSetOrgShape");
    if (call->mm->quantise)
        call_need_part(call, CV_MATMUL_NO_QUANT, "SetQuantScalar or SetQuantVector",
                       "enableQuantVector");
    if (call->mm->relu && !platform->architecture->matmul_has_relu)
        call_fail(call, CODE_INVALID_ARGUMENT, "apply Relu to the result with the vector unit",
                  "the matmul of %s has no enableRelu", platform->chip->name);
    if (call->mm->omitted & CV_MATMUL_NO_BIAS && object->operands[CV_MATMUL_BIAS].buffer) {
        object->operands[CV_MATMUL_BIAS] = (cv_ref){0};
        fault_set(core_fault(call->core), CODE_INVALID_ARGUMENT,
                  "the matmul's bias is not added, since its MatmulConfig has enableSetBias off");
        fault_hint(core_fault(call->core), "turn that on, or do not call SetBias");
        core_warn(call->core, call->site);
    }
}

/* ---- The product ---- */

static cv_memory checked_memory(const Call *call, const cv_ref *ref, const char *name) {
    if (!core_check_ref(core_state(call->core), ref, name, core_fault(call->core)))
        core_stop(call->core, call->site);
    cv_memory memory = memory_of_ref(call->core, *ref);
    if (memory != CV_GM && memory != CV_UB && memory != CV_L1)
        call_fail(call, CODE_NO_SUCH_PATH, "keep it in GM, UB or TSCM", "%s is in %s", name,
                  memory_name(memory));
    if (dtype_bits(ref->dtype) < 8)
        call_fail(call, CODE_UNSUPPORTED, "use a type of at least 8 bits",
                  "%s is %s, which is not modelled", name, dtype_name(ref->dtype));
    return memory;
}

/* Where the cube can read the operand, which has so many bytes if it is in UB. */
static cv_ref reachable(const Call *call, cv_matmul_operand operand, int64_t bytes) {
    cv_ref ref = call->object->operands[operand];
    cv_memory memory = memory_of_ref(call->core, ref);
    if (memory == CV_L1) tscm_check_read(call->runtime, call->site, ref);
    if (memory != CV_UB) return ref;
    if (!call->client)
        call_fail(call, CODE_NO_SUCH_PATH,
                  "keep it in GM or L1, or make the call on a vector core after REGIST_MATMUL_OBJ",
                  "%s is in UB, and a cube core is working by itself", operand_names[operand]);
    return client_keep(call->client, call->site, &call->object->kept[operand], ref, bytes);
}

static Matrix make_matrix(const Call *call, cv_matmul_operand operand) {
    const Object *object = call->object;
    const char *name = operand_names[operand];
    bool is_b = operand == CV_MATMUL_B;
    cv_memory memory = memory_of_ref(call->core, object->operands[operand]);
    int64_t size = dtype_bytes(object->operands[operand].dtype);
    cv_matmul_layout layout = is_b ? call->mm->b_layout : call->mm->a_layout;
    Matrix matrix = {.nz = layout == CV_MATMUL_NZ, .k_down = object->transposed[operand] != is_b};
    if (object->transposed[operand] && (is_b ? call->mm->b_untransposed : call->mm->a_untransposed))
        call_fail(call, CODE_INVALID_ARGUMENT, "set ISTRANS, the fourth argument of its MatmulType",
                  "%s is given as transposed, and its type says that it never is", name);
    if (!matrix.nz && (layout != CV_MATMUL_ND || memory == CV_L1))
        call_fail(call, CODE_INVALID_ARGUMENT, "in TSCM it must be NZ, and elsewhere ND or NZ",
                  "%s cannot have this layout in %s", name, memory_name(memory));
    bool whole_in_l1 = call->mm->multi_data_load &&
                       core_state(call->core)->platform->architecture->mdl_takes_whole;
    bool whole = memory == CV_GM || (memory == CV_L1 && whole_in_l1);
    int64_t outer = (whole ? object->whole : object->share)[is_b ? N : M];
    int64_t k = whole ? object->whole[is_b ? KB : KA] : object->share[K];
    int64_t rows = matrix.k_down ? k : outer;
    int64_t columns = matrix.k_down ? outer : k;
    matrix.pitch = matrix.nz ? round_up(rows, FRACTAL_ROWS) : columns;
    if (matrix.pitch < 1)
        call_fail(
            call, CODE_INVALID_ARGUMENT, "set M, N, Ka and Kb in the tiling, or with SetOrgShape",
            "%s is part of a matrix of %lld x %lld", name, (long long)rows, (long long)columns);
    int64_t base = is_b ? object->tiling.base_n : object->tiling.base_m;
    if (matrix.nz && matrix.k_down && base * size % BLOCK_BYTES &&
        object->share[is_b ? N : M] > base)
        call_fail(call, CODE_MISALIGNED, "make baseM and baseN multiples of 32",
                  "%s is NZ in blocks of 32 elements, which base tiles of %lld would split", name,
                  (long long)base);
    int64_t row_bytes = round_up(min64(columns, 1 << 24) * size, matrix.nz ? BLOCK_BYTES : 1);
    matrix.at = reachable(call, operand, (matrix.nz ? matrix.pitch : rows) * row_bytes);
    return matrix;
}

static void check_operands(const Call *call) {
    const cv_ref *operands = call->object->operands;
    for (int i = 0; i < READ_OPERANDS; i++) {
        if (i <= CV_MATMUL_B && !operands[i].buffer)
            call_fail(call, CODE_INVALID_ARGUMENT, "call SetTensorA and SetTensorB first",
                      "%s has not been set", operand_names[i]);
        if (operands[i].buffer) checked_memory(call, &operands[i], operand_names[i]);
    }
    const Platform *platform = core_state(call->core)->platform;
    for (int i = 0; i < 2; i++)
        if (!(DTYPE(operands[i].dtype) & platform->architecture->mmad_dtypes) ||
            dtype_bits(operands[i].dtype) != dtype_bits(operands[0].dtype))
            call_fail(call, CODE_INVALID_ARGUMENT,
                      "give both half, bf16, float or int8; a5 also takes fp8",
                      "%s cannot multiply %s by %s", platform->chip->name,
                      dtype_name(operands[0].dtype), dtype_name(operands[1].dtype));
    const cv_ref *words = &operands[CV_MATMUL_QUANT_WORDS];
    if (words->buffer && words->dtype != CV_UINT64)
        call_fail(call, CODE_INVALID_ARGUMENT, "make each with cv_quant_word",
                  "the matmul's parameter words are %s, and not uint64", dtype_name(words->dtype));
}

static void check_sizes(const Call *call) {
    const Object *object = call->object;
    const cv_ref *operands = object->operands;
    TilingUse use = {operands[0].dtype, memory_of_ref(call->core, operands[0]) != CV_L1,
                     memory_of_ref(call->core, operands[1]) != CV_L1,
                     operands[CV_MATMUL_BIAS].buffer};
    if (!tiling_check(&object->tiling, use, core_state(call->core)->platform->architecture,
                      core_fault(call->core)))
        core_stop(call->core, call->site);
    if (use.has_bias && !object->tiling.has_bias)
        call_fail(call, CODE_INVALID_ARGUMENT, "call EnableBias(true) before GetTiling",
                  "the matmul has a bias, and its tiling has isBias = 0");
    if (object->share[M] < 0 || object->share[N] < 0 || object->share[K] < 1)
        call_fail(call, CODE_INVALID_ARGUMENT,
                  "check the tail sizes, and return early on a core past usedCoreNum",
                  "this core's share of the matmul has m = %d, n = %d and k = %d", object->share[M],
                  object->share[N], object->share[K]);
}

void call_make_product(const Call *call) {
    Object *object = call->object;
    const cv_matmul *mm = call->mm;
    if (!object->has_tiling)
        call_fail(call, CODE_INVALID_ARGUMENT,
                  "pass it with its tiling to REGIST_MATMUL_OBJ, or call its Init, on this core",
                  "the matmul has no tiling");
    check_configuration(call);
    check_operands(call);
    check_sizes(call);
    if (!object->serial) object->serial = ++call->runtime->matmuls->names;
    Product *product = &object->product;
    *product = (Product){object->serial,   object->tiling,           object->share[M],
                         object->share[N], object->share[K],         .quant_word = mm->quant_word,
                         .hf32 = mm->hf32, .quantise = mm->quantise, .relu = mm->relu};
    if (!product->m || !product->n) return;
    for (int i = 0; i < 2; i++) product->operands[i] = make_matrix(call, i);
    const cv_ref *bias = &object->operands[CV_MATMUL_BIAS];
    if (bias->buffer)
        product->bias = reachable(call, CV_MATMUL_BIAS, product->n * dtype_bytes(bias->dtype));
    if (mm->quantise && object->operands[CV_MATMUL_QUANT_WORDS].buffer)
        product->quant_words = reachable(call, CV_MATMUL_QUANT_WORDS, product->n * 8);
}

void call_note_reads(const Call *call, uint64_t request) {
    for (int i = 0; i < READ_OPERANDS; i++) call->object->kept[i].last_use = request;
}

/* ---- The output ---- */

static void check_conversion(const Call *call, cv_dtype to) {
    const Product *product = &call->object->product;
    bool integer = product->operands[0].at.dtype == CV_INT8;
    if (!product->quantise && !(DTYPE(to) & (integer ? DTYPE(CV_INT32) : REAL_DTYPES)))
        call_fail(call, CODE_INVALID_ARGUMENT,
                  "call SetQuantScalar or SetQuantVector before iterating",
                  "the matmul's sums are %s, and become %s only by quantisation",
                  integer ? "int32" : "float", dtype_name(to));
}

Output call_make_output(const Call *call, const cv_matmul_call *given) {
    const Object *object = call->object;
    const Product *product = &object->product;
    cv_memory memory = checked_memory(call, &given->c, "the matmul's c");
    check_conversion(call, given->c.dtype);
    Output output = {given->c,   call->mm->c_layout, .sequential = given->sequential,
                     product->m, product->n,         given->atomic};
    output.channel_split = call->mm->channel_split && output.layout == CV_MATMUL_NZ;
    if (memory == CV_GM) {
        output.rows = object->whole[M];
        output.columns = object->whole[C_N] ? object->whole[C_N] : object->whole[N];
    }
    if ((unsigned)output.layout > CV_MATMUL_ND_ALIGNED || (unsigned)output.atomic > CV_ATOMIC_MIN)
        call_fail(call, CODE_INVALID_ARGUMENT,
                  "enAtomic is 0 for none, 1 add, 2 maximum, 3 minimum",
                  "the matmul's c has layout %d and atomic mode %d", (int)output.layout,
                  (int)output.atomic);
    if (!output.sequential && (output.layout == CV_MATMUL_NZ ? output.rows : output.columns) < 1)
        call_fail(call, CODE_INVALID_ARGUMENT, "set M and N in the tiling, or with SetOrgShape",
                  "the matmul's c is part of a matrix of %lld x %lld", (long long)output.rows,
                  (long long)output.columns);
    if (output.atomic && memory != CV_GM)
        call_fail(call, CODE_UNSUPPORTED, "store it to GM, or add it with the vector unit",
                  "an atomic store of a matmul's c to %s is not modelled", memory_name(memory));
    if (output.layout == CV_MATMUL_NZ && product->n > product->tiling.base_n &&
        product->tiling.base_n % output_group_columns(&output))
        call_fail(
            call, CODE_MISALIGNED, "make baseN a multiple of 32",
            "the matmul's c is NZ in groups of 32 columns, which base tiles of %d would split",
            product->tiling.base_n);
    if (memory == CV_L1) tscm_check_write(call->runtime, call->site, given->c);
    return output;
}
