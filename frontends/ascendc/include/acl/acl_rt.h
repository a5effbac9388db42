/* ACL's devices, streams, events, memory, graphs and loadable kernels. There is one device. Work
 * that is put on a stream counts as running until the host has waited for it. */
#ifndef CUBEVEC_ACL_ACL_RT_H
#define CUBEVEC_ACL_ACL_RT_H

#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices and contexts ---- */

typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;

CV_ACL_ aclError aclrtSetDevice(int32_t deviceId);
CV_ACL_ aclError aclrtResetDevice(int32_t deviceId);
CV_ACL_ aclError aclrtResetDeviceForce(int32_t deviceId);
CV_ACL_ aclError aclrtGetDevice(int32_t *deviceId);
CV_ACL_ aclError aclrtGetDeviceCount(uint32_t *count);
CV_ACL_ aclError aclrtGetRunMode(aclrtRunMode *runMode);
CV_ACL_ aclError aclrtSynchronizeDevice(void);
CV_ACL_ aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout);

CV_ACL_ aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId);
CV_ACL_ aclError aclrtDestroyContext(aclrtContext context);
CV_ACL_ aclError aclrtSetCurrentContext(aclrtContext context);
CV_ACL_ aclError aclrtGetCurrentContext(aclrtContext *context);

/* The address that a mixed kernel passes to SetSyncBaseAddr. */
CV_ACL_ aclError aclrtGetHardwareSyncAddr(void **addr);

/* ---- Streams and events ---- */

#define ACL_STREAM_FAST_LAUNCH 1U
#define ACL_STREAM_FAST_SYNC 2U
#define ACL_EVENT_SYNC 1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 2U
#define ACL_EVENT_TIME_LINE 8U
#define ACL_EVENT_DEVICE_USE_ONLY 0x10U
#define ACL_EVENT_EXTERNAL 0x20U
#define ACL_EVENT_IPC 0x40U

typedef enum aclrtStreamStatus {
    ACL_STREAM_STATUS_COMPLETE,
    ACL_STREAM_STATUS_NOT_READY
} aclrtStreamStatus;

typedef enum aclrtEventRecordedStatus {
    ACL_EVENT_RECORDED_STATUS_NOT_READY,
    ACL_EVENT_RECORDED_STATUS_COMPLETE
} aclrtEventRecordedStatus;

CV_ACL_ aclError aclrtCreateStream(aclrtStream *stream);
CV_ACL_ aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag);
CV_ACL_ aclError aclrtDestroyStream(aclrtStream stream);
CV_ACL_ aclError aclrtDestroyStreamForce(aclrtStream stream);
CV_ACL_ aclError aclrtSynchronizeStream(aclrtStream stream);
CV_ACL_ aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);
CV_ACL_ aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status);

CV_ACL_ aclError aclrtCreateEvent(aclrtEvent *event);
CV_ACL_ aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag);
CV_ACL_ aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag);
CV_ACL_ aclError aclrtDestroyEvent(aclrtEvent event);
CV_ACL_ aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
CV_ACL_ aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
CV_ACL_ aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status);
CV_ACL_ aclError aclrtSynchronizeEvent(aclrtEvent event);
CV_ACL_ aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout);
CV_ACL_ aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
/* The host's time between the two records, and not the chip's. */
CV_ACL_ aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent);

/* ---- Memory ---- */

typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
    ACL_MEM_MALLOC_HUGE_FIRST_P2P,
    ACL_MEM_MALLOC_HUGE_ONLY_P2P,
    ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
    ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x0100,
    ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000
} aclrtMemMallocPolicy;

typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT
} aclrtMemcpyKind;

typedef enum aclrtMemAttr { ACL_DDR_MEM, ACL_HBM_MEM } aclrtMemAttr;

CV_ACL_ aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy);
CV_ACL_ aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy);
CV_ACL_ aclError aclrtFree(void *devPtr);
CV_ACL_ aclError aclrtMallocHost(void **hostPtr, size_t size);
CV_ACL_ aclError aclrtFreeHost(void *hostPtr);
/* The host's memory, which is where the device's is kept. */
CV_ACL_ aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *freeBytes, size_t *totalBytes);

CV_ACL_ aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                             aclrtMemcpyKind kind);
CV_ACL_ aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                                  aclrtMemcpyKind kind, aclrtStream stream);
CV_ACL_ aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch,
                               size_t width, size_t height, aclrtMemcpyKind kind);
CV_ACL_ aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                                    size_t width, size_t height, aclrtMemcpyKind kind,
                                    aclrtStream stream);
CV_ACL_ aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count);
CV_ACL_ aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                                  aclrtStream stream);

/* ---- Graphs ---- */

typedef enum aclmdlRICaptureMode {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED
} aclmdlRICaptureMode;

typedef enum aclmdlRICaptureStatus {
    ACL_MODEL_RI_CAPTURE_STATUS_NONE,
    ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE,
    ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED
} aclmdlRICaptureStatus;

CV_ACL_ aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
CV_ACL_ aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                        aclmdlRI *modelRI);
CV_ACL_ aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode);
CV_ACL_ aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI);
CV_ACL_ aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream);
CV_ACL_ aclError aclmdlRIDestroy(aclmdlRI modelRI);

/* ---- Kernels from a file that ascendc_fatbin_library made ---- */

typedef void *aclrtBinHandle;
typedef void *aclrtFuncHandle;
typedef void *aclrtArgsHandle;
typedef void *aclrtParamHandle;
/* Only NULL can be given for these two. */
typedef struct aclrtBinaryLoadOptions aclrtBinaryLoadOptions;
typedef struct aclrtLaunchKernelCfg aclrtLaunchKernelCfg;

CV_ACL_ aclError aclrtBinaryLoadFromFile(const char *binPath, aclrtBinaryLoadOptions *options,
                                         aclrtBinHandle *binHandle);
CV_ACL_ aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle);
CV_ACL_ aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char *kernelName,
                                        aclrtFuncHandle *funcHandle);
CV_ACL_ aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle *argsHandle);
CV_ACL_ aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void *param, size_t paramSize,
                                       aclrtParamHandle *paramHandle);
CV_ACL_ aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle,
                                           void *param, size_t paramSize);
CV_ACL_ aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle);
CV_ACL_ aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                             aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                             aclrtArgsHandle argsHandle, void *reserve);
/* Each of `args` points to the value of one parameter. */
CV_ACL_ aclError aclrtLaunchKernelWithArgsArray(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                                aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                                void **args);

#ifdef __cplusplus
}
#endif

#ifndef CUBEVEC_NO_ACL_SITES
#include "cubevec_sites.h"
#endif
#endif
