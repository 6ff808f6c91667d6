/* The scales of temperature. */
#ifndef SHORE_PROCESSOR_TEMPERATURE_H
#define SHORE_PROCESSOR_TEMPERATURE_H

/* The CF conventions' attribute that tells temperatures from their differences, and two of its values. */
#define UNITS_METADATA "units_metadata"
#define TEMPERATURE_DIFFERENCE "temperature: difference"
#define TEMPERATURE_UNKNOWN "temperature: unknown"

/* A temperature is (kelvin - zero) / degree. */
struct scale {
    const char *names;
    double zero;
    double degree;
};

/* The same pointer for all spellings of one, or NULL if the units are none. */
const struct scale *scale_named(const char *units);

#endif
