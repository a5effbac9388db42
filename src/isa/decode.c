/* The table of families, and the rules that hold for every instruction. */
#include "isa/family.h"

#define ROW(constant, name) [constant] = &family_##name,
const Family *const isa_families[OPCODE_COUNT] = {CV_INSTRUCTIONS_(ROW)};

bool refuse(Decoder *decoder, Code code, const char *format, ...) {
    fault_set(decoder->fault, code, "%s: ", decoder->work->name);
    va_list args;
    va_start(args, format);
    text_add_v(&decoder->fault->message, format, args);
    va_end(args);
    return false;
}

bool refuse_range(Decoder *decoder, const char *role, const char *field, int64_t value,
                  int64_t lowest, int64_t highest) {
    refuse(decoder, CODE_FIELD_RANGE, "%s%s%s is %lld, outside %lld to %lld", role ? role : "",
           role ? "'s " : "", field, (long long)value, (long long)lowest, (long long)highest);
    if (lowest == 0 && (highest & (highest + 1)) == 0)
        text_add(&decoder->fault->message, "; the chip would take it as %lld",
                 (long long)(value & highest));
    return fault_hint(decoder->fault, value < lowest || highest < UINT8_MAX
                                          ? "check the arithmetic that gives this value"
                                          : "split the work over several instructions");
}

bool need_feature(Decoder *decoder, bool used, bool present, const char *field) {
    if (present || !used) return true;
    refuse(decoder, CODE_INVALID_ARGUMENT, "%s has no %s in this instruction",
           decoder->state->platform->chip->name, field);
    return fault_hint(decoder->fault, "leave the field out, or choose a chip that has it");
}

bool need_multiple_of(Decoder *decoder, const char *what, const char *field, int64_t value,
                      int64_t unit) {
    if (value % unit == 0) return true;
    refuse(decoder, CODE_MISALIGNED, "%s needs %s to be a multiple of %lld, not %lld", what, field,
           (long long)unit, (long long)value);
    return fault_hint(decoder->fault, "round %s up", field);
}

bool need_near(Decoder *decoder, int64_t distance) {
    return !too_far(distance) ||
           refuse(decoder, CODE_OUT_OF_BOUNDS, "the strides reach far past any memory");
}

bool doubt(Decoder *decoder, const char *hint, const char *format, ...) {
    fault_set(decoder->fault, CODE_INVALID_ARGUMENT, "%s: ", decoder->work->name);
    va_list args;
    va_start(args, format);
    text_add_v(&decoder->fault->message, format, args);
    va_end(args);
    fault_hint(decoder->fault, "%s", hint);
    return decoder->work->doubtful = true;
}

bool refuse_side(Decoder *decoder, Side side) {
    decoder->work->foreign = true;
    refuse(decoder, CODE_NO_SUCH_PATH, "this is work for a %s core, and a %s core issued it",
           side_name(side), side_name(decoder->state->side));
    return fault_hint(decoder->fault, "put it under `if (cv_is_%s())`, in a launch with %s cores",
                      side_name(side), side_name(side));
}

static const char *buffer_name(const Decoder *decoder, const Operand *operand) {
    return core_buffer(decoder->state, operand->buffer)->name;
}

bool refuse_memory(Decoder *decoder, const Operand *operand, cv_memory memory) {
    refuse(decoder, CODE_NO_SUCH_PATH, "%s must be in %s, but %s is in %s", operand->role,
           memory_name(memory), buffer_name(decoder, operand), memory_name(operand->memory));
    return fault_hint(decoder->fault, "use a buffer in %s, and copy the data %s it",
                      memory_name(memory), operand == decoder->work->operands ? "from" : "to");
}

