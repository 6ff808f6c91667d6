/* Last acts before a signal ends the process. Drafts, snapshots and unnamed files need none: they vanish with it. */
#ifndef SHORE_COMMAND_SIGNALS_H
#define SHORE_COMMAND_SIGNALS_H

/* Makes a file size limit an error like any other full disk, but not for the programs that this one starts. */
void signals_survive_size_limit(void);

/* Has Ctrl+C, SIGTERM and SIGHUP remove this file or directory, until the next call. The path must last as long, or be
 * NULL. */
void signals_remove_on_interrupt(const char *path);

/* Delays them until the call above, for a path that is only known once it exists. */
void signals_hold_interrupts(void);

/* Has a crash name the file that is being read, until this is called with NULL. The libraries behind formats trust
 * their files, and some damaged ones crash them. */
void signals_blame_crash_on(const char *name);

#endif
