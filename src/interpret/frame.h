/* What the files of the interpreter share. */
#ifndef INTERPRET_FRAME_H
#define INTERPRET_FRAME_H

#include "ir/ir.h"
#include "machine/vector_function.h"

typedef struct KeptTransfer {
    const RegisterStep *step; /* NULL at first */
    int64_t tile;
    Repeatable transfer;
} KeptTransfer;

/* A core's side of the program, or one vector function of it. */
typedef struct Frame {
    const Program *program;
    Core *core;
    const Platform *platform;
    Cell *cells;
    unsigned passes; /* of its loops */
    /* Outside a function: */
    Runtime *runtime;
    cv_event *events;
    struct Frame *function; /* in memory that lasts until pipe V is empty */
    /* Inside one: */
    RegisterUnit *unit;
    cv_reg *registers; /* a mask takes the place of one, and a scalar operand that of the first */
    KeptTransfer *kept;
} Frame;

typedef enum { WENT_ON, BROKE, CONTINUED } Exit;

Exit run_statements(Frame *frame, const Statement *list);
/* A scalar load or store. */
void run_access(const Frame *frame, const Statement *statement);
/* Any but those, a quick scalar or a register's. */
Exit run_statement(Frame *frame, const Statement *statement);
void issue_function(const Frame *frame, const Statement *statement);

void run_print(const Frame *frame, const Statement *statement);

static inline __attribute__((always_inline)) cv_ref place_at(const Frame *frame, const Place *place,
                                                             int64_t offset_bytes) {
    const Platform *platform = frame->platform;
    cv_ref ref = {.launch = platform->launch, .buffer = place->tensor, .dtype = place->dtype};
    if (!place->tensor) {
        const Declaration *declaration = &frame->program->declarations.items[place->declaration];
        ref.buffer = platform->tensor_count + declaration->first_buffer;
        if (place->tile)
            ref = ref_slot(ref, declaration->request.slots, frame->cells[place->tile].whole);
    }
    if (place->block_stride)
        ref = ref_strided(ref, frame->cells[place->block_stride].whole,
                          frame->cells[place->repeat_stride].whole);
    return ref_moved_bytes(ref, offset_bytes);
}

static inline cv_ref resolve_place(const Frame *frame, const Place *place) {
    return place_at(frame, place, frame->cells[place->offset_bytes].whole);
}

static inline bool cell_is_real(const Frame *frame, Reg reg) {
    return dtype_is_real(frame->program->registers.items[reg].dtype);
}

static inline double cell_number(const Frame *frame, Reg reg) {
    return cell_is_real(frame, reg) ? frame->cells[reg].real : (double)frame->cells[reg].whole;
}

#endif
