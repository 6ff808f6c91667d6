/* The command line of shored. */
#include "arguments.h"

#include <getopt.h>

#include "../error.h"

static const char usage[] =
    "Usage: shored --store DIR [--listen URL]... [--peer URL]... [--config FILE] [--monitor [HOST:]PORT] "
    "[--insecure]\n\n"
    "Serves a SHORE store, and prints a line that starts with `ready` once it does.\n\n"
    "  --store DIR    the store's directory, which is created if it is missing\n"
    "  --listen URL   ipc://PATH, for this user alone, or tcp://HOST:PORT; by default ipc://DIR/shored.sock\n"
    "  --peer URL     any daemon of the cluster to join, which has the same key\n"
    "  --config FILE  read after the store's config.json; by default $SHORE_CONFIG\n"
    "  --monitor [HOST:]PORT\n"
    "                 serve a live page, /metrics and /health over HTTP, with no password; HOST is 127.0.0.1\n"
    "  --insecure     let anyone who can reach a TCP port read, write and delete everything, unencrypted\n"
    "  --no-mpi       under mpirun, do not take the other ranks for peers\n"
    "  --help, --version\n\n"
    "SIGHUP reloads the workflows and the clients' keys. SIGTERM and SIGINT stop it.";

static shore_status take(int option, struct arguments *arguments)
{
    if (option == 's')
        arguments->store = optarg;
    else if (option == 'c')
        arguments->config_file = optarg;
    else if (option == 'm')
        arguments->monitor = optarg;
    else if (option == 'i')
        arguments->insecure = true;
    else if (option == 'n')
        arguments->no_mpi = true;
    else if (option == 'h' || option == 'v')
        arguments->information = option == 'h' ? usage : "shored " SHORE_VERSION;
    else if (json_array_append_new(option == 'l' ? arguments->urls : arguments->peers, json_string_nocheck(optarg)))
        return fail_memory();
    return SHORE_OK;
}

shore_status arguments_parse(int count, char **words, struct arguments *arguments)
{
    static const struct option options[] = {
        {"store", required_argument, NULL, 's'},   {"listen", required_argument, NULL, 'l'},
        {"peer", required_argument, NULL, 'p'},    {"config", required_argument, NULL, 'c'},
        {"monitor", required_argument, NULL, 'm'}, {"insecure", no_argument, NULL, 'i'},
        {"no-mpi", no_argument, NULL, 'n'},        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},       {NULL},
    };

    arguments->config_file = secure_getenv("SHORE_CONFIG");
    for (int option; (option = getopt_long(count, words, ":h", options, NULL)) != -1;) {
        if (option == ':' || option == '?')
            return fail(SHORE_INVALID, option == ':' ? "%s needs a value" : "unknown option %s", words[optind - 1]);
        shore_status status = take(option, arguments);
        if (status != SHORE_OK)
            return status;
    }

    if (arguments->config_file && !*arguments->config_file)
        arguments->config_file = NULL;
    if (optind < count)
        return fail(SHORE_INVALID, "unexpected argument \"%s\"", words[optind]);
    if (!arguments->information && (!arguments->store || !*arguments->store))
        return fail(SHORE_INVALID, "--store DIR is needed");
    return SHORE_OK;
}
