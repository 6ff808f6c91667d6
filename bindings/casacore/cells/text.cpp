// casacore's strings are any bytes, and SHORE's are UTF-8.
#include "text.hpp"

#include <algorithm>
#include <memory>

extern "C" {
#include "client/file_names.h"
}

namespace dropin
{
namespace
{

// The conversion ends at a zero byte, so it is given the pieces between those.
std::string convert_pieces(const std::string &text, char *convert(const char *))
{
    if (std::all_of(text.begin(), text.end(), [](char byte) { return isascii(byte); }))
        return text;

    std::string converted;
    for (size_t start = 0; start <= text.size(); start += strlen(text.c_str() + start) + 1) {
        const std::unique_ptr<char, decltype(&free)> piece(convert(text.c_str() + start), free);
        if (!piece)
            throw std::bad_alloc();
        converted.append(start > 0 ? 1 : 0, '\0').append(piece.get());
    }
    return converted;
}

} // namespace

std::string encode_text(const std::string &bytes)
{
    return convert_pieces(bytes, name_encode);
}

std::string decode_text(const std::string &text)
{
    return convert_pieces(text, name_decode);
}

} // namespace dropin
