#include "isa/recall.h"

#include "isa/family.h"

#include <stdlib.h>

enum {
    PLACES = 64,
    MOVING_OPERANDS = 3,
    KEPT_ACCESSES = 4,
    MODE_BYTES = offsetof(Modes, counting_site), /* all that decoding reads or writes */
    /* After so many misses in a row a place is seldom filled, since that costs too. */
    HOPEFUL_MISSES = 4,
    REFILL_PERIOD = 32
};

typedef struct Kept {
    int ref_count, access_count;
    size_t ref_offsets[MOVING_OPERANDS]; /* among the fields */
    uintptr_t hosts[MOVING_OPERANDS];
    char before[MODE_BYTES], after[MODE_BYTES];
    Access accesses[KEPT_ACCESSES]; /* with starts from their operands */
    Work work;
} Kept;

struct Recall {
    uint64_t filled; /* a bit for each place */
    size_t place;    /* of the latest draft */
    char modes[MODE_BYTES];
    uint8_t misses[PLACES];
    Kept places[PLACES];
};

Recall *recall_new(void) {
    Recall *recall = malloc(sizeof *recall);
    if (recall) recall_forget(recall);
    return recall;
}

void recall_forget(Recall *recall) { memset(recall, 0, offsetof(Recall, places)); }

static size_t place_of(const Work *draft) {
    const cv_ref *refs = (const cv_ref *)&draft->fields;
    uint64_t key = (uint64_t)draft->site.line << 32 ^ (uint64_t)refs[0].buffer << 16 ^
                   (uint64_t)refs[1].buffer ^ draft->family->fields_bytes << 48;
    return key * 0x9E3779B97F4A7C15 >> 58;
}

static int64_t start_of(const Access *access) {
    return access->operand->address + access->bytes.start;
}

/* Whether a source that has moved against dst now meets it, which check_overlap must judge. */
static bool may_overlap(const Work *work, const AccessList *list, const int64_t *moves) {
    const Access *end = list->items + list->count;
    for (const Access *read = list->items; read < end && read->kind == ACCESS_READ; read++) {
        int64_t move = moves[read->operand - work->operands];
        if (read->operand == work->operands || (move == moves[DST] && move % BLOCK_BYTES == 0))
            continue;
        for (const Access *write = end - 1; write > read && write->kind != ACCESS_READ; write--)
            if (start_of(read) < start_of(write) + write->bytes.extent_bytes &&
                start_of(write) < start_of(read) + read->bytes.extent_bytes)
                return true;
    }
    return false;
}

/* Moves the kept operands to where the draft has its own. False if one is too far. */
static bool move_operands(Kept *kept, const Work *draft, int64_t *moves) {
    for (int i = 0; i < kept->ref_count; i++) {
        Operand *operand = &kept->work.operands[i];
        if (!operand->buffer) continue;
        cv_ref *own = (cv_ref *)((char *)&kept->work.fields + kept->ref_offsets[i]);
        const cv_ref *given = (const cv_ref *)((const char *)&draft->fields + kept->ref_offsets[i]);
        if (too_far(given->offset_bytes)) return false;
        moves[i] = given->offset_bytes - operand->offset_bytes;
        operand->offset_bytes = own->offset_bytes = given->offset_bytes;
        operand->room_bytes -= moves[i];
        operand->stream.at = host_address(kept->hosts[i], given->offset_bytes);
        own->tile = given->tile;
        if (own->traits & REF_HAS_TILE) operand->tile = given->tile;
    }
    return true;
}

static bool fits(Kept *kept, const Work *draft, const Modes *modes, AccessList *accesses) {
    int64_t moves[MOVING_OPERANDS] = {0};
    Work *work = &kept->work;
    if (work->family != draft->family || memcmp(kept->before, modes, MODE_BYTES) != 0 ||
        !move_operands(kept, draft, moves) ||
        memcmp(&work->fields, &draft->fields, draft->family->fields_bytes) != 0)
        return false;
    accesses->count = kept->access_count;
    for (int i = 0; i < kept->access_count; i++) {
        const Access *from = &kept->accesses[i];
        Access *to = &accesses->items[i];
        to->operand = from->operand, to->kind = from->kind, to->padding_bytes = from->padding_bytes;
        to->lines = from->lines;
        footprint_init(&to->bytes, 0, from->bytes.run_bytes);
        if (from->bytes.rank) to->bytes = from->bytes;
        to->bytes.start = from->bytes.start + from->operand->offset_bytes;
    }
    return work->family != &family_vector || !(moves[0] | moves[1] | moves[2]) ||
           !may_overlap(work, accesses, moves);
}

Work *recall_find(Recall *recall, const Work *draft, CoreState *state, AccessList *accesses) {
    size_t place = place_of(draft);
    Kept *kept = &recall->places[place];
    if (recall->filled >> place & 1 && fits(kept, draft, &state->modes, accesses)) {
        recall->misses[place] = 0;
        memcpy(&state->modes, kept->after, MODE_BYTES);
        kept->work.site = draft->site;
        kept->work.step = draft->step;
        return &kept->work;
    }
    recall->filled &= ~(1ULL << place); /* its operands may have moved to where they overlap */
    recall->place = place;
    memcpy(recall->modes, &state->modes, MODE_BYTES);
    return NULL;
}

void recall_keep(Recall *recall, const Work *work, const AccessList *accesses, const Modes *after) {
    uint8_t misses = ++recall->misses[recall->place];
    if ((misses > HOPEFUL_MISSES && misses % REFILL_PERIOD) || work->doubtful ||
        accesses->count > KEPT_ACCESSES)
        return;
    Kept *kept = &recall->places[recall->place];
    memcpy(&kept->work, work, offsetof(Work, fields) + work->family->fields_bytes);
    memcpy(kept->before, recall->modes, MODE_BYTES);
    memcpy(kept->after, after, MODE_BYTES);
    kept->ref_count = 0;
    for (const Field *field = work->family->fields; field->name; field++) {
        if (field->kind != FIELD_OPERAND && field->kind != FIELD_OPTIONAL_OPERAND) continue;
        const Operand *operand = &work->operands[kept->ref_count];
        kept->hosts[kept->ref_count] =
            (uintptr_t)operand->stream.at - (uintptr_t)operand->offset_bytes;
        kept->ref_offsets[kept->ref_count++] = field->offset;
    }
    kept->access_count = accesses->count;
    for (int i = 0; i < accesses->count; i++) {
        const Operand *operand = accesses->items[i].operand;
        kept->accesses[i] = accesses->items[i];
        kept->accesses[i].operand = &kept->work.operands[operand - work->operands];
        kept->accesses[i].bytes.start -= operand->offset_bytes;
    }
    recall->filled |= 1ULL << recall->place;
}
