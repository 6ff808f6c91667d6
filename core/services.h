/* The table of functions that the core offers to stages. */
#ifndef SHORE_CORE_SERVICES_H
#define SHORE_CORE_SERVICES_H

#include <shore/builtin/services.h>

/* All but the catalogue, which each store adds. */
extern const shore_core core_services;

#endif
