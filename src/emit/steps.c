/* What a vector function does to registers, as calls of AscendC::Reg. */
#include "emit/writer.h"

#include "registers/registers.h"

typedef struct {
    Writer *w;
    const RegisterStep *step;
    Reg scalar;
} RegisterCall;

static cv_dtype unsigned_like(cv_dtype dtype) {
    int64_t bits = dtype_bits(dtype);
    return bits == 8 ? CV_UINT8 : bits == 16 ? CV_UINT16 : bits == 32 ? CV_UINT32 : CV_UINT64;
}

/* The calls that only move lanes do not list the 8-bit reals. */
static cv_dtype movable(cv_dtype dtype) {
    return dtype_is_real(dtype) || dtype_is_integer(dtype) ? dtype : CV_UINT8;
}

static const char *data(const RegisterCall *s, int which, cv_dtype dtype) {
    return register_text(s->w, s->step->slots[which], dtype);
}

/* The step's registers from `first` on; as masks if there is no type. */
static const char *registers_from(const RegisterCall *s, int first, cv_dtype dtype) {
    const char *list = NULL;
    for (int i = first; i < 4 && s->step->slots[i]; i++)
        list = listed(s->w, list, dtype ? data(s, i, dtype) : mask_text(s->w, s->step->slots[i]));
    return list;
}

static void write_unmasked(const RegisterCall *s, const char *name, const char *operands) {
    write_line(s->w, "Reg::%s(%s);", name, operands);
}

static void write_masked(const RegisterCall *s, const char *name, const char *operands) {
    write_unmasked(s, name, listed(s->w, operands, mask_text(s->w, s->step->mask)));
}

/* ---- Arithmetic ---- */

/* Gives a spare register with the scalar in every lane. */
static const char *spread(const RegisterCall *s, cv_dtype dtype, const char *scalar) {
    const char *spare = register_text(s->w, 0, dtype);
    write_unmasked(s, "Duplicate", listed(s->w, spare, scalar));
    return spare;
}

/* Move keeps the disabled lanes, and the language clears them. */
static void write_move(const RegisterCall *s) {
    cv_dtype dtype = movable(s->step->dtype);
    const char *operands = registers_from(s, 0, dtype);
    if (s->step->mask)
        write_masked(s, "Select",
                     listed(s->w, operands, spread(s, dtype, number_text(s->w, 0, dtype))));
    else
        write_unmasked(s, "Move", operands);
}

