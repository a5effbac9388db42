/* What an address points into. */
#include "simt/simt.h"

#include "machine/model.h"

#include <link.h>

enum { NEAR_BYTES = 1 << 20, LOWEST_HOST_ADDRESS = 16 << 20 };

static bool holds(uintptr_t start, size_t bytes, uintptr_t address) {
    return address - start < bytes;
}

typedef struct {
    uintptr_t address, start;
    size_t bytes;
} Search;

static int search_image(struct dl_phdr_info *image, size_t size, void *context) {
    (void)size;
    Search *search = context;
    for (const ElfW(Phdr) *part = image->dlpi_phdr; part < image->dlpi_phdr + image->dlpi_phnum;
         part++) {
        uintptr_t start = part->p_type == PT_TLS    ? (uintptr_t)image->dlpi_tls_data
                          : part->p_type == PT_LOAD ? image->dlpi_addr + part->p_vaddr
                                                    : 0;
        if (!start || !holds(start, part->p_memsz, search->address)) continue;
        search->start = start;
        search->bytes = part->p_memsz;
        return 1;
    }
    return 0;
}

/* The constants and global variables of the program and its libraries. */
static bool is_in_image(Runtime *runtime, uintptr_t address) {
    for (size_t i = 0; i < COUNT_OF(runtime->images); i++)
        if (holds(runtime->images[i].start, runtime->images[i].bytes, address)) return true;
    Search search = {.address = address};
    if (!dl_iterate_phdr(search_image, &search)) return false;
    memmove(runtime->images + 1, runtime->images, sizeof runtime->images - sizeof *runtime->images);
    runtime->images[0] = (HostRange){search.start, search.bytes};
    return true;
}

/* A compiler may read the arguments of a kernel or a function from where its caller has them. */
static bool is_own(Runtime *runtime, uintptr_t address, bool write) {
    const Core *core = runtime->core;
    return (runtime->threads && threads_hold(runtime->threads, address)) ||
           (!write && holds(runtime->arguments.start, runtime->arguments.bytes, address)) ||
           (core->running &&
            holds((uintptr_t)core->running->payload, core->running->payload_bytes, address));
}

/* How far outside the buffer the bytes reach; 0 if they are inside. */
static int64_t overrun(const Buffer *buffer, uintptr_t address, size_t bytes) {
    int64_t offset = (int64_t)(address - (uintptr_t)buffer->host);
    int64_t over = offset + (int64_t)bytes - buffer->bytes - buffer->spare_bytes;
    return offset < 0 ? offset : over > 0 ? over + buffer->spare_bytes : 0;
}

static _Noreturn void refuse(Runtime *runtime, cv_site site, const Buffer *nearest,
                             uintptr_t address, size_t bytes, bool write) {
    Fault *fault = core_fault(runtime->core);
    int64_t over = nearest ? overrun(nearest, address, bytes) : INT64_MAX;
    fault_set(fault, CODE_OUT_OF_BOUNDS, "a %s through a pointer is ", write ? "store" : "load");
    if (nearest && llabs(over) < NEAR_BYTES) {
        text_add(&fault->message, "%lld bytes %s of %s, which has %lld", llabs(over),
                 over < 0 ? "before the start" : "past the end", buffer_label(nearest).chars,
                 (long long)nearest->bytes);
        fault_hint(fault, "check the index, and leave out the threads or steps past the end");
    } else {
        text_add(&fault->message,
                 address < LOWEST_HOST_ADDRESS ? "at address %llu, in neither GM nor UB"
                                               : "in neither GM nor UB",
                 (unsigned long long)address);
        fault_hint(fault, "check the pointer and the index; a kernel cannot reach the host's "
                          "memory, L1 or L0 in this way");
    }
    if (runtime->threads) text_add(&fault->message, ", in thread %u", runtime->threads->own);
    core_stop(runtime->core, site);
}

int32_t place_find(Runtime *runtime, cv_site site, uintptr_t address, size_t bytes, bool write) {
    const CoreState *state = core_state(runtime->core);
    const Platform *platform = state->platform;
    int32_t ub = state->memories[CV_UB] ? whole_memory(runtime, CV_UB).buffer : 0;
    const Buffer *nearest = ub ? core_buffer(state, ub) : NULL;
    if (ub && !overrun(nearest, address, bytes)) return ub;
    if (runtime->last_tensor && !overrun(core_buffer(state, runtime->last_tensor), address, bytes))
        return runtime->last_tensor;
    if (fiber_holds(runtime->core->fiber, address)) return 0;
    int32_t number = platform_find_tensor(platform, bytes_at(address));
    if (number && !overrun(core_buffer(state, number), address, bytes))
        return runtime->last_tensor = number;
    for (int32_t i = 0, count = platform_tensors_in_use(platform); i < count; i++) {
        int64_t over = overrun(&platform->tensors[i], address, bytes);
        if (!over) return runtime->last_tensor = i + 1;
        if (!nearest || llabs(over) < llabs(overrun(nearest, address, bytes)))
            nearest = &platform->tensors[i];
    }
    if (is_own(runtime, address, write) || is_in_image(runtime, address)) return 0;
    refuse(runtime, site, nearest, address, bytes, write);
}

cv_ref place_ref(Runtime *runtime, int32_t buffer, uintptr_t address, cv_dtype dtype) {
    const CoreState *state = core_state(runtime->core);
    int64_t offset = (int64_t)(address - (uintptr_t)core_buffer(state, buffer)->host);
    cv_ref ref = core_buffer(state, buffer)->memory == CV_UB
                     ? local_ref(runtime, CV_UB, offset, dtype)
                     : ref_moved_bytes(core_ref_to(state, buffer, dtype), offset);
    ref.traits |= REF_BY_POINTER;
    return ref;
}

void place_need_output(Runtime *runtime, cv_site site, int32_t number) {
    const Buffer *buffer = core_buffer(core_state(runtime->core), number);
    if (!buffer->read_only) return;
    fault_set(core_fault(runtime->core), CODE_INVALID_ARGUMENT,
              "a store through a pointer is to %s, which is an input", buffer->name);
    core_stop(runtime->core, site);
}
