/* Reads the values of a header, a JSON object by keyword, in its cards, a JSON list of strings.
 *
 * The value of COMMENT and of HISTORY is a list of lines. Other cards without a value have no entry. */
#ifndef SHORE_FITS_CARDS_H
#define SHORE_FITS_CARDS_H

#include "file.h"

struct keyword {
    char text[FLEN_KEYWORD];
};

/* Such as NAXIS2; for the index 0, just the stem. */
struct keyword keyword_of(const char *stem, size_t index);

/* The index in a keyword that is `stem` and a number; else 0. */
size_t keyword_index(const char *keyword, const char *stem);

static inline json_t *values_get(json_t *values, const char *stem, size_t index)
{
    return json_object_get(values, keyword_of(stem, index).text);
}

/* Takes over `value`. Nonzero on failure. */
static inline int values_set(json_t *values, const char *stem, size_t index, json_t *value)
{
    return json_object_set_new(values, keyword_of(stem, index).text, value);
}

/* Reads the keyword and the value whose cards start at *next, and moves that past them. The value is new: for COMMENT
 * and HISTORY one line, and NULL for a card that has none. `comment` has FLEN_COMMENT bytes. */
json_t *cards_next(json_t *cards, size_t *next, struct keyword *keyword, char *comment);

/* A new object; NULL if memory ran out. Of a repeated keyword, the first value counts. */
json_t *cards_values(json_t *cards);

bool keyword_is_commentary(const char *keyword);

#endif
