// The types that a stored column can have, in casacore and in SHORE.
#pragma once

#include <casacore/casa/BasicSL/Complex.h>
#include <casacore/casa/BasicSL/String.h>
#include <casacore/casa/Utilities/DataType.h>

#include "failure.hpp"

namespace dropin
{

// Calls visit(a null pointer to the C++ type, the datatype in SHORE), or throws.
template <typename Visit> auto visit_type(casacore::DataType type, Visit visit)
{
    switch (type) {
    case casacore::TpBool:
        return visit(static_cast<casacore::Bool *>(nullptr), SHORE_BOOL);
    case casacore::TpUChar:
        return visit(static_cast<casacore::uChar *>(nullptr), SHORE_UINT8);
    case casacore::TpShort:
        return visit(static_cast<casacore::Short *>(nullptr), SHORE_INT16);
    case casacore::TpUShort:
        return visit(static_cast<casacore::uShort *>(nullptr), SHORE_UINT16);
    case casacore::TpInt:
        return visit(static_cast<casacore::Int *>(nullptr), SHORE_INT32);
    case casacore::TpUInt:
        return visit(static_cast<casacore::uInt *>(nullptr), SHORE_UINT32);
    case casacore::TpInt64:
        return visit(static_cast<casacore::Int64 *>(nullptr), SHORE_INT64);
    case casacore::TpFloat:
        return visit(static_cast<casacore::Float *>(nullptr), SHORE_FLOAT32);
    case casacore::TpDouble:
        return visit(static_cast<casacore::Double *>(nullptr), SHORE_FLOAT64);
    case casacore::TpComplex:
        return visit(static_cast<casacore::Complex *>(nullptr), SHORE_COMPLEX64);
    case casacore::TpDComplex:
        return visit(static_cast<casacore::DComplex *>(nullptr), SHORE_COMPLEX128);
    case casacore::TpString:
        return visit(static_cast<casacore::String *>(nullptr), SHORE_STRING);
    default:
        throw Failure(SHORE_UNSUPPORTED, "a stored column cannot have casacore's data type " + std::to_string(type));
    }
}

} // namespace dropin
