/* Sends a report where the options and the environment ask for it. */
#ifndef API_DELIVER_H
#define API_DELIVER_H

#include "api/options.h"

/* To standard error. */
void deliver_text(const Report *report, const Options *options);

/* To each document that the options name, which then holds every launch that this process has sent
 * to it, and to a `cubevec run` above this process. The timeline may be NULL. */
bool deliver_files(const Report *report, const Timeline *timeline, cv_status status,
                   const Options *options, Fault *fault);

#endif
