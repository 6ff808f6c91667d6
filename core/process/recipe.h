/* How a writing's cells are stored: its steps, with their processors found and their settings checked. */
#ifndef SHORE_CORE_PROCESS_RECIPE_H
#define SHORE_CORE_PROCESS_RECIPE_H

#include <shore/builtin/services.h>

struct recipe_step {
    shore_worker worker; /* has no processor if there is no such step */
    shore_setting setting;
};

struct shore_recipe {
    const char *text; /* the steps that apply; NULL if there are none */
    shore_arrangement arrangement;
    struct recipe_step codec;
    const char *codec_name;
    bool lossy;
    struct recipe_step summary;
    struct recipe_step index;
    bool summarized; /* a step says whether */
    bool complete;
};

/* As shore_core's `check_steps`. It gives the writing its recipe, unless it has one, or no steps. */
shore_status recipe_prepare(const shore_core *core, shore_writing *writing, const shore_layout *layout);

/* The same for cells that are about to be written. It adds what takes a look-up: the statistics that every scalar
 * column gets, and the values that are missing. */
shore_status recipe_complete(const shore_core *core, shore_writing *writing, const shore_cells *cells);

#endif
