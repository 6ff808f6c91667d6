/* `shore keygen`: makes a pair of keys for a daemon or a client. */
#include "chosen_store.h"
#include "key_files.h"
#include "output.h"

static shore_status run(struct invocation *invocation)
{
    shore_key public;

    shore_status status = key_files_make(operand(invocation, 0), chosen_store_config_file(invocation), &public);
    if (status != SHORE_OK)
        return status;
    if (!flag_value(invocation, "json"))
        puts(public.text);
    return output_report(invocation, json_pack("{ss}", "public", public.text));
}

const struct command keygen_command = {
    .name = "keygen",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "make a key for a daemon or a client",
    .description = "Writes a new pair of keys to FILE, which only its owner can read, and the public key to FILE.pub,\n"
                   "which is for handing out. Prints the public key.",
    .run = run,
};
