/* Reads a BP file of int16 and complex64 with ADIOS2 alone. Usage: adios2_reader FILE
 *
 * For each variable of each step it prints a line with its name, its type and its shape, and then its bytes. */
#include <adios2_c.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_AXES = 17,
    TEXT_SIZE = 256
};

static void call(adios2_error error)
{
    if (error != adios2_error_none)
        errx(EXIT_FAILURE, "ADIOS2 failed");
}

static void print_variable(adios2_engine *engine, adios2_variable *variable)
{
    char name[TEXT_SIZE] = "";
    char type[TEXT_SIZE] = "";
    size_t shape[MOST_AXES];
    adios2_type code;
    size_t length;
    size_t axes;
    size_t elements = 1;

    call(adios2_variable_name(name, &length, variable));
    call(adios2_variable_type_string(type, &length, variable));
    call(adios2_variable_type(&code, variable));
    call(adios2_variable_ndims(&axes, variable));
    call(adios2_variable_shape(shape, variable));
    printf("%s;%s;", name, type);
    for (size_t axis = 0; axis < axes; axis++) {
        printf("%zu ", shape[axis]);
        elements *= shape[axis];
    }
    printf("\n");

    size_t size = code == adios2_type_int16_t ? sizeof(int16_t) : sizeof(float _Complex);
    void *cells = calloc(elements, size);
    call(adios2_set_selection(variable, axes, (size_t[MOST_AXES]){0}, shape));
    call(adios2_get(engine, variable, cells, adios2_mode_sync));
    fwrite(cells, size, elements, stdout);
    free(cells);
}

int main(int count, char **arguments)
{
    adios2_io *io = adios2_declare_io(adios2_init_serial(), "reader");
    adios2_engine *engine = count == 2 ? adios2_open(io, arguments[1], adios2_mode_read) : NULL;
    adios2_step_status status;

    if (!engine)
        errx(EXIT_FAILURE, "cannot open the file");
    while (adios2_begin_step(engine, adios2_step_mode_read, 0, &status) == adios2_error_none &&
           status == adios2_step_status_ok) {
        adios2_variable **variables;
        size_t found;

        call(adios2_inquire_all_variables(&variables, &found, io));
        for (size_t i = 0; i < found; i++)
            print_variable(engine, variables[i]);
        free((void *)variables);
        call(adios2_end_step(engine));
    }
    call(adios2_close(engine));
    return EXIT_SUCCESS;
}