bool need_dtype(Decoder *decoder, const Operand *operand, Dtypes allowed) {
    allowed &= decoder->architecture->dtypes;
    if (allowed & DTYPE(operand->dtype)) return true;
    refuse(decoder, CODE_INVALID_ARGUMENT, "%s (%s) is %s, but %s takes only", operand->role,
           buffer_name(decoder, operand), dtype_name(operand->dtype),
           decoder->state->platform->chip->name);
    const char *before = " ";
    for (cv_dtype dtype = 1; dtype_is_valid(dtype); dtype++) {
        if (!(allowed & DTYPE(dtype))) continue;
        text_add(&decoder->fault->message, "%s%s", before, dtype_name(dtype));
        before = ", ";
    }
    text_add(&decoder->fault->message, " here");
    return fault_hint(decoder->fault, "cast the values, or reinterpret the bytes");
}

bool refuse_same_dtype(Decoder *decoder, const Operand *a, const Operand *b) {
    refuse(decoder, CODE_INVALID_ARGUMENT, "%s (%s) is %s, but %s (%s) is %s", a->role,
           buffer_name(decoder, a), dtype_name(a->dtype), b->role, buffer_name(decoder, b),
           dtype_name(b->dtype));
    return fault_hint(decoder->fault, "cast the values, or reinterpret the bytes");
}

bool take_scalar(Decoder *decoder, cv_dtype dtype, double value) {
    return value_from_double(dtype, value, &decoder->work->scalar_bits) ||
           refuse(decoder, CODE_FIELD_RANGE, "the scalar %.17g is not a value of %s", value,
                  dtype_name(dtype));
}

bool take_free_scalar(Decoder *decoder, cv_dtype dtype, const double *field) {
    Work *work = decoder->work;
    work->free_scalar_dtype = decoder->free_scalars++ ? CV_NO_DTYPE : dtype;
    work->free_scalar_offset = (size_t)((const char *)field - (const char *)&work->fields);
    return take_scalar(decoder, dtype, *field);
}

bool take_unit_flag(Decoder *decoder, cv_unit_flag unit_flag) {
    decoder->work->unit_flag = unit_flag;
    return unit_flag != 1 ||
           refuse(decoder, CODE_INVALID_ARGUMENT, "unit_flag is 0, 2 or 3, not 1");
}

bool hint_route(Fault *fault, const Architecture *architecture, cv_memory from, cv_memory to) {
    if (architecture->sides_share_memory)
        return fault_hint(fault,
                          "data moves between GM and UB, from either to L1, from L1 to L0A, L0B "
                          "and UB, and from L0C to GM, L1 and UB");
    if (from != CV_GM && to != CV_GM && (from == CV_UB) != (to == CV_UB))
        return fault_hint(fault, "store it to a workspace in GM, hand that over with a mutex, and "
                                 "load it on the other core");
    return fault_hint(fault,
                      "data moves GM to UB to GM, or GM to L1 to L0A and L0B, and L0C to GM or L1");
}

static bool no_path(Decoder *decoder, Transfer transfer, const Operand *src) {
    static const char *const issuers[] = {
        [TRANSFER_BLOCKS] = "copy",
        [TRANSFER_PADDED] = "copy_pad",
        [TRANSFER_ND2NZ] = "nd2nz",
        [TRANSFER_FILL] = NULL,
        [TRANSFER_FRACTALS] = "load2d",
        [TRANSFER_OPERAND] = "l1_to_l0",
        [TRANSFER_TRANSPOSED] = "load_transposed",
        [TRANSFER_RECTANGLE] = "load2d_v2",
        [TRANSFER_SCALES] = "load_scales",
        [TRANSFER_QUANT] = "load_quant",
        [TRANSFER_BIAS] = "load_bias",
        [TRANSFER_FIXPIPE] = "fixpipe",
    };
    const Operand *dst = &decoder->work->operands[DST];
    const char *from = memory_name(src->memory);
    const char *to = memory_name(dst->memory);
    const char *chip = decoder->state->platform->chip->name;
    if (transfer == TRANSFER_FILL) {
        refuse(decoder, CODE_NO_SUCH_PATH, "%s cannot fill %s (%s)", chip, to,
               buffer_name(decoder, dst));
        return fault_hint(decoder->fault, dst->memory == CV_UB
                                              ? "fill UB with dup"
                                              : "fill a buffer in L1, and load it from there");
    }
    for (Transfer other = 0; other < COUNT_OF(issuers); other++) {
        if (!issuers[other] || !find_path(decoder->architecture, other, src->memory, dst->memory))
            continue;
        refuse(decoder, CODE_NO_SUCH_PATH, "on %s this instruction cannot move %s (%s) to %s (%s)",
               chip, from, buffer_name(decoder, src), to, buffer_name(decoder, dst));
        return fault_hint(decoder->fault, "use %s", issuers[other]);
    }
    refuse(decoder, CODE_NO_SUCH_PATH, "%s has no path from %s (%s) to %s (%s)", chip, from,
           buffer_name(decoder, src), to, buffer_name(decoder, dst));
    return hint_route(decoder->fault, decoder->architecture, src->memory, dst->memory);
}

