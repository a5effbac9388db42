#include "device/fresh.h"

#include "check/undefined.h"

#include <stdio.h>

FreshTensors *fresh_tensors_new(void) {
    FreshTensors *fresh = calloc(1, sizeof *fresh);
    if (fresh) sources_init(&fresh->sources);
    return fresh;
}

void fresh_tensors_free(FreshTensors *fresh) {
    for (size_t i = 0; i < fresh->list.count; i++)
        global_tags_define_all(&fresh->list.items[i].tags);
    VEC_FREE(&fresh->list);
    free(fresh);
}

bool fresh_tensors_add(FreshTensors *fresh, const char *name, uint8_t *start, int64_t bytes,
                       bool is_result) {
    if (!bytes) return true;
    FreshTensor *added = VEC_PUSH(&fresh->list);
    if (!added) return false;
    *added = (FreshTensor){
        .tags = {.is_fresh = true, .host = start, .bytes = bytes, .sources = &fresh->sources},
        is_result};
    snprintf(added->name, NAME_BYTES, "%s", name);
    return true;
}

static void fill_new(FreshTensor *tensor, uint8_t fill) {
    if (tensor->is_filled) return;
    memset(tensor->tags.host, tensor->tags.fill = fill, (size_t)tensor->tags.bytes);
    tensor->is_filled = true;
}

void fresh_tensors_lend(FreshTensors *fresh, uint8_t fill, Buffer *tensors, size_t count) {
    for (size_t i = 0; i < fresh->list.count; i++) {
        FreshTensor *each = &fresh->list.items[i];
        fill_new(each, fill);
        for (Buffer *tensor = tensors; tensor < tensors + count; tensor++) {
            if (tensor->host != each->tags.host || tensor->bytes != each->tags.bytes) continue;
            tensor->kept = &each->tags;
            tensor->is_result = each->is_result;
            tensor->is_workspace = !each->is_result;
        }
    }
}

void fresh_tensors_return(FreshTensors *fresh, uint8_t fill, Findings *findings) {
    for (size_t i = 0; i < fresh->list.count; i++) {
        FreshTensor *each = &fresh->list.items[i];
        if (!each->is_result) continue;
        fill_new(each, fill);
        Buffer tensor = {.dtype = CV_UINT8,
                         .bytes = each->tags.bytes,
                         .is_shapeless = true,
                         .kept = &each->tags,
                         .age = i};
        buffer_set_name(&tensor, each->name);
        Footprint all;
        footprint_init(&all, 0, tensor.bytes);
        undefined_report_result(findings, &tensor, &all, (cv_site){0});
    }
}
