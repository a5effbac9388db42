/* Appends statements to the block that is being traced. */
#include "easyasc/lowering.h"

enum { MOST_STATEMENTS = 2000000 };

static bool fits_function(StatementKind kind) {
    return kind == DO_SCALAR || kind == DO_IDENTITY || kind == DO_REQUIRE || kind == DO_LOOP ||
           kind == DO_IF || kind == DO_BREAK || kind == DO_CONTINUE || kind == DO_REGISTER ||
           kind == DO_PRINT;
}

Statement *append(Program *program, StatementKind kind, Sides sides) {
    Scope *scope = current_scope(program);
    if (scope->function && !fits_function(kind))
        fail(program, CODE_INVALID_ARGUMENT,
             "a @vf function has only registers, scalar arithmetic, loops and branches; do this "
             "before or after it");
    if (!(sides & scope->sides))
        fail(program, CODE_NO_SUCH_PATH, "this is work for the %s side, %s",
             sides == ON_CUBE ? "cube" : "vector",
             program->vector_only ? "and the kernel's mode is \"vec\""
                                  : "inside a scope of the other side");
    if (++tracer_of(program)->statement_count > MOST_STATEMENTS)
        fail(program, CODE_LIMIT, "the kernel has over %d statements; use range in place of unroll",
             MOST_STATEMENTS);
    Statement *statement = new_statement(program, kind, program->site);
    statement->sides = sides & scope->sides;
    statement->previous = scope->last;
    *scope->tail = scope->last = statement;
    scope->tail = &statement->next;
    /* The test of an Elif may calculate, but nothing else may come between two arms. */
    if (kind != DO_SCALAR && kind != DO_IDENTITY) scope->chain = 0;
    return statement;
}

void set_number(Program *program, Issue *issue, const char *name, int64_t value) {
    if (value) set_field(program, issue, name, number(program, value));
}

void append_issue(Program *program, Issue *issue, Side side) {
    issue->atomic = current_scope(program)->atomic;
    append(program, DO_ISSUE, only_on(side))->issue = issue;
}

const Place *kept_place(Program *program, Place place) {
    return memcpy(program_alloc(program, sizeof place), &place, sizeof place);
}
