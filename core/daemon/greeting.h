/* The requests that begin and end a session. */
#ifndef SHORE_DAEMON_GREETING_H
#define SHORE_DAEMON_GREETING_H

#include "exchange.h"

void greeting_hello(struct exchange *exchange);
void greeting_goodbye(struct exchange *exchange);

#endif
