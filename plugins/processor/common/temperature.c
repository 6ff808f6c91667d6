/* The scales of temperature. */
#include "temperature.h"

#include <strings.h>

#include <shore/plugin.h>

static const struct scale scales[] = {
    {"|k|kelvin|degk|degreek|degreesk|", 0, 1},
    {"|c|°c|degc|degreec|degreesc|celsius|degreecelsius|degreescelsius|", 273.15, 1},
    {"|f|°f|degf|degreef|degreesf|fahrenheit|degreefahrenheit|degreesfahrenheit|", 459.67 / 1.8, 1 / 1.8},
};

const struct scale *scale_named(const char *units)
{
    char name[32] = "|";
    size_t length = 1;

    for (; *units && length + 2 < sizeof name; units++) {
        if (*units != '_' && *units != ' ')
            name[length++] = *units;
    }
    name[length] = '|';
    for (size_t i = 0; i < SHORE_COUNT(scales); i++) {
        if (strcasestr(scales[i].names, name))
            return &scales[i];
    }
    return NULL;
}
