/* Keeps connections from taking the descriptors that the store needs. */
#ifndef SHORE_DAEMON_DESCRIPTORS_H
#define SHORE_DAEMON_DESCRIPTORS_H

/* Raises the process's limit as far as it may. Returns about how many connections fit, up to `wanted`. */
unsigned descriptors_share(unsigned wanted);

#endif
