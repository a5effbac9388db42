/* A target overlaps no other target, and only sources that are older. */
#include "device/loans.h"

typedef struct Loan {
    TAILQ_ENTRY(Loan) link;
    Loans *list;
    Record *record; /* its bytes, their digest and its task's number */
    Cause cause;
    int age; /* in the courier's rounds */
    bool is_stored;
    uint8_t result[];
} Loan;

static HistoryNodes nodes;
static History sources, targets;

static History *history_of(const Record *record) {
    return record->kind == ACCESS_READ ? &sources : &targets;
}

static void report_change(const HostCall *call, const Loan *loan) {
    const Cause *copy = &loan->cause;
    const char *verb = loan->record->kind == ACCESS_READ ? "reading" : "writing";
    FindingKey key = {CODE_RACE, SEVERITY_ERROR, 1, {copy->site, call->cause.site}};
    Finding *finding = findings_add(call->findings, &key, (Origin){-1, -1, 0}, false);
    if (!finding) return;
    text_add(&finding->message, "the host changes pinned host memory, which %s may still be %s",
             copy->name, verb);
    finding_add_site(finding, copy->site, "", CV_PIPE_S, "%s is queued", copy->name);
    finding_add_site(finding, call->cause.site, "", CV_PIPE_S, "by here, the bytes have changed");
    if (copy->replay.file)
        finding_add_site(finding, copy->replay, "", CV_PIPE_S, "the graph with line %d runs here",
                         copy->site.line);
    text_add(&finding->note, "with pinned memory the call returns before the copy is made");
    text_add(&finding->hint, "call aclrtSynchronizeStream before changing the buffer, or give each "
                             "copy a buffer of its own");
}

static void check_unchanged(const HostCall *call, const Loan *loan) {
    if (digest_of(&loan->record->bytes) != loan->record->digest) report_change(call, loan);
}

static void drop(Loan *loan) {
    TAILQ_REMOVE(loan->list, loan, link);
    history_remove(history_of(loan->record), &nodes, loan->record);
    free(loan);
}

typedef struct Search {
    const Footprint *bytes;
    Loan *found;
} Search;

static bool note_overlap(Record *record, void *context) {
    Search *search = context;
    if (footprints_overlap(&record->bytes, search->bytes)) search->found = record->owner;
    return !search->found;
}

static Loan *overlapping(const History *history, const Footprint *bytes) {
    Search search = {bytes, NULL};
    history_visit(history, bytes, 0, note_overlap, &search);
    return search.found;
}

static void end_sources(const HostCall *call, const Footprint *bytes) {
    for (Loan *loan; (loan = overlapping(&sources, bytes)); drop(loan)) check_unchanged(call, loan);
}

static void store_result(const Loan *loan) {
    const Footprint *bytes = &loan->record->bytes;
    const uint8_t *from = loan->result;
    for (RunCursor run = runs_of(bytes); runs_next(&run); from += bytes->run_bytes)
        memcpy(memory_at(run.start), from, (size_t)bytes->run_bytes);
}

static void end_loan(const HostCall *call, Loan *loan) {
    check_unchanged(call, loan);
    if (loan->record->kind == ACCESS_WRITE) {
        end_sources(call, &loan->record->bytes);
        store_result(loan);
    }
    drop(loan);
}

static bool toggle_digest(Record *record, void *unused) {
    (void)unused;
    record->digest ^= digest_of(&record->bytes);
    return true;
}

/* The loans go on, and a digest matches afterwards only if it did before. */
static bool store_early(Record *target, void *unused) {
    Loan *loan = target->owner;
    if (loan->is_stored) return true;
    loan->is_stored = true;
    toggle_digest(target, unused);
    history_visit(&sources, &target->bytes, 0, toggle_digest, unused);
    store_result(loan);
    toggle_digest(target, unused);
    history_visit(&sources, &target->bytes, 0, toggle_digest, unused);
    return true;
}

void loans_store_results(const Footprint *bytes) {
    history_visit(&targets, bytes, 0, store_early, NULL);
}

bool loans_age(Loans *loans) {
    enum { RIPE_AGE = 3 }; /* two whole rounds */
    bool holds_any = false;
    for (Loan *loan = TAILQ_FIRST(loans); loan; loan = TAILQ_NEXT(loan, link)) {
        if (loan->record->kind != ACCESS_WRITE || loan->is_stored) continue;
        if (++loan->age == RIPE_AGE) store_early(loan->record, NULL);
        holds_any |= !loan->is_stored;
    }
    return holds_any;
}

void loans_recall(const HostCall *call, const Footprint *bytes, bool is_write) {
    for (Loan *loan; (loan = overlapping(&targets, bytes));) end_loan(call, loan);
    if (is_write) end_sources(call, bytes);
}

void loans_return(const HostCall *call, Loans *loans, uint32_t number) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a loan leaves its list as it ends */
    for (Loan *loan; (loan = TAILQ_FIRST(loans)) && loan->record->number <= number;)
        end_loan(call, loan);
}

static Loan *lend(const HostCall *call, Loans *loans, Record record) {
    size_t held_bytes = record.kind == ACCESS_WRITE ? (size_t)footprint_bytes(&record.bytes) : 0;
    Loan *loan = malloc(sizeof *loan + held_bytes);
    if (!loan) return NULL;
    record.count = 1;
    record.digest = digest_of(&record.bytes);
    record.owner = loan;
    *loan = (Loan){.list = loans, history_add(history_of(&record), &nodes, &record), call->cause};
    if (!loan->record) return free(loan), NULL;
    TAILQ_INSERT_TAIL(loans, loan, link);
    return loan;
}

static bool is_in_list(Record *record, void *loans) {
    return ((const Loan *)record->owner)->list == loans;
}

bool loans_lend_source(const HostCall *call, Loans *loans, uint32_t number,
                       const Footprint *bytes) {
    const Record *same = history_find(&sources, bytes, is_in_list, loans);
    if (same) end_loan(call, same->owner); /* the new one outlasts it */
    return lend(call, loans, (Record){.bytes = *bytes, .number = number, .kind = ACCESS_READ});
}

uint8_t *loans_lend_target(const HostCall *call, Loans *loans, uint32_t number,
                           const Footprint *bytes) {
    loans_recall(call, bytes, false);
    Loan *loan =
        lend(call, loans, (Record){.bytes = *bytes, .number = number, .kind = ACCESS_WRITE});
    return loan ? loan->result : NULL;
}
