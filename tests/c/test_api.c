/* Runs one group of the C tests on the store that the command line names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static const struct {
    const char *name;
    int (*run)(void);
} groups[] = {
    {"arguments", run_argument_tests},
    {"buffers", run_buffer_tests},
    {"sharing", run_sharing_tests},
    {"limits", run_limit_tests},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof groups / sizeof groups[0]; i++) {
        if (strcmp(argv[1], groups[i].name) == 0) {
            store_url = argv[2];
            return groups[i].run() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    fprintf(stderr, "usage: test_api GROUP URL\n");
    return EXIT_FAILURE;
}
