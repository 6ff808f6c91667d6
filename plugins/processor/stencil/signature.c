/* Judges what a worker says of its function. */
#include "signature.h"

enum {
    MOST_TOTALS = 1 << 16
};

static bool is_within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

static bool is_sound(const shore_stencil_declaration *operand)
{
    return memchr(operand->name, '\0', sizeof operand->name) && is_within(operand->role, 0, SHORE_STENCIL_PARAMETER) &&
           is_within(operand->datatype, 0, SHORE_COMPLEX128) && is_within(operand->axes, 0, SHORE_STENCIL_AXES);
}

shore_status signature_check(const shore_host *host, const shore_stencil_signature *signature)
{
    bool sound = signature->abi == SHORE_STENCIL_ABI && is_within(signature->datatype, SHORE_BOOL, SHORE_COMPLEX128) &&
                 is_within(signature->combination, 0, SHORE_MAX) &&
                 (!signature->combination || signature->datatype == SHORE_FLOAT64) &&
                 is_within(signature->operand_count, 0, SHORE_STENCIL_OPERANDS);

    for (int64_t i = 0; sound && i < signature->operand_count; i++)
        sound = is_sound(&signature->operands[i]);
    if (!sound)
        return host->fail(SHORE_BAD_CONFIG, "its declarations are damaged");
    if (signature->operand_count == 0 || signature->operands[0].role > SHORE_STENCIL_INPUT)
        return host->fail(SHORE_BAD_CONFIG, "its first declaration must be a SHORE_INPUT");
    if (signature->combination && !is_within(signature->totals, 1, MOST_TOTALS))
        return host->fail(SHORE_TOO_LARGE, "a reduction has 1 to %d totals", MOST_TOTALS);

    for (int64_t i = 0; i < signature->operand_count; i++) {
        for (int64_t axis = 0; axis < signature->operands[i].axes; axis++) {
            if (!is_within(signature->operands[i].ghost[axis], 0, LARGEST_NEIGHBOURHOOD / 2 - 1))
                return host->fail(SHORE_TOO_LARGE, "a ghost zone is 0 to %d wide", LARGEST_NEIGHBOURHOOD / 2 - 1);
        }
    }
    return SHORE_OK;
}

shore_status signature_explain(const shore_host *host, const shore_stencil_signature *signature, uint64_t faults)
{
    int first = __builtin_ctzll(faults);

    if (first == SHORE_STENCIL_AXIS_FAULT)
        return host->fail(SHORE_INVALID, "it asked for its index on an axis that the cells lack");
    if (first >= signature->operand_count)
        return host->fail(SHORE_INVALID, "it used a total that it has not declared");
    if (signature->operands[first].role == SHORE_STENCIL_TABLE)
        return host->fail(SHORE_INVALID, "it looked outside the table \"%s\"", signature->operands[first].name);
    return host->fail(SHORE_INVALID, "it read \"%s\" beyond its ghost zone", signature->operands[first].name);
}
