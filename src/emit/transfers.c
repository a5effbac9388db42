/* Tensors, which are declared where a side first uses them; and the instructions that become a call
 * of a helper, with their fields as its arguments. */
#include "emit/emit.h"

Reg field_of(const Issue *issue, const char *name) {
    for (int i = 0; i < issue->value_count; i++)
        if (strcmp(issue->values[i].field->name, name) == 0) return issue->values[i].reg;
    return 0;
}

const Place *operand_of(const Issue *issue, const char *name) {
    const Field *field = issue->family->fields;
    while (field->name && strcmp(field->name, name) != 0) field++;
    for (int i = 0; field->name && field->kind <= FIELD_OPTIONAL_OPERAND && i < issue->place_count;
         i++)
        if (issue->places[i].offset == field->offset) return &issue->places[i].place;
    return NULL;
}

int64_t choice_of(const Writer *w, const Issue *issue, const char *name) {
    return register_of(w->program, field_of(issue, name))->value.whole;
}

/* ---- Tensors ---- */

static const Declaration *declaration_at(const Writer *w, const Place *place) {
    return &w->program->declarations.items[place->declaration];
}

cv_memory memory_at(const Writer *w, const Place *place) {
    return place->tensor ? CV_GM : declaration_at(w, place)->request.memory;
}

static const Buffer *first_slot(const Writer *w, const Declaration *declaration) {
    return core_buffer(&w->program->allocator, declaration->first_buffer);
}

int64_t slot_bytes(const Writer *w, const Declaration *declaration) {
    return first_slot(w, declaration)->bytes;
}

static const char *declare_buffer(Writer *w, Routine *routine, const Declaration *declaration) {
    static const char *const positions[] = {
        [CV_UB] = "VECCALC", [CV_L1] = "A1", [CV_L0A] = "A2", [CV_L0B] = "B2", [CV_L0C] = "CO1"};
    const Allocation *request = &declaration->request;
    const char *name = new_name(w, routine, declaration_name(w, declaration), true);
    const char *type = FORMAT(w, "LocalTensor<%s>", type_name(request->dtype));
    const Buffer *slots = first_slot(w, declaration);
    if (request->slots > 1) add_line(w, &routine->head, 1, FORMAT(w, "%s %s[] = {", type, name));
    for (int i = 0; i < request->slots; i++) {
        const char *arguments = FORMAT(w, "(TPosition::%s, %lld, %lld)", positions[request->memory],
                                       (long long)slots[i].address,
                                       (long long)(slots[i].bytes / dtype_bytes(request->dtype)));
        if (request->slots == 1)
            add_line(w, &routine->head, 1, FORMAT(w, "%s %s%s;", type, name, arguments));
        else
            add_line(w, &routine->head, 2,
                     FORMAT(w, "%s%s%s", type, arguments, i + 1 < request->slots ? "," : "};"));
    }
    return name;
}

const char *declaration_name(const Writer *w, const Declaration *declaration) {
    for (int i = 0; i < 2; i++) {
        const View *hidden = w->program->hidden[i];
        if (hidden && declaration == &w->program->declarations.items[hidden->declaration])
            return i ? "l0b" : "l0a";
    }
    return declaration->request.name;
}

static const char *declare_global(Writer *w, Routine *routine, int32_t number) {
    const ProgramTensor *tensor = &w->program->tensors.items[number - 1];
    const char *name = new_name(w, routine, tensor->name, true);
    const char *type = type_name(tensor->dtype);
    add_line(w, &routine->head, 1, FORMAT(w, "GlobalTensor<%s> %s;", type, name));
    add_line(w, &routine->head, 1,
             FORMAT(w, "%s.SetGlobalBuffer((__gm__ %s *)%s);", name, type,
                    w->tensor_arguments[number - 1]));
    return name;
}

const char *buffer_text(Writer *w, const Place *place, Value tile) {
    Routine *routine = w->caller ? w->caller : w->routine;
    const char **name =
        declared(w, routine, FORMAT(w, "tensor %d %d", place->tensor, place->declaration));
    if (place->tensor) return *name ? *name : (*name = declare_global(w, routine, place->tensor));
    const Declaration *declaration = declaration_at(w, place);
    if (!*name) *name = declare_buffer(w, routine, declaration);
    if (declaration->request.slots == 1) return *name;
    Value slot = compute_value(w, SCALAR_MOD, CV_INT64, CV_INT64, tile,
                               (Value){.constant = declaration->request.slots}, false);
    return FORMAT(w, "%s[%s]", *name, value_text(w, slot, BINDS_LOOSELY, false));
}

const char *tensor_text(Writer *w, Place place, cv_dtype dtype) {
    const char *text = buffer_text(w, &place, value_of(w, place.tile));
    if (!place.tensor && dtype != declaration_at(w, &place)->request.dtype)
        text = FORMAT(w, "%s.ReinterpretCast<%s>()", text, type_name(dtype));
    Value elements = divided_value(w, value_of(w, place.offset_bytes), dtype_bytes(dtype));
    return is_constant(&elements, 0)
               ? text
               : FORMAT(w, "%s[%s]", text, value_text(w, elements, BINDS_LOOSELY, place.tensor));
}

/* ---- Instructions ---- */

/* `fields` names them in order, with a space after each. */
static void write_call(Writer *w, const Issue *issue, Helper helper, const char *choices,
                       const char *fields) {
    const char *arguments = NULL;
    for (const char *at = fields; *at; at += strcspn(at, " ") + 1) {
        const char *name = FORMAT(w, "%.*s", (int)strcspn(at, " "), at);
        const Place *place = operand_of(issue, name);
        const char *text;
        if (place)
            text = tensor_text(w, *place, place->dtype);
        else if (strcmp(name, "value") == 0)
            text = scalar_text(w, field_of(issue, name), operand_of(issue, "dst")->dtype);
        else
            text = text_of(w, field_of(issue, name));
        arguments = listed(w, arguments, text);
    }
    write_line(w, "%s%s(%s);", use_helper(w, helper), choices, arguments);
}

