/* The descriptors with which a plugin's child process starts. */
#ifndef SHORE_CHILD_FILES_H
#define SHORE_CHILD_FILES_H

enum {
    SOCKET_FILE = 0, /* to the plugin. It keeps messages apart */
    AREA_FILE = 3,   /* memory that it shares with the plugin, and that only grows */
    EXTRA_FILE = 4   /* if the plugin gives one */
};

#endif
