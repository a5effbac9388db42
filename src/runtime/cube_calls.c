/* Ascend C's Mmad, and its load of an operand with block scales. */
#include "runtime/calls.h"

void load_with_scales(Core *core, cv_site site, const cv_scaled_load_fields_ *f) {
    ISSUE_FIELDS(core, site, load2d_v2, f->operand);
    ISSUE_FIELDS(core, site, load_scales, f->scales);
}

static int64_t guessed_address(Core *core, const cv_ref *ref) {
    const CoreState *state = core_state(core);
    if (!core_ref_is_sound(state, ref)) return 0;
    return core_buffer(state, ref->buffer)->address + ref->offset_bytes;
}

static void take_source(Runtime *runtime, cv_site site, cv_mmad_fields *f, cv_mmad_source_ source) {
    Core *core = runtime->core;
    if (source == CV_FROM_BIAS_FIELD_ && guessed_memory(core, &f->bias) == CV_L0C) {
        if (guessed_address(core, &f->bias) != guessed_address(core, &f->dst))
            call_refuse(core, site, CODE_UNSUPPORTED,
                        "Mmad with a bias in another part of L0C is not modelled");
        source = CV_FROM_DST_;
    }
    if (!f->accumulate || source == CV_FROM_DST_) {
        f->bias = (cv_ref){0};
        return;
    }
    f->accumulate = false;
    if (source == CV_FROM_BIAS_FIELD_) return;
    f->bias = local_ref(runtime, CV_BT, 0, f->dst.dtype);
    f->bias.traits |= REF_BY_POINTER;
}

/* A call has the switches of every chip and type, and those that do not apply do nothing. */
void mmad_from(Runtime *runtime, cv_site site, cv_mmad_fields *f, cv_mmad_source_ source) {
    Core *core = runtime->core;
    const Architecture *architecture = architecture_of(core);
    const Modes *modes = &core_state(core)->modes;
    take_source(runtime, site, f, source);
    f->k_align &= f->a.dtype == CV_FLOAT && !architecture->l0a_is_nz;
    f->disable_gemv &= architecture->can_disable_gemv;
    f->hf32 = modes->hf32 && f->a.dtype == CV_FLOAT ? modes->hf32_rounding : CV_HF32_OFF;
    ISSUE_FIELDS(core, site, mmad, *f);
}