static bool need_reach(Decoder *decoder, const Operand *operand) {
    if (operand->memory == CV_GM || decoder->state->memories[operand->memory]) return true;
    refuse(decoder, CODE_NO_SUCH_PATH, "%s (%s) belongs to a %s core, and this launch has none",
           memory_name(operand->memory), buffer_name(decoder, operand),
           side_name(!decoder->state->side));
    return fault_hint(decoder->fault, HINT_MIX);
}

bool take_sub_block(Decoder *decoder, Operand *operand, int64_t sub_block) {
    if (!sub_block) return true;
    if (sub_block != 1 || !decoder->state->second_ub)
        return refuse(decoder, CODE_NO_SUCH_PATH, "this block has no vector core %lld",
                      (long long)sub_block);
    const Buffer *buffer = core_buffer(decoder->state, operand->buffer);
    operand->second_ub = true;
    operand->stream.at = host_address((uintptr_t)buffer->second_host, operand->offset_bytes);
    return true;
}

bool take_path(Decoder *decoder, Transfer transfer, const Operand *src) {
    Work *work = decoder->work;
    Operand *dst = &work->operands[DST];
    const Path *path = find_path(decoder->architecture, transfer, src->memory, dst->memory);
    if (!path) return no_path(decoder, transfer, src);
    work->pipe = path->pipe;
    if (!need_side(decoder, path->side) || !need_reach(decoder, src) || !need_reach(decoder, dst))
        return false;
    if (dst->memory != CV_GM || !decoder->state->modes.atomic) return true;
    work->atomic = decoder->state->modes.atomic;
    Operand taken = *dst;
    if (decoder->state->modes.atomic_dtype) taken.dtype = decoder->state->modes.atomic_dtype;
    work->atomic_dtype = taken.dtype;
    dst->alignment_bytes = max64(1, dtype_bytes(taken.dtype));
    if (taken.dtype != dst->dtype)
        doubt(decoder, "set the atomic mode for the type that is stored",
              "it stores %s, and the atomic mode takes the bytes as %s", dtype_name(dst->dtype),
              dtype_name(taken.dtype));
    if (need_dtype(decoder, &taken, ATOMIC_DTYPES)) return true;
    text_add(&decoder->fault->message, ", because atomic stores are on");
    return false;
}

static inline __attribute__((always_inline)) bool resolve(Operand *operand, const CoreState *state,
                                                          const cv_ref *ref, const char *role,
                                                          Fault *fault) {
    if (!core_ref_is_sound(state, ref) && !core_check_ref(state, ref, role, fault)) return false;
    const Architecture *architecture = state->platform->architecture;
    const Buffer *buffer = core_buffer(state, ref->buffer);
    int64_t end = buffer->memory == CV_GM ? buffer->bytes + buffer->spare_bytes
                                          : architecture->capacity_bytes[buffer->memory];
    *operand = (Operand){
        .role = role,
        .buffer = ref->buffer,
        .dtype = ref->dtype,
        .memory = buffer->memory,
        .strided = ref->traits & REF_STRIDED,
        .bypasses_l2 = ref->traits & REF_PAST_L2,
        .alignment_bytes = architecture->alignment_bytes[buffer->memory],
        .address = buffer->address,
        .offset_bytes = ref->offset_bytes,
        .room_bytes = end - buffer->address - ref->offset_bytes,
        .tile = ref->traits & REF_HAS_TILE ? ref->tile : -1,
        .stream.at = host_address((uintptr_t)buffer->host, ref->offset_bytes),
    };
    return true;
}

