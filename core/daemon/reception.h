/* Receives messages, and files each where it belongs. */
#ifndef SHORE_DAEMON_RECEPTION_H
#define SHORE_DAEMON_RECEPTION_H

#include "daemon.h"

/* Deals with one message. False if there was none. */
bool reception_serve(struct daemon *daemon);

#endif
