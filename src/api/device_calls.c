/* The host's calls on the device, and the findings that they make. */
#include "api/device.h"

#include "base/names.h"

void device_options(Options *options) {
    Fault fault = {0};
    options_init(options, "", &fault);
    fault_free(&fault);
}

static bool hides(const FindingKey *key) {
    Options options;
    device_options(&options);
    bool is_hidden = filter_hides(&options.filter, key);
    options_free(&options);
    return is_hidden;
}

void device_call_begin(DeviceCall *call, TaskKind kind, cv_host_call_ given) {
    Cause cause = {kind, name_kept(given.name), {name_kept(given.site.file), given.site.line}, {0}};
    *call = (DeviceCall){.host = {cause, &call->findings, hides}};
    device_lock();
}

cv_refusal_ device_call_end(DeviceCall *call, cv_refusal_ refusal) {
    device_unlock();
    Findings *findings = &call->findings;
    FindingKey key = {CODE_LIMIT, SEVERITY_ERROR, 0, {call->host.cause.site}};
    Finding *loss =
        findings->out_of_memory ? findings_add(findings, &key, (Origin){-1, -1, 0}, true) : NULL;
    if (loss) text_add(&loss->message, "the host ran out of memory, so work or checks were lost");
    device_deliver(call->host.cause.name, findings);
    return refusal;
}

void cv_blame_call_(cv_host_call_ call, cv_blame_ blame, cv_reason_ reason) {
    Findings findings = {0};
    bool is_unsupported = blame == CV_UNSUPPORTED_CALL_;
    FindingKey key = {is_unsupported ? CODE_UNSUPPORTED : CODE_FAILED_CALL,
                      blame == CV_DOUBTFUL_CALL_ ? SEVERITY_WARNING : SEVERITY_ERROR,
                      0,
                      {call.site}};
    Finding *finding = findings_add(&findings, &key, (Origin){-1, -1, 0}, is_unsupported);
    if (finding) {
        text_add(&finding->message, "%s", reason.message);
        text_add(&finding->hint, "%s", reason.hint);
        if (call.site.file) finding_add_site(finding, call.site, "", CV_PIPE_S, "%s", "");
    }
    device_deliver(call.name, &findings);
}
