// casacore's strings are any bytes, and SHORE's are UTF-8.
#pragma once

#include <string>

namespace dropin
{

// Ordinary text stays as it is, and decode_text(encode_text(bytes)) is always `bytes`.
std::string encode_text(const std::string &bytes);
std::string decode_text(const std::string &text);

} // namespace dropin
