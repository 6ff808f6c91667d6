/* Finds out whether the parts of a column can be joined, and into what. */
#ifndef SHORE_COMMAND_APPEND_SURVEY_H
#define SHORE_COMMAND_APPEND_SURVEY_H

#include "piece.h"

struct survey {
    const struct series *series;
    struct piece first;
    int axis; /* -1 if it lacks the dimension */
    uint64_t length;
    bool is_mixed;           /* the parts are packed differently */
    bool is_retimed;         /* that is so because of their epochs */
    shore_datatype datatype; /* that holds the values of all, or 0 */
    bool ranges_differ;
    json_int_t width; /* of the widest strings, if the files had them padded */
};

#define AUTO_SURVEY __attribute__((cleanup(survey_clear))) struct survey

/* The survey starts zeroed but for the series. */
shore_status survey_run(struct survey *survey);

static inline void survey_clear(struct survey *survey)
{
    piece_clear(&survey->first);
}

/* Adds the names of the attributes in which `other` differs to `differing`, as keys. */
void survey_attributes(json_t *differing, json_t *first, json_t *other);

#endif
