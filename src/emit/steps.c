/* What a vector function does to registers, as calls of AscendC::Reg. */
#include "emit/writer.h"

#include "registers/registers.h"

typedef struct {
    Writer *w;
    const RegisterStep *step;
    Reg scalar;
} Step;

static cv_dtype unsigned_like(cv_dtype dtype) {
    int64_t bits = dtype_bits(dtype);
    return bits == 8 ? CV_UINT8 : bits == 16 ? CV_UINT16 : bits == 32 ? CV_UINT32 : CV_UINT64;
}

/* The calls that only move lanes do not list the 8-bit reals. */
static cv_dtype movable(cv_dtype dtype) {
    return dtype_is_real(dtype) || dtype_is_integer(dtype) ? dtype : CV_UINT8;
}

static const char *data(const Step *s, int which, cv_dtype dtype) {
    return register_text(s->w, s->step->slots[which], dtype);
}

/* The step's registers from `first` on; as masks if there is no type. */
static const char *registers_from(const Step *s, int first, cv_dtype dtype) {
    const char *list = NULL;
    for (int i = first; i < 4 && s->step->slots[i]; i++)
        list = listed(s->w, list, dtype ? data(s, i, dtype) : mask_text(s->w, s->step->slots[i]));
    return list;
}

static void write_unmasked(const Step *s, const char *name, const char *operands) {
    write_line(s->w, "Reg::%s(%s);", name, operands);
}

static void write_masked(const Step *s, const char *name, const char *operands) {
    write_unmasked(s, name, listed(s->w, operands, mask_text(s->w, s->step->mask)));
}

/* ---- Arithmetic ---- */

/* Gives a spare register with the scalar in every lane. */
static const char *spread(const Step *s, cv_dtype dtype, const char *scalar) {
    const char *spare = register_text(s->w, 0, dtype);
    write_unmasked(s, "Duplicate", listed(s->w, spare, scalar));
    return spare;
}

/* Move keeps the disabled lanes, and the language clears them. */
static void write_move(const Step *s) {
    cv_dtype dtype = movable(s->step->dtype);
    const char *operands = registers_from(s, 0, dtype);
    if (s->step->mask)
        write_masked(s, "Select",
                     listed(s->w, operands, spread(s, dtype, number_text(s->w, 0, dtype))));
    else
        write_unmasked(s, "Move", operands);
}

static void write_with_scalar(const Step *s) {
    Writer *w = s->w;
    cv_vector_op op = (cv_vector_op)s->step->op;
    cv_dtype dtype = s->step->dtype;
    bool shifts = op == CV_SHIFT_LEFT || op == CV_SHIFT_RIGHT;
    const char *operands = registers_from(s, 0, dtype);
    const char *scalar = scalar_text(w, s->scalar, shifts ? CV_INT16 : dtype);
    const char *name = operation_name(op, true);
    if (!name)
        write_masked(s, operation_name(op, false), listed(w, operands, spread(s, dtype, scalar)));
    else if (op == CV_MOVE && !s->step->mask)
        write_unmasked(s, name, listed(w, operands, scalar));
    else
        write_masked(s, shifts ? FORMAT(w, "%ss", name) : name, listed(w, operands, scalar));
}

/* The language counts down from its start, and the chip down to it. */
static void write_arange(const Step *s) {
    Writer *w = s->w;
    cv_dtype dtype = s->step->dtype;
    const char *dst = data(s, 0, dtype);
    if (!s->step->op) {
        write_unmasked(s, "Arange", listed(w, dst, scalar_text(w, s->scalar, dtype)));
        return;
    }
    const char *end = FORMAT(w, "%s(%s - %lld)", type_name(dtype),
                             scalar_text(w, s->scalar, dtype_is_real(dtype) ? CV_FLOAT : CV_INT64),
                             (long long)(REGISTER_BYTES / dtype_bytes(dtype) - 1));
    write_unmasked(s, FORMAT(w, "Arange<%s, Reg::IndexOrder::DECREASE_ORDER>", type_name(dtype)),
                   listed(w, dst, end));
}

/* ---- Casts. A trait says UNKNOWN for what the manual's table gives the pair no choice of. ---- */

static bool can_overflow(cv_dtype to, cv_dtype from) {
    if (dtype_is_integer(from)) return dtype_is_integer(to) && dtype_bits(to) < dtype_bits(from);
    if (dtype_is_integer(to)) return from != CV_HALF || to != CV_INT32;
    return to != CV_E8M0 &&
           (dtype_bits(to) < dtype_bits(from) || (from == CV_BF16 && to == CV_HALF));
}

static bool can_round(cv_dtype to, cv_dtype from) {
    if (dtype_is_integer(to)) return !dtype_is_integer(from);
    return to != CV_E8M0 && dtype_bits(to) <= dtype_bits(from);
}

