/* `dst <<= src`, and the transfers of the vector side. For every transfer to or from GM, the global
 * window says how much moves; the on-chip tensor gives only its start and its pitch. */
#include "easyasc/lowering.h"

/* Arguments: dst, src, n_burst, burst_len_element, the source's gap, the destination's gap. */
static void lower_padded(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    bool loads = g[0].view;
    const Given *local = &g[!loads];
    const GlobalView *global = g[loads].global;
    const Given *gm_gap = &g[loads ? 4 : 5];
    const Given *ub_gap = &g[loads ? 5 : 4];
    need_position(program, local, CV_UB);
    int64_t size = dtype_bytes(global->dtype);
    int64_t c0 = c0_of(global->dtype);

    bool all_given = g[2].present && g[3].present && gm_gap->present;
    Window window = all_given ? (Window){0} : global_window(program, global);
    Reg bursts = given_or(&g[2], window.rows);
    Reg burst = given_or(&g[3], window.cols);
    /* An inferred gap means nothing after a single burst, and may then be negative. */
    Reg several = calculate(program, SCALAR_LT, number(program, 1), bursts);
    Reg gm_elements = calculate(program, SCALAR_MUL, several,
                                calculate(program, SCALAR_SUB, window.pitch, burst));
    if (global->rank == 1) gm_elements = number(program, 0);
    Reg spare = calculate(program, SCALAR_SUB, number(program, local->view->shape[1]), burst);
    Reg ub_blocks = global->rank == 1 ? number(program, 0)
                                      : calculate(program, SCALAR_MUL, several,
                                                  calculate_with(program, SCALAR_DIV, spare, c0));

    if (!ub_gap->present)
        require_at_run(
            program, ON_VECTOR, calculate(program, SCALAR_LE, number(program, 0), ub_blocks),
            program_format(program,
                           "the rows of the global window are longer than the %lld columns of %s",
                           (long long)local->view->shape[1], view_name(program, local->view)));

    Issue *issue = new_issue(program, loads ? ISSUE_LOAD_ROWS : ISSUE_STORE_ROWS,
                             loads ? CV_PIPE_MTE2 : CV_PIPE_MTE3);
    set_place(program, issue, loads ? "dst" : "src", view_place(program, local->view));
    set_place(program, issue, loads ? "src" : "dst",
              global_place(program, global, SIDE_VECTOR, !loads));
    set_field(program, issue, "bursts", bursts);
    set_field(program, issue, "burst_bytes", calculate_with(program, SCALAR_MUL, burst, size));
    set_field(program, issue, "gm_gap_bytes",
              calculate_with(program, SCALAR_MUL, given_or(gm_gap, gm_elements), size));
    set_field(program, issue, "ub_gap_blocks", given_or(ub_gap, ub_blocks));
    if (loads) { /* zeros up to the end of each burst's last block */
        set_number(program, issue, "pad", true);
        set_field(
            program, issue, "right_elements",
            calculate_with(program, SCALAR_AND, calculate(program, SCALAR_SUB, 0, burst), c0 - 1));
    }
    append_issue(program, issue, SIDE_VECTOR);
}

static void lower_ub_to_ub(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    need_position(program, &g[0], CV_UB);
    need_position(program, &g[1], CV_UB);
    const View *dst = g[0].view;
    int64_t c0 = c0_of(dst->dtype);
    Issue *issue = new_issue(program, ISSUE_COPY_BLOCKS, CV_PIPE_V);
    set_place(program, issue, "dst", view_place(program, dst));
    set_place(program, issue, "src", view_place(program, g[1].view));
    set_field(program, issue, "bursts", given_or(&g[2], dst->span[0]));
    set_field(program, issue, "burst_blocks",
              given_or(&g[3], calculate_with(program, SCALAR_CEIL_DIV, dst->span[1], c0)));
    for (int i = 0; i < 2; i++) {
        Reg spare =
            calculate(program, SCALAR_SUB, number(program, g[!i].view->shape[1]), dst->span[1]);
        Reg gap = calculate_with(program, SCALAR_MAX,
                                 calculate_with(program, SCALAR_CEIL_DIV, spare, c0), 0);
        set_field(program, issue, i ? "dst_gap_blocks" : "src_gap_blocks",
                  given_or(&g[4 + i], gap));
    }
    append_issue(program, issue, SIDE_VECTOR);
}

