/* Abandons, by a signal to its thread, a core that must halt but takes no step.
 *
 * The C library may hold a lock of its own, which would then be held for ever. A core that is found
 * there is left to run until a later signal finds it outside. If none does, it is stuck, which the
 * watchdog reports.
 */
#include "machine/internal.h"

#include "base/system.h"

#include <link.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

/* Debuggers let it pass, and it does nothing by default. */
#define STOP_SIGNAL SIGURG
/* A thread that was only kept off the CPU comes to its next step within so many signals. */
enum { FIRST_SIGNAL = 8 };
/* After two seconds or more of them, a core that has always been in the library is stuck. */
enum { SIGNALS_A_TICK = 100, STUCK_SIGNAL = 2 * TICKS_A_SECOND * SIGNALS_A_TICK };

/* ---- The C library and its kin ----
 * It may hold a lock while it reads the clock. */

static struct { uintptr_t start, bytes; } libraries[16];
static size_t library_count;

static int note_library(struct dl_phdr_info *info, size_t size, void *context) {
    static const char *const names[] = {"/libc.",      "/libc-", "/ld-",
                                        "/libpthread", "san.so", "vdso"};
    (void)size, (void)context;
    bool is_one = false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        is_one |= strstr(info->dlpi_name, names[i]) != NULL;
    for (int i = 0; is_one && i < info->dlpi_phnum && library_count < COUNT_OF(libraries); i++) {
        if (info->dlpi_phdr[i].p_type != PT_LOAD || !(info->dlpi_phdr[i].p_flags & PF_X)) continue;
        libraries[library_count].start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        libraries[library_count++].bytes = info->dlpi_phdr[i].p_memsz;
    }
    return 0;
}

static bool is_in_library(uintptr_t at) {
    for (size_t i = 0; i < library_count; i++)
        if (at - libraries[i].start < libraries[i].bytes) return true;
    return false;
}

/* ---- The signal ---- */

static struct sigaction earlier;

static uintptr_t interrupted_at(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

/* A copy, since the core may yet be stopped and freed before the watchdog looks. */
static void note_stuck(const Core *core) {
    StuckCore *stuck = &core->group->machine->stuck;
    if (atomic_exchange(&stuck->is_claimed, true)) return;
    stuck->block = core->group->block;
    stuck->index = core->index;
    stuck->site = core->state.site;
    stuck->is_known = true;
}

static void halt(Core *core, const ucontext_t *context) {
    if (!is_in_library(interrupted_at(context))) {
        pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL); /* as a return would have */
        core_abandon(core);
    }
    if (core->interrupts == STUCK_SIGNAL) note_stuck(core);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    Core *core = current_core();
    if (core && core_must_halt(core) && !holds_a_mutex() && ++core->interrupts >= FIRST_SIGNAL)
        halt(core, context);
    if (info->si_code == SI_TKILL && info->si_pid == getpid() && core) return;
    if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(number, info, context);
    if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) earlier.sa_handler(number);
}

/* The handler stays, since another launch may need it. The signal is blocked while it runs: a
 * second one would find the thread in the handler, and miss that the first found it in a library.
 */
static void install(void) {
    dl_iterate_phdr(note_library, NULL);
    sigaction(STOP_SIGNAL,
              &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
              &earlier);
}

/* Several times, since a loop may spend most of its time where it cannot be stopped. */
void interrupt_threads(const pthread_t *threads, int count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    for (int round = 0; round < SIGNALS_A_TICK; round++) {
        for (int i = 0; i < count; i++) pthread_kill(threads[i], STOP_SIGNAL);
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
}
