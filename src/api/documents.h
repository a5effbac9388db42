/* The files that hold reports: the JSON, the trace and the page. Each takes many launches. */
#ifndef API_DOCUMENTS_H
#define API_DOCUMENTS_H

#include "report/fault.h"
#include "report/report.h"

typedef struct Timeline Timeline;

typedef enum Document { DOCUMENT_JSON, DOCUMENT_TRACE, DOCUMENT_HTML, DOCUMENT_COUNT } Document;

/* The option that names it, without dashes. */
const char *document_option(Document document);
/* One with no launch in it. */
void document_add_empty(Text *text, Document document);
/* The kind that the file holds, or DOCUMENT_COUNT. */
Document document_in(const char *path);

/* Adds the launch to what the file has, or else replaces that. The timeline may be NULL. */
bool document_add_launch(Document document, const char *path, bool replaces, const Report *report,
                         const Timeline *timeline, Fault *fault);

#endif
