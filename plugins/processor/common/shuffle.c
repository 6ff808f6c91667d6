/* Rearranges the bytes of numbers, and the bits of bools. The loops are written for the compiler to vectorize. */
#include "shuffle.h"

#include <limits.h>

/* Multiplying by the first gathers the lowest bit of each byte into the highest byte. */
#define GATHER_BITS UINT64_C(0x0102040810204080)
#define LOWEST_BITS UINT64_C(0x0101010101010101)
#define OWN_BITS UINT64_C(0x8040201008040201)

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void shuffle_width(const uint8_t *restrict numbers, size_t count, size_t width, uint8_t *restrict planes)
{
#pragma GCC ivdep
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++)
            planes[byte * count + i] = numbers[i * width + byte];
    }
}

SHORE_VECTORIZED static void shuffle_any(const uint8_t *numbers, size_t count, size_t width, uint8_t *planes)
{
    if (width == sizeof(uint16_t))
        shuffle_width(numbers, count, sizeof(uint16_t), planes);
    else if (width == sizeof(uint32_t))
        shuffle_width(numbers, count, sizeof(uint32_t), planes);
    else
        shuffle_width(numbers, count, sizeof(uint64_t), planes);
}

void shuffle(const uint8_t *numbers, size_t count, size_t width, uint8_t *planes)
{
    shuffle_any(numbers, count, width, planes);
}

ALWAYS_INLINE void unshuffle_width(const uint8_t *const *planes, size_t count, size_t width, uint8_t *restrict numbers)
{
    const uint8_t *from[MOST_PLANES];

    memcpy((void *)from, (const void *)planes, width * sizeof *from);
#pragma GCC ivdep
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++)
            numbers[i * width + byte] = from[byte][i];
    }
}

SHORE_VECTORIZED static void unshuffle_any(const uint8_t *const *planes, size_t count, size_t width, uint8_t *numbers)
{
    if (width == sizeof(uint16_t))
        unshuffle_width(planes, count, sizeof(uint16_t), numbers);
    else if (width == sizeof(uint32_t))
        unshuffle_width(planes, count, sizeof(uint32_t), numbers);
    else
        unshuffle_width(planes, count, sizeof(uint64_t), numbers);
}

void unshuffle(const uint8_t *const *planes, size_t count, size_t width, uint8_t *numbers)
{
    unshuffle_any(planes, count, width, numbers);
}

static uint64_t pack_byte(const uint8_t *bools, size_t count, uint8_t *byte)
{
    uint64_t eight = 0;

    memcpy(&eight, bools, count);
    *byte = (uint8_t)(eight * GATHER_BITS >> (sizeof eight - 1) * CHAR_BIT);
    return eight;
}

bool pack_bits(const uint8_t *bools, size_t count, uint8_t *bits)
{
    size_t whole = count / CHAR_BIT;
    uint64_t seen = 0;

    for (size_t i = 0; i < whole; i++)
        seen |= pack_byte(bools + i * CHAR_BIT, CHAR_BIT, &bits[i]);
    if (count % CHAR_BIT)
        seen |= pack_byte(bools + whole * CHAR_BIT, count % CHAR_BIT, &bits[whole]);
    return (seen & ~LOWEST_BITS) == 0;
}

/* Each byte keeps its own bit of the eight, which adding 127 then carries to its top. */
static void unpack_byte(uint8_t byte, size_t count, uint8_t *bools)
{
    uint64_t eight = ((byte * LOWEST_BITS & OWN_BITS) + INT8_MAX * LOWEST_BITS) >> (CHAR_BIT - 1) & LOWEST_BITS;

    memcpy(bools, &eight, count);
}

void unpack_bits(const uint8_t *bits, size_t count, uint8_t *bools)
{
    size_t whole = count / CHAR_BIT;

    for (size_t i = 0; i < whole; i++)
        unpack_byte(bits[i], CHAR_BIT, bools + i * CHAR_BIT);
    if (count % CHAR_BIT)
        unpack_byte(bits[whole], count % CHAR_BIT, bools + whole * CHAR_BIT);
}