static void need_one_type(Writer *w, const Issue *issue, cv_dtype a, cv_dtype b) {
    if (a != b)
        fail(w->program, CODE_INVALID_ARGUMENT, "%s cannot take %s to %s", issue->family->name,
             dtype_name(b), dtype_name(a));
}

static void write_operand_load(Writer *w, const Issue *issue, const Place *dst) {
    bool transposes = choice_of(w, issue, "transpose");
    const char *layout = w->architecture->l0a_is_nz    ? ""
                         : memory_at(w, dst) == CV_L0A ? "<TPosition::A2>"
                                                       : "<TPosition::B2>";
    if (transposes && !w->architecture->has_2d_v2 && dtype_bits(dst->dtype) == 32)
        fail(w->program, CODE_UNSUPPORTED,
             "on %s, .T of a 32-bit tile cannot be written as Ascend C: its 2D loads do not "
             "transpose such a tile of NZ; pass the matrix in transposed",
             w->program->platform.chip->name);
    write_call(w, issue, transposes ? HELPER_LoadTransposedOperand : HELPER_LoadOperand, layout,
               "dst src rows cols tile_rows ");
}

static const char *conversion_name(Writer *w, cv_dtype to, cv_dtype from) {
    if (to != from && (from != CV_FLOAT || !dtype_is_real(to)))
        fail(w->program, CODE_INVALID_ARGUMENT, "fixpipe cannot take %s to %s", dtype_name(from),
             dtype_name(to));
    return to == from ? "NoQuant" : to == CV_HALF ? "F322F16" : "F322BF16";
}

static void write_fixpipe(Writer *w, const Issue *issue, const Place *dst, const Place *src) {
    cv_memory memory = memory_at(w, dst);
    const char *config = memory == CV_GM ? "CFG_ROW_MAJOR" : memory == CV_L1 ? "CFG_NZ" : "CFG_UB";
    const char *rest = memory == CV_UB ? "relu split sub_block " : memory == CV_L1 ? "relu " : "";
    write_call(
        w, issue, HELPER_StoreProduct,
        FORMAT(w, "<%s, QuantMode_t::%s>", config, conversion_name(w, dst->dtype, src->dtype)),
        FORMAT(w, "dst src m n src_stride_rows dst_stride %s", rest));
}

static void write_transfer(Writer *w, const Issue *issue, const Place *dst) {
    const Family *family = issue->family;
    const Place *src = operand_of(issue, "src");
    if (src && family != &family_fixpipe) need_one_type(w, issue, dst->dtype, src->dtype);
    if (family == &family_copy_pad)
        write_call(w, issue, dst->tensor ? HELPER_StoreRows : HELPER_LoadRows, "",
                   "dst src bursts burst_bytes gm_gap_bytes ub_gap_blocks ");
    else if (family == &family_copy)
        write_call(w, issue, HELPER_CopyBlocks, "",
                   "dst src bursts burst_blocks src_gap_blocks dst_gap_blocks ");
    else if (family == &family_nd2nz)
        write_call(w, issue,
                   choice_of(w, issue, "transpose") ? HELPER_LoadTransposedTile : HELPER_LoadTile,
                   "", "dst src rows cols src_pitch_elements dst_column_stride_blocks ");
    else if (family == &family_fill)
        write_call(w, issue, HELPER_FillBlocks, "", "dst value units ");
    else if (family == &family_mmad)
        write_call(w, issue, HELPER_Multiply, "", "dst a b m n k accumulate ");
    else if (family == &family_l1_to_l0)
        write_operand_load(w, issue, dst);
    else if (src)
        write_fixpipe(w, issue, dst, src);
}

/* The API's narrow fields would wrap such a number without a word. */
static void check_constant_fields(Writer *w, const Issue *issue) {
    for (int i = 0; i < issue->value_count; i++) {
        const Field *field = issue->values[i].field;
        const Register *given = register_of(w->program, issue->values[i].reg);
        if (field->kind != FIELD_COUNT || !given->fixed) continue;
        int64_t most = w->architecture->limits[field->bound];
        if (given->value.whole < 0 || given->value.whole > most)
            fail(w->program, CODE_FIELD_RANGE, "%s: %s is %lld, outside 0 to %lld",
                 issue->family->name, field->name, (long long)given->value.whole, (long long)most);
    }
}

void write_issue(Writer *w, const Issue *issue) {
    static const char *const atomics[] = {NULL, "Add", "Max", "Min"};
    check_constant_fields(w, issue);
    if (issue->family == &family_merge) {
        write_call(w, issue, HELPER_MergeRuns, "",
                   operand_of(issue, "src2") ? "dst src0 src1 src2 src3 length0 repeats "
                                             : "dst src0 src1 length0 length1 ");
    } else if (issue->pipe == CV_PIPE_V && issue->family != &family_copy) {
        write_vector_issue(w, issue);
    } else {
        const Place *dst = operand_of(issue, "dst");
        bool is_atomic = issue->atomic && dst->tensor;
        if (is_atomic)
            write_line(w, "SetAtomic%s<%s>();", atomics[issue->atomic], type_name(dst->dtype));
        write_transfer(w, issue, dst);
        if (is_atomic) write_line(w, "DisableDmaAtomic();");
    }
}
