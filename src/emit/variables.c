/* Registers as C++. One that the user named, or that is assigned again, becomes a variable. Any
 * other is written out where it is read, unless what it is made from may have changed by then. */
#include "emit/writer.h"

/* In characters. Over these an expression gets a variable, if it is read several times or once. */
enum { LONGEST_REPEATED = 48, LONGEST_MOVED = 100 };

typedef struct {
    Writer *w;
    const Statement **statements; /* by place */
    int32_t *ends;                /* the place after each one's body */
    int32_t count;
} Study;

static int32_t count_statements(const Statement *list) {
    int32_t count = 0;
    for (; list; list = list->next) count += 1 + count_statements(list->body);
    return count;
}

static void number_statements(Study *study, const Statement *list) {
    for (; list; list = list->next) {
        int32_t place = ++study->count;
        study->statements[place] = list;
        number_statements(study, list->body);
        study->ends[place] = study->count + 1;
    }
}

static bool updates_count(const Statement *statement) {
    return statement->kind == DO_REGISTER && statement->step->kind == REG_MASK_UPDATE;
}

static Reg written_by(const Statement *statement) {
    StatementKind kind = statement->kind;
    bool writes = kind == DO_SCALAR || kind == DO_IDENTITY || kind == DO_LOAD || kind == DO_LOOP;
    return writes || updates_count(statement) ? statement->r[0] : 0;
}

static void need_until(Variable *variable, int32_t place) {
    if (variable->needed_until < place) variable->needed_until = place;
}

/* `open` has the places of the blocks around it. A read in a loop recurs until that loop ends. */
static void note_read(Study *study, Reg reg, int32_t place, const int32_t *open, int depth) {
    Variable *variable = &study->w->variables[reg];
    variable->reads++;
    variable->hoisted |= !variable->writes || place >= variable->block_end;
    need_until(variable, place);
    for (int i = 0; i < depth; i++)
        if (open[i] > variable->first_write && study->statements[open[i]]->kind == DO_LOOP)
            need_until(variable, study->ends[open[i]]);
}

static void note_write(Variable *variable, int32_t place, int32_t block_end) {
    if (variable->writes++) {
        variable->hoisted |= place >= variable->block_end;
    } else {
        variable->first_write = place;
        variable->block_end = block_end;
    }
}

static void note_mentions(Study *study) {
    int32_t open[MOST_SCOPES + 1];
    int depth = 0;
    for (int32_t place = 1; place <= study->count; place++) {
        const Statement *statement = study->statements[place];
        while (depth && study->ends[open[depth - 1]] <= place) depth--;
        /* A loop reads its stop and its step on every pass. */
        bool opens = statement->kind == DO_LOOP || statement->kind == DO_IF ||
                     statement->kind == DO_FUNCTION;
        if (opens) open[depth++] = place;
        Reg mentions[MOST_MENTIONS];
        int first_read = written_by(statement) && !updates_count(statement);
        for (int i = statement_mentions(statement, mentions); i-- > first_read;)
            note_read(study, mentions[i], place, open, depth);
        Variable *written = &study->w->variables[written_by(statement)];
        note_write(written, place, depth ? study->ends[open[depth - 1]] : INT32_MAX);
        written->is_count |= updates_count(statement);
    }
}

static bool is_settled(const Variable *variable) {
    return variable->writes == 1 && !variable->hoisted;
}

/* Backwards, since what is moved takes its own operands with it. */
static void find_movable(Study *study) {
    Variable *variables = study->w->variables;
    for (int32_t place = study->count; place > 0; place--) {
        const Statement *statement = study->statements[place];
        Reg reg = written_by(statement);
        if (!reg) continue;
        Variable *written = &variables[reg];
        written->movable = is_settled(written) && !study->w->names->variables[reg] &&
                           (statement->kind == DO_SCALAR || statement->kind == DO_IDENTITY);
        for (int i = 1; i <= 2; i++) {
            int32_t changes = variables[statement->r[i]].next_write;
            written->movable &= !changes || changes >= written->needed_until;
        }
        for (int i = 1; i <= 2 && written->movable; i++)
            need_until(&variables[statement->r[i]], written->needed_until);
        written->next_write = place;
    }
}

