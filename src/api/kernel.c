/* kernel.h: each function finds the calling core and hands on to the machine or the runtime. */
#include "api/launch.h"

#include "machine/issue_quick.h"
#include "machine/scalar_quick.h"
#include "numeric/real.h"
#include "runtime/queues.h"

static _Thread_local bool strayed;
static _Thread_local cv_site stray_site;

void note_stray_call(cv_site site) {
    if (strayed && stray_site.file) return;
    strayed = true;
    stray_site = site;
}

bool kernel_take_stray_call(cv_site *site) {
    bool was = strayed;
    *site = stray_site;
    strayed = false;
    return was;
}

void kernel_entry(Core *core, const void *call) {
    Queues queues;
    queues_init(&queues);
    Matmuls matmuls = {0};
    Runtime runtime = {.core = core, .queues = &queues, .matmuls = &matmuls};
    *core_context(core) = &runtime;
    ((const KernelCall *)call)->kernel(((const KernelCall *)call)->args);
    core_begin_step(core, core_last_site(core)); /* for a last store through a pointer */
    matmuls_close(&runtime);
    queues_close(&runtime);
    events_close(&runtime);
    mutexes_close(&runtime);
    *core_context(core) = NULL;
}

/* ---- Places ---- */

static const CoreIdentity *identity(void) {
    static const CoreIdentity nowhere = {.side = SIDE_COUNT, .blocks = 1, .sub_blocks = 1};
    Core *core = calling_core((cv_site){0});
    return core ? core_identity(core) : &nowhere;
}

bool cv_is_cube(void) { return identity()->side == SIDE_CUBE; }
bool cv_is_vector(void) { return identity()->side == SIDE_VECTOR; }
int64_t cv_block(void) { return identity()->block; }
int64_t cv_blocks(void) { return identity()->blocks; }
int64_t cv_sub_block(void) { return identity()->sub_block; }
int64_t cv_sub_blocks(void) { return identity()->sub_blocks; }

cv_slots cv_alloc_slots_at(cv_site site, const char *name, cv_memory memory, cv_dtype dtype,
                           int64_t elements, int64_t slots) {
    Core *core = calling_core(site);
    cv_slots made = {.count = (int32_t)slots};
    if (!core) return made;
    core_begin_step(core, site);
    Allocation request = {name, memory, dtype, elements, slots, site};
    if (!core_allocate(core_state(core), &request, &made.first, core_fault(core)))
        core_stop(core, site);
    return made;
}

cv_ref cv_alloc_at(cv_site site, const char *name, cv_memory memory, cv_dtype dtype,
                   int64_t elements) {
    return cv_alloc_slots_at(site, name, memory, dtype, elements, 1).first;
}

cv_ref cv_slot(cv_slots slots, int64_t tile) { return ref_slot(slots.first, slots.count, tile); }
cv_ref(cv_at)(cv_ref ref, int64_t elements) { return ref_moved(ref, elements); }

cv_ref cv_as(cv_ref ref, cv_dtype dtype) {
    ref.dtype = dtype;
    return ref;
}

cv_ref cv_strided(cv_ref ref, int64_t block_stride, int64_t repeat_stride) {
    return ref_strided(ref, block_stride, repeat_stride);
}

/* ---- Instructions ---- */

static __attribute__((noinline)) void refuse_fields(cv_site site, cv_opcode opcode) {
    Core *core = calling_core(site);
    if (!core) return;
    const Family *family = isa_family(opcode);
    core_begin_step(core, site);
    if (family)
        fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "these are not the fields of %s",
                  family->name);
    else
        fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "there is no instruction %d",
                  (int)opcode);
    core_refuse(core, site);
}

void cv_issue(cv_site site, cv_opcode opcode, const void *fields, size_t fields_bytes) {
    if ((unsigned)opcode >= OPCODE_COUNT || !fields ||
        fields_bytes != isa_families[opcode]->fields_bytes)
        return refuse_fields(site, opcode);
    const Family *family = isa_families[opcode];
    Core *core = calling_core(site);
    if (!core) return;
    begin_step(core, site);
    issue(core, family, fields);
}

void *cv_call_touch_at(cv_site site, cv_ref ref, int64_t elements, bool write) {
    Core *core = calling_core(site);
    return core ? core_touch(core, site, &ref, elements, write) : NULL;
}

void cv_set_atomic_at(cv_site site, cv_atomic mode) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    if (!core_set_atomic(core_state(core), mode, core_fault(core))) core_refuse(core, site);
}

void cv_set_atomic_dtype_at(cv_site site, cv_dtype dtype) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    if (dtype == CV_NO_DTYPE || dtype_is_valid(dtype)) {
        core_state(core)->modes.atomic_dtype = dtype;
        return;
    }
    fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "%d is not a type", (int)dtype);
    core_refuse(core, site);
}

