/* Projects the traced program onto one side. A side keeps its own work, the blocks around that, and
 * the scalars that these need, so it never loads or divides on the other side's behalf. */
#include "easyasc/lowering.h"

typedef struct {
    Program *program;
    Sides side;
    bool *needed; /* by register: whether a kept statement mentions it */
    bool changed;
    bool has_work;      /* of its own, without which it needs no flags or barriers either */
    bool own_work_only; /* flags and barriers of both sides are left out so far */
} Split;

static void keep(Split *split, Statement *statement) {
    split->changed = statement->kept = true;
    Reg mentions[MOST_MENTIONS];
    for (int i = statement_mentions(statement, mentions); i--;) split->needed[mentions[i]] = true;
}

/* Gives whether the list keeps anything. An exit matters only if its loop does. */
static bool mark(Split *split, Statement *list, bool loop_is_kept) {
    bool any = false;
    while (list && list->next) list = list->next;
    /* Backwards, so that a long chain of scalars is settled in one pass. */
    for (Statement *statement = list; statement; statement = statement->previous) {
        bool is_check = statement->kind == DO_WITHIN || statement->kind == DO_REQUIRE ||
                        statement->kind == DO_FITS;
        if (!(statement->sides & split->side) || (is_check && split->program->for_source)) continue;
        bool wanted = true;
        switch (statement->kind) {
        case DO_SCALAR:
        case DO_IDENTITY:
        case DO_LOAD: wanted = split->needed[statement->r[0]]; break;
        case DO_LOOP:
            wanted =
                mark(split, statement->body, statement->kept) || split->needed[statement->r[0]];
            break;
        case DO_IF:
        case DO_FUNCTION:
        case DO_REGION: wanted = mark(split, statement->body, loop_is_kept); break;
        case DO_BREAK:
        case DO_CONTINUE: wanted = loop_is_kept; break;
        case DO_WITHIN: wanted = !statement->r[3] || split->needed[statement->r[3]]; break;
        default:
            if (statement->sides == ON_BOTH) {
                /* In a kernel with no work at all, the vector cores print. */
                bool prints_alone = statement->kind == DO_PRINT && split->side == ON_VECTOR &&
                                    !split->program->sides[SIDE_CUBE];
                wanted = !split->own_work_only && (split->has_work || prints_alone);
                break;
            }
            split->changed |= !split->has_work;
            split->has_work = true;
        }
        if (wanted && !statement->kept) keep(split, statement);
        any |= statement->kept;
    }
    return any;
}

/* Also clears the marks for the other side. */
static Statement *copy_kept(Split *split, Statement *list) {
    Program *program = split->program;
    Statement *first = NULL;
    Statement **tail = &first;
    for (Statement *statement = list; statement; statement = statement->next) {
        if (!statement->kept) continue;
        statement->kept = false;
        if (statement->kind == DO_LOAD && split->side == ON_CUBE && !statement->place->tensor) {
            program->site = statement->site;
            fail(program, CODE_NO_SUCH_PATH,
                 "work of the cube side depends on this value, but only the vector side can read "
                 "UB; "
                 "read it from GM, or put what uses it under vec_scope");
        }
        Statement *copy = *tail = new_statement(program, statement->kind, statement->site);
        *copy = *statement;
        copy->next = NULL;
        copy->body = copy_kept(split, statement->body);
        tail = &copy->next;
    }
    return first;
}

static void mark_all(Split *split) {
    for (split->changed = true; split->changed;) {
        split->changed = false;
        mark(split, tracer_of(split->program)->traced, false);
    }
}

/* A marked GetSubBlockIdx, or NULL. */
static const Statement *asks_sub_block(const Statement *list) {
    const Statement *found = NULL;
    for (; list && !found; list = list->next)
        if (list->kept)
            found = list->kind == DO_IDENTITY && list->op == IDENTITY_SUB_BLOCK
                        ? list
                        : asks_sub_block(list->body);
    return found;
}

Statement *split_side(Program *program, Side side) {
    Split split = {.program = program,
                   .side = only_on(side),
                   .needed = program_alloc(program, program->registers.count),
                   .own_work_only = true};
    mark_all(&split);
    const Statement *steering =
        side == SIDE_CUBE ? asks_sub_block(tracer_of(program)->traced) : NULL;
    split.own_work_only = false;
    mark_all(&split);
    Statement *first = copy_kept(&split, tracer_of(program)->traced);
    if (!steering) return first;
    Statement *warning = new_statement(program, DO_REQUIRE, steering->site);
    warning->op = true;
    warning->text = "work of the cube depends on GetSubBlockIdx(), but a block has one cube core, "
                    "and it is 0 there; "
                    "write out the cube's work for each vector core";
    warning->next = first;
    return warning;
}
