// Turns a status of SHORE into an exception that casacore programs catch.
#pragma once

#include <casacore/tables/DataMan/DataManError.h>

#include <string>

extern "C" {
#include "core/error.h"
}

namespace dropin
{

class Failure : public casacore::DataManError
{
  public:
    Failure(shore_status cause, const std::string &text) : status(cause)
    {
        setMessage(PREFIX + text);
    }

    std::string reason() const
    {
        return what() + strlen(PREFIX);
    }

    shore_status status;

  private:
    static constexpr const char *PREFIX = "SHORE: ";
};

// Buffered puts have failed. The text is libshore's, and says nothing of tables.
struct Loss : Failure {
    using Failure::Failure;
};

// For functions that fail with fail().
inline void check(shore_status status)
{
    if (status != SHORE_OK)
        throw Failure(status, error_message());
}

} // namespace dropin