void study_variables(Writer *w, const Statement *list) {
    size_t places = (size_t)count_statements(list) + 1;
    Study study = {w, program_alloc(w->program, places * sizeof(Statement *)),
                   program_alloc(w->program, places * sizeof(int32_t)), 0};
    w->variables = program_alloc(w->program, w->program->registers.count * sizeof(Variable));
    number_statements(&study, list);
    note_mentions(&study);
    find_movable(&study);
}

/* ---- Reading ---- */

const Value *kept_value(Writer *w, Value value) {
    return memcpy(program_alloc(w->program, sizeof value), &value, sizeof value);
}

static void remember(Writer *w, Reg reg, Value value) {
    w->variables[reg].value = kept_value(w, value);
}

static cv_dtype declared_type(const Writer *w, Reg reg) {
    return w->variables[reg].is_count ? CV_UINT32 : register_of(w->program, reg)->dtype;
}

static const char *name_variable(Writer *w, Routine *routine, Reg reg, bool lasting) {
    const char *wanted = w->names->variables[reg];
    if (!wanted) wanted = w->variables[reg].is_count ? "left" : "t";
    const char *name = new_name(w, routine, wanted, lasting);
    remember(w, reg, named_value(name, declared_type(w, reg)));
    return name;
}

static bool is_callers(const Writer *w, Reg reg) {
    return w->function && reg < w->function->first_scalar;
}

/* The interpreter's registers start as zeros, which the lowerings rely on. */
static void hoist(Writer *w, Reg reg) {
    Routine *routine = is_callers(w, reg) ? w->caller : w->routine;
    cv_dtype dtype = declared_type(w, reg);
    add_line(w, &routine->head, 1,
             FORMAT(w, "%s %s = %s;", type_name(dtype), name_variable(w, routine, reg, true),
                    value_text(w, constant_value(w, dtype, (Cell){0}), BINDS_LOOSELY, false)));
}

Value value_of(Writer *w, Reg reg) {
    const Register *own = register_of(w->program, reg);
    if (own->fixed) return constant_value(w, own->dtype, own->value);
    if (!w->variables[reg].value) hoist(w, reg);
    return is_callers(w, reg) ? passed_value(w, *w->variables[reg].value)
                              : *w->variables[reg].value;
}

const char *text_of(Writer *w, Reg reg) {
    return value_text(w, value_of(w, reg), BINDS_LOOSELY, false);
}

static const char *typed_text(Writer *w, Value value, cv_dtype dtype) {
    const char *text = value_text(w, value, BINDS_LOOSELY, false);
    bool has_type =
        value.count ? value.count == 1 && value.terms[0].dtype == dtype && !value.terms[0].opposite
                    : dtype == CV_INT32;
    return has_type ? text : FORMAT(w, "%s(%s)", type_name(dtype), text);
}

/* It is rounded here, since by way of a float it would be rounded twice. */
const char *number_text(Writer *w, double number, cv_dtype dtype) {
    uint64_t bits;
    if (!value_from_double(dtype, number, &bits))
        fail(w->program, CODE_FIELD_RANGE, "the scalar %.17g is not a value of %s", number,
             dtype_name(dtype));
    Cell cell = dtype_is_integer(dtype) ? (Cell){value_to_int(dtype, bits)}
                                        : (Cell){.real = value_to_double(dtype, bits)};
    return typed_text(w, constant_value(w, dtype, cell), dtype);
}

const char *scalar_text(Writer *w, Reg reg, cv_dtype dtype) {
    const Register *own = register_of(w->program, reg);
    if (own->fixed && dtype_is_real(own->dtype)) return number_text(w, own->value.real, dtype);
    if (own->fixed && !dtype_is_integer(dtype))
        return number_text(w, (double)own->value.whole, dtype);
    bool is_code = !dtype_is_real(dtype) && !dtype_is_integer(dtype);
    Value value = compute_value(w, SCALAR_COPY, is_code ? CV_FLOAT : dtype, own->dtype,
                                value_of(w, reg), (Value){0}, false);
    return typed_text(w, value, dtype);
}

/* ---- Writing ---- */

const char *assignment_target(Writer *w, Reg reg) {
    const Variable *variable = &w->variables[reg];
    if (variable->value || variable->hoisted) return text_of(w, reg);
    return FORMAT(w, "%s %s", type_name(declared_type(w, reg)),
                  name_variable(w, w->routine, reg, false));
}

