/* The way out of L0C, which Ascend C spells as Fixpipe, as DataCopy and in its C API. */
#include "runtime/calls.h"
#include "runtime/queues.h"

#include "base/math.h"

typedef struct QuantMode {
    cv_dtype stores;
    cv_quant quant;
    bool per_column;
} QuantMode;

#define MODE(name, stores, quant, per_column) {stores, quant, per_column},
static const QuantMode quant_modes[] = {CV_QUANT_MODES_(MODE)};
#undef MODE

static const char wrong_quant_pre[] =
    "quantPre does not give the type of dst, which never chooses it: set it, for example to "
    "QuantMode_t::F322F16 for half from float";

/* Keeps the word, or the words, that the mode reads. A bit of the word chooses the sign of a byte.
 * Gives whether each column has one. */
static bool take_mode(Core *core, cv_site site, cv_fixpipe_fields *f, int number,
                      const char *complaint) {
    if ((unsigned)number >= COUNT_OF(quant_modes))
        call_refuse(core, site, CODE_INVALID_ARGUMENT, "%d is not a quantisation mode", number);
    const QuantMode *mode = &quant_modes[number];
    cv_dtype wanted = f->dst.dtype == CV_UINT8 ? CV_INT8 : f->dst.dtype;
    if (wanted != (mode->stores ? mode->stores : f->src.dtype))
        call_refuse(core, site, CODE_INVALID_ARGUMENT, "%s", complaint);
    f->quant = mode->quant;
    if (!mode->quant || mode->per_column) f->quant_word = 0;
    if (!mode->per_column) f->quant_words = (cv_ref){0};
    return mode->per_column;
}

/* NZ output has one matrix, and the strides after a single matrix are never taken. */
static void count_matrices(cv_fixpipe_fields *f) {
    if (!f->nz && !f->matrices) f->m = 0;
    if (f->nz || f->matrices < 2)
        f->matrices = f->src_matrix_stride_rows = f->dst_matrix_stride_elements = 0;
}

static void take_matrices(const Modes *modes, cv_fixpipe_fields *f, int64_t unit_rows) {
    f->matrices = modes->result_matrices.count;
    f->src_matrix_stride_rows = modes->result_matrices.src_stride * unit_rows;
    f->dst_matrix_stride_elements = modes->result_matrices.dst_stride_elements;
}

/* From L1 to the start of FB, which an earlier Fixpipe may still be reading. */
static void load_words(Runtime *runtime, cv_site site, cv_fixpipe_fields *f) {
    int64_t count = round_up(f->n, FRACTAL_ROWS);
    core_begin_step(runtime->core, site);
    Allocation room = {"Fixpipe's words", CV_FB, CV_UINT64, count, 1, site};
    cv_copy_fields copy = {.dst = runtime_place(runtime, room, 0), .src = f->quant_words};
    core_barrier(runtime->core, site, CV_PIPE_FIX);
    data_copy_elements(runtime, site, &copy, count);
    core_barrier(runtime->core, site, CV_PIPE_FIX);
    f->quant_words = copy.dst;
}

void fixpipe_in_mode(Runtime *runtime, cv_site site, cv_fixpipe_fields *f, int mode,
                     bool has_words) {
    Core *core = runtime->core;
    bool per_column = take_mode(core, site, f, mode, wrong_quant_pre);
    if (per_column && !has_words)
        call_refuse(core, site, CODE_INVALID_ARGUMENT,
                    "this quantPre needs a tensor with a word for each column");
    cv_memory to = guessed_memory(core, &f->dst);
    /* Into L1 a2 writes NZ, whatever the configuration says. */
    if (to == CV_L1 && !architecture_of(core)->l1_takes_any_result)
        f->nz = true, f->transpose = false;
    if (to != CV_UB) f->split = CV_SPLIT_NONE, f->sub_block = 0;
    count_matrices(f);
    if (per_column) load_words(runtime, site, f);
    ISSUE_FIELDS(core, site, fixpipe, *f);
}

void data_copy_l0c(Core *core, cv_site site, cv_fixpipe_fields *f, int mode) {
    const Modes *modes = &core_state(core)->modes;
    if (!f->nz && !modes->result_matrices.count)
        call_refuse(core, site, CODE_INVALID_ARGUMENT,
                    "nz2ndEn needs a call of SetFixpipeNz2ndFlag first");
    f->quant_word = modes->quant_word;
    f->quant_words = modes->quant_words;
    take_mode(core, site, f, mode, wrong_quant_pre);
    take_matrices(modes, f, architecture_of(core)->result_stride_unit_rows);
    count_matrices(f);
    ISSUE_FIELDS(core, site, fixpipe, *f);
}

void copy_l0c(Core *core, cv_site site, cv_fixpipe_fields *f, int mode) {
    const Modes *modes = &core_state(core)->modes;
    take_mode(core, site, f, mode, "the quantisation mode does not give the type of dst");
    if (!f->nz && !modes->result_matrices.count)
        call_refuse(core, site, CODE_INVALID_ARGUMENT,
                    "this copy needs a call of asc_set_l0c_copy_nz_para first");
    if (!f->nz) take_matrices(modes, f, architecture_of(core)->result_stride_unit_rows);
    ISSUE_FIELDS(core, site, fixpipe, *f);
}
