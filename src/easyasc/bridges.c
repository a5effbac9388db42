/* The transfers of a5 between the two sides of a block: UB to L1, and L0C to UB. */
#include "easyasc/lowering.h"

/* auto_sync finds a store's buffer first among its places. */
static Issue *begin_publishing(Call *call, IssueKind kind) {
    Program *program = call->program;
    need_position(program, &call->given[0], CV_L1);
    need_position(program, &call->given[1], CV_UB);
    Issue *issue = new_issue(program, kind, CV_PIPE_MTE3);
    set_place(program, issue, "src", view_place(program, call->given[1].view));
    set_place(program, issue, "dst", view_place(program, call->given[0].view));
    return issue;
}

typedef struct {
    Reg tile_rows, rows, cols;
} Extents;

/* Arguments: dst, src, m_dst, n_dst, m_src, n_src. */
static Extents take_extents(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    Reg m_dst = given_or(&g[2], number(program, g[0].view->shape[0]));
    Extents extents = {whole_fractals(program, m_dst), given_or(&g[4], g[1].view->span[0]),
                       given_or(&g[5], g[1].view->span[1])};
    Reg fits =
        calculate(program, SCALAR_AND, calculate(program, SCALAR_LE, extents.rows, m_dst),
                  calculate(program, SCALAR_LE, extents.cols, given_or(&g[3], g[0].view->span[1])));
    require_at_run(program, ON_VECTOR, fits,
                   program_format(program,
                                  "the window of %s has more rows or columns than %s takes: m_src "
                                  "must be at most m_dst, and n_src at most n_dst",
                                  view_name(program, g[1].view), view_name(program, g[0].view)));
    return extents;
}

static void lower_nd_publishing(Call *call) {
    Program *program = call->program;
    Issue *issue = begin_publishing(call, ISSUE_LOAD_TILE);
    Extents extents = take_extents(call);
    set_field(program, issue, "rows", extents.rows);
    set_field(program, issue, "cols", extents.cols);
    set_field(program, issue, "src_pitch_elements",
              given_or(&call->given[6], number(program, call->given[1].view->shape[1])));
    set_field(program, issue, "dst_column_stride_blocks", extents.tile_rows);
    append_issue(program, issue, SIDE_VECTOR);
}

/* The source is packed already: a column of blocks after another, each of the tile's rows. */
static void lower_nz_publishing(Call *call) {
    Program *program = call->program;
    const View *src = call->given[1].view;
    Issue *issue = begin_publishing(call, ISSUE_COPY_BLOCKS);
    Extents extents = take_extents(call);
    set_field(program, issue, "bursts",
              calculate_with(program, SCALAR_CEIL_DIV, extents.cols, c0_of(src->dtype)));
    set_field(program, issue, "burst_blocks", extents.rows);
    set_field(program, issue, "src_gap_blocks",
              calculate(program, SCALAR_SUB, number(program, src->shape[0]), extents.rows));
    set_field(program, issue, "dst_gap_blocks",
              calculate(program, SCALAR_SUB, extents.tile_rows, extents.rows));
    append_issue(program, issue, SIDE_VECTOR);
}

void lower_ub_to_l1(Call *call) {
    (call->given[1].view->is_nz ? lower_nz_publishing : lower_nd_publishing)(call);
}

/* With no sizes it copies the bytes of the source's window as one run. */
static void lower_raw_publishing(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    Issue *issue = begin_publishing(call, ISSUE_COPY_BLOCKS);
    if (g[2].present != g[3].present)
        fail(program, CODE_INVALID_ARGUMENT, "give both n_burst and burst_len, or neither");
    set_field(program, issue, "bursts", given_or(&g[2], number(program, 1)));
    set_field(
        program, issue, "burst_blocks",
        given_or(&g[3], calculate_with(program, SCALAR_CEIL_DIV, view_elements(program, g[1].view),
                                       c0_of(g[1].view->dtype))));
    set_field(program, issue, "src_gap_blocks", g[4].reg);
    set_field(program, issue, "dst_gap_blocks", g[5].reg);
    append_issue(program, issue, SIDE_VECTOR);
}

/* Arguments: dst, src, M, N, N_dst, M_src, dual_mode, sub_block_id, relu. */
void lower_l0c_to_ub(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    const View *dst = g[0].view;
    need_position(program, &g[0], CV_UB);
    need_position(program, &g[1], CV_L0C);
    int64_t split = g[6].present ? g[6].whole : CV_SPLIT_ROWS;
    if (split < CV_SPLIT_NONE || split > CV_SPLIT_COLUMNS)
        fail(program, CODE_INVALID_ARGUMENT, "dual_mode is 0, 1 or 2, not %lld", (long long)split);
    static const cv_split halving[] = {CV_SPLIT_ROWS, CV_SPLIT_COLUMNS};
    Reg size[2];
    for (int i = 0; i < 2; i++)
        size[i] = given_or(&g[2 + i], calculate_with(program, SCALAR_MUL, dst->span[i],
                                                     split == halving[i] ? 2 : 1));
    Issue *issue = new_issue(program, ISSUE_STORE_PRODUCT, CV_PIPE_FIX);
    set_place(program, issue, "dst", view_place(program, dst));
    set_place(program, issue, "src", view_place(program, g[1].view));
    set_field(program, issue, "m", size[0]);
    set_field(program, issue, "n", size[1]);
    set_field(program, issue, "dst_stride", given_or(&g[4], number(program, dst->shape[1])));
    set_field(program, issue, "src_stride_rows", tile_rows(program, &g[5], g[1].view));
    set_number(program, issue, "split", split);
    set_field(program, issue, "sub_block", g[7].reg);
    set_field(program, issue, "relu", g[8].reg);
    append_issue(program, issue, SIDE_CUBE);
}

#define EXTENTS                                                                                    \
    ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, m_dst), OPT(INT, n_dst), OPT(INT, m_src),         \
        OPT(INT, n_src)
const Operation bridge_operations[] = {
    {"ub_to_l1_nd2nz", lower_nd_publishing, TAKES(EXTENTS, OPT(INT, N_src))},
    {"ub_to_l1_nz", lower_nz_publishing, TAKES(EXTENTS)},
    {"ub_to_l1", lower_raw_publishing,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, n_burst), OPT(INT, burst_len),
           OPT(INT, src_stride), OPT(INT, dst_stride))},
    {"l0c_to_ub", lower_l0c_to_ub,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, M), OPT(INT, N), OPT(INT, N_dst),
           OPT(INT, M_src), ARG(PLAIN, dual_mode), ARG(INT, sub_block_id), ARG(INT, relu))},
    {0},
};
