/* Matches what a function declares with what a step gives it. */
#include "application.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "convert.h"
#include "signature.h"

#define LARGEST_TABLES SHORE_MIB(8192)

/* The key of the step that gives an operand. */
static const char *const role_keys[] = {
    [SHORE_STENCIL_INPUT] = "with",
    [SHORE_STENCIL_TABLE] = "preload",
    [SHORE_STENCIL_PARAMETER] = "parameters",
};

static const char *const boundary_names[BOUNDARIES] = {"edge", "reflect", "symmetric", "wrap", "constant"};

static shore_status read_boundaries(struct application *application, json_t *given)
{
    const shore_host *host = application->host;
    size_t listed = json_is_array(given) ? json_array_size(given) : application->axes;

    if (listed > application->axes)
        return host->fail(SHORE_MISMATCH,
                          "\"boundary\" is for %zu axes, but the cells have %" PRIu32 " with their rows", listed,
                          application->axes);
    for (size_t i = 0; given && i < listed; i++) {
        const char *name = json_string_value(json_is_array(given) ? json_array_get(given, i) : given);
        enum boundary *boundary = &application->boundaries[application->axes - listed + i];

        while (*boundary < BOUNDARIES && (!name || strcmp(name, boundary_names[*boundary]) != 0))
            ++*boundary;
        if (*boundary == BOUNDARIES)
            return host->fail(SHORE_INVALID, "\"boundary\" must be \"edge\", \"reflect\", \"symmetric\", \"wrap\" or "
                                             "\"constant\", or a list of those for the last axes");
    }
    return SHORE_OK;
}

static bool has_constant_boundary(const struct application *application)
{
    bool found = false;

    for (uint32_t axis = 0; axis < application->axes; axis++)
        found |= application->boundaries[axis] == BOUNDARY_CONSTANT;
    return found;
}

/* All inputs get the widest ghost zone, so that one index serves every window. */
static shore_status widen_ghosts(struct application *application, const shore_stencil_declaration *declared)
{
    double neighbours = 1;

    if (declared->axes > application->axes)
        return application->host->fail(
            SHORE_MISMATCH, "its ghost zone has %" PRId64 " axes, but the cells have %" PRIu32 " with their rows",
            declared->axes, application->axes);

    uint64_t *last = application->ghost + application->axes - declared->axes;
    for (int64_t axis = 0; axis < declared->axes; axis++)
        last[axis] = MAX(last[axis], (uint64_t)declared->ghost[axis]);
    for (uint32_t axis = 0; axis < application->axes; axis++)
        neighbours *= (double)(2 * application->ghost[axis] + 1);
    if (neighbours > LARGEST_NEIGHBOURHOOD)
        return application->host->fail(SHORE_TOO_LARGE, "a ghost zone makes a box of at most %d elements around one",
                                       LARGEST_NEIGHBOURHOOD);
    return SHORE_OK;
}

static shore_status read_constant(shore_task *task, json_t *step, bool reaches_out, struct operand *input)
{
    static const char zeros[2 * sizeof(double)];
    json_t *given = json_object_get(step, "constant");

    input->constant = (shore_element){zeros, input->source->element_size};
    shore_status status =
        given && reaches_out
            ? task->core->parse_element(task->arena, given, input->source->layout.datatype, &input->constant)
            : SHORE_OK;
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "\"constant\": %s", task->host->error());
}

/* A function in Python declares no datatypes, and gets all inputs with one ghost zone. */
static bool sees_ghosts(const struct application *application, size_t index)
{
    const shore_stencil_declaration *declared = &application->function->signature.operands[index];

    return declared->axes > 0 || !declared->datatype;
}

static shore_status bind_input(struct application *application, shore_task *task, json_t *step, size_t index)
{
    struct operand *input = &application->operands[index];

    shore_status status = index > 0 ? task->core->align(task, application->input, &input->source) : SHORE_OK;
    if (status == SHORE_OK)
        status = widen_ghosts(application, &application->function->signature.operands[index]);
    if (status != SHORE_OK)
        return status;

    application->input_size += input->source->element_size;
    application->serial |= input->source->serial;
    return read_constant(task, step, sees_ghosts(application, index), input);
}

/* Even an empty table has room for the element that is read in place of one outside. */
static shore_status bind_table(struct application *application, size_t index)
{
    const shore_source *source = application->operands[index].source;
    shore_stencil_operand *table = &application->request.block.operands[index];
    int64_t declared = application->function->signature.operands[index].axes;
    double size = (double)source->element_size;

    table->offset = application->request.tables_size;
    table->axes = 1 + source->layout.ndim;
    if (declared && declared != table->axes)
        return application->host->fail(SHORE_MISMATCH, "it must have %" PRId64 " axes with its rows, not %" PRId64,
                                       declared, table->axes);
    for (uint32_t axis = 0; axis < table->axes; axis++) {
        table->shape[axis] = (int64_t)shore_axis_length(source, axis);
        size *= (double)table->shape[axis];
    }

    if ((double)table->offset + size > (double)LARGEST_TABLES)
        return application->host->fail(SHORE_TOO_LARGE, "a step preloads at most 8 GiB");
    application->request.tables_size += roundup(MAX((int64_t)size, 1), ALIGNMENT);
    return SHORE_OK;
}

/* Gives the operand its role, and returns what the step has for it, or NULL. */
static json_t *find_given(json_t *step, const shore_stencil_declaration *declared, shore_stencil_operand *operand)
{
    json_t *given = NULL;

    for (int role = SHORE_STENCIL_INPUT; !given && role <= SHORE_STENCIL_PARAMETER; role++) {
        if (!declared->role || declared->role == role) {
            given = json_object_get(json_object_get(step, role_keys[role]), declared->name);
            operand->role = role;
        }
    }
    return given;
}