static const char *cast_trait(Writer *w, const RegisterStep *step) {
    static const char *const layouts[] = {"ZERO", "ONE", "TWO", "THREE"};
    cv_dtype to = step->dtype;
    cv_dtype from = step->other;
    const char *layout = dtype_bits(to) == dtype_bits(from) ? "UNKNOWN" : layouts[step->mode];
    bool saturates = dtype_is_integer(to) || step->overflow == CV_OVERFLOW_SATURATE;
    const char *saturation = !can_overflow(to, from) ? "UNKNOWN" : saturates ? "SAT" : "NO_SAT";
    w->casts_saturate |= can_overflow(to, from) && saturates && !dtype_is_integer(to);
    const char *fields = FORMAT(
        w, "Reg::RegLayout::%s, Reg::SatMode::%s, Reg::MaskMergeMode::ZEROING, RoundMode::%s",
        layout, saturation, can_round(to, from) ? round_name((cv_round)step->op) : "UNKNOWN");
    const char *wanted = FORMAT(w, "Cast_%s_to_%s", dtype_name(from), dtype_name(to));
    const char **name = declared(w, &w->file, listed(w, wanted, fields));
    if (*name) return *name;
    *name = new_name(w, &w->file, wanted, true);
    add_line(w, &w->file.head, 0, FORMAT(w, "constexpr Reg::CastTrait %s = {%s};", *name, fields));
    return *name;
}

static void write_cast(const Step *s) {
    const RegisterStep *step = s->step;
    const char *dst = data(s, 0, step->dtype);
    write_masked(s,
                 FORMAT(s->w, "Cast<%s, %s, %s>", type_name(step->dtype), type_name(step->other),
                        cast_trait(s->w, step)),
                 listed(s->w, dst, data(s, 1, step->other)));
}

static void write_reduction(const Step *s) {
    static const char *const names[] = {"Reduce<Reg::ReduceType", "ReduceDataBlock<Reg::ReduceType",
                                        "PairReduceElem<Reg::PairReduce"};
    const RegisterStep *step = s->step;
    cv_dtype to = step->dtype;
    if (step->op == CV_REDUCE_SUM && step->mode == CV_PER_REPEAT)
        to = to == CV_INT16 ? CV_INT32 : to == CV_UINT16 ? CV_UINT32 : to;
    const char *dst = data(s, 0, to);
    write_masked(s,
                 FORMAT(s->w, "%s::%s>", names[step->mode], reduction_name((cv_reduce_op)step->op)),
                 listed(s->w, dst, data(s, 1, step->dtype)));
}

/* The manual has no barrier between two loads, and none between one kind and both. */
static void write_barrier(const Step *s) {
    static const char *const kinds[] = {[CV_LOADS] = "LOAD", [CV_STORES] = "STORE"};
    int earlier = s->step->op;
    int later = s->step->mode;
    bool exists = earlier + later > 2 * CV_LOADS && max64(earlier, later) <= CV_STORES;
    write_line(s->w, "Reg::LocalMemBar<Reg::MemType::VEC_%s, Reg::MemType::VEC_%s>();",
               exists ? kinds[earlier] : "ALL", exists ? kinds[later] : "ALL");
}

static void write_computation(const Step *s) {
    const RegisterStep *step = s->step;
    cv_dtype dtype = step->kind >= REG_SELECT ? movable(step->dtype) : step->dtype;
    switch (step->kind) {
    case REG_COMPUTE:
        if (step->op == CV_MOVE)
            write_move(s);
        else
            write_masked(s, operation_name((cv_vector_op)step->op, false),
                         registers_from(s, 0, dtype));
        break;
    case REG_SCALAR: write_with_scalar(s); break;
    case REG_ARANGE: write_arange(s); break;
    case REG_CAST: write_cast(s); break;
    case REG_REDUCE: write_reduction(s); break;
    case REG_SELECT: write_masked(s, "Select", registers_from(s, 0, dtype)); break;
    case REG_BROADCAST: write_masked(s, "Duplicate", registers_from(s, 0, dtype)); break;
    case REG_SQUEEZE: write_masked(s, "Squeeze", registers_from(s, 0, dtype)); break;
    case REG_INTERLEAVE:
        write_unmasked(s, step->op ? "DeInterleave" : "Interleave", registers_from(s, 0, dtype));
        break;
    case REG_PERMUTE: {
        const char *operands = data(s, 0, dtype);
        operands = listed(s->w, operands, data(s, 1, dtype));
        write_unmasked(s, "Gather", listed(s->w, operands, data(s, 2, unsigned_like(dtype))));
        break;
    }
    default: write_barrier(s);
    }
}

/* ---- Masks ---- */

static const char *pattern_name(Writer *w, const RegisterStep *step) {
    if (step->kind == REG_MASK_EVERY) return FORMAT(w, "M%d", step->op);
    if (step->op >= REGISTER_BYTES / dtype_bytes(step->dtype)) return "ALL";
    return step->op ? FORMAT(w, "VL%d", step->op) : "ALLF";
}

