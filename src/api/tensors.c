/* cubevec.h: the global tensors of a launch. */
#include "api/launch.h"

#include "state/global_tags.h"

enum { MOST_TENSORS = 4096 };

static bool describe(Buffer *tensor, const cv_launch *launch, const char *name, Fault *fault) {
    if (!name) return fault_set(fault, CODE_INVALID_ARGUMENT, "a tensor's name is NULL");
    buffer_set_name(tensor, name);
    if (launch->tensors.count >= MOST_TENSORS && !launch->on_device)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "a launch has at most %d tensors",
                         MOST_TENSORS);
    if (!dtype_is_valid(tensor->dtype))
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s has no valid type", name);
    int64_t elements;
    if (tensor->rows < 0 || tensor->cols < 0 ||
        __builtin_mul_overflow(tensor->rows, tensor->cols, &elements) ||
        !dtype_size(tensor->dtype, elements, &tensor->bytes))
        return fault_set(fault, CODE_INVALID_ARGUMENT, "the size of %s, %lld x %lld, %s", name,
                         (long long)tensor->rows, (long long)tensor->cols,
                         tensor->rows < 0 || tensor->cols < 0 ? "is negative" : "overflows");
    return true;
}

/* On a device it only stands in for the system workspace. */
static uint8_t workspace_fill(const cv_launch *launch) {
    return launch->on_device ? 0 : launch->options.fill;
}

static bool allocate_workspace(cv_launch *launch, Buffer *tensor, Fault *fault) {
    Memory *memory = VEC_PUSH(&launch->workspaces);
    if (!memory) return fault_no_memory(fault);
    *memory = (Memory){0};
    if (!memory_refresh(memory, tensor->bytes, workspace_fill(launch)))
        return fault_set(fault, CODE_LIMIT,
                         "the host has no memory for the %lld bytes of workspace %s",
                         (long long)tensor->bytes, tensor->name);
    tensor->host = memory->bytes;
    tensor->is_workspace = true;
    tensor->is_fresh = !launch->on_device;
    return true;
}

static cv_ref add_tensor(cv_launch *launch, const char *name, Buffer tensor, bool is_workspace) {
    if (!launch || launch->running) return (cv_ref){0};
    Fault fault = {0};
    bool good = describe(&tensor, launch, name, &fault);
    if (good && is_workspace) good = allocate_workspace(launch, &tensor, &fault);
    if (good && !tensor.host && tensor.bytes)
        good = fault_set(&fault, CODE_INVALID_ARGUMENT, "the data of %s is NULL", name);
    Buffer *added = good ? VEC_PUSH(&launch->tensors) : NULL;
    if (!added) {
        if (good) fault_no_memory(&fault);
        launch_break(launch, &fault);
        return (cv_ref){0};
    }
    *added = tensor;
    return (cv_ref){
        .launch = launch->serial, .buffer = (int32_t)launch->tensors.count, .dtype = tensor.dtype};
}

cv_ref cv_input(cv_launch *launch, const char *name, const void *data, cv_dtype dtype, int64_t rows,
                int64_t cols) {
    Buffer tensor = {
        .dtype = dtype, .host = (uint8_t *)data, .rows = rows, .cols = cols, .read_only = true};
    return add_tensor(launch, name, tensor, false);
}

cv_ref cv_output(cv_launch *launch, const char *name, void *data, cv_dtype dtype, int64_t rows,
                 int64_t cols) {
    return add_tensor(launch, name,
                      (Buffer){.dtype = dtype, .host = data, .rows = rows, .cols = cols}, false);
}

cv_ref cv_workspace(cv_launch *launch, const char *name, cv_dtype dtype, int64_t rows,
                    int64_t cols) {
    return add_tensor(launch, name, (Buffer){.dtype = dtype, .rows = rows, .cols = cols}, true);
}

static bool share_bytes(const Buffer *a, const Buffer *b) {
    return (uintptr_t)a->host < (uintptr_t)b->host + (size_t)b->bytes &&
           (uintptr_t)b->host < (uintptr_t)a->host + (size_t)a->bytes;
}

void launch_prepare_tensors(cv_launch *launch) {
    for (size_t i = 0; i < launch->workspaces.count; i++) {
        Memory *memory = &launch->workspaces.items[i];
        memory_refresh(memory, memory->capacity_bytes, workspace_fill(launch));
        memory->stale_bytes = memory->capacity_bytes;
    }
    Buffer *tensors = launch->tensors.items;
    for (size_t i = 0; i < launch->tensors.count; i++) {
        tensors[i].constant = tensors[i].read_only && !tensors[i].kept;
        for (size_t j = 0; j < launch->tensors.count && tensors[i].constant; j++)
            tensors[i].constant = tensors[j].read_only || !share_bytes(&tensors[i], &tensors[j]);
    }
}

void launch_define_tensors(const Platform *platform) {
    for (int32_t i = 0; i < platform_tensors_in_use(platform); i++)
        if (platform->tensors[i].kept) global_tags_define_all(platform->tensors[i].kept);
}
