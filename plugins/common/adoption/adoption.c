/* Plans how a column and its coordinates join the columns that an object has already. */
#include "adoption.h"

#include "likeness.h"
#include "references.h"

struct adoption {
    shore_task *task;
    const shore_name *from;
    const shore_name *to;
    json_t *own;     /* the descriptions of the columns of the source's object */
    json_t *present; /* and of the target's, as far as this store has it */
    json_t *names;   /* in the target, of the dimensions and the columns that are settled */
    json_t *beside;
    json_t *labels;
};

static const char *text_at(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *dimensions_of(json_t *description)
{
    return json_object_get(description, "dimensions");
}

static json_t *length_of(json_t *description, size_t axis)
{
    return axis == 0 ? json_object_get(description, "rows")
                     : json_array_get(json_object_get(description, "shape"), axis - 1);
}

static bool contains(json_t *list, json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), value))
            return true;
    }
    return false;
}

/* *source is NULL if there is none. */
static shore_status open_column(shore_task *task, const shore_name *object, json_t *name, const shore_source **source)
{
    shore_status status = task->core->open_operand(task, name, &(shore_source){.labels.origin = *object}, source);

    if (status == SHORE_NOT_FOUND)
        *source = NULL;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* Whether the name is free for a column of the source, or else is that of its equal. */
static shore_status try_name(const struct adoption *adoption, json_t *column, json_t *name, json_t *dimensions,
                             bool *vacant, bool *equal)
{
    const shore_source *present = NULL;
    const shore_source *own = NULL;

    *vacant = *equal = false;
    if (strcmp(json_string_value(name), adoption->to->column) == 0)
        return SHORE_OK;

    shore_status status = open_column(adoption->task, adoption->to, name, &present);
    *vacant = status == SHORE_OK && !present;
    if (status == SHORE_OK && present)
        status = open_column(adoption->task, adoption->from, column, &own);
    return status == SHORE_OK && own ? likeness_compare(adoption->task->core, own, present, dimensions, equal) : status;
}

/* The name itself, then NAME_2 and so on, but none that means something else in the source. NULL if memory ran out. */
static json_t *next_name(const struct adoption *adoption, json_t *name, unsigned *number)
{
    const shore_task *task = adoption->task;
    json_t *dimensions = dimensions_of(json_object_get(adoption->own, adoption->from->column));

    while (++*number > 1) {
        json_t *next = task->host->keep(task->arena, json_sprintf("%s_%u", json_string_value(name), *number));

        if (!next || (!json_object_get(adoption->own, json_string_value(next)) && !contains(dimensions, next)))
            return next;
    }
    return name;
}

/* The columns of a table may have unequal rows, so it is enough that one agrees. */
static bool admits_dimension(const struct adoption *adoption, json_t *name, json_t *length)
{
    bool used = false;
    const char *column;
    json_t *description;
    json_t *dimension;
    size_t axis;

    json_object_foreach(adoption->present, column, description) {
        json_array_foreach(dimensions_of(description), axis, dimension) {
            if (json_equal(dimension, name) && json_equal(length_of(description, axis), length))
                return true;
            used |= json_equal(dimension, name);
        }
    }
    return !used && !json_object_get(adoption->present, json_string_value(name));
}

static shore_status make_labels(struct adoption *adoption, json_t *description, enum rank rank, json_t **labels);

static shore_status note_name(const struct adoption *adoption, json_t *old, json_t *name)
{
    return json_object_set(adoption->names, json_string_value(old), name) == 0 ? SHORE_OK
                                                                               : shore_out_of_memory(adoption->task);
}

static shore_status bring(struct adoption *adoption, json_t *column, json_t *name, enum rank rank)
{
    json_t *labels = NULL;

    shore_status status =
        make_labels(adoption, json_object_get(adoption->own, json_string_value(column)), rank, &labels);
    if (status == SHORE_OK && (json_object_set(labels, "column", column) != 0 ||
                               json_object_set(adoption->beside, json_string_value(name), labels) != 0))
        return shore_out_of_memory(adoption->task);
    return status;
}

static bool has_coordinate(const struct adoption *adoption, json_t *dimension)
{
    json_t *dimensions = dimensions_of(json_object_get(adoption->own, json_string_value(dimension)));

    return json_array_size(dimensions) == 1 && contains(dimensions, dimension) &&
           strcmp(json_string_value(dimension), adoption->from->column) != 0;
}

/* A dimension and its coordinate have one name. */
static shore_status settle_dimension(struct adoption *adoption, json_t *dimension, json_t *length)
{
    bool with_coordinate = has_coordinate(adoption, dimension);
    bool vacant = true;
    bool equal = false;
    unsigned number = 0;
    json_t *name;

    do {
        name = next_name(adoption, dimension, &number);
        json_auto_t *dimensions = json_pack("[O]", name);

        shore_status status = dimensions ? SHORE_OK : shore_out_of_memory(adoption->task);
        if (status == SHORE_OK && with_coordinate)
            status = try_name(adoption, dimension, name, dimensions, &vacant, &equal);
        if (status != SHORE_OK)
            return status;
    } while (!equal && !(vacant && admits_dimension(adoption, name, length)));

    shore_status status = note_name(adoption, dimension, name);
    return status == SHORE_OK && with_coordinate && !equal ? bring(adoption, dimension, name, RANK_COORDINATE) : status;
}

/* *renamed is NULL if the column has no dimensions. */
static shore_status rename_dimensions(struct adoption *adoption, json_t *description, json_t **renamed)
{
    const shore_task *task = adoption->task;
    json_t *dimensions = dimensions_of(description);
    json_t *dimension;
    size_t axis;

    *renamed = dimensions ? task->host->keep(task->arena, shore_json_copy(dimensions)) : NULL;
    shore_status status = dimensions && !*renamed ? SHORE_NO_MEMORY : SHORE_OK;
    json_array_foreach(dimensions, axis, dimension) {
        const char *name = json_string_value(dimension);

        if (status == SHORE_OK && name && !json_object_get(adoption->names, name))
            status = settle_dimension(adoption, dimension, length_of(description, axis));
        if (status == SHORE_OK && name)
            json_array_set(*renamed, axis, json_object_get(adoption->names, name));
    }
    return status;
}

static shore_status settle_column(struct adoption *adoption, json_t *column, enum rank rank)
{
    json_t *description = json_object_get(adoption->own, json_string_value(column));
    json_t *dimensions = NULL;
    json_t *name = NULL;
    bool vacant = false;
    bool equal = false;

    shore_status status = rename_dimensions(adoption, description, &dimensions);
    if (status != SHORE_OK || json_object_get(adoption->names, json_string_value(column)))
        return status;

    for (unsigned number = 0; status == SHORE_OK && !vacant && !equal;) {
        name = next_name(adoption, column, &number);
        status = name ? try_name(adoption, column, name, dimensions, &vacant, &equal) : SHORE_NO_MEMORY;
    }
    if (status == SHORE_OK)
        status = note_name(adoption, column, name);
    return status == SHORE_OK && vacant ? bring(adoption, column, name, rank) : status;
}

/* Has an attribute of a column of this rank name others as the target will have them. It goes if it then names none. */
static shore_status follow(struct adoption *adoption, json_t *attributes, enum rank rank,
                           const struct reference *reference)
{
    json_auto_t *words = references_split(attributes, reference->key);
    json_auto_t *kept = json_string("");

    for (size_t i = 0; kept && rank < reference->rank && i < json_array_size(words); i++) {
        json_t *column = json_array_get(words, i);
        const char *word = json_string_value(column);
        if (!json_object_get(adoption->own, word) || strcmp(word, adoption->from->column) == 0)
            continue;

        shore_status status = settle_column(adoption, column, reference->rank);
        if (status != SHORE_OK)
            return status;

        json_auto_t *earlier = kept;
        kept = json_sprintf("%s%s%s", json_string_value(earlier), json_string_length(earlier) > 0 ? " " : "",
                            text_at(adoption->names, word));
    }

    if (!words || !kept)
        return shore_out_of_memory(adoption->task);
    if (json_string_length(kept) > 0)
        json_object_set(attributes, reference->key, kept);
    else if (text_at(attributes, reference->key))
        json_object_del(attributes, reference->key);
    return SHORE_OK;
}

static bool is_present_within(const struct adoption *adoption, const char *column, json_t *dimensions)
{
    json_t *description = json_object_get(adoption->present, column);
    bool within = description != NULL;

    for (size_t axis = 0; axis < json_array_size(dimensions_of(description)); axis++)
        within &= contains(dimensions, json_array_get(dimensions_of(description), axis));
    return within;
}

/* The columns that these attributes name do not come along. A word that ends in a colon is a label. */
static shore_status drop_dangling(const struct adoption *adoption, json_t *attributes, json_t *dimensions)
{
    static const char *const keys[] = {"ancillary_variables", "cell_measures", "formula_terms"};

    for (size_t i = 0; i < SHORE_COUNT(keys); i++) {
        json_auto_t *words = references_split(attributes, keys[i]);

        if (!words)
            return shore_out_of_memory(adoption->task);
        for (size_t index = 0; index < json_array_size(words); index++) {
            const char *word = json_string_value(json_array_get(words, index));

            if (word[strlen(word) - 1] != ':' && !is_present_within(adoption, word, dimensions))
                json_object_del(attributes, keys[i]);
        }
    }
    return SHORE_OK;
}

static shore_status make_labels(struct adoption *adoption, json_t *description, enum rank rank, json_t **labels)
{
    const shore_task *task = adoption->task;
    json_auto_t *attributes = shore_json_copy(json_object_get(description, "attributes"));
    json_t *dimensions = NULL;

    shore_status status = rename_dimensions(adoption, description, &dimensions);
    for (const struct reference *reference = references; status == SHORE_OK && reference->key; reference++)
        status = follow(adoption, attributes, rank, reference);
    if (status == SHORE_OK)
        status = drop_dangling(adoption, attributes, dimensions);
    if (status != SHORE_OK)
        return status;

    *labels =
        task->host->keep(task->arena, json_pack("{s:O*, s:O, s:O}", "dimensions", dimensions, "attributes", attributes,
                                                "attribute_types", json_object_get(description, "attribute_types")));
    return *labels ? SHORE_OK : SHORE_NO_MEMORY;
}

static shore_status list_columns(shore_task *task, const shore_name *name, json_t **columns)
{
    json_t *object = task->host->keep(task->arena, json_object());

    shore_status status =
        object ? task->core->catalog->describe(task->core->catalog_instance,
                                               &(shore_name){name->doid, NULL, name->snapshot, name->session},
                                               SHORE_OMIT_STORAGE, object)
               : SHORE_NO_MEMORY;
    *columns = json_object_get(object, "columns");
    return status;
}

static shore_status plan(shore_task *task, void *context)
{
    struct adoption *adoption = context;

    shore_status status = list_columns(task, adoption->to, &adoption->present);
    if (status == SHORE_OK || status == SHORE_NOT_FOUND)
        status = list_columns(task, adoption->from, &adoption->own);
    if (status != SHORE_OK)
        return status;

    json_t *subject = json_object_get(adoption->own, adoption->from->column);
    if (!subject)
        return task->host->fail(SHORE_NOT_FOUND, "there is no column \"%s\"", adoption->from->column);
    json_object_del(adoption->present, adoption->to->column);

    status = make_labels(adoption, subject, RANK_SUBJECT, &adoption->labels);
    if (status == SHORE_OK && json_object_set(adoption->labels, "beside", adoption->beside) != 0)
        return shore_out_of_memory(task);
    return status;
}

shore_status adoption_plan(shore_task *task, const shore_name *from, const shore_name *to, json_t **labels)
{
    json_auto_t *names = json_object();
    json_auto_t *beside = json_object();
    struct adoption adoption = {task, from, to, .names = names, .beside = beside};

    shore_status status = names && beside ? shore_while_pinned(task, plan, &adoption) : shore_out_of_memory(task);
    *labels = adoption.labels;
    return status;
}
