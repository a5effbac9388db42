/* Picks the subcommand, and holds the ones that only print. */
#include "cli/cli.h"

#include "api/options.h"

#include <errno.h>
#include <stdio.h>

static int print(Text *text) {
    bool good = !text->failed && fputs(text_string(text), stdout) >= 0 && fflush(stdout) == 0;
    text_free(text);
    return good ? 0 : complain("cannot write to standard output: %s", strerror(errno));
}

int command_help(int count, char **words) {
    (void)count, (void)words;
    Text text = {0};
    text_add(
        &text,
        "cubevec runs Ascend NPU kernels on the CPU, and checks them.\n\n"
        "Usage:\n"
        "  cubevec run [OPTIONS] FILE [ARGS...]     run a .py script, or a .asc, .cpp or .c "
        "program\n"
        "  cubevec run [OPTIONS] -- COMMAND...      run a command, standing in for the toolkit\n"
        "  cubevec cc [COMPILER ARGS...]            compile Ascend C or C, with $CXX or $CC\n"
        "  cubevec explain CODE                     a finding's meaning, an example and the fix\n"
        "  cubevec chips                            the chips and their memories\n"
        "  cubevec --help | --version\n\n"
        "Options, also read from " OPTIONS_VARIABLE ":\n");
    options_help(&text);
    text_add(&text,
             "\nExit status: 1 for an error finding; 2 for a usage or compile error, or something\n"
             "unsupported; otherwise the program's own.\n");
    return print(&text);
}

static int command_version(int count, char **words) {
    (void)count, (void)words;
    Text text = {0};
    text_add(&text, "cubevec %s\n", cv_version());
    return print(&text);
}

int command_chips(int count, char **words) {
    if (count) return complain("chips takes no arguments, but got '%s'", words[0]);
    Text text = {0};
    text_add(&text, "%-16s%-10s%5s%8s", "chip", "design", "cube", "vector");
    for (cv_memory memory = CV_UB; memory <= CV_FB; memory++)
        text_add(&text, "%8s", memory_name(memory));
    text_add(&text, "\n");
    const Chip *chip;
    for (size_t i = 0; (chip = chip_at(i)); i++) {
        text_add(&text, "%-16s%-10s%5d%8d", chip->name, chip->architecture->name, chip->cube_cores,
                 VECTORS_A_CUBE * chip->cube_cores);
        for (cv_memory memory = CV_UB; memory <= CV_FB; memory++)
            text_add(&text, "%5lld KB",
                     (long long)chip->architecture->capacity_bytes[memory] >> 10);
        text_add(&text, "\n");
    }
    return print(&text);
}

int command_explain(int count, char **words) {
    Text text = {0};
    Code code = count == 1 ? code_named(words[0], strlen(words[0])) : CODE_COUNT;
    if (code != CODE_COUNT) {
        code_explain(&text, code);
        return print(&text);
    }
    codes_describe(&text);
    if (count == 1)
        complain("unknown code '%s'; the codes are %s", words[0], text_string(&text));
    else
        complain("explain takes one of these codes: %s", text_string(&text));
    text_free(&text);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*run)(int, char **);
    } commands[] = {
        {"run", command_run},     {"cc", command_cc},
        {"chips", command_chips}, {"explain", command_explain},
        {"--help", command_help}, {"-h", command_help},
        {"help", command_help},   {"--version", command_version},
    };
    if (argc < 2) return complain("give a command: run, cc, explain or chips; --help says more");
    if (argc == 3 && strcmp(argv[1], "cc") != 0 &&
        (strcmp(argv[2], "--help") == 0 || strcmp(argv[2], "-h") == 0))
        return command_help(0, NULL);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0) return commands[i].run(argc - 2, argv + 2);
    return complain("unknown command '%s'; the commands are run, cc, explain and chips", argv[1]);
}
