/* cubevec run. The options reach the program, and any process that it starts, through the
 * environment. Each launch there prints its own findings and adds itself to the run's folder, from
 * which the exit status and the result files are made. api/gather.h describes that folder. */
#include "cli/cli.h"

#include "api/gather.h"
#include "cc/arguments.h"
#include "cli/environment.h"
#include "cli/results.h"
#include "cli/stuck.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
    Options options;
    Results results;
    char *folder;
    Text path; /* see in_folder */
    FILE *launches;
} Run;

/* It lasts until the next call. */
static char *in_folder(Run *run, const char *name) {
    text_clear(&run->path);
    text_add(&run->path, "%s%s%s", run->folder, *name == '/' ? "" : "/", name);
    return (char *)text_string(&run->path);
}

static int check_source(const char *path) {
    const char *suffix = strrchr(path, '.');
    struct stat status;
    if (stat(path, &status) != 0) return complain("cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode)) return complain("%s is a folder", path);
    if (language_of(path) || (suffix && !strcmp(suffix, ".py"))) return 0;
    return complain("%s is not a .asc, .cpp, .c or .py file; to run a command, put -- before it",
                    path);
}

/* ---- Before the program ---- */

static bool fill_folder(Run *run, const Text *options) {
    Text settings = {0};
    bool good = true;
    for (Document document = 0; document < DOCUMENT_COUNT; document++) {
        const ResultFile *file = &run->results.files[document];
        text_add_word(&settings, text_string(&file->path));
        if (good && file->is_outer)
            good = !symlink(gather_draft(document), in_folder(run, document_option(document)));
    }
    text_add(&settings, " %s", text_string(options));
    good = good && write_file(in_folder(run, GATHER_SETTINGS), &settings, 0600) &&
           write_file(in_folder(run, GATHER_BEGUN), &(Text){0}, 0600) &&
           write_file(in_folder(run, GATHER_COMPLETE), &(Text){0}, 0600) &&
           end_stuck_processes(in_folder(run, GATHER_STUCK)) &&
           (run->launches = fopen(in_folder(run, GATHER_LAUNCHES), "w+e"));
    text_free(&settings);
    return good;
}

static int prepare(Run *run, int option_count, char **option_words) {
    if (!(run->folder = make_temporary_folder())) return EXIT_USAGE;
    const char *inherited = getenv(OPTIONS_VARIABLE);
    if (!inherited || !strcmp(inherited, gather_options())) inherited = "";
    Text options = {0};
    text_add(&options, "--print %s %s", gather_options(), inherited);
    for (int i = 0; i < option_count; i++) text_add_word(&options, option_words[i]);
    for (Document document = 0; document < DOCUMENT_COUNT; document++) {
        if (!run->results.files[document].given) continue;
        text_add(&options, " --%s", document_option(document));
        text_add_word(&options, text_string(&run->results.files[document].path));
    }
    int status = 0;
    if (options.failed || setenv(OPTIONS_VARIABLE, options.chars, 1) ||
        setenv(GATHER_VARIABLE, run->folder, 1))
        status = complain("out of memory");
    else if (!fill_folder(run, &options))
        status = complain("cannot make %s: %s", text_string(&run->path), strerror(errno));
    text_free(&options);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return status;
}

/* ---- After it ---- */

typedef struct {
    int64_t launches, unended;
    bool has_any_run;
    int status; /* that their findings ask for */
    Text json;
} Verdict;

static void count_launch(Verdict *verdict, const Run *run, const char *line, size_t length) {
    if (line[0] - '0' > verdict->status) verdict->status = line[0] - '0';
    verdict->has_any_run |= line[1] == '+';
    if (run->options.paths[DOCUMENT_JSON]) {
        text_add(&verdict->json, "%s", verdict->launches ? ",\n" : JSON_OPENING);
        text_add_bytes(&verdict->json, line + 2, length - 3);
    }
    verdict->launches++;
}

/* Also passes them on to a run around this one. */
static void count_launches(Verdict *verdict, Run *run) {
    struct stat begun = {0};
    bool is_whole = !access(in_folder(run, GATHER_COMPLETE), F_OK) &&
                    !stat(in_folder(run, GATHER_BEGUN), &begun);
    for (off_t i = 0; i < begun.st_size; i++) gather_beginning();
    Fault fault = {0};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; is_whole && (length = getline(&line, &capacity, run->launches)) > 0;) {
        is_whole = length > 3 && line[0] && line[length - 1] == '\n' &&
                   gather_lines(&(Text){line, .length = (size_t)length}, &fault);
        if (is_whole) count_launch(verdict, run, line, (size_t)length);
    }
    verdict->unended = begun.st_size - verdict->launches;
    if (verdict->json.length) text_add(&verdict->json, JSON_CLOSING);
    if (!is_whole || !feof(run->launches)) {
        verdict->status = complain(
            "there is no verdict, since a launch could not be recorded in %s", run->folder);
        verdict->launches = -1;
        gather_loss();
    }
    fault_free(&fault);
    free(line);
}

