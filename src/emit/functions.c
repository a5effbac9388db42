/* A vector function becomes a function of its own, which takes pointers into UB and the scalars of
 * its caller that it reads. Calls that come out alike share one. */
#include "emit/writer.h"

static bool is_identifier(Writer *w, const char *text) {
    return !strpbrk(text, "( ") && strlen(identifier(w, text)) + 1 >= strlen(text);
}

/* Gives the parameter that stands for this argument. */
static const char *pass(Writer *w, const char *type, const char *wanted, const char *argument) {
    Routine *routine = w->routine;
    const char **name = declared(w, routine, argument);
    if (*name) return *name;
    *name = new_name(w, routine, wanted, true);
    routine->parameters = listed(w, routine->parameters, FORMAT(w, "%s%s", type, *name));
    routine->arguments = listed(w, routine->arguments, argument);
    return *name;
}

Value passed_value(Writer *w, Value value) {
    for (Term *term = value.terms; term < value.terms + value.count; term++) {
        term->text = pass(w, FORMAT(w, "%s ", type_name(term->dtype)),
                          is_identifier(w, term->text) ? term->text : "given", term->text);
        term->binding = BINDS_ALONE;
        if (term->opposite) term->opposite = FORMAT(w, "!%s", term->text);
    }
    return value;
}

/* The caller's own text of one of its registers. */
static Value callers_value(Writer *w, Reg reg) {
    Routine *own = w->routine;
    const Function *function = w->function;
    w->routine = w->caller;
    w->function = NULL;
    Value value = value_of(w, reg);
    w->routine = own;
    w->function = function;
    return value;
}

/* If the function itself chooses a slot, it is given the first, and the others follow that. */
const char *pointer_text(Writer *w, const RegisterStep *step, cv_dtype dtype) {
    const Place *place = &step->place;
    const Declaration *declaration = &w->program->declarations.items[place->declaration];
    bool chooses =
        place->tile >= w->function->first_scalar && !register_of(w->program, place->tile)->fixed;
    const char *type = FORMAT(w, "__ubuf__ %s *", type_name(dtype));
    const char *buffer =
        buffer_text(w, place, chooses ? (Value){0} : callers_value(w, place->tile));
    const char *base =
        pass(w, type, declaration->source_name, FORMAT(w, "(%s)%s.GetPhyAddr()", type, buffer));
    Value bytes = sum_of(w, scaled_value(value_of(w, place->offset_bytes), step->scale),
                         (Value){.constant = step->displacement});
    if (chooses) {
        Value slot = compute_value(w, SCALAR_MOD, CV_INT64, CV_INT64, value_of(w, place->tile),
                                   (Value){.constant = declaration->request.slots}, false);
        bytes = sum_of(w, scaled_value(slot, slot_bytes(w, declaration)), bytes);
    }
    Value elements = divided_value(w, bytes, dtype_bytes(dtype));
    if (is_constant(&elements, 0)) return base;
    return FORMAT(w, "%s + %s", base, value_text(w, elements, BINDS_SUM, false));
}

/* The user's register of this slot, by its number; or -1 for one that a lowering made. */
static int64_t users_register(const Writer *w, int32_t slot) {
    for (size_t i = w->function->first_register; i < w->program->vector_registers.count; i++) {
        const VectorRegister *reg = w->program->vector_registers.items[i];
        if (reg->function != w->function) break;
        if (reg->slot == slot) return (int64_t)i;
    }
    return -1;
}

static const char *declare_register(Writer *w, int32_t slot, const char *type, const char *kind) {
    const char **name = declared(w, w->routine, FORMAT(w, "register %d %s", slot, type));
    if (*name) return *name;
    int64_t index = users_register(w, slot);
    const char *given = index < 0 ? NULL : w->names->registers[index];
    *name = new_name(w, w->routine, given ? given : kind, true);
    add_line(w, &w->routine->head, 1, FORMAT(w, "Reg::%s %s;", type, *name));
    return *name;
}

/* Slot 0 gives a spare one. */
const char *register_text(Writer *w, int32_t slot, cv_dtype dtype) {
    const char **type = declared(w, w->routine, FORMAT(w, "type %d", slot));
    int64_t index = *type ? -1 : users_register(w, slot);
    if (!*type || !slot)
        *type = type_name(index < 0 ? dtype : w->program->vector_registers.items[index]->dtype);
    const char *name = declare_register(w, slot, FORMAT(w, "RegTensor<%s>", *type), "spare");
    return strcmp(*type, type_name(dtype)) == 0
               ? name
               : FORMAT(w, "(Reg::RegTensor<%s> &)%s", type_name(dtype), name);
}

/* A mask of every byte enables every lane of any type. */
const char *mask_text(Writer *w, int32_t slot) {
    if (slot) return declare_register(w, slot, "MaskReg", "mask");
    const char **name = declared(w, w->routine, "every lane");
    if (*name) return *name;
    *name = new_name(w, w->routine, "all", true);
    add_line(w, &w->routine->head, 1,
             FORMAT(w, "Reg::MaskReg %s = Reg::CreateMask<uint8_t>();", *name));
    return *name;
}

/* Gives its name. */
static const char *add_function(Writer *w, const Function *function, const Routine *routine) {
    const char *parameters = routine->parameters ? routine->parameters : "";
    const char *wanted = identifier(w, function->name);
    const char **name =
        declared(w, &w->file, routine_text(w, FORMAT(w, "%s(%s)", wanted, parameters), routine));
    if (*name) return *name;
    *name = FORMAT(w, "%s_vf", new_name(w, &w->file, wanted, true));
    add_text(
        w, &w->file.body,
        routine_text(w, FORMAT(w, "__simd_vf__ inline void %s(%s)", *name, parameters), routine));
    return *name;
}

void write_function(Writer *w, const Statement *statement) {
    Routine *routine = new_routine(w);
    w->caller = w->routine;
    w->routine = routine;
    w->function = statement->function;
    write_statements(w, statement->body);
    w->routine = w->caller;
    w->caller = NULL;
    w->function = NULL;
    write_line(w, "asc_vf_call<%s>(%s);", add_function(w, statement->function, routine),
               routine->arguments ? routine->arguments : "");
}
