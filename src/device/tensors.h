/* A launch's view of the device. An allocation becomes one of its tensors when the kernel first
 * names an address in it, so the others cost the launch nothing. */
#ifndef DEVICE_TENSORS_H
#define DEVICE_TENSORS_H

#include "device/memory.h"
#include "state/core_state.h"

typedef struct DeviceTensors {
    TensorTable table; /* first, so that its callback can find the rest */
    pthread_mutex_t lock;
    uint32_t launch;
    int32_t variables;
} DeviceTensors;

/* With the device locked from here to the end. The launch's own tensors come first. False if there
 * is no memory. */
bool device_tensors_begin(DeviceTensors *tensors, uint32_t launch, const Buffer *own, size_t count);
/* Puts a name before any that the launch has given the tensor. The allocation keeps them. NULL if
 * the address is in none. */
Buffer *device_tensors_name(DeviceTensors *tensors, const void *address, const char *name);
/* Adds a variable of the program, unless it is there already. Any core may call it. Gives its
 * number, or 0 if there is no room. */
int32_t device_tensors_join_variable(TensorTable *table, const Buffer *variable);
void device_tensors_end(DeviceTensors *tensors);

#endif
