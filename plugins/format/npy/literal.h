/* Reads the Python literal that is the header of a .npy file. */
#ifndef SHORE_NPY_LITERAL_H
#define SHORE_NPY_LITERAL_H

#include <shore/plugin.h>

/* A new value, in which tuples are arrays; NULL if the text is malformed. It is in Latin-1 unless `utf8`. */
json_t *literal_parse(const char *text, bool utf8);

#endif
