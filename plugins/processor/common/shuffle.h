/* Rearranges the bytes of numbers, and the bits of bools, so that what is alike lies together. */
#ifndef SHORE_PROCESSOR_SHUFFLE_H
#define SHORE_PROCESSOR_SHUFFLE_H

#include <shore/builtin/services.h>

enum {
    MOST_PLANES = 8
};

/* `width` is 2, 4 or 8. Plane n has byte n of each of `count` numbers. */
void shuffle(const uint8_t *numbers, size_t count, size_t width, uint8_t *planes);
void unshuffle(const uint8_t *const *planes, size_t count, size_t width, uint8_t *numbers);

/* The first bool is the lowest bit. False if one is neither 0 nor 1. */
bool pack_bits(const uint8_t *bools, size_t count, uint8_t *bits);
void unpack_bits(const uint8_t *bits, size_t count, uint8_t *bools);

#endif
