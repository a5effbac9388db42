/* ascendc.h: vector functions, and the calls in them that read a mode or are several operations. */
#include "api/launch.h"

#include "registers/registers.h"

#include <cubevec/ascendc.h>
#include <cubevec/simt_maths.h>

static bool is_in_function(void) { return current_core() && core_in_call(current_core()); }
static Modes *current_modes(void) { return &core_state(current_core())->modes; }

static void run_function(const void *args) {
    const cv_function_head_ *head = args;
    current_modes()->running_casts_choose = head->casts_choose;
    head->run(head);
}

void cv_vector_function_(cv_site site, cv_function_head_ *head, size_t whole_bytes) {
    Core *core = calling_core(site);
    if (!core) return;
    if (core_in_call(core)) return head->run(head);
    head->casts_choose = core_state(core)->modes.casts_choose;
    cv_call_fields call = {run_function, head, (int64_t)whole_bytes};
    cv_issue(site, CV_OP_CALL, &call, sizeof call);
}

typedef struct Scope {
    void (*function)(const void *args);
    const void *args;
} Scope;

static void run_scope(const void *args) {
    const Scope *scope = args;
    Modes *modes = current_modes();
    modes->running_casts_choose = modes->casts_choose;
    scope->function(scope->args);
}

void cv_vector_scope_(cv_site site, void (*function)(const void *args), const void *args) {
    if (is_in_function()) return function(args);
    cv_call_inline_at(site, run_scope, &(Scope){function, args});
}

/* ---- Casts ---- */

cv_overflow cv_cast_overflow_(cv_dtype to, cv_overflow asked) {
    cv_overflow unusual = dtype_is_integer(to) ? CV_OVERFLOW_WRAP : CV_OVERFLOW_SATURATE;
    bool obeys = asked == unusual && current_core() && current_modes()->running_casts_choose;
    return obeys ? asked : CV_OVERFLOW_DEFAULT;
}

uint32_t cv_to_fp8_bits_(cv_dtype to, float value) {
    return cv_cast_overflow_(to, CV_OVERFLOW_SATURATE) ? cv_to_saturated_bits(to, value)
                                                       : cv_to_bits(to, value);
}

/* ---- Merging ---- */

void cv_reg_compute_merging_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                             const cv_reg *src0, const cv_reg *src1, const cv_mask *mask) {
    if (op_merges(op))
        return cv_reg_compute_at(site, op, dtype, dst, src0, src1, mask, CV_MERGE_LANES);
    cv_reg result = *dst; /* which some operations read */
    cv_reg_compute_at(site, op, dtype, &result, src0, src1, mask, 0);
    cv_reg_select_at(site, dtype, dst, &result, dst, mask);
}

void cv_reg_scalar_merging_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                            const cv_reg *src, uint64_t bits, const cv_mask *mask) {
    if (op_merges(op))
        return cv_reg_scalar_bits_(site, op, dtype, dst, src, bits, mask, CV_MERGE_LANES);
    cv_reg result = *dst;
    cv_reg_scalar_bits_(site, op, dtype, &result, src, bits, mask, 0);
    cv_reg_select_at(site, dtype, dst, &result, dst, mask);
}

/* A sum is one lane, and an extreme is followed by its place. */
void cv_reg_reduce_merging_(cv_site site, cv_reduce_op op, cv_dtype to, cv_reg *dst, cv_dtype from,
                            const cv_reg *src, const cv_mask *mask) {
    cv_mask results = {0};
    cv_mask_first_at(site, to, &results, op == CV_REDUCE_SUM ? 1 : 2);
    cv_reg result = *dst;
    cv_reg_reduce_at(site, op, CV_PER_REPEAT, from, &result, src, mask);
    cv_reg_select_at(site, to, dst, &result, dst, &results);
}

void cv_reg_exp_sub_halves_merging_(cv_site site, cv_reg *dst, const cv_reg *src0,
                                    const cv_reg *src1, const cv_mask *mask) {
    cv_reg result = *dst;
    cv_reg_exp_sub_halves_at(site, &result, src0, src1, 0, mask);
    cv_reg_select_at(site, CV_FLOAT, dst, &result, dst, mask);
}

/* ---- Stores ---- */

void cv_reg_store_elements_(cv_site site, cv_ref dst, const cv_reg *src, int64_t elements) {
    cv_staged staged = {0};
    cv_reg_store_unaligned_at(site, dst, src, elements, &staged);
    cv_reg_store_rest_at(site, ref_moved(dst, elements), &staged);
}
