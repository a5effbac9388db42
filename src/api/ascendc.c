/* ascendc.h: each function finds the calling core and hands on to the runtime. ascendc_modes.c has
 * the mode registers, and ascendc_registers.c the vector functions. */
#include "api/device.h"

#include "runtime/calls.h"

/* Runs a statement that uses `core`, unless there is no kernel. */
#define ON_CORE(statement)                                                                         \
    do {                                                                                           \
        Core *core = calling_core(site);                                                           \
        if (core) (statement);                                                                     \
    } while (0)

/* ---- The core ---- */

static Runtime *current_runtime(void) { return current_core() ? runtime_of(current_core()) : NULL; }

void **cv_core_pipe_(void) {
    static _Thread_local void *outside;
    Runtime *runtime = current_runtime();
    return runtime ? &runtime->pipe_object : &outside;
}

void cv_pipe_reset_(cv_site site) {
    cv_pool_reset_at(site, (cv_pool){0});
    cv_init_modes_(site);
}

void cv_set_system_workspace_(void *workspace) {
    Runtime *runtime = current_runtime();
    if (runtime) runtime->system_workspace = workspace;
}

/* NULL unless the kernel or its launch has given one. */
static void *given_workspace(void) {
    const Runtime *runtime = current_runtime();
    if (!runtime) return NULL;
    if (runtime->system_workspace) return runtime->system_workspace;
    return runtime->device ? runtime->device->run->given.workspace : NULL;
}

void *cv_system_workspace_(void) {
    void *given = given_workspace();
    return given || !device_core() ? given : cv_address(device_core()->run->system_workspace);
}

void *cv_user_workspace_(void *workspace) {
    void *given = given_workspace();
    uintptr_t start = (uintptr_t)(given ? given : workspace);
    return (void *)(start + CV_SYSTEM_WORKSPACE_BYTES_); /* NOLINT(performance-no-int-to-ptr) */
}

void cv_scalar_fence_(cv_site site) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) core_scalar_fence(runtime->core, site);
}

void cv_clean_and_fence_(cv_site site, bool whole_cache, cv_ref line) {
    ON_CORE(core_clean_cache(core, site, whole_cache ? NULL : &line));
    cv_scalar_fence_(site);
}

void cv_sync_all_through_(cv_site site, cv_ref global, cv_ref local, int32_t cores) {
    ON_CORE(sync_all_through(core, site, global, local, cores));
}

/* ---- Copies ---- */

void cv_data_copy_(cv_site site, const cv_copy_fields *fields) {
    ON_CORE(data_copy(runtime_of(core), site, fields));
}

void cv_data_copy_elements_(cv_site site, cv_copy_fields *fields, uint32_t count) {
    ON_CORE(data_copy_elements(runtime_of(core), site, fields, count));
}

void cv_copy_bytes_(cv_site site, cv_copy_fields *fields, uint32_t count, bool then_drain) {
    ON_CORE(copy_bytes(runtime_of(core), site, fields, count, then_drain));
}

void cv_data_copy_nd2nz_(cv_site site, const cv_nd2nz_fields *fields) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) data_copy_nd2nz(runtime, site, *fields);
}

void cv_data_copy_nz2nd_(cv_site site, const cv_nz2nd_fields_ *fields) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) data_copy_nz2nd(runtime, site, fields);
}

void cv_copy_to_nz_(cv_site site, cv_nd2nz_fields *fields, int64_t src_pitch_bytes,
                    int64_t src_matrix_stride_bytes) {
    ON_CORE(copy_to_nz(core, site, fields, src_pitch_bytes, src_matrix_stride_bytes));
}

void cv_data_copy_pad_(cv_site site, cv_copy_pad_fields *fields) {
    ON_CORE(data_copy_pad(core, site, fields));
}

void cv_load_pitched_(cv_site site, cv_copy_pad_fields *fields, int64_t gm_pitch_bytes,
                      int64_t ub_pitch_bytes) {
    ON_CORE(load_pitched(core, site, fields, gm_pitch_bytes, ub_pitch_bytes));
}

void cv_store_pitched_(cv_site site, cv_copy_pad_fields *fields, int64_t gm_pitch_bytes,
                       int64_t ub_pitch_bytes) {
    ON_CORE(store_pitched(core, site, fields, gm_pitch_bytes, ub_pitch_bytes));
}

void cv_fill_global_(cv_site site, cv_ref dst, int64_t elements, uint64_t bits) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) fill_global(runtime, site, dst, elements, bits);
}

/* ---- The cube ---- */

void cv_load_with_scales_(cv_site site, const cv_scaled_load_fields_ *fields) {
    ON_CORE(load_with_scales(core, site, fields));
}

void cv_mmad_from_(cv_site site, cv_mmad_fields *fields, cv_mmad_source_ source) {
    ON_CORE(mmad_from(runtime_of(core), site, fields, source));
}

void cv_fixpipe_in_mode_(cv_site site, cv_fixpipe_fields *fields, int mode, bool has_words) {
    ON_CORE(fixpipe_in_mode(runtime_of(core), site, fields, mode, has_words));
}

void cv_data_copy_l0c_(cv_site site, cv_fixpipe_fields *fields, int mode) {
    ON_CORE(data_copy_l0c(core, site, fields, mode));
}

void cv_copy_l0c_(cv_site site, cv_fixpipe_fields *fields, int mode) {
    ON_CORE(copy_l0c(core, site, fields, mode));
}

/* ---- The vector unit, and high-level calls ---- */

void cv_vector_then_relu_(cv_site site, const cv_vector_fields *fields) {
    ON_CORE(vector_then_relu(core, site, fields));
}

uint64_t cv_gather_mask_(cv_site site, cv_compress_fields *fields, int pattern) {
    Core *core = calling_core(site);
    return core ? gather_mask(core, site, fields, pattern) : 0;
}

void cv_merge_runs_(cv_site site, cv_merge_fields *fields, int64_t valid_bits) {
    ON_CORE(merge_runs(core, site, fields, valid_bits));
}

void cv_pad_rows_(cv_site site, cv_routine_fields *fields) {
    ON_CORE(pad_rows(core, site, fields));
}

void cv_dequantise_(cv_site site, cv_routine_fields *fields, bool may_fold_row) {
    ON_CORE(dequantise(core, site, fields, may_fold_row));
}

void cv_broadcast_(cv_site site, const cv_broadcast_fields_ *fields) {
    ON_CORE(broadcast(core, site, fields));
}
