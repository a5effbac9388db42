/* Kernels that are launched by name, through the cv_entry_ that `cubevec cc --aclrtlaunch` writes
 * for each. A file of kernels is a shared library. */
#include "acl/internal.h"

#include <dlfcn.h>
#include <string.h>

enum { OPEN, FINAL }; /* the states of an argument list */

#define HINT_ARGUMENTS "append each of the kernel's parameters in order, with its own size"

static void unload(void *library) { dlclose(library); }

static aclError refuse_options(const void *options) {
    return options ? acl_unsupported("give NULL", "options are not supported") : ACL_SUCCESS;
}

aclError aclrtBinaryLoadFromFile(const char *binPath, aclrtBinaryLoadOptions *options,
                                 aclrtBinHandle *binHandle) {
    ACL_CALL();
    RETURN_IF_NULL(binPath);
    RETURN_IF_NULL(binHandle);
    RETURN_IF_FAILED(refuse_options(options));
    Text path = {0};
    text_add(&path, "%s%s", strchr(binPath, '/') ? "" : "./",
             binPath); /* else it is searched for */
    if (path.failed) {
        text_free(&path);
        return acl_no_memory();
    }
    /* It stays mapped, since findings point to the file names in it. */
    void *library = dlopen(path.chars, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    text_free(&path);
    if (!library)
        return acl_fail(ACL_ERROR_INVALID_FILE,
                        "the file must come from cubevec's ascendc_fatbin_library", "%s",
                        dlerror());
    return object_new((Object){.kind = BINARY, .data = library, .release = unload}, binHandle);
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle) {
    ACL_CALL();
    RETURN_IF_FAILED(object_get_to_end(BINARY, binHandle, NULL));
    object_end(binHandle);
    return ACL_SUCCESS;
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char *kernelName,
                                aclrtFuncHandle *funcHandle) {
    ACL_CALL();
    RETURN_IF_NULL(kernelName);
    RETURN_IF_NULL(funcHandle);
    Object *binary;
    RETURN_IF_FAILED(object_get(BINARY, binHandle, &binary));
    Text symbol = {0};
    text_add(&symbol, CV_ENTRY_SYMBOL_, kernelName);
    void *entry = dlsym(binary->data, text_string(&symbol));
    text_free(&symbol);
    if (!entry)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID,
                        "name a kernel that is not a template, overloaded or in a namespace",
                        "the file has no kernel named %s", kernelName);
    return object_new((Object){.kind = FUNCTION, .owner = binHandle, .data = entry}, funcHandle);
}

aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle *argsHandle) {
    ACL_CALL();
    RETURN_IF_NULL(argsHandle);
    RETURN_IF_FAILED(object_get(FUNCTION, funcHandle, NULL));
    return object_new((Object){.kind = ARGUMENTS, .owner = funcHandle}, argsHandle);
}

static aclError set_state(aclrtArgsHandle handle, int64_t state) {
    Object *list;
    RETURN_IF_FAILED(object_get(ARGUMENTS, handle, &list));
    list->number = state;
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void *param, size_t paramSize,
                               aclrtParamHandle *paramHandle) {
    ACL_CALL();
    RETURN_IF_NULL(param);
    RETURN_IF_NULL(paramHandle);
    if (!paramSize) return acl_fail(ACL_ERROR_INVALID_PARAM, HINT_ARGUMENTS, "paramSize is 0");
    RETURN_IF_FAILED(set_state(argsHandle, OPEN));
    void *value = malloc(paramSize);
    if (!value) return acl_no_memory();
    memcpy(value, param, paramSize);
    Object parameter = {.kind = PARAMETER,
                        .owner = argsHandle,
                        .data = value,
                        .release = free,
                        .number = (int64_t)paramSize};
    return object_new(parameter, paramHandle);
}

aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle,
                                   void *param, size_t paramSize) {
    ACL_CALL();
    static const char *const hint = "give the list and the size that aclrtKernelArgsAppend had";
    RETURN_IF_NULL(param);
    Object *parameter;
    RETURN_IF_FAILED(object_get(PARAMETER, paramHandle, &parameter));
    if (parameter->owner != argsHandle)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, hint, "the parameter is not in this list");
    if ((size_t)parameter->number != paramSize)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, hint, "the parameter has %zu bytes, not %zu",
                        (size_t)parameter->number, paramSize);
    memcpy(parameter->data, param, paramSize);
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle) {
    ACL_CALL();
    return set_state(argsHandle, FINAL);
}

static aclError launch(const cv_entry_ *entry, uint32_t blocks, aclrtStream stream,
                       const void *const *values) {
    cv_stream_ *found;
    RETURN_IF_FAILED(find_stream(stream, &found));
    if (blocks < 1 || blocks > UINT16_MAX)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID,
                        "skip a launch with no work, and loop in a large one",
                        "a launch takes 1 to 65535 blocks, not %u", blocks);
    for (size_t i = 0; i < entry->parameters; i++)
        if (!values || !values[i])
            return acl_fail(ACL_ERROR_INVALID_PARAM, "give the address of each value",
                            "the pointer to the value of argument %zu is null", i + 1);
    RETURN_IF_FAILED(acl_refused(cv_stream_check_(found)));
    entry->launch(blocks, stream, values);
    return ACL_SUCCESS;
}

aclError cv_acl_launch_(const char *call, const cv_entry_ *entry, uint32_t blocks,
                        aclrtStream stream, const void *const *values) {
    ACL_CALL_AS(acl_call_named(call));
    return launch(entry, blocks, stream, values);
}

static aclError entry_of(aclrtFuncHandle handle, const void *options, const cv_entry_ **entry) {
    Object *function;
    RETURN_IF_FAILED(object_get(FUNCTION, handle, &function));
    *entry = function->data;
    return refuse_options(options);
}

static aclError gather(const cv_entry_ *entry, aclrtArgsHandle list, Object *parameters,
                       const void **values) {
    size_t count = objects_of(list, parameters, entry->parameters);
    if (count != entry->parameters)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, HINT_ARGUMENTS,
                        "the kernel takes %zu argument%s, and the list has %zu", entry->parameters,
                        plural((long long)entry->parameters), count);
    for (size_t i = 0; i < count; i++) {
        if ((size_t)parameters[i].number < entry->parameter_bytes[i])
            return acl_fail(ACL_ERROR_RT_PARAM_INVALID, HINT_ARGUMENTS,
                            "argument %zu has %zu bytes, and the kernel's parameter %zu", i + 1,
                            (size_t)parameters[i].number, entry->parameter_bytes[i]);
        values[i] = parameters[i].data;
    }
    return ACL_SUCCESS;
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                     aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                     aclrtArgsHandle argsHandle, void *reserve) {
    ACL_CALL();
    const cv_entry_ *entry;
    RETURN_IF_FAILED(entry_of(funcHandle, cfg ? cfg : reserve, &entry));
    Object *list;
    RETURN_IF_FAILED(object_get(ARGUMENTS, argsHandle, &list));
    if (list->number != FINAL)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID,
                        "call aclrtKernelArgsFinalize after the last argument",
                        "the argument list is not final");
    Object *parameters = calloc(entry->parameters + 1, sizeof *parameters);
    const void **values = calloc(entry->parameters + 1, sizeof *values);
    aclError error =
        parameters && values ? gather(entry, argsHandle, parameters, values) : acl_no_memory();
    if (!error) error = launch(entry, numBlocks, stream, values);
    free(parameters);
    free(values);
    return error;
}

aclError aclrtLaunchKernelWithArgsArray(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                        aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                        void **args) {
    ACL_CALL();
    const cv_entry_ *entry;
    RETURN_IF_FAILED(entry_of(funcHandle, cfg, &entry));
    return launch(entry, numBlocks, stream, (const void *const *)args);
}