static void write_comparison(const Step *s) {
    Writer *w = s->w;
    const RegisterStep *step = s->step;
    const char *operands = mask_text(w, step->slots[0]);
    operands = listed(w, operands, registers_from(s, 1, step->dtype));
    if (step->kind == REG_COMPARE_SCALAR)
        operands = listed(w, operands, scalar_text(w, s->scalar, step->dtype));
    write_masked(s,
                 FORMAT(w, "Compare%s<%s, CMPMODE::%s>", step->kind == REG_COMPARE ? "" : "s",
                        type_name(step->dtype), relation_name((cv_relation)step->op)),
                 operands);
}

static void write_mask_step(const Step *s) {
    Writer *w = s->w;
    const RegisterStep *step = s->step;
    const char *masks = registers_from(s, 0, CV_NO_DTYPE);
    switch (step->kind) {
    case REG_MASK_FIRST:
    case REG_MASK_EVERY:
        write_line(w, "%s = Reg::CreateMask<%s, Reg::MaskPattern::%s>();", masks,
                   type_name(step->dtype), pattern_name(w, step));
        break;
    case REG_MASK_UPDATE:
        write_line(w, "%s = Reg::UpdateMask<%s>(%s);", masks, type_name(step->dtype),
                   text_of(w, s->scalar));
        break;
    case REG_MASK_LOGIC:
        write_masked(s, operation_name((cv_vector_op)step->op, false), masks);
        break;
    case REG_MASK_SELECT: write_masked(s, "Select", masks); break;
    case REG_MASK_PACK:
        write_line(w, "Reg::%sPack<Reg::HighLowPart::%s>(%s);", step->op ? "Un" : "",
                   step->mode == CV_PART_LOW ? "LOWEST" : "HIGHEST", masks);
        break;
    default:
        write_line(w, "Reg::%sInterleave<%s>(%s);", step->op ? "De" : "", type_name(step->dtype),
                   masks);
    }
}

/* ---- Between registers and UB ---- */

static void need_narrow(const Step *s, cv_dtype dtype) {
    if (dtype_bits(dtype) == 64)
        fail(s->w->program, CODE_UNSUPPORTED,
             "Ascend C moves 64-bit elements only as whole registers, or by an index");
}

/* The call's name with its template arguments. The widest lanes give a packing store's. */
static const char *in_mode(const Step *s, bool loads, cv_dtype dtype) {
    static const char *const load_modes[] = {
        [CV_LOAD_FIRST] = "BRC",     [CV_LOAD_TO_BLOCKS] = "E2B", [CV_LOAD_UPSAMPLE] = "US",
        [CV_LOAD_DOWNSAMPLE] = "DS", [CV_LOAD_UNPACK] = "UNPACK", [CV_LOAD_UNPACK4] = "UNPACK4"};
    static const char *const store_modes[] = {
        [CV_STORE_FIRST] = "FIRST_ELEMENT", [CV_STORE_PACK] = "PACK", [CV_STORE_PACK4] = "PACK4"};
    const char *verb = loads ? "Load" : "Store";
    int mode = s->step->op;
    if (!mode) return FORMAT(s->w, "%sAlign", verb);
    need_narrow(s, dtype);
    int64_t ratio = loads ? 1 : mode == CV_STORE_PACK ? 2 : mode == CV_STORE_PACK4 ? 4 : 1;
    return FORMAT(s->w, "%sAlign<%s, Reg::%sDist::DIST_%s_B%lld>", verb, type_name(dtype), verb,
                  (loads ? load_modes : store_modes)[mode], (long long)(ratio * dtype_bits(dtype)));
}

static void write_transfer(const Step *s) {
    Writer *w = s->w;
    const RegisterStep *step = s->step;
    bool loads =
        step->kind == REG_LOAD || step->kind == REG_LOAD_BLOCKS || step->kind == REG_GATHER;
    cv_dtype dtype = step->kind >= REG_GATHER ? movable(step->place.dtype) : step->place.dtype;
    cv_dtype held = dtype;
    if (step->kind == REG_GATHER && dtype_bits(dtype) == 8)
        held = dtype == CV_INT8 ? CV_INT16 : CV_UINT16;
    const char *reg = data(s, 0, held);
    const char *pointer = pointer_text(w, step, dtype);
    const char *operands = loads ? listed(w, reg, pointer) : listed(w, pointer, reg);
    if (step->kind <= REG_STORE) {
        (loads ? write_unmasked : write_masked)(s, in_mode(s, loads, dtype), operands);
    } else if (step->kind >= REG_GATHER) {
        write_masked(s, loads ? "Gather" : "Scatter", listed(w, operands, data(s, 1, step->other)));
    } else {
        need_narrow(s, dtype);
        write_masked(s,
                     FORMAT(w, "%sAlign<%s, Reg::DataCopyMode::DATA_BLOCK_COPY>",
                            loads ? "Load" : "Store", type_name(dtype)),
                     listed(w, operands, text_of(w, s->scalar)));
    }
}

void write_step(Writer *w, const Statement *statement) {
    Step step = {w, statement->step, statement->r[0]};
    RegisterStepKind kind = statement->step->kind;
    (kind >= REG_LOAD         ? write_transfer
     : kind >= REG_MASK_FIRST ? write_mask_step
     : kind >= REG_COMPARE    ? write_comparison
                              : write_computation)(&step);
}
