/* An access through a pointer outside any thread. The scalar unit's become its ordinary loads and
 * stores, so they are ordered and checked in the same way. */
#include "simt/simt.h"

#include "machine/scalar.h"
#include "numeric/update.h"

/* The widest unsigned type that both the address and the length allow. */
static cv_dtype piece_type(uintptr_t address, size_t bytes) {
    static const cv_dtype types[] = {CV_UINT8, CV_UINT16, CV_UINT32, CV_UINT64};
    return types[__builtin_ctzll(address | bytes | 8)];
}

/* With `values`, they are stores. */
static void issue_pieces(Runtime *runtime, cv_site site, int32_t buffer, uintptr_t address,
                         size_t bytes, const uint8_t *values) {
    cv_dtype dtype = piece_type(address, bytes);
    size_t size = (size_t)dtype_bytes(dtype);
    for (size_t done = 0; done < bytes; done += size) {
        cv_ref ref = place_ref(runtime, buffer, address + done, dtype);
        core_scalar(runtime->core, site, &ref, values ? SCALAR_WRITES : SCALAR_READS,
                    values ? element_get(values + done, dtype, 0) : 0);
    }
}

/* The program has made the store by now, so it is taken back and made again in its proper turn. */
void scalar_settle(Core *core) {
    Runtime *runtime = *core_context(core);
    AnnouncedAccess *store = &runtime->announced;
    core->before_step = NULL;
    uint8_t *values = store->old + store->bytes;
    memcpy(values, bytes_at(store->address), store->bytes);
    memcpy(bytes_at(store->address), store->old, store->bytes);
    issue_pieces(runtime, store->site, store->buffer, store->address, store->bytes, values);
}

static bool is_expected(Runtime *runtime, const cv_site *site, int32_t buffer, uintptr_t address,
                        size_t bytes, bool write, uintptr_t call) {
    cv_dtype dtype = piece_type(address, bytes);
    if ((size_t)dtype_bytes(dtype) != bytes) return false;
    cv_ref ref = place_ref(runtime, buffer, address, dtype);
    return scalar_expect(runtime->core, site, &ref, call, write);
}

void scalar_will_access(Runtime *runtime, const cv_site *lasting_site, uintptr_t address,
                        size_t bytes, bool write, uintptr_t call) {
    Core *core = runtime->core;
    cv_site site = *lasting_site;
    if (core->before_step && core->before_step != scalars_end_batch) core->before_step(core);
    int32_t buffer = place_find(runtime, site, address, bytes, write);
    if (!buffer) return;
    if (write) place_will_store(runtime, site, buffer);
    if (is_expected(runtime, lasting_site, buffer, address, bytes, write, call)) return;
    if (core_in_call(core)) {
        cv_ref ref = place_ref(runtime, buffer, address, CV_UINT8);
        core_touch(core, site, &ref, (int64_t)bytes, write);
    } else if (write) {
        core_end_batch(core);
        runtime->announced =
            (AnnouncedAccess){site, buffer, address, bytes, scalars_room(core, 2 * bytes)};
        memcpy(runtime->announced.old, bytes_at(address), bytes);
        core_put_off(core, scalar_settle);
    } else {
        issue_pieces(runtime, site, buffer, address, bytes, NULL);
    }
}

static void settle_poll(Core *core) {
    const AnnouncedAccess *load = &((Runtime *)*core_context(core))->announced;
    core->before_step = NULL;
    core_has_polled(core, load->site, bytes_at(load->address), (int64_t)load->bytes);
}

/* The program makes the load itself, and may see a store that came after the announcement. */
void scalar_will_poll(Runtime *runtime, cv_site site, uintptr_t address, size_t bytes) {
    Core *core = runtime->core;
    int32_t buffer = core_in_call(core) ? 0 : place_find(runtime, site, address, bytes, false);
    if (!buffer || core_buffer(core_state(core), buffer)->memory != CV_GM) return;
    core_end_batch(core);
    runtime->announced = (AnnouncedAccess){site, buffer, address, .bytes = bytes};
    core_put_off(core, settle_poll);
}

uint64_t pointer_update(Runtime *runtime, cv_site site, cv_update update, cv_dtype dtype,
                        uintptr_t address, const uint64_t operands[2]) {
    Core *core = runtime->core;
    while (core->before_step) core->before_step(core);
    if (!dtype_is_valid(dtype) || !(DTYPE(dtype) & update_dtypes(update))) {
        fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "this atomic update cannot take %s",
                  dtype_is_valid(dtype) ? dtype_name(dtype) : "that type");
        core_stop(core, site);
    }
    size_t bytes = (size_t)dtype_bytes(dtype);
    int32_t buffer = place_find(runtime, site, address, bytes, true);
    if (!buffer || address % bytes) {
        fault_set(core_fault(core), buffer ? CODE_MISALIGNED : CODE_INVALID_ARGUMENT,
                  "an atomic update needs a whole element of GM or UB");
        core_stop(core, site);
    }
    place_will_store(runtime, site, buffer);
    if (core_buffer(core_state(core), buffer)->memory == CV_GM) core_await_turn(core);
    if (!runtime->threads) {
        cv_ref ref = place_ref(runtime, buffer, address, dtype);
        core_draft(core, site)->scalar =
            (ScalarFields){ref, false, true, operands[0], true, update, operands[1]};
        return core_issue(core, &family_scalar);
    }
    shadow_update(runtime->threads, site, update_kind(update), address, bytes);
    uint64_t old = element_get(bytes_at(address), dtype, 0);
    element_put(bytes_at(address), dtype, 0,
                value_updated(update, dtype, old, operands[0], operands[1]));
    return old;
}