bool isa_operand(Operand *operand, const CoreState *state, const cv_ref *ref, const char *role,
                 Fault *fault) {
    return resolve(operand, state, ref, role, fault);
}

bool take_scales(Decoder *decoder, Operand *scales, const cv_ref *data, const char *role) {
    cv_ref ref = *data;
    ref.buffer += core_buffer(decoder->state, ref.buffer)->slots;
    ref.dtype = CV_E8M0;
    ref.offset_bytes = floor_div(ref.offset_bytes, SCALE_MEMORY_RATIO);
    if (!isa_operand(scales, decoder->state, &ref, role, decoder->fault)) return false;
    scales->alignment_bytes = 1; /* the data's alignment covers it */
    return true;
}

static bool take_operand(Decoder *decoder, const Field *field, const cv_ref *ref,
                         Operand *operand) {
    if (!ref->buffer && field->kind == FIELD_OPTIONAL_OPERAND) {
        *operand = (Operand){.role = field->name};
        return true;
    }
    if (!resolve(operand, decoder->state, ref, field->name, decoder->fault)) return false;
    if (ref->traits & (REF_BY_POINTER | REF_UNCACHED)) decoder->work->by_tensor = false;
    if (!operand->strided) return true;
    if (!work_has(decoder->work, TAKES_STRIDES))
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "%s has block and repeat strides, which only vector instructions take",
                      field->name);
    /* In blocks, until the family has checked their range. */
    operand->stream.block_pitch_bytes = ref->block_stride;
    operand->stream.repeat_pitch_bytes = ref->repeat_stride;
    return true;
}

bool isa_decode(Work *work, CoreState *state, Fault *fault) {
    Decoder decoder = {state, state->platform->architecture, work, fault, 0};
    work->architecture = decoder.architecture;
    work->name = work->family->name;
    work->pipe = CV_PIPE_S;
    work->ends_in_order = work->doubtful = work->foreign = work->pads_with_garbage = false;
    work->by_tensor = !work_has(work, RUNS_CODE);
    work->atomic = CV_ATOMIC_OFF;
    work->unit_flag = CV_UNIT_OFF;
    work->payload_bytes = 0;
    work->reuse = REUSE_ANYWHERE;
    work->free_scalar_dtype = CV_NO_DTYPE;
    work->is_cached = false;
    work->sweep.pass_count = 0;
    Operand *operand = work->operands;
    for (const Field *field = work->family->fields; field->name; field++) {
        const void *value = (const char *)&work->fields + field->offset;
        if (field->kind == FIELD_OPERAND || field->kind == FIELD_OPTIONAL_OPERAND) {
            if (!take_operand(&decoder, field, value, operand++)) return false;
        } else if (field->kind == FIELD_COUNT) {
            if (!need_range(&decoder, NULL, field->name, *(const int64_t *)value, 0,
                            decoder.architecture->limits[field->bound]))
                return false;
        } else if (field->kind == FIELD_CHOICE &&
                   *(const unsigned *)value > (unsigned)field->bound) {
            return refuse(&decoder, CODE_INVALID_ARGUMENT, "%d is not a valid %s",
                          *(const int *)value, field->name);
        }
    }
    for (; operand < work->operands + MOST_OPERANDS; operand++) operand->buffer = 0;
    return work->family->decode(&decoder);
}
