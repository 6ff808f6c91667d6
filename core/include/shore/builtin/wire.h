/* What the core and the router must agree on of docs/protocol.md, since both write its messages. */
#ifndef SHORE_WIRE_H
#define SHORE_WIRE_H

enum {
    SHORE_WIRE_VERSION = 1
};

#endif