/* The variable keeps what is known of its value, if that stays. */
static void write_constant(Writer *w, Reg reg, Value value, const char *text) {
    bool is_condition = value.count == 1 && value.terms[0].opposite && !value.constant &&
                        value.terms[0].factor == 1;
    const char *name = name_variable(w, w->routine, reg, false);
    Value named = named_value(name, is_condition ? CV_INT32 : declared_type(w, reg));
    named.terms[0].positive = is_positive(&value);
    if (is_condition) named.terms[0].opposite = FORMAT(w, "!%s", name);
    remember(w, reg, named);
    write_line(w, "const %s %s = %s;", is_condition ? "bool" : type_name(declared_type(w, reg)),
               name, text);
}

/* As `x += ...`, if it adds to the variable. */
static bool write_increase(Writer *w, Reg reg, Value value, bool wide) {
    cv_dtype dtype = declared_type(w, reg);
    if (!w->variables[reg].value || (dtype != CV_INT32 && dtype != CV_INT64)) return false;
    Value rest = sum_of(w, value, scaled_value(value_of(w, reg), -1));
    if (rest.count >= value.count) return false;
    write_line(w, "%s += %s;", text_of(w, reg), value_text(w, rest, BINDS_LOOSELY, wide));
    return true;
}

void write_assignment(Writer *w, Reg reg, Value value) {
    const Variable *variable = &w->variables[reg];
    bool wide = declared_type(w, reg) == CV_INT64;
    const char *text = value_text(w, value, BINDS_LOOSELY, wide);
    if (variable->movable &&
        strlen(text) <= (variable->reads > 1 ? LONGEST_REPEATED : LONGEST_MOVED)) {
        remember(w, reg, value);
    } else if (is_settled(variable)) {
        write_constant(w, reg, value, text);
    } else {
        if (variable->hoisted) value_of(w, reg);
        if (!write_increase(w, reg, value, wide))
            write_line(w, "%s = %s;", assignment_target(w, reg), text);
    }
}

/* The launcher gives a parameter its first value, and the file has the count of cores. */
static bool write_given(Writer *w, const Statement *statement) {
    const Register *source = register_of(w->program, statement->r[1]);
    if (w->is_parameter[statement->r[0]] &&
        statement->r[1] == register_of(w->program, statement->r[0])->sources[0])
        return true;
    if (!source->cores) return false;
    write_assignment(w, statement->r[0], core_count(source->cores));
    return true;
}

void write_scalar(Writer *w, const Statement *statement) {
    if (write_given(w, statement)) return;
    cv_dtype to = register_of(w->program, statement->r[0])->dtype;
    const Register *source = register_of(w->program, statement->r[1]);
    Value a = value_of(w, statement->r[1]);
    Value b = value_of(w, statement->r[2]);
    ScalarOp op = (ScalarOp)statement->op;
    cv_dtype from = w->variables[statement->r[1]].is_count ? CV_UINT32 : (cv_dtype)statement->index;
    write_assignment(
        w, statement->r[0],
        op == SCALAR_COPY && source->fixed
            ? constant_value(w, to, scalar_compute(op, to, from, source->value, (Cell){0}))
            : compute_value(w, op, to, from, a, b, statement->is_users));
}

/* GetBlockIdx counts the cores of the caller's own kind. */
static const char *identity_text(Writer *w, int which) {
    if (which == IDENTITY_SUB_BLOCK && !w->program->vector_only) return "GetSubBlockIdx()";
    if (which == IDENTITY_VECTOR || w->side == SIDE_CUBE) return "GetBlockIdx()";
    return FORMAT(w, "GetBlockIdx() %c %d", which == IDENTITY_CUBE ? '/' : '%', VECTORS_A_CUBE);
}

void write_identity(Writer *w, const Statement *statement) {
    Value value = named_value(FORMAT(w, "int32_t(%s)", identity_text(w, statement->op)), CV_INT32);
    if (w->side == SIDE_CUBE && statement->op != IDENTITY_CUBE)
        value = scaled_value(value, statement->op == IDENTITY_VECTOR ? VECTORS_A_CUBE : 0);
    write_assignment(w, statement->r[0], w->function ? passed_value(w, value) : value);
}
