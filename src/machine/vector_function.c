/* Joins the register unit to a core for as long as one call instruction runs. */
#include "machine/vector_function.h"

#include "machine/internal.h"

_Thread_local RegisterUnit *running_unit;

static void declare(RegisterUnit *unit, cv_site site, const Access *access,
                    const Stencil *stencil) {
    Core *core = unit->machine_core;
    if (!(stencil ? core_declare_stencil(core, site, access, stencil)
                  : core_declare(core, site, access)))
        core_abandon(core);
}

static void observe(RegisterUnit *unit, const RegisterLog *log) {
    Core *core = unit->machine_core;
    NOTIFY(core->group->machine, register_log, core, log);
}

static void call_ends(Executor *executor) {
    executor->call_ends = NULL;
    running_unit = NULL;
    RegisterUnit *unit = executor->registers;
    executor->tally =
        (Tally){(uint32_t)unit->weight, (int64_t)(unit->weight >> 32), unit->accesses};
    registers_flush(unit, true);
}

static RegisterUnit *begin_function(Core *core, cv_site site) {
    const Platform *platform = core->state.platform;
    if (!platform->architecture->has_registers) {
        fault_set(&core->fault, CODE_NO_SUCH_PATH, "%s has no vector registers",
                  platform->chip->name);
        fault_hint(&core->fault, "run it with --chip a5, or use the vector instructions on UB");
        core_stop(core, site);
    }
    if (!core->running) {
        fault_set(&core->fault, CODE_INVALID_ARGUMENT,
                  "registers exist only inside a vector function");
        fault_hint(&core->fault, "put this in a function, and issue that with cv_call");
        core_stop(core, site);
    }
    if (!core->executor.registers) core->executor.registers = registers_new();
    RegisterUnit *unit = core->executor.registers;
    if (!unit) core_out_of_memory(core);
    unit->compute = platform->compute;
    unit->routines = &platform->compute->registers;
    unit->state = &core->state;
    unit->fault = &core->fault;
    unit->failed = false;
    unit->accesses = 0;
    unit->weight = 0;
    registers_forget(unit);
    unit->flushed = false;
    unit->ub = core->state.memories[CV_UB];
    unit->tags = unit->ub->tags;
    unit->ub_bytes = unit->ub->bytes;
    unit->block_states = unit->tags ? unit->tags->states : unit->ub_bytes;
    unit->scratch = core->executor.scratch;
    unit->stage = core_stage(core, core->running, site);
    unit->on_tags = false;
    unit->declare = declare;
    unit->is_observed = core->group->machine->config.observer_count;
    unit->observe = observe;
    unit->machine_core = core;
    core->executor.call_ends = call_ends;
    return unit;
}

RegisterUnit *core_registers(Core *core, cv_site site) {
    RegisterUnit *unit =
        core->executor.call_ends ? core->executor.registers : begin_function(core, site);
    unit->site = site;
    return running_unit = unit;
}

void registers_refuse(RegisterUnit *unit) {
    Core *core = unit->machine_core;
    unit->failed = false;
    report_fault(core, unit->site, CV_PIPE_V, core->running->step, "");
    core_skip_or_stop(core);
}

uint8_t core_fill(const Core *core) { return core->group->machine->config.platform.fill; }
