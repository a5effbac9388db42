/* Kernels that are launched by name, through the cv_entry_ that `cubevec cc --aclrtlaunch` writes
 * for each. A file of kernels is a shared library. */
#include "acl/internal.h"

#include <dlfcn.h>
#include <string.h>

enum { OPEN, FINAL }; /* the states of an argument list */

static void unload(void *library) { dlclose(library); }

static aclError refuse_options(const char *call, const void *options) {
    if (!options) return ACL_SUCCESS;
    return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "options are not supported: give NULL");
}

aclError aclrtBinaryLoadFromFile(const char *binPath, aclrtBinaryLoadOptions *options,
                                 aclrtBinHandle *binHandle) {
    RETURN_IF_NULL(__func__, binPath);
    RETURN_IF_NULL(__func__, binHandle);
    RETURN_IF_FAILED(refuse_options(__func__, options));
    Text path = {0};
    text_add(&path, "%s%s", strchr(binPath, '/') ? "" : "./",
             binPath); /* else it is searched for */
    if (path.failed) {
        text_free(&path);
        return acl_no_memory(__func__);
    }
    /* It stays mapped, since findings point to the file names in it. */
    void *library = dlopen(path.chars, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    text_free(&path);
    if (!library)
        return acl_fail(__func__, ACL_ERROR_INVALID_FILE,
                        "%s; the file must come from cubevec's ascendc_fatbin_library", dlerror());
    return object_new(__func__, (Object){.kind = BINARY, .data = library, .release = unload},
                      binHandle);
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle) {
    return object_end(__func__, BINARY, binHandle);
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char *kernelName,
                                aclrtFuncHandle *funcHandle) {
    RETURN_IF_NULL(__func__, kernelName);
    RETURN_IF_NULL(__func__, funcHandle);
    Object binary;
    RETURN_IF_FAILED(object_get(__func__, BINARY, binHandle, &binary));
    Text symbol = {0};
    text_add(&symbol, CV_ENTRY_SYMBOL_, kernelName);
    void *entry = dlsym(binary.data, text_string(&symbol));
    text_free(&symbol);
    if (!entry)
        return acl_fail(__func__, ACL_ERROR_RT_PARAM_INVALID, "the file has no kernel named %s",
                        kernelName);
    return object_new(__func__, (Object){.kind = FUNCTION, .owner = binHandle, .data = entry},
                      funcHandle);
}

aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle *argsHandle) {
    RETURN_IF_NULL(__func__, argsHandle);
    RETURN_IF_FAILED(object_get(__func__, FUNCTION, funcHandle, NULL));
    return object_new(__func__, (Object){.kind = ARGUMENTS, .owner = funcHandle}, argsHandle);
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void *param, size_t paramSize,
                               aclrtParamHandle *paramHandle) {
    RETURN_IF_NULL(__func__, param);
    RETURN_IF_NULL(__func__, paramHandle);
    if (!paramSize) return acl_fail(__func__, ACL_ERROR_INVALID_PARAM, "paramSize is 0");
    RETURN_IF_FAILED(object_set_number(__func__, ARGUMENTS, argsHandle, OPEN));
    void *value = malloc(paramSize);
    if (!value) return acl_no_memory(__func__);
    memcpy(value, param, paramSize);
    Object parameter = {.kind = PARAMETER,
                        .owner = argsHandle,
                        .data = value,
                        .release = free,
                        .number = (int64_t)paramSize};
    return object_new(__func__, parameter, paramHandle);
}

aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle,
                                   void *param, size_t paramSize) {
    RETURN_IF_NULL(__func__, param);
    Object parameter;
    RETURN_IF_FAILED(object_get(__func__, PARAMETER, paramHandle, &parameter));
    if (parameter.owner != argsHandle)
        return acl_fail(__func__, ACL_ERROR_RT_PARAM_INVALID, "the parameter is not in this list");
    if ((size_t)parameter.number != paramSize)
        return acl_fail(__func__, ACL_ERROR_RT_PARAM_INVALID,
                        "the parameter has %zu bytes, not %zu", (size_t)parameter.number,
                        paramSize);
    memcpy(parameter.data, param, paramSize);
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle) {
    return object_set_number(__func__, ARGUMENTS, argsHandle, FINAL);
}

static aclError check_launch(const char *call, const cv_entry_ *entry, uint32_t blocks,
                             aclrtStream stream, const void *const *values) {
    RETURN_IF_FAILED(check_stream(call, stream));
    if (blocks < 1 || blocks > UINT16_MAX)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                        "a launch takes 1 to 65535 blocks, not %u", blocks);
    for (size_t i = 0; i < entry->parameters; i++)
        if (!values || !values[i])
            return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                            "the pointer to the value of argument %zu is null", i + 1);
    return ACL_SUCCESS;
}

aclError cv_acl_launch_(const char *call, const cv_entry_ *entry, uint32_t blocks,
                        aclrtStream stream, const void *const *values) {
    aclError error = check_launch(call, entry, blocks, stream, values);
    if (error) /* also a finding, since few programs look at what a launch returns */
        cv_device_refuse_((cv_site){0}, call, acl_reason());
    else
        entry->launch(blocks, stream, values);
    return error;
}

static aclError entry_of(const char *call, aclrtFuncHandle handle, const void *options,
                         const cv_entry_ **entry) {
    Object function;
    aclError error = object_get(call, FUNCTION, handle, &function);
    *entry = function.data;
    return error ? error : refuse_options(call, options);
}

static aclError gather(const char *call, const cv_entry_ *entry, aclrtArgsHandle list,
                       Object *parameters, const void **values) {
    size_t count = objects_of(list, parameters, entry->parameters);
    if (count != entry->parameters)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                        "the kernel takes %zu argument%s, and the list has %zu", entry->parameters,
                        plural((long long)entry->parameters), count);
    for (size_t i = 0; i < count; i++) {
        if ((size_t)parameters[i].number < entry->parameter_bytes[i])
            return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                            "argument %zu has %zu bytes, and the kernel's parameter %zu", i + 1,
                            (size_t)parameters[i].number, entry->parameter_bytes[i]);
        values[i] = parameters[i].data;
    }
    return ACL_SUCCESS;
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                     aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                     aclrtArgsHandle argsHandle, void *reserve) {
    const cv_entry_ *entry;
    RETURN_IF_FAILED(entry_of(__func__, funcHandle, cfg ? cfg : reserve, &entry));
    Object list;
    RETURN_IF_FAILED(object_get(__func__, ARGUMENTS, argsHandle, &list));
    if (list.number != FINAL)
        return acl_fail(__func__, ACL_ERROR_RT_PARAM_INVALID,
                        "call aclrtKernelArgsFinalize after the last argument");
    Object *parameters = calloc(entry->parameters + 1, sizeof *parameters);
    const void **values = calloc(entry->parameters + 1, sizeof *values);
    aclError error = parameters && values ? gather(__func__, entry, argsHandle, parameters, values)
                                          : acl_no_memory(__func__);
    if (!error) error = cv_acl_launch_(__func__, entry, numBlocks, stream, values);
    free(parameters);
    free(values);
    return error;
}

aclError aclrtLaunchKernelWithArgsArray(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                        aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                        void **args) {
    const cv_entry_ *entry;
    RETURN_IF_FAILED(entry_of(__func__, funcHandle, cfg, &entry));
    return cv_acl_launch_(__func__, entry, numBlocks, stream, (const void *const *)args);
}
