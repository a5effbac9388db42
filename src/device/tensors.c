#include "device/tensors.h"

#include "base/system.h"

#include <stdio.h>

enum { MOST_VARIABLES = 64 };

/* The host's stores to shared memory are not seen. But junk is in no program's data, so memory that
 * holds nothing else has had none. */
static bool is_still_fresh(const Region *region) {
    const uint8_t *start = region->start;
    return region->tags.is_fresh && region->tags.fill == FILL_JUNK && *start == FILL_JUNK &&
           region->bytes >= 8 && !memcmp(start, start + 1, (size_t)region->bytes - 1);
}

static void add_tensor(DeviceTensors *tensors, Region *region) {
    TensorTable *table = &tensors->table;
    if (region->is_shared) region->tags.is_fresh = is_still_fresh(region);
    Buffer *tensor = &table->items[table->count];
    *tensor = (Buffer){.dtype = CV_UINT8,
                       .bytes = region->bytes,
                       .spare_bytes = region->tags.spare_bytes,
                       .host = region->start,
                       .rows = 1,
                       .cols = region->bytes,
                       .is_shapeless = true,
                       .kept = &region->tags,
                       .is_copied_out = !region->is_shared,
                       .age = region->number};
    snprintf(tensor->name, NAME_BYTES, "allocation %llu", (unsigned long long)region->number);
    region->launch = tensors->launch;
    region->tensor = ++table->count;
}

static int32_t join(TensorTable *table, const void *address) {
    DeviceTensors *tensors = (DeviceTensors *)table;
    Region *region = region_at(address);
    if (!region) return 0;
    mutex_take(&tensors->lock);
    if (region->launch != tensors->launch) add_tensor(tensors, region);
    mutex_give(&tensors->lock);
    return region->tensor;
}

int32_t device_tensors_join_variable(TensorTable *table, const Buffer *variable) {
    DeviceTensors *tensors = (DeviceTensors *)table;
    mutex_take(&tensors->lock);
    int32_t number = table->count;
    while (number && table->items[number - 1].host != variable->host) number--;
    if (!number && tensors->variables < MOST_VARIABLES) {
        tensors->variables++;
        table->items[table->count] = *variable;
        number = ++table->count;
    }
    mutex_give(&tensors->lock);
    return number;
}

static SparePages spare_table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t table_bytes(const TensorTable *table) {
    return ((size_t)table->capacity + 1) * sizeof(Buffer);
}

bool device_tensors_begin(DeviceTensors *tensors, uint32_t launch, const Buffer *own,
                          size_t count) {
    int32_t capacity = region_count() + MOST_VARIABLES + (int32_t)count;
    *tensors = (DeviceTensors){
        {NULL, capacity, (int32_t)count, join}, PTHREAD_MUTEX_INITIALIZER, .launch = launch};
    tensors->table.items = pages_take(&spare_table, table_bytes(&tensors->table));
    if (tensors->table.items && count) memcpy(tensors->table.items, own, count * sizeof *own);
    return tensors->table.items;
}

Buffer *device_tensors_name(DeviceTensors *tensors, const void *address, const char *name) {
    int32_t number = join(&tensors->table, address);
    if (!number) return NULL;
    Buffer *tensor = &tensors->table.items[number - 1];
    Region *region = region_at(address);
    char all[2 * NAME_BYTES + sizeof " and "];
    bool is_named = region->named_by == tensors->launch;
    snprintf(all, sizeof all, "%s%s%s", name, is_named ? " and " : "",
             is_named ? tensor->name : "");
    buffer_set_name(tensor, all);
    memcpy(region->name, tensor->name, NAME_BYTES);
    region->named_by = tensors->launch;
    return tensor;
}

/* A store over junk shows, and one over zeros or over garbage that a kernel has stored may not. */
static bool shows_host_stores(const GlobalTags *tags) {
    return !tags->tags ||
           (tags->fill == FILL_JUNK && !memcmp(&tags->held, &(TagSet){0}, sizeof(TagSet)));
}

void device_tensors_end(DeviceTensors *tensors) {
    TensorTable *table = &tensors->table;
    for (int32_t i = 0; table->items && i < table->count; i++) {
        const Buffer *tensor = &table->items[i];
        if (!tensor->is_copied_out && tensor->kept && !shows_host_stores(tensor->kept))
            global_tags_define_all(tensor->kept);
    }
    pages_give(&spare_table, table->items, table_bytes(table),
               (size_t)table->count * sizeof(Buffer));
}