static void write_with_scalar(const RegisterCall *s) {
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
static void write_arange(const RegisterCall *s) {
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

static void write_cast(const RegisterCall *s) {
    const RegisterStep *step = s->step;
    const char *dst = data(s, 0, step->dtype);
    write_masked(s,
                 FORMAT(s->w, "Cast<%s, %s, %s>", type_name(step->dtype), type_name(step->other),
                        cast_trait(s->w, step)),
                 listed(s->w, dst, data(s, 1, step->other)));
}

static void write_reduction(const RegisterCall *s) {
    static const char *const names[] = {[CV_PER_REPEAT] = "Reduce<Reg::ReduceType",
                                        [CV_PER_BLOCK] = "ReduceDataBlock<Reg::ReduceType",
                                        [CV_PER_PAIR] = "PairReduceElem<Reg::PairReduce"};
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
static void write_barrier(const RegisterCall *s) {
    static const char *const kinds[] = {[CV_LOADS] = "LOAD", [CV_STORES] = "STORE"};
    int earlier = s->step->op;
    int later = s->step->mode;
    bool exists = earlier != CV_LOADS_AND_STORES && later != CV_LOADS_AND_STORES &&
                  (earlier == CV_STORES || later == CV_STORES);
    write_line(s->w, "Reg::LocalMemBar<Reg::MemType::VEC_%s, Reg::MemType::VEC_%s>();",
               exists ? kinds[earlier] : "ALL", exists ? kinds[later] : "ALL");
}

static void write_arithmetic(const RegisterCall *s) {
    if (s->step->op == CV_MOVE) return write_move(s);
    write_masked(s, operation_name((cv_vector_op)s->step->op, false),
                 registers_from(s, 0, s->step->dtype));
}

/* ---- Moving lanes ---- */

static const char *moved_registers(const RegisterCall *s) {
    return registers_from(s, 0, movable(s->step->dtype));
}

static void write_permutation(const RegisterCall *s) {
    cv_dtype dtype = movable(s->step->dtype);
    const char *operands = data(s, 0, dtype);
    operands = listed(s->w, operands, data(s, 1, dtype));
    write_unmasked(s, "Gather", listed(s->w, operands, data(s, 2, unsigned_like(dtype))));
}

/* ---- Masks ---- */

static const char *pattern_name(Writer *w, const RegisterStep *step) {
    if (step->kind == REG_MASK_EVERY) return FORMAT(w, "M%d", step->op);
    if (step->op >= REGISTER_BYTES / dtype_bytes(step->dtype)) return "ALL";
    return step->op ? FORMAT(w, "VL%d", step->op) : "ALLF";
}

static void write_comparison(const RegisterCall *s) {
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

static const char *masks(const RegisterCall *s) { return registers_from(s, 0, CV_NO_DTYPE); }

static void write_new_mask(const RegisterCall *s) {
    write_line(s->w, "%s = Reg::CreateMask<%s, Reg::MaskPattern::%s>();", masks(s),
               type_name(s->step->dtype), pattern_name(s->w, s->step));
}

static void write_mask_update(const RegisterCall *s) {
    const char *dst = masks(s);
    write_line(s->w, "%s = Reg::UpdateMask<%s>(%s);", dst, type_name(s->step->dtype),
               text_of(s->w, s->scalar));
}

static void write_mask_pack(const RegisterCall *s) {
    write_line(s->w, "Reg::%sPack<Reg::HighLowPart::%s>(%s);", s->step->op ? "Un" : "",
               s->step->mode == CV_PART_LOW ? "LOWEST" : "HIGHEST", masks(s));
}

static void write_mask_interleave(const RegisterCall *s) {
    write_line(s->w, "Reg::%sInterleave<%s>(%s);", s->step->op ? "De" : "",
               type_name(s->step->dtype), masks(s));
}

/* ---- Between registers and UB ---- */

static void need_narrow(const RegisterCall *s, cv_dtype dtype) {
    if (dtype_bits(dtype) == 64)
        fail(s->w->program, CODE_UNSUPPORTED,
             "Ascend C moves 64-bit elements only as whole registers, or by an index");
}

/* The call's name with its template arguments. The widest lanes give a packing store's. */
static const char *in_mode(const RegisterCall *s, bool loads, cv_dtype dtype) {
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

/* The register and the pointer, with the destination first. */
static const char *ends(const RegisterCall *s, bool loads, cv_dtype held, cv_dtype stored) {
    const char *reg = data(s, 0, held);
    const char *pointer = pointer_text(s->w, s->step, stored);
    return loads ? listed(s->w, reg, pointer) : listed(s->w, pointer, reg);
}

static void write_transfer(const RegisterCall *s, bool loads) {
    cv_dtype dtype = s->step->place.dtype;
    const char *operands = ends(s, loads, dtype, dtype);
    (loads ? write_unmasked : write_masked)(s, in_mode(s, loads, dtype), operands);
}

static void write_blocks(const RegisterCall *s, bool loads) {
    cv_dtype dtype = s->step->place.dtype;
    const char *operands = ends(s, loads, dtype, dtype);
    need_narrow(s, dtype);
    write_masked(s,
                 FORMAT(s->w, "%sAlign<%s, Reg::DataCopyMode::DATA_BLOCK_COPY>",
                        loads ? "Load" : "Store", type_name(dtype)),
                 listed(s->w, operands, text_of(s->w, s->scalar)));
}

static void write_indexed(const RegisterCall *s, bool loads) {
    cv_dtype dtype = movable(s->step->place.dtype);
    cv_dtype held = dtype;
    if (loads && dtype_bits(dtype) == 8) held = dtype == CV_INT8 ? CV_INT16 : CV_UINT16;
    const char *operands = ends(s, loads, held, dtype);
    write_masked(s, loads ? "Gather" : "Scatter",
                 listed(s->w, operands, data(s, 1, s->step->other)));
}

void write_step(Writer *w, const Statement *statement) {
    const RegisterStep *step = statement->step;
    const RegisterCall *s = &(RegisterCall){w, step, statement->r[0]};
    switch (step->kind) {
    case REG_COMPUTE: return write_arithmetic(s);
    case REG_SCALAR: return write_with_scalar(s);
    case REG_ARANGE: return write_arange(s);
    case REG_CAST: return write_cast(s);
    case REG_REDUCE: return write_reduction(s);
    case REG_SELECT: return write_masked(s, "Select", moved_registers(s));
    case REG_BROADCAST: return write_masked(s, "Duplicate", moved_registers(s));
    case REG_SQUEEZE: return write_masked(s, "Squeeze", moved_registers(s));
    case REG_INTERLEAVE:
        return write_unmasked(s, step->op ? "DeInterleave" : "Interleave", moved_registers(s));
    case REG_PERMUTE: return write_permutation(s);
    case REG_FENCE: return write_barrier(s);
    case REG_COMPARE:
    case REG_COMPARE_SCALAR: return write_comparison(s);
    case REG_MASK_FIRST:
    case REG_MASK_EVERY: return write_new_mask(s);
    case REG_MASK_UPDATE: return write_mask_update(s);
    case REG_MASK_LOGIC:
        return write_masked(s, operation_name((cv_vector_op)step->op, false), masks(s));
    case REG_MASK_SELECT: return write_masked(s, "Select", masks(s));
    case REG_MASK_PACK: return write_mask_pack(s);
    case REG_MASK_INTERLEAVE: return write_mask_interleave(s);
    case REG_LOAD:
    case REG_STORE: return write_transfer(s, step->kind == REG_LOAD);
    case REG_LOAD_BLOCKS:
    case REG_STORE_BLOCKS: return write_blocks(s, step->kind == REG_LOAD_BLOCKS);
    case REG_GATHER:
    case REG_SCATTER: return write_indexed(s, step->kind == REG_GATHER);
    }
}
