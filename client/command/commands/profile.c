/* `shore profile`: shows what a store has measured, seeds that, and explains a choice of backend. */
#include "chosen_store.h"
#include "flags.h"
#include "output.h"
#include "peer_table.h"
#include "profile/calibrate.h"
#include "profile/print.h"

#define OPERANDS "[calibrate | explain DOID COLUMN]"

enum {
    DEFAULT_LARGEST_MIB = 128,
    MOST_LARGEST_MIB = 4096
};

static shore_status show(const struct invocation *invocation)
{
    json_auto_t *report = NULL;

    shore_status status =
        library_manage(invocation->store, "profile", NULL, &report, json_pack("{sb}", "preview", true));
    if (status != SHORE_OK)
        return status;

    /* A directory has no peers. */
    json_auto_t *cluster = NULL;
    library_manage(invocation->store, "peers", NULL, &cluster, json_pack("{sb}", "local", true));
    json_t *peers = json_array_size(json_object_get(cluster, "peers")) > 1 ? json_object_get(cluster, "peers") : NULL;
    if (peers && json_object_set(report, "peers", peers) != 0)
        return fail_memory();
    if (flag_value(invocation, "json"))
        return output_json(report);

    status = print_profile(report);
    return status == SHORE_OK ? peer_table_print("Peers", peers) : status;
}

static shore_status seed(const struct invocation *invocation)
{
    json_auto_t *report = NULL;
    json_t *named = flag_value(invocation, "backends");

    shore_status status = library_manage(invocation->store, "profile", NULL, &report, json_object());
    output_set_subject("calibrate");
    if (status == SHORE_OK)
        status = calibrate(invocation->store, named ? named : json_object_get(report, "auto"),
                           SHORE_MIB(flag_count(invocation, "largest", DEFAULT_LARGEST_MIB)));
    return status == SHORE_OK ? show(invocation) : status;
}

static shore_status explain(const struct invocation *invocation)
{
    json_auto_t *report = NULL;

    shore_status status =
        library_manage_at(invocation->store, "explain", &(shore_ref){operand(invocation, 1), operand(invocation, 2)},
                          &report, PICK_FLAGS(invocation, "bytes"));
    if (status != SHORE_OK)
        return status;
    return flag_value(invocation, "json") ? output_json(report) : print_explanation(report);
}

static bool has_empty_name(json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!json_is_string(json_array_get(names, i)))
            return true;
    }
    return false;
}

static shore_status run(struct invocation *invocation)
{
    const char *action = operand(invocation, 0);
    bool calibrates = invocation->operand_count == 1 && strcmp(action, "calibrate") == 0;
    bool explains = invocation->operand_count == 3 && strcmp(action, "explain") == 0;
    uint64_t largest = flag_count(invocation, "largest", DEFAULT_LARGEST_MIB);

    if (action && !calibrates && !explains)
        return misused(invocation, "profile takes " OPERANDS);
    if (!calibrates && (flag_value(invocation, "largest") || flag_value(invocation, "backends")))
        return misused(invocation, "--largest and --backends are for calibrate");
    if (!explains && flag_value(invocation, "bytes"))
        return misused(invocation, "--bytes is for explain");
    if (largest == 0 || largest > MOST_LARGEST_MIB)
        return misused(invocation, "--largest must be from 1 to %d MiB", MOST_LARGEST_MIB);
    if (has_empty_name(flag_value(invocation, "backends")))
        return misused(invocation, "--backends has an empty name");

    shore_status status = chosen_store_open(invocation, calibrates ? STORE_CREATED : STORE_EXISTING);
    if (status != SHORE_OK)
        return status;
    if (calibrates)
        return seed(invocation);
    return explains ? explain(invocation) : show(invocation);
}

const struct command profile_command = {
    .name = "profile",
    .operands = OPERANDS,
    .most_operands = 3,
    .summary = "show or seed the store's measurements; explain a choice of backend",
    .description =
        "Prints throughput by backend and size, time per stage, the tiers, and the columns written last.\n"
        "calibrate first puts random arrays of all sizes on each backend that \"auto\" may choose; it needs\n"
        "about 1 GB on each, and leaves nothing. explain tells where a column's last put went, where the\n"
        "next would go, and why.",
    .flags =
        (const struct flag[]){{"backends", "NAME,...", "calibrate these instead", parse_names},
                              {"largest", "MIB", "calibrate with arrays below this size (default 128)", parse_count},
                              {"bytes", "N", "explain a put of this size", parse_count},
                              {FLAG_ACK},
                              {0}},
    .run = run,
};
