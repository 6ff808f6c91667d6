/* Finds, opens and closes the store that the command line names. */
#ifndef SHORE_COMMAND_CHOSEN_STORE_H
#define SHORE_COMMAND_CHOSEN_STORE_H

#include "client/library.h"
#include "command.h"

enum store_mode {
    STORE_EXISTING,
    STORE_CREATED
};

/* Opens invocation->store. --timeout, --ack, --backend and --local become the handle's defaults. */
shore_status chosen_store_open(struct invocation *invocation, enum store_mode mode);

/* Closes it, if it is open. */
shore_status chosen_store_close(struct invocation *invocation);

/* Closes it, and goes on as if --url had named another. */
shore_status chosen_store_redirect(struct invocation *invocation, const char *url);

/* For commands that need a configuration, but open no store: the file that is named, or NULL; and the absolute path of
 * the store, which the caller frees, or NULL if there is no such directory. */
const char *chosen_store_config_file(const struct invocation *invocation);
shore_status chosen_store_directory(const struct invocation *invocation, char **directory);

#endif
