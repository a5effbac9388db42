/* Child processes. A signal meant for the command ends the child first, so that the command can
 * still remove its temporary files and report what was found. */
#include "cc/host.h"

#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t child;
static volatile sig_atomic_t ending;

static void forward(int number, siginfo_t *info, void *context) {
    (void)context;
    ending = number;
    if (child > 0 && info->si_pid) kill(child, number); /* the terminal signals the child itself */
}

bool leaves_processes(void) {
    enum { LOOKS = 100, PAUSE_MICROSECONDS = 5000 };
    for (int looks = 0; looks < LOOKS;) {
        pid_t ended = waitpid(-1, NULL, WNOHANG);
        if (ended < 0) return false;
        if (!ended) usleep(PAUSE_MICROSECONDS), looks++;
    }
    return true;
}

int ending_signal(void) { return ending; }

static int spawn(pid_t *started, char *const *words, bool is_quiet) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    if (is_quiet)
        error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error) error = posix_spawnp(started, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int run_program(char *const *words, bool is_quiet) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){.sa_sigaction = forward, .sa_flags = SA_SIGINFO}, NULL);
    }
    signal(SIGCHLD, SIG_DFL);
    pid_t started;
    int error = spawn(&started, words, is_quiet);
    if (error) {
        complain("cannot run %s: %s", words[0], strerror(error));
        return -1;
    }
    child = started;
    if (ending) kill(started, ending);
    int status = 0;
    for (pid_t ended; (ended = wait(&status)) != started;) /* the others are adopted orphans */
        if (ended < 0 && errno != EINTR) break;
    child = 0;
    if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
    if (WTERMSIG(status) == SIGINT) ending = SIGINT;
    if (WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGPIPE)
        complain("the program was ended by a signal: %s", strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
}
