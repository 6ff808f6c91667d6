/* Exports an object and its sub-objects as a FITS file. */
#include "write.h"

#include <stdio.h>
#include <sys/param.h>

#include "integrity.h"
#include "write_hdu.h"

struct columns {
    struct target *target;
    struct column *all;
    size_t count;
};

static shore_status measure_box(void *context, const shore_box *box, void *records)
{
    struct column *column = context;
    const shore_sequence *texts = records;

    for (uint64_t i = shore_product(box->count, box->rank); i-- > 0;)
        column->text_width = MAX(column->text_width, texts[i].size);
    return SHORE_OK;
}

static shore_status measure(const struct target *target, struct column *column)
{
    json_auto_t *type =
        json_pack("{ss ss ss si}", "column", column->name, "datatype", shore_datatype_name(column->datatype),
                  "encoding", "sequence", "width", (int)sizeof(shore_sequence));
    shore_dataset dataset = {column->name, type, .rank = column->rank};

    memcpy(dataset.shape, column->shape, sizeof dataset.shape);
    return type ? target->exporter->get_dataset(target->exporter, &dataset, measure_box, column)
                : file_out_of_memory(&target->file);
}

/* FITS has no compounds, so each leaf counts by itself. */
static shore_status add_leaves(struct columns *columns, const shore_dataset *dataset, json_t *type)
{
    json_t *members = json_object_get(type, "members");
    shore_status status = SHORE_OK;
    size_t axis;
    json_t *length;

    for (size_t i = 0; status == SHORE_OK && i < json_array_size(members); i++)
        status = add_leaves(columns, dataset, json_array_get(members, i));
    if (members)
        return status;

    struct column *all = reallocarray(columns->all, columns->count + 1, sizeof *all);
    if (!all)
        return file_out_of_memory(&columns->target->file);
    columns->all = all;

    struct column *column = &all[columns->count++];
    *column = (struct column){shore_type_text(type, "column"),
                              type,
                              json_object_get(dataset->metadata, "attributes"),
                              shore_datatype_named(shore_type_text(type, "datatype")),
                              MAX(dataset->rank, 1),
                              .shape = {!dataset->is_null}};
    memcpy(column->shape, dataset->shape, dataset->rank * sizeof *column->shape);
    json_array_foreach(json_object_get(type, "shape"), axis, length)
        column->shape[column->rank++] = (uint64_t)json_integer_value(length);
    return column_is_text(column) ? measure(columns->target, column) : SHORE_OK;
}

static shore_status add_dataset(void *columns, const shore_dataset *dataset)
{
    return add_leaves(columns, dataset, dataset->type);
}

/* The kind that it came as, if that still holds it. False if no one HDU does. */
static bool choose_kind(const struct target *target, struct hdu *hdu)
{
    const char *former = shore_type_text(hdu->details, "fits");

    for (hdu->kind = KIND_IMAGE; hdu->kind <= KIND_GROUPS; hdu->kind++) {
        if (strcmp(former, kind_name(hdu->kind)) == 0 && (hdu->kind != KIND_GROUPS || target->file.number == 0) &&
            structure_holds(hdu->kind, hdu->columns, hdu->count))
            return true;
    }
    hdu->kind = structure_holds(KIND_IMAGE, hdu->columns, hdu->count) ? KIND_IMAGE : KIND_TABLE;
    return structure_holds(hdu->kind, hdu->columns, hdu->count);
}

/* A table cannot be the primary HDU. */
static shore_status write_placed(struct target *target, const struct hdu *hdu)
{
    shore_status status = SHORE_OK;

    if (hdu->kind == KIND_TABLE && target->file.number == 0)
        status = write_hdu(target, &(struct hdu){KIND_IMAGE, ""});
    return status == SHORE_OK ? write_hdu(target, hdu) : status;
}

/* Columns that no one HDU holds get one each, after one for the attributes. */
static shore_status write_apart(struct target *target, const struct hdu *whole)
{
    shore_status status = write_hdu(target, &(struct hdu){KIND_IMAGE, whole->name, whole->attributes, whole->details});

    for (size_t i = 0; status == SHORE_OK && i < whole->count; i++) {
        json_auto_t *name = json_sprintf("%s%s%s", whole->name, *whole->name ? "/" : "", whole->columns[i].name);
        struct hdu part = {.name = json_string_value(name), .columns = &whole->columns[i], .count = 1};
        choose_kind(target, &part);
        status = name ? write_hdu(target, &part) : file_out_of_memory(&target->file);
    }
    return status;
}

/* The names of the sub-objects as keys: those that came as extensions in their order, and then the others. */
static json_t *order_children(json_t *description)
{
    json_auto_t *present = json_object();
    json_auto_t *ordered = json_object();
    size_t index;
    json_t *name;
    int failed = 0;

    json_array_foreach(json_object_get(description, "objects"), index, name)
        failed |= json_object_set(present, json_string_value(name), json_true());
    json_array_foreach(json_object_get(json_object_get(description, "details"), "extensions"), index, name) {
        if (json_object_get(present, json_string_value(name)))
            failed |= json_object_set(ordered, json_string_value(name), json_true());
    }
    return failed || json_object_update_missing(ordered, present) != 0 ? NULL : json_incref(ordered);
}

static shore_status write_object(struct target *target, const char *object);

static shore_status write_children(struct target *target, const char *object, json_t *description)
{
    json_auto_t *children = order_children(description);
    shore_status status = children ? SHORE_OK : file_out_of_memory(&target->file);

    for (void *child = json_object_iter(children); status == SHORE_OK && child;
         child = json_object_iter_next(children, child)) {
        json_auto_t *path = json_sprintf("%s/%s", object, json_object_iter_key(child));
        status = path ? write_object(target, json_string_value(path)) : file_out_of_memory(&target->file);
    }
    return status;
}

static shore_status write_object(struct target *target, const char *object)
{
    shore_exporter *exporter = target->exporter;
    json_auto_t *description = NULL;
    struct columns columns = {target};

    shore_status status = exporter->get_object(exporter, object, &description);
    if (status == SHORE_OK)
        status = exporter->each_dataset(exporter, object, add_dataset, &columns);

    struct hdu hdu = {KIND_IMAGE,
                      *object ? object + 1 : object,
                      json_object_get(description, "attributes"),
                      json_object_get(description, "details"),
                      columns.all,
                      columns.count};
    if (status == SHORE_OK)
        status = choose_kind(target, &hdu) ? write_placed(target, &hdu) : write_apart(target, &hdu);
    free(columns.all);
    return status == SHORE_OK ? write_children(target, object, description) : status;
}

shore_status write_file(void *instance, shore_exporter *exporter)
{
    json_auto_t *sealed = json_array();
    struct target target = {{instance, exporter->file.descriptor}, exporter, .sealed = sealed};

    shore_status status = write_object(&target, "");
    return status == SHORE_OK ? integrity_seal(&target.file, sealed) : status;
}