static cv_memory memory_of(const Given *given) { return given->view ? given->view->memory : CV_GM; }

static const char *name_of(const Program *program, const Given *given) {
    return given->view ? view_name(program, given->view)
                       : program->tensors.items[given->global->tensor - 1].name;
}

/* The rest of the call's arguments are absent, so each lowering takes its defaults. */
static void lower_transfer(Call *call) {
    static const struct {
        cv_memory to, from;
        Transfer transfer;
        void (*lower)(Call *);
    } transfers[] = {
        {CV_UB, CV_GM, TRANSFER_PADDED, lower_padded},
        {CV_GM, CV_UB, TRANSFER_PADDED, lower_padded},
        {CV_UB, CV_UB, TRANSFER_BLOCKS, lower_ub_to_ub},
        {CV_L1, CV_GM, TRANSFER_ND2NZ, lower_gm_to_l1},
        {CV_L1, CV_UB, TRANSFER_ND2NZ, lower_ub_to_l1},
        {CV_L0A, CV_L1, TRANSFER_OPERAND, lower_l1_to_l0},
        {CV_L0B, CV_L1, TRANSFER_OPERAND, lower_l1_to_l0},
        {CV_GM, CV_L0C, TRANSFER_FIXPIPE, lower_l0c_to_gm},
        {CV_L1, CV_L0C, TRANSFER_FIXPIPE, lower_l0c_to_l1},
        {CV_UB, CV_L0C, TRANSFER_FIXPIPE, lower_l0c_to_ub},
    };
    Program *program = call->program;
    cv_memory to = memory_of(&call->given[0]);
    cv_memory from = memory_of(&call->given[1]);
    for (size_t i = 0; i < COUNT_OF(transfers); i++) {
        if (transfers[i].to != to || transfers[i].from != from ||
            !find_path(program->platform.architecture, transfers[i].transfer, from, to))
            continue;
        transfers[i].lower(call);
        return;
    }
    fault_set(&program->fault, CODE_NO_SUCH_PATH, "on %s there is no <<= from %s (%s) to %s (%s)",
              program->platform.chip->name, memory_name(from), name_of(program, &call->given[1]),
              memory_name(to), name_of(program, &call->given[0]));
    hint_route(&program->fault, program->platform.architecture, from, to);
    fail_as_set(program);
}

static void lower_plain_assignment(Call *call) {
    if (memory_of(&call->given[0]) != CV_GM || memory_of(&call->given[1]) != CV_L0C)
        fail(call->program, CODE_INVALID_ARGUMENT,
             "a plain assignment to a window is only for GM from L0C; write <<=");
    lower_l0c_to_gm(call);
}

const Operation copy_operations[] = {
    {"<<=", lower_transfer, TAKES(ARG(ANY_TENSOR, dst), ARG(ANY_TENSOR, src))},
    {"=", lower_plain_assignment, TAKES(ARG(ANY_TENSOR, dst), ARG(ANY_TENSOR, src))},
    {"gm_to_ub_pad", lower_padded,
     TAKES(ARG(TENSOR, dst), ARG(GLOBAL, src), OPT(INT, n_burst), OPT(INT, burst_len_element),
           OPT(INT, src_stride_element), OPT(INT, dst_stride))},
    {"ub_to_gm_pad", lower_padded,
     TAKES(ARG(GLOBAL, dst), ARG(TENSOR, src), OPT(INT, n_burst), OPT(INT, burst_len_element),
           OPT(INT, src_stride), OPT(INT, dst_stride_element))},
    {"ub_to_ub", lower_ub_to_ub,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, n_burst), OPT(INT, burst_len),
           OPT(INT, src_stride), OPT(INT, dst_stride))},
    {0},
};
