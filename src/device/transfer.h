/* Copies and fills, on a stream or by the host. */
#ifndef DEVICE_TRANSFER_H
#define DEVICE_TRANSFER_H

#include "device/streams.h"

/* See cv_transfer_. */
cv_refusal_ transfer_give(const HostCall *call, cv_stream_ *stream, const cv_transfer_fields_ *t);

#endif
