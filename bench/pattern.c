/* Computes the benchmarks' data with SplitMix64, whose every word follows from its position alone. */
#include "pattern.h"

static uint64_t word_at(uint64_t position)
{
    uint64_t word = (position + 1) * 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

void pattern_fill(void *data, size_t size, uint64_t offset)
{
    uint64_t *words = data;

    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = word_at(offset / sizeof *words + i);
}
