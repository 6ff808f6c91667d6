/* Runs a fuzz target on each file that is named, without libFuzzer. */
#include "harness.h"

enum {
    LARGEST_INPUT = 1 << 20
};

int main(int count, char **arguments)
{
    static uint8_t input[LARGEST_INPUT];

    for (int i = 1; i < count; i++) {
        FILE *file = fopen(arguments[i], "rbe");
        if (!file)
            return EXIT_FAILURE;

        size_t size = fread(input, 1, sizeof input, file);
        (void)fclose(file);
        LLVMFuzzerTestOneInput(input, size);
    }
    return EXIT_SUCCESS;
}
