// Checks a request against the shape of its cells.
#include "cells.hpp"

#include "failure.hpp"

namespace dropin
{

std::optional<Section> fit_request(const Request &request, const Shape &cell, const std::string &column)
{
    std::optional<Section> section;

    if (request.slicer)
        section.emplace(*request.slicer, cell);

    const Shape &wanted = section ? section->length : cell;
    if (!same_shape(wanted, request.shape))
        throw Failure(SHORE_MISMATCH, "row " + std::to_string(request.row) + " of the column " + column +
                                          " needs an array of the shape " + wanted.toString() + ", not " +
                                          request.shape.toString());
    if (section && same_shape(section->length, cell))
        section.reset();
    return section;
}

} // namespace dropin
