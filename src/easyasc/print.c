/* sim_print and print_tile. */
#include "easyasc/lowering.h"

/* A statement for each word. Arguments: the pipe, and then the words. */
static void lower_print(Call *call) {
    Program *program = call->program;
    Sides sides = sides_of_pipe(take_pipe(program, &call->given[0]));
    program_prepare_printing(program);
    int words = (int)max64(call->count - 1, 1);
    for (int i = 1; i <= words; i++) {
        const Given *word = &call->given[i];
        Statement *statement = append(program, DO_PRINT, sides);
        statement->op = (i == 1) * FIRST_WORD | (i == words) * LAST_WORD;
        statement->r[0] = word->reg;
        if (word->vector) {
            statement->step = program_alloc(program, sizeof *statement->step);
            *statement->step = (RegisterStep){.dtype = word->vector->dtype,
                                              .slots = {word->vector->slot},
                                              .op = word->vector->is_mask};
        } else if (!word->reg) {
            statement->text = program_format(program, "%s", word->text ? word->text : "");
        }
    }
}

/* Source for a card leaves it out. */
static void lower_tile(Call *call) {
    Program *program = call->program;
    const View *view = call->given[0].view;
    if (program->for_source) return;
    program_prepare_printing(program);
    bool by_rows = view->memory == CV_UB
                       ? !view->is_nz
                       : view->memory == CV_L0A && !program->platform.architecture->l0a_is_nz;
    Reg pitch = number(program, by_rows                 ? view->shape[1]
                                : view->memory == CV_UB ? view->shape[0]
                                                        : round_up(view->shape[0], FRACTAL_ROWS));
    const Place *place = kept_place(program, view_place(program, view));
    Statement *statement = append(program, DO_PRINT, view->memory == CV_UB ? ON_VECTOR : ON_CUBE);
    statement->place = place;
    statement->index = view->memory == CV_UB && view->is_nz ? CV_LAYOUT_NZ : CV_LAYOUT_DEFAULT;
    memcpy(statement->r, (Reg[]){view->span[0], view->span[1], pitch}, 3 * sizeof(Reg));
}

const Operation print_operations[] = {
    {"print_tile", lower_tile, TAKES(ARG(TENSOR, tile))},
    {"sim_print", lower_print, TAKES(ARG(NAME, pipe), REST(PRINTABLE, argument))},
    {0},
};
