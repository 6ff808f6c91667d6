/* Gathers in memory which extents gets have read, until maintenance hands that to the catalogue. */
#include <sys/param.h>

#include "placer.h"

enum {
    PROBES = 8
};

/* With the table full a reading is left out, which only delays a copy. */
static void add_reading(shore_reading *table, shore_reading reading)
{
    for (uint64_t i = 0; i < PROBES; i++) {
        shore_reading *slot = &table[((uint64_t)reading.extent + i) % READING_SLOTS];

        if (slot->extent == 0 || slot->extent == reading.extent) {
            reading.heat += slot->heat;
            *slot = reading;
            return;
        }
    }
}

void heat_note(struct placer *placer, shore_task *task)
{
    const shore_view *view = task->view;
    const char *fastest = placer->settings.tiers[0].backend;
    uint64_t end = view->run.row + view->run.rows;

    pthread_mutex_lock(&placer->mutex);
    if (!placer->readings)
        placer->readings = calloc(READING_SLOTS, sizeof *placer->readings);
    for (size_t i = 0; placer->readings && i < view->count; i++) {
        const shore_placement *placement = &view->placements[i];
        const shore_extent *extent = placement->extent;
        uint64_t rows = MIN(end, placement->row + placement->rows) - MAX(view->run.row, placement->row);

        add_reading(placer->readings,
                    (shore_reading){extent->id, view->column.layout.datatype, (double)rows / (double)extent->rows});
        task->changed = true;
        if (!extent->copy_backend && strcmp(extent->backend, fastest) != 0)
            task->urgency = SHORE_MAINTAIN_SOON;
    }
    pthread_mutex_unlock(&placer->mutex);
}

shore_status heat_save(struct placer *placer, shore_task *task)
{
    size_t count = 0;

    pthread_mutex_lock(&placer->mutex);
    SHORE_AUTO_FREE shore_reading *readings = placer->readings;
    placer->readings = NULL;
    pthread_mutex_unlock(&placer->mutex);

    for (size_t i = 0; readings && i < READING_SLOTS; i++) {
        if (readings[i].extent != 0)
            readings[count++] = readings[i];
    }
    return count > 0 ? task->core->catalog->note_readings(task->core->catalog_instance, readings, count) : SHORE_OK;
}
