/* Tensors, which are declared where a side first uses them. */
#include "emit/writer.h"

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
    const char *name = new_name(w, routine, declaration->source_name, true);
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
