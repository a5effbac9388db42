/* Statements, and the fields of the instructions that they issue. */
#include "ir/ir.h"

Statement *new_statement(Program *program, StatementKind kind, cv_site site) {
    Statement *statement = program_alloc(program, sizeof *statement);
    statement->kind = kind;
    statement->site = site;
    return statement;
}

static Reg *add_place(Reg *end, const Place *place) {
    Reg own[PLACE_REGISTERS] = {place->tile, place->offset_bytes, place->block_stride,
                                place->repeat_stride};
    return mempcpy(end, own, sizeof own);
}

int statement_mentions(const Statement *statement, Reg mentions[MOST_MENTIONS]) {
    Reg *end = mempcpy(mentions, statement->r, sizeof statement->r);
    const Place *place = statement->step ? &statement->step->place : statement->place;
    if (place) end = add_place(end, place);
    const Issue *issue = statement->issue;
    for (int i = 0; issue && i < issue->value_count; i++) *end++ = issue->values[i].reg;
    for (int i = 0; issue && i < issue->place_count; i++)
        end = add_place(end, &issue->places[i].place);
    return (int)(end - mentions);
}

Issue *new_issue(Program *program, IssueKind kind, cv_pipe pipe) {
#define ISSUE_FAMILY(kind, family) &family_##family,
    static const Family *const families[] = {ISSUE_KINDS(ISSUE_FAMILY)};
    Issue *issue = program_alloc(program, sizeof *issue);
    issue->kind = kind;
    issue->family = families[kind];
    issue->pipe = pipe;
    return issue;
}

static const Field *find_field(Program *program, const Issue *issue, const char *name) {
    for (const Field *field = issue->family->fields; field->name; field++)
        if (strcmp(field->name, name) == 0) return field;
    fail(program, CODE_UNSUPPORTED, "%s has no field %s", issue->family->name, name);
}

void set_field(Program *program, Issue *issue, const char *name, Reg reg) {
    issue->values[issue->value_count].field = find_field(program, issue, name);
    issue->values[issue->value_count++].reg = reg;
}

void set_place(Program *program, Issue *issue, const char *name, Place place) {
    issue->places[issue->place_count].field = find_field(program, issue, name);
    issue->places[issue->place_count++].place = place;
}

Reg field_of(const Issue *issue, const char *name) {
    for (int i = 0; i < issue->value_count; i++)
        if (strcmp(issue->values[i].field->name, name) == 0) return issue->values[i].reg;
    return 0;
}

const Place *operand_of(const Issue *issue, const char *name) {
    for (int i = 0; i < issue->place_count; i++)
        if (strcmp(issue->places[i].field->name, name) == 0) return &issue->places[i].place;
    return NULL;
}
