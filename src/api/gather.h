/* How the launches of every process below a `cubevec run` reach it: through a folder of its own.
 *
 *   settings      a word for each document, its whole path or "", and then the run's options
 *   begun         a byte for each launch that has begun
 *   launches      a line for each that has ended: the exit status that it asks for, a + if
 *                 it has run or else a -, and its JSON
 *   trace, html   drafts of those documents, which the run copies to their paths when it ends
 *   complete      is removed, which takes no room, by a launch that could not add its line
 *   stuck         is locked by a process that cannot stop a kernel, and which the run must end
 *
 * A variable names the folder. A process that was given a new environment finds it among its
 * ancestors instead: the run keeps `launches` open, and adopts orphans.
 */
#ifndef API_GATHER_H
#define API_GATHER_H

#include "api/documents.h"

enum { EXIT_FINDINGS = 1, EXIT_USAGE = 2 };

#define GATHER_VARIABLE "CUBEVEC_GATHER"
#define GATHER_SETTINGS "/settings"
#define GATHER_BEGUN "/begun"
#define GATHER_LAUNCHES "/launches"
#define GATHER_COMPLETE "/complete"
#define GATHER_STUCK "/stuck"

/* The functions are about the nearest run above this process, and do nothing if there is none. */

const char *gather_options(void);
/* The document that the run will write at this path, or DOCUMENT_COUNT. Several may share a device.
 */
Document gather_document_at(const char *path, Document likeliest);
const char *gather_draft(Document document);

void gather_beginning(void);
bool gather_launch(const Report *report, cv_status status, bool is_delivered, Fault *fault);
/* For a launch that has an error and cannot end: adds it, and waits for the run to end the process.
 */
void gather_last_launch(const Report *report);
/* For a run inside a run: whole lines of `launches`, and that some were lost. */
bool gather_lines(const Text *lines, Fault *fault);
void gather_loss(void);

#endif