void cv_set_pad_at(cv_site site, cv_dtype dtype, double value) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    if (!core_set_pad(core_state(core), dtype, value, core_fault(core))) core_refuse(core, site);
}

void cv_set_mask_at(cv_site site, uint64_t high, uint64_t low) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    core_set_mask(core_state(core), high, low);
}

void cv_set_mask_count_at(cv_site site, int64_t elements) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    if (!core_set_mask_count(core_state(core), elements, core_fault(core))) core_refuse(core, site);
}

static inline uint64_t scalar_access(cv_site site, const cv_ref *ref, ScalarMode mode,
                                     uint64_t bits) {
    Core *core = calling_core(site);
    return core ? core_scalar(core, site, ref, mode, bits) : 0;
}

int64_t cv_read_int_at(cv_site site, cv_ref ref) {
    return (int64_t)scalar_access(site, &ref, SCALAR_READS, 0);
}
float cv_read_float_at(cv_site site, cv_ref ref) {
    return bits_float((uint32_t)scalar_access(site, &ref, SCALAR_READS | SCALAR_IS_REAL, 0));
}
void cv_write_int_at(cv_site site, cv_ref ref, int64_t value) {
    scalar_access(site, &ref, SCALAR_WRITES, (uint64_t)value);
}
void cv_write_float_at(cv_site site, cv_ref ref, float value) {
    scalar_access(site, &ref, SCALAR_WRITES | SCALAR_IS_REAL, float_bits(value));
}

static __attribute__((noinline)) uint64_t access_element(cv_site site, const cv_ref *first,
                                                         uint64_t index, uint64_t bits,
                                                         ScalarMode mode, cv_dtype dtype) {
    cv_ref ref = *first;
    ref.dtype = dtype;
    ref = ref_moved(ref, (int64_t)index);
    return scalar_access(site, &ref, mode, bits);
}

static inline __attribute__((always_inline)) Permit *
permit_of_element(Core *core, cv_site site, const cv_ref *first, uint64_t index, cv_dtype dtype,
                  ScalarMode mode) {
    return core && index <= INT32_MAX ? permit_for(core, site, first, dtype, mode) : NULL;
}

static inline int64_t offset_of(const cv_ref *first, uint64_t index, unsigned bits) {
    return (int64_t)((uint64_t)first->offset_bytes + index * (bits / 8));
}

/* With few arguments, the slow way is a jump, and the quick way needs no frame. */
#define DEFINE_ELEMENT_ACCESSES(BITS)                                                              \
    static __attribute__((noinline))                                                               \
    uint64_t load_##BITS(cv_site site, const cv_ref *first, uint64_t index) {                      \
        return access_element(site, first, index, 0, SCALAR_READS, CV_UINT##BITS);                 \
    }                                                                                              \
    static __attribute__((noinline)) void store_##BITS(cv_site site, const cv_ref *first,          \
                                                       uint64_t index, uint64_t bits) {            \
        access_element(site, first, index, bits, SCALAR_WRITES, CV_UINT##BITS);                    \
    }                                                                                              \
    uint64_t cv_load_##BITS##_(cv_site site, const cv_ref *first, uint64_t index) {                \
        Core *core = current_core();                                                               \
        Permit *permit = permit_of_element(core, site, first, index, CV_UINT##BITS, SCALAR_READS); \
        if (!permit) return load_##BITS(site, first, index);                                       \
        return scalar_load(core, permit, offset_of(first, index, BITS), (BITS) / 8);               \
    }                                                                                              \
    void cv_store_##BITS##_(cv_site site, const cv_ref *first, uint64_t index, uint64_t bits) {    \
        Core *core = current_core();                                                               \
        Permit *permit =                                                                           \
            permit_of_element(core, site, first, index, CV_UINT##BITS, SCALAR_WRITES);             \
        if (!permit) return store_##BITS(site, first, index, bits);                                \
        scalar_store(core, permit, offset_of(first, index, BITS), (BITS) / 8, bits);               \
    }
CV_ELEMENT_BITS_(DEFINE_ELEMENT_ACCESSES)

void cv_clean_line_at(cv_site site, cv_ref ref) {
    Core *core = calling_core(site);
    if (core) core_clean_cache(core, site, &ref);
}

void cv_clean_cache_at(cv_site site) {
    Core *core = calling_core(site);
    if (core) core_clean_cache(core, site, NULL);
}

cv_ref cv_uncached(cv_ref ref) {
    ref.traits |= REF_UNCACHED;
    return ref;
}

cv_ref cv_past_l2(cv_ref ref) {
    ref.traits |= REF_PAST_L2;
    return ref;
}
