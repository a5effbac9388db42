/* ascendc.h: the mode registers that only its own calls read, and the masks that a call may ignore.
 */
#include "api/launch.h"

#include "runtime/calls.h"

/* Outside a kernel, a setting is lost. */
static Modes *current_modes(void) {
    static _Thread_local Modes outside;
    Core *core = current_core();
    return core ? &core_state(core)->modes : &outside;
}

void cv_set_hf32_(bool on) { current_modes()->hf32 = on; }

void cv_set_hf32_rounding_(cv_hf32 rounding) {
    current_modes()->hf32_rounding = rounding ? rounding : CV_HF32_EVEN;
}

void cv_set_nz_layout_(uint16_t matrices, uint16_t row_stride, uint16_t column_stride,
                       uint16_t matrix_stride) {
    current_modes()->nz_layout = (NzLayout){matrices, row_stride, column_stride, matrix_stride};
}

void cv_set_result_matrices_(uint32_t count, uint32_t src_stride, uint32_t dst_stride) {
    current_modes()->result_matrices = (ResultMatrices){count, src_stride, dst_stride};
}

void cv_set_quant_word_(uint64_t word) { current_modes()->quant_word = word; }
void cv_set_quant_words_(cv_ref words) { current_modes()->quant_words = words; }

void cv_set_control_(cv_site site, int first_bit, int last_bit, int64_t value) {
    Core *core = calling_core(site);
    if (core && !core_set_control(core_state(core), first_bit, last_bit, value, core_fault(core)))
        core_stop(core, site);
}

/* ---- Masks. On a5 these calls are functions on registers, which take their arguments. ---- */

static bool emulates_vectors(void) {
    Core *core = current_core();
    return core && architecture_of(core)->emulates_vectors;
}

/* a2 ignores the count. */
cv_extent cv_count_without_mask_(int64_t count) {
    return emulates_vectors() ? cv_count(count) : cv_repeats(1);
}

/* a2 ignores the mask, and leaves its register alone. */
void cv_set_compare_mask_(cv_site site, bool is_length, uint64_t high, uint64_t low) {
    if (!emulates_vectors()) return;
    if (is_length)
        cv_set_mask_length_(site, (int64_t)low);
    else
        cv_set_mask_words_(site, high, low);
}