static int write_results(Run *run, const Verdict *verdict) {
    /* A launch that was refused has findings, but no timeline. */
    int status = results_write(&run->results, DOCUMENT_JSON, &verdict->json,
                               verdict->has_any_run || !ending_signal());
    for (Document document = DOCUMENT_JSON + 1; document < DOCUMENT_COUNT; document++) {
        const ResultFile *file = &run->results.files[document];
        if (!file->given || file->is_outer) continue;
        Text draft = {0};
        if (!read_file(in_folder(run, document_option(document)), &draft) && errno != ENOENT)
            status = complain("cannot read %s: %s", text_string(&run->path), strerror(errno));
        else if (results_write(&run->results, document, &draft, verdict->has_any_run))
            status = EXIT_USAGE;
        text_free(&draft);
    }
    return status;
}

/* From the program's own status to the run's. */
static int conclude(Run *run, int programs_status) {
    if (!ending_signal() && leaves_processes())
        remark("the program has left a process running, whose later launches will not count");
    Verdict verdict = {0};
    count_launches(&verdict, run);
    if (verdict.launches >= 0 && verdict.unended > 0 && !programs_status)
        programs_status = complain("%lld launch%s began and did not end, and so went unchecked",
                                   (long long)verdict.unended, verdict.unended > 1 ? "es" : "");
    if (!verdict.launches && !programs_status)
        remark("no kernel was launched, so nothing was checked");
    int status = verdict.launches < 0 ? 0 : write_results(run, &verdict);
    text_free(&verdict.json);
    if (programs_status < 0) status = EXIT_USAGE;
    if (!status) status = verdict.status ? verdict.status : programs_status;
    return status && ending_signal() ? 128 + ending_signal() : status;
}

/* ---- The program ---- */

static int compile_and_run(Run *run, char **words) {
    int status = build_to_run(words[0], in_folder(run, "kernel"));
    words[0] = in_folder(run, "kernel");
    return status ? status : run_program(words, false);
}

static int run_script(char **words, int count) {
    char *python = getenv("CUBEVEC_PYTHON");
    char **command = calloc((size_t)count + 4, sizeof *command);
    if (!command) return complain("out of memory");
    command[0] = python && *python ? python : "python3";
    /* Not -m, which would look for the package in the current folder first. */
    command[1] = "-c";
    command[2] = "import sys; sys.path[:] = filter(None, sys.path); "
                 "from cubevec._stand_in.script import main; main()";
    memcpy(command + 3, words, (size_t)count * sizeof *command);
    int status = run_program(command, false);
    free(command);
    return status;
}

static int run_file(Run *run, char **words, int count, bool has_python) {
    if (strcmp(strrchr(words[0], '.'), ".py") != 0) return compile_and_run(run, words);
    if (has_python) return run_script(words, count);
    return complain(
        "this cubevec was built without Python's headers; install it with pip to run %s", words[0]);
}

static int run_words(Run *run, int count, char **words) {
    Fault fault = {0};
    bool is_begun = options_init(&run->options, "", &fault);
    Codes inherited_checks = run->options.filter.checks;
    int taken = is_begun ? options_parse(&run->options, count, words, &fault) : -1;
    if (taken < 0) complain("%s", text_string(&fault.message));
    fault_free(&fault);
    if (taken < 0) return EXIT_USAGE;
    if (~inherited_checks && run->options.filter.checks == inherited_checks)
        remark(OPTIONS_VARIABLE " turns checks off, with --check");
    bool is_command = taken < count && strcmp(words[taken], "--") == 0;
    char **rest = words + taken + is_command;
    if (!*rest) return complain("run needs a file, or -- and a command");

    int status = is_command ? 0 : check_source(*rest);
    size_t rest_count = (size_t)(words + count - rest);
    if (!status) status = results_prepare(&run->results, &run->options, rest, rest_count);
    if (!status) status = prepare(run, taken, words);
    if (status) return status;
    bool has_python = offer_python_package();
    offer_toolkit();
    status = is_command ? run_program(rest, false) : run_file(run, rest, count - taken, has_python);
    return conclude(run, status);
}

int command_run(int count, char **words) {
    Run run = {0};
    int status = run_words(&run, count, words);
    remove_temporary_folder(run.folder);
    if (run.launches) fclose(run.launches);
    text_free(&run.path);
    results_free(&run.results);
    options_free(&run.options);
    return status;
}
