/* The rules and sequences behind the calls of cubevec/ascendc.h, which says what each does.
 *
 *   data_copy.c     DataCopy, DataCopyPad, Fill, and the C API's copies
 *   cube_calls.c    Mmad, and the loads that feed it
 *   result_copy.c   the three ways to spell a copy out of L0C, and their quantisation modes
 *   vector_calls.c  memory vector calls and high-level ones
 *
 * The estimate of time charges the scalar unit for each step, so a call may begin one of its own.
 */
#ifndef RUNTIME_CALLS_H
#define RUNTIME_CALLS_H

#include "runtime/runtime.h"

#include <cubevec/ascendc.h>

#define ISSUE_FIELDS(core, site, name, fields)                                                     \
    core_issue_fields(core, site, &family_##name, (const cv_##name##_fields *){&(fields)})

static inline const Architecture *architecture_of(Core *core) {
    return core_state(core)->platform->architecture;
}

/* As if in GM if it is not sound, which the instruction will report. */
static inline cv_memory guessed_memory(Core *core, const cv_ref *ref) {
    const CoreState *state = core_state(core);
    return core_ref_is_sound(state, ref) ? core_buffer(state, ref->buffer)->memory : CV_GM;
}

/* Ends the kernel with an error. */
_Noreturn void call_refuse(Core *core, cv_site site, Code code, const char *format, ...)
    PRINTF_LIKE(4, 5);

void data_copy(Runtime *runtime, cv_site site, const cv_copy_fields *f);
void data_copy_elements(Runtime *runtime, cv_site site, cv_copy_fields *f, int64_t count);
void copy_bytes(Runtime *runtime, cv_site site, cv_copy_fields *f, int64_t count, bool then_drain);
void data_copy_nd2nz(Runtime *runtime, cv_site site, cv_nd2nz_fields f);
void data_copy_nz2nd(Runtime *runtime, cv_site site, const cv_nz2nd_fields_ *f);
void copy_to_nz(Core *core, cv_site site, cv_nd2nz_fields *f, int64_t pitch_bytes,
                int64_t matrix_stride_bytes);
void data_copy_pad(Core *core, cv_site site, cv_copy_pad_fields *f);
void load_pitched(Core *core, cv_site site, cv_copy_pad_fields *f, int64_t gm_pitch_bytes,
                  int64_t ub_pitch_bytes);
void store_pitched(Core *core, cv_site site, cv_copy_pad_fields *f, int64_t gm_pitch_bytes,
                   int64_t ub_pitch_bytes);
void fill_global(Runtime *runtime, cv_site site, cv_ref dst, int64_t elements, uint64_t bits);

void load_with_scales(Core *core, cv_site site, const cv_scaled_load_fields_ *f);
void mmad_from(Runtime *runtime, cv_site site, cv_mmad_fields *f, cv_mmad_source_ source);

void fixpipe_in_mode(Runtime *runtime, cv_site site, cv_fixpipe_fields *f, int mode,
                     bool has_words);
void data_copy_l0c(Core *core, cv_site site, cv_fixpipe_fields *f, int mode);
void copy_l0c(Core *core, cv_site site, cv_fixpipe_fields *f, int mode);

void vector_then_relu(Core *core, cv_site site, const cv_vector_fields *f);
uint64_t gather_mask(Core *core, cv_site site, cv_compress_fields *f, int pattern);
void merge_runs(Core *core, cv_site site, cv_merge_fields *f, int64_t valid_bits);
void pad_rows(Core *core, cv_site site, cv_routine_fields *f);
void dequantise(Core *core, cv_site site, cv_routine_fields *f, bool may_fold_row);
void broadcast(Core *core, cv_site site, const cv_broadcast_fields_ *f);

/* In sync_all.c. */
void sync_all_through(Core *core, cv_site site, cv_ref global, cv_ref local, int32_t cores);

#endif