static shore_status bind_operand(struct application *application, shore_task *task, json_t *step, size_t index)
{
    const shore_stencil_declaration *declared = &application->function->signature.operands[index];
    shore_stencil_operand *operand = &application->request.block.operands[index];
    const shore_source **source = &application->operands[index].source;

    operand->role = SHORE_STENCIL_INPUT;
    json_t *given = index > 0 ? find_given(step, declared, operand) : NULL;
    if (index > 0 && !given && declared->role)
        return task->host->fail(SHORE_INVALID, "the step must give it in \"%s\"", role_keys[declared->role]);
    if (index > 0 && !given)
        return task->host->fail(SHORE_INVALID, "the step must give it in \"with\", \"preload\" or \"parameters\"");
    if (operand->role == SHORE_STENCIL_PARAMETER) {
        operand->number = json_number_value(given);
        return json_is_number(given) ? SHORE_OK : task->host->fail(SHORE_INVALID, "it must be a number");
    }

    *source = application->input;
    shore_status status = given ? task->core->open_operand(task, given, application->input, source) : SHORE_OK;
    if (status == SHORE_OK)
        status = convert_source(task, (shore_datatype)declared->datatype, source);
    if (status != SHORE_OK)
        return status;

    operand->datatype = (*source)->layout.datatype;
    return operand->role == SHORE_STENCIL_INPUT ? bind_input(application, task, step, index)
                                                : bind_table(application, index);
}

static bool takes(const struct application *application, const char *name, int role)
{
    for (size_t i = 1; i < application->operand_count; i++) {
        if (role_of(application, i) == role && strcmp(application->function->signature.operands[i].name, name) == 0)
            return true;
    }
    return false;
}

static shore_status refuse_unused(const struct application *application, json_t *step, int role)
{
    json_t *given = json_object_get(step, role_keys[role]);
    const char *name;
    json_t *value;

    json_object_foreach(given, name, value) {
        if (!takes(application, name, role))
            return application->host->fail(SHORE_INVALID, "the function \"%s\" takes no \"%s\" from \"%s\"",
                                           application->function->name, name, role_keys[role]);
    }
    return SHORE_OK;
}

static shore_status bind_all(struct application *application, shore_task *task, json_t *step)
{
    const struct function *function = application->function;
    shore_status status = SHORE_OK;

    application->operand_count = (size_t)function->signature.operand_count;
    for (size_t i = 0; i < application->operand_count; i++) {
        status = bind_operand(application, task, step, i);
        if (status != SHORE_OK)
            return task->host->fail(status, "\"%s\" of the function \"%s\": %s", function->signature.operands[i].name,
                                    function->name, task->host->error());
    }
    for (int role = SHORE_STENCIL_INPUT; status == SHORE_OK && role <= SHORE_STENCIL_PARAMETER; role++)
        status = refuse_unused(application, step, role);
    return status;
}

shore_status application_open(struct settings *settings, shore_task *task, json_t *step, const shore_source *input,
                              struct application **application)
{
    struct application *own = *application = task->host->allocate(task->arena, sizeof **application);

    if (!own)
        return SHORE_NO_MEMORY;
    *own = (struct application){task->host, task->core, .input = input, .axes = 1 + input->layout.ndim,
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    for (int role = SHORE_STENCIL_INPUT; role <= SHORE_STENCIL_PARAMETER; role++) {
        json_t *given = json_object_get(step, role_keys[role]);
        if (given && !json_is_object(given))
            return task->host->fail(SHORE_INVALID, "\"%s\" must be an object with the function's names as its keys",
                                    role_keys[role]);
    }

    shore_status status = read_boundaries(own, json_object_get(step, "boundary"));
    if (status == SHORE_OK && json_object_get(step, "constant") && !has_constant_boundary(own))
        return task->host->fail(SHORE_INVALID, "\"constant\" needs the \"boundary\" of that name");
    if (status == SHORE_OK)
        status = function_open(settings, task, step, &own->function);
    return status == SHORE_OK ? bind_all(own, task, step) : status;
}

static shore_status load_table(const struct application *application, size_t index, char *tables)
{
    const shore_source *source = application->operands[index].source;
    shore_range whole[SHORE_COLUMN_AXES];

    shore_whole_region(source, whole);
    shore_cells cells = shore_cells_of(source, whole, tables + application->request.block.operands[index].offset);
    shore_status status = application->core->fetch(application->core, source, whole, &cells);
    if (status == SHORE_OK)
        return SHORE_OK;
    return application->host->fail(status, "the table \"%s\": %s",
                                   application->function->signature.operands[index].name, application->host->error());
}

/* The pages are claimed first, since to touch one that cannot be had would kill this process. */
shore_status application_preload(struct application *application)
{
    int64_t size = application->request.tables_size;
    int file = application->function->tables_file;
    shore_status status = SHORE_OK;
    SHORE_LOCKED(&application->mutex);

    if (application->preloaded || size == 0)
        return SHORE_OK;
    char *tables = fallocate(file, 0, 0, size) == 0
                       ? mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0)
                       : MAP_FAILED;
    if (tables == MAP_FAILED)
        return application->host->fail_errno(errno, "cannot have %" PRId64 " bytes of memory for the tables", size);

    for (size_t i = 0; status == SHORE_OK && i < application->operand_count; i++)
        status = role_of(application, i) == SHORE_STENCIL_TABLE ? load_table(application, i, tables) : SHORE_OK;
    munmap(tables, (size_t)size);
    application->preloaded = status == SHORE_OK;
    return status;
}
